-- What each workload's trials amount to, so that a sentence about its best can say what that rests on.
SELECT host, target, workload, count(*) FILTER (status = 'ok') AS worked,
       count(*) FILTER (status = 'ok' AND energy_j IS NULL) AS unmetered
FROM (
{trials}
)
GROUP BY ALL
