-- Counts for the violin, in bins that go on beyond its range. The same scan finds the whiskers.
SELECT group_id, floor(({z} - start) / width) AS bin, value >= fence_lo AND value <= fence_hi AS inside,
       count(*) AS count, min(value) AS lowest, max(value) AS highest, sum({added}) AS total
FROM kept JOIN grids USING (group_id)
GROUP BY ALL
