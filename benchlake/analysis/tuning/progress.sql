WITH chosen AS (
{trials}
), so_far AS (
    SELECT run_id, workload, iteration, line, {objective} AS value,
           {best}({objective}) OVER (PARTITION BY run_id, workload ORDER BY iteration) AS best,
           max(iteration) OVER (PARTITION BY run_id, workload) AS last
    FROM chosen
), steps AS (
    SELECT *, best IS DISTINCT FROM lag(best) OVER (PARTITION BY run_id, workload ORDER BY iteration) AS improved
    FROM so_far WHERE best IS NOT NULL
)
-- The steps and the end of each curve. Of a great many steps, the first and the last of each stretch.
SELECT run_id, workload, iteration, line, best, improved
FROM steps WHERE improved OR iteration = last
WINDOW stretch AS (PARTITION BY run_id, workload, improved, iteration * {stretches} // (last + 1))
QUALIFY iteration IN (min(iteration) OVER stretch, max(iteration) OVER stretch)
ORDER BY run_id, workload, iteration
