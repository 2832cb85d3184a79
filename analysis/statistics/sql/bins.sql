-- Counts for the violin. The same scan finds the whiskers, and the standard deviation on the violin's scale.
SELECT group_id, least(greatest(floor(z), -1), {bins})::INT AS bin,
       count(*) AS count, sum(z) AS z, sum(z * z) AS z2,
       min(inside) AS lowest, max(inside) AS highest, sum(inside) AS total, count(inside) AS inside
FROM (
    SELECT group_id, (if(log, ln(value), value) - start) / width AS z,
           CASE WHEN value >= fence_lo AND value <= fence_hi THEN value END AS inside
    FROM kept JOIN grids USING (group_id)
)
GROUP BY ALL
