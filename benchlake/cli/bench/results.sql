-- What the captures `wanted` hold, without the metrics that only add detail to a latency.
WITH own AS (
    FROM runs SEMI JOIN wanted USING (source_id) WHERE run_id NOT IN (SELECT run_id FROM stored.runs WHERE key = 'profile')
),
figures AS (
    SELECT run_id, metric, median(value) AS median, min(value) AS min, max(value) AS max, count(*) AS count,
           count(DISTINCT round) AS rounds
    FROM stored.samples JOIN own USING (run_id)
    WHERE tool = 'cmd' OR metric NOT IN (SELECT metric FROM details)
    GROUP BY ALL
    UNION ALL BY NAME
    SELECT run_id, metric, median, min, max, mean AS printed_mean, count FROM stored.printed SEMI JOIN own USING (run_id)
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
