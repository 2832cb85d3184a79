-- Rounding can put a value that lies on an edge into the next bin, so the edges themselves have the last word.
SELECT group_id, least(greatest(guess - (value < low)::INT + (value >= high)::INT, 0), {last}) AS bin, count(*) AS count
FROM (SELECT group_id, value, least(greatest(floor(({z} - ({start})) / {width}), 0), {last})::BIGINT AS guess FROM kept)
JOIN edges ON guess = edges.bin
GROUP BY 1, 2
