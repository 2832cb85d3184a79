-- Of a great many trials, the lowest and the highest of each stretch, in time and in energy.
SELECT run_id, iteration, line, config, mean_cost_s, energy_j, gflops, gflops_per_watt, energy_domain
FROM (SELECT *, iteration * {stretches} // (max(iteration) OVER () + 1) AS stretch FROM (
{trials}
) WHERE status = 'ok')
QUALIFY count(*) OVER () <= 4 * {stretches}
     OR 1 IN (row_number() OVER (PARTITION BY stretch ORDER BY mean_cost_s),
              row_number() OVER (PARTITION BY stretch ORDER BY mean_cost_s DESC),
              row_number() OVER (PARTITION BY stretch ORDER BY energy_j NULLS LAST, iteration),
              row_number() OVER (PARTITION BY stretch ORDER BY energy_j DESC NULLS LAST, iteration))
ORDER BY iteration
