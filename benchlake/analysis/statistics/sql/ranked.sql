-- Each group's values at two ranks, which count from 0.
SELECT ranks.*, sorted[low_rank + 1] AS low, sorted[high_rank + 1] AS high
FROM (SELECT group_id, list_sort(list(value)) AS sorted FROM kept GROUP BY group_id) JOIN ranks USING (group_id)
