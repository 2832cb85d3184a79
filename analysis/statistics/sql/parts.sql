-- Each round cut two ways at once: into its first tenth and its second half, and into the batches of ntile().
SELECT round_id,
       CASE WHEN place < head_end THEN 'head' WHEN place >= tail_start THEN 'tail' END AS stage,
       (place >= cut1)::INT + (place >= cut2)::INT + (place >= cut3)::INT + (place >= cut4)::INT AS batch,
       sum(value) AS total, count(*) AS count
FROM placed
GROUP BY ALL
