-- For each front, how many configs it was drawn from, and the least time of a trial that has no energy reading.
SELECT host, target, workload, part, energy_domain, count(DISTINCT config) AS configs,
       any_value(unmetered) AS unmetered_s
FROM (
    SELECT *, min(mean_cost_s) FILTER (energy_j IS NULL) OVER (PARTITION BY host, target, workload, part) AS unmetered
    FROM (
{trials}
    )
)
WHERE energy_j IS NOT NULL
GROUP BY ALL
