WITH measured AS (
    SELECT group_id, run_id, value FROM grouped
    UNION ALL
    SELECT group_id, run_id, coalesce({statistic}, mean, median)
    FROM {printed} JOIN summarised USING (run_id) WHERE metric = {metric}
), configurations AS (
    SELECT group_id, x, reduced, {statistic}(value) AS value, count(value) AS count, list(DISTINCT run_id) AS run_ids
    FROM measured JOIN settings USING (run_id) WHERE value IS NOT NULL GROUP BY ALL
)
SELECT group_id, x, max(value) AS value, arg_max(count, value) AS count, arg_max(run_ids, value) AS run_ids
FROM configurations GROUP BY ALL ORDER BY group_id, x
