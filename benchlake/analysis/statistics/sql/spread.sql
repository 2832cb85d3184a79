-- Exact quantiles hold a group's values in memory, so they are all taken in one call.
SELECT group_id, count(*) AS count, min(value) AS min, {mean} AS mean, max(value) AS max,
       var_pop(value) AS variance, quantile_cont(value, {shares}) AS quantiles
FROM kept
GROUP BY group_id
