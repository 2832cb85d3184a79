-- For each run that has any, the values that measure nothing: those that are not finite, or meet `zero`.
SELECT run_id, count(*) AS n_void, count(*) FILTER (value IS NULL OR NOT isfinite(value)) AS n_not_finite
FROM (
    ({samples})
    UNION ALL
    SELECT run_id, max(value) AS value FROM {summaries} SEMI JOIN summarised USING (run_id)
    WHERE metric = {metric} AND statistic IN ('mean', 'median', 'p50') GROUP BY run_id, round
)
WHERE value IS NULL OR NOT isfinite(value) OR {zero}
GROUP BY run_id
