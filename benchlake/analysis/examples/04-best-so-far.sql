-- Best GFLOPS/W so far
SELECT iteration,
       max(gflops_per_watt) OVER (PARTITION BY source_id, target, workload ORDER BY iteration) AS best,
       workload
FROM trials
QUALIFY best IS NOT NULL
ORDER BY workload, iteration
