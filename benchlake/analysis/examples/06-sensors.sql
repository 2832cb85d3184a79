-- Each sensor's peak, and when it came
SELECT sensor, max(value) AS peak, metric, arg_max(t_s, value) AS at_s, path
FROM telemetry
GROUP BY ALL
ORDER BY path, metric, sensor
