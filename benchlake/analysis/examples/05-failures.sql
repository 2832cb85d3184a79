-- Why trials failed
SELECT error, count(*) AS trials, experiment
FROM trials
WHERE status = 'failed'
GROUP BY ALL
ORDER BY trials DESC
