WITH readings AS (
{readings}
), moments AS (
    -- A monitor that prints whole seconds may print one twice.
    SELECT metric, sensor, t_s, avg(value) AS value FROM readings WHERE metric = 'power_w' GROUP BY ALL
), steps AS (
    SELECT metric, sensor, t_s - lag(t_s) OVER trace AS step_s, (value + lag(value) OVER trace) / 2 AS power_w
    FROM moments WINDOW trace AS (PARTITION BY metric, sensor ORDER BY t_s)
), energy AS (
    -- Nothing is known of a pause in the recording, so a step ten times the usual one does not count.
    SELECT metric, sensor, sum(step_s * power_w) AS energy_j, sum(step_s) AS covered_s
    FROM (FROM steps QUALIFY step_s <= 10 * median(step_s) OVER (PARTITION BY metric, sensor)) GROUP BY ALL
)
FROM (
    SELECT metric, sensor, count(*) AS count, min(value) AS min, avg(value) AS mean, max(value) AS max
    FROM readings GROUP BY ALL
) LEFT JOIN energy USING (metric, sensor)
ORDER BY metric, sensor
