-- As placed.sql, for rounds that lack some iterations, or have lost their order. These have to be sorted.
SELECT r.*, iteration, value, place
FROM (
    SELECT round_id, iteration, value, row_number() OVER (PARTITION BY round_id ORDER BY iteration) - 1 AS place
    FROM kept JOIN gapped USING (group_id, run_id, round)
) JOIN gapped r USING (round_id)
WHERE place < stop
