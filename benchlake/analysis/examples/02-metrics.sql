-- The metrics in this lake
SELECT metric, unit, better, count(*) AS runs, sum(count) AS "values", description
FROM results JOIN metrics USING (metric)
GROUP BY ALL
ORDER BY runs DESC
