-- Points of the ECDF. Many values are counted in fine bins, which needs no sort and leaves every point exact.
SELECT group_id, max(value) AS value, count(*) AS count
FROM kept JOIN grids USING (group_id)
GROUP BY group_id, value = least,
         CASE WHEN few THEN value ELSE floor((if(log, ln(value), value) - start) / width * 8) END
