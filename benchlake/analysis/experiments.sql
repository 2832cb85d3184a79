WITH held AS (
    SELECT run_id,
           sum(count) FILTER ("view" = 'samples') AS samples,
           sum(count) FILTER ("view" = 'summaries') AS summaries,
           sum(count) FILTER ("view" = 'trials') AS trials,
           sum(count) FILTER ("view" = 'telemetry') AS readings
    FROM stored.contents GROUP BY run_id
)
SELECT experiment, count(*) AS runs, count(*) FILTER (status = 'failed') AS failed, count(DISTINCT model) AS models,
       string_agg(DISTINCT device, ', ' ORDER BY device) AS devices,
       string_agg(DISTINCT tool, ', ' ORDER BY tool) AS tools,
       coalesce(sum(samples), 0)::BIGINT AS samples, coalesce(sum(summaries), 0)::BIGINT AS summaries,
       coalesce(sum(trials), 0)::BIGINT AS trials, coalesce(sum(readings), 0)::BIGINT AS readings,
       max(started_at) AS latest
FROM runs SEMI JOIN chosen USING (run_id) LEFT JOIN held USING (run_id)
GROUP BY experiment
ORDER BY experiment
