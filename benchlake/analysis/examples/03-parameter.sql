-- A metric by a parameter
SELECT (params->>'batch_size')::INT AS batch_size, 1000 * median(value) AS median_ms,
       concat_ws(' ', params->>'environment', params->>'layout') AS setup
FROM samples
WHERE metric = 'step_time_s' AND batch_size IS NOT NULL
GROUP BY ALL
ORDER BY setup, batch_size
