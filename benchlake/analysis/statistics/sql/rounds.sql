SELECT group_id, run_id, round, count(*) AS count, {mean} AS mean, min(iteration) AS first,
       count(iteration) = count(*) OR count(*) = 1 AS ordered,
       coalesce(count(iteration) = count(*) AND max(iteration) - min(iteration) + 1 = count(*), count(*) = 1) AS gapless
FROM kept
GROUP BY group_id, run_id, round
