-- What the captures `wanted` hold, without the metrics that only add detail to a latency.
WITH own AS (FROM runs SEMI JOIN wanted USING (source_id)),
figures AS (
    SELECT run_id, metric, median(value) AS median, min(value) AS min, max(value) AS max, count(*) AS count,
           count(DISTINCT round) AS rounds
    FROM stored.samples JOIN own USING (run_id)
    WHERE tool = 'cmd' OR metric NOT IN ('first_latency_s', 'steady_latency_s', 'first_penalty_s', 'compile_time_s')
    GROUP BY ALL
    UNION ALL BY NAME
    SELECT run_id, metric, max(value) FILTER (statistic = 'median') AS median,
           max(value) FILTER (statistic = 'min') AS min, max(value) FILTER (statistic = 'max') AS max,
           max(value) FILTER (statistic = 'mean') AS printed_mean, max(count) AS count
    FROM stored.summaries SEMI JOIN own USING (run_id)
    GROUP BY ALL
    UNION ALL BY NAME
    SELECT run_id, metric, median(value) AS median, min(value) AS min, max(value) AS max, count(*) AS count,
           max(value) FILTER (iteration = 0) AS baseline
    FROM (SELECT run_id, iteration, mean_cost_s, energy_j FROM stored.trials SEMI JOIN own USING (run_id))
         UNPIVOT (value FOR metric IN (mean_cost_s, energy_j))
    GROUP BY ALL
)
SELECT run_id, experiment, host, tool, model, device, params, status, error, metric, median, min, max, count, rounds,
       printed_mean, baseline, baseline / min AS speedup
FROM own LEFT JOIN figures USING (run_id)
ORDER BY source_id, run_id, metric NOT LIKE '%\_s' ESCAPE '\', metric
