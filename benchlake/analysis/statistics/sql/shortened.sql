-- The first `calls` values of each round, or the later of them, in the groups that have such a limit.
SELECT v.* FROM ({whole}) v LEFT JOIN lengths USING (group_id)
QUALIFY calls IS NULL OR row_number() OVER (PARTITION BY group_id, run_id, round ORDER BY iteration) BETWEEN {first} AND calls
