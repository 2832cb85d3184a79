WITH counts AS (
    SELECT run_id,
           sum(count) FILTER ("view" = 'samples') AS samples,
           sum(count) FILTER ("view" = 'summaries') AS summaries,
           sum(count) FILTER ("view" = 'trials') AS trials,
           sum(count) FILTER ("view" = 'telemetry') AS telemetry
    FROM stored.contents
    GROUP BY run_id
)
SELECT experiment, host,
       count(DISTINCT source_id) AS sources,
       count(*) AS runs,
       count(*) FILTER (status = 'failed') AS failed,
       coalesce(sum(samples), 0)::BIGINT AS samples,
       coalesce(sum(summaries), 0)::BIGINT AS summaries,
       coalesce(sum(trials), 0)::BIGINT AS trials,
       coalesce(sum(telemetry), 0)::BIGINT AS telemetry
FROM runs SEMI JOIN chosen USING (run_id) LEFT JOIN counts USING (run_id)
GROUP BY experiment, host
ORDER BY experiment, host
