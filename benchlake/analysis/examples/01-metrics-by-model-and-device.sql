-- Each metric by model and device, in its stored unit
SELECT metric, model, device, experiment, params, count(*) AS count, median(value) AS median
FROM samples
GROUP BY ALL
ORDER BY ALL
