-- The values of the wanted rounds, each with its place in its round, from 0.
SELECT r.*, iteration, value, {place} AS place
FROM kept JOIN {rounds} r USING (group_id, run_id, round)
