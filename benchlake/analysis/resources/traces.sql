WITH readings AS (
{readings}
), stretches AS (
    SELECT metric, sensor,
           [{{t_s: arg_min(t_s, value), value: min(value)}}, {{t_s: arg_max(t_s, value), value: max(value)}}] AS extremes
    FROM readings, (SELECT min(t_s) AS first_s, max(t_s) - min(t_s) AS span_s FROM readings)
    WHERE isfinite(value)
    GROUP BY metric, sensor, least(floor((t_s - first_s) / greatest(span_s, 1e-9) * {stretches}), {stretches} - 1)
)
SELECT DISTINCT metric, sensor, reading.t_s, reading.value
FROM (SELECT metric, sensor, unnest(extremes) AS reading FROM stretches)
ORDER BY ALL
