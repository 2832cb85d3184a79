WITH chosen AS (
{trials}
), thriftiest AS (
    FROM chosen WHERE energy_j IS NOT NULL AND mean_cost_s IS NOT NULL
    QUALIFY row_number() OVER (
        PARTITION BY host, target, workload, part, energy_domain, mean_cost_s ORDER BY energy_j, path, line
    ) = 1
), front AS (
    FROM thriftiest
    QUALIFY energy_j < coalesce(min(energy_j) OVER (
        PARTITION BY host, target, workload, part, energy_domain
        ORDER BY mean_cost_s ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), 'inf')
)
SELECT *, mean_cost_s / min(mean_cost_s) OVER alike AS time_ratio, energy_j / min(energy_j) OVER alike AS energy_ratio
FROM front
WINDOW alike AS (PARTITION BY host, target, workload, part, energy_domain)
ORDER BY host, target, workload, part, energy_domain, mean_cost_s
