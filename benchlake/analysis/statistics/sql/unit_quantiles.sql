SELECT group_id, unit, count, quantiles[1] AS median, quantiles[2] AS own
FROM (
    SELECT group_id, unit, count(*) AS count, quantile_cont(value, [0.5, {share}]) AS quantiles
    FROM kept JOIN kinds USING (group_id)
    GROUP BY group_id, unit, run_id, if(unit = 'run', 0, round)
)
