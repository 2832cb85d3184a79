WITH chosen AS (
{trials}
), judged AS (
    -- A workload with no energy at all ranks by time.
    SELECT *, {wants_energy} AND count(energy_j) OVER (PARTITION BY host, target, workload, part) > 0 AS by_energy
    FROM chosen
), costed AS (
    SELECT *, if(by_energy, energy_j, mean_cost_s) AS cost, if(by_energy, energy_domain, NULL) AS domain FROM judged
), configs AS (
    -- A config counts once, by its best trial.
    FROM costed WHERE cost IS NOT NULL
    QUALIFY row_number() OVER (
        PARTITION BY host, target, workload, part, domain, config ORDER BY cost, path, line, run_id, iteration
    ) = 1
)
SELECT row_number() OVER (PARTITION BY host, target, workload, part, domain ORDER BY cost, path, line, run_id, iteration) AS rank,
       * EXCLUDE (cost, domain)
FROM configs
QUALIFY rank <= {top}
ORDER BY host, target, workload, part, domain, rank
