-- Latency by model and device
SELECT model, device, experiment, count(*) AS rounds, 1000 * median(value) AS median_ms
FROM samples
WHERE metric = 'steady_latency_s'
GROUP BY ALL
ORDER BY ALL
