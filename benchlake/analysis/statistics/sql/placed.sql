-- The first `stop` values of each wanted round, each with its place in its round, from 0.
-- The constant bound lets DuckDB pass over most rows as it reads them.
SELECT r.*, iteration, value, coalesce(iteration - first, 0) AS place
FROM kept JOIN gapless r USING (group_id, run_id, round)
WHERE {bound} AND place < stop
