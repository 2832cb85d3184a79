WITH chosen AS (
{trials}
), judged AS (
    SELECT *, {cost} AS cost, min({cost}) OVER (PARTITION BY run_id, workload) AS least FROM chosen
)
SELECT run_id, workload, any_value(target) AS target, any_value(operator) AS operator,
       count(*) AS trials, count(*) FILTER (status = 'failed') AS failed, count(cost) AS judged,
       count(*) FILTER (cost = least) AS tied,
       {best}({objective}) AS best,
       min(iteration) FILTER (cost = least) AS best_at,
       arg_min(line, iteration) FILTER (cost = least) AS line,
       count(*) FILTER (cost <= 1.05 * least) AS within_5_pct,
       min(iteration) FILTER (cost <= 1.05 * least) AS first_within_5_pct,
       min(mean_cost_s) FILTER (config = '{{"baseline":true}}' OR config = '{{"baseline": true}}') / min(mean_cost_s) AS speed_up
FROM judged
GROUP BY run_id, workload
ORDER BY run_id, min(line), workload
