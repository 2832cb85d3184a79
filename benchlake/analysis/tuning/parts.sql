-- The trials that worked, each with its `part`: its experiment, where the experiments of its workload disagree.
-- They do where the configs that several have tried typically differ by over 20% in time between them.
WITH worked AS (FROM (
{trials}
) WHERE status = 'ok'), tried AS (
    SELECT host, target, workload, config, experiment, min(mean_cost_s) AS cost FROM worked GROUP BY ALL
), torn AS (
    SELECT host, target, workload
    FROM (
        SELECT host, target, workload, config, max(cost) / min(cost) AS gap FROM tried GROUP BY ALL HAVING count(*) > 1
    )
    GROUP BY ALL HAVING median(gap) > 1.2
)
SELECT w.*, if(t.workload IS NULL, NULL, w.experiment) AS part
FROM worked w LEFT JOIN torn t
    ON w.workload = t.workload AND w.host IS NOT DISTINCT FROM t.host AND w.target IS NOT DISTINCT FROM t.target
