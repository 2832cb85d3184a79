-- The lowest and the highest value of each stretch of a group's values.
SELECT group_id, unnest([lowest, highest], recursive := true)
FROM (
    SELECT group_id, arg_min(point, value) AS lowest, arg_max(point, value) AS highest
    FROM (
        SELECT group_id, value, (before + place) // stretch AS bucket,
               struct_pack(position := before + place, run_id, round, iteration, value) AS point
        FROM placed
    )
    GROUP BY group_id, bucket
)
