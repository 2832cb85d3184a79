-- The public views, over the tables of the schema `stored`. `lake.duckdb` holds them too, so keep to DuckDB 1.1's SQL.

CREATE VIEW sources AS
SELECT source_id, path, format, sha256, bytes, ingested_at, skipped_lines, kind, machine, details::JSON AS details
FROM stored.sources;

CREATE VIEW runs AS
SELECT run_id, source_id, path, experiment, host, tool, model, device, params::JSON AS params, started_at,
       env::JSON AS env, note, status, error
FROM stored.runs;

CREATE VIEW samples AS
SELECT r.* EXCLUDE (status, error), v.metric, v.round, v.iteration, v.t_s, v.value
FROM stored.samples v JOIN main.runs r USING (run_id);

CREATE VIEW summaries AS
SELECT r.* EXCLUDE (status, error), v.metric, v.statistic, v.value, v.count, v.round
FROM stored.summaries v JOIN main.runs r USING (run_id);

-- The one rule for a run that has only summaries of a metric. A statistic that was printed several times is their mean,
-- but the extremes are those of all, and the counts of rounds add up. First for each round, and then for the whole run.
CREATE VIEW stored.printed_rounds AS
SELECT run_id, metric, round, statistic,
       CASE statistic WHEN 'min' THEN min(value) WHEN 'max' THEN max(value) ELSE avg(value) END AS value,
       max(count) AS count
FROM (
    SELECT * REPLACE (if(statistic = 'p50', 'median', statistic) AS statistic)
    FROM stored.summaries
    ANTI JOIN (SELECT run_id, metric FROM stored.contents WHERE "view" = 'samples') USING (run_id, metric)
    WHERE isfinite(value)
)
GROUP BY run_id, metric, round, statistic;

CREATE VIEW stored.printed AS
SELECT run_id, metric, min(value) FILTER (statistic = 'min') AS min, max(value) FILTER (statistic = 'max') AS max,
       avg(value) FILTER (statistic = 'mean') AS mean, avg(value) FILTER (statistic = 'std') AS std,
       avg(value) FILTER (statistic = 'p25') AS q1, avg(value) FILTER (statistic = 'median') AS median,
       avg(value) FILTER (statistic = 'p75') AS q3, avg(value) FILTER (statistic = 'p90') AS p90,
       avg(value) FILTER (statistic = 'p99') AS p99, sum(count) FILTER (place = 1)::BIGINT AS count
FROM (
    SELECT *, row_number() OVER (PARTITION BY run_id, metric, round ORDER BY count DESC NULLS LAST) AS place
    FROM stored.printed_rounds
)
GROUP BY run_id, metric;

CREATE VIEW results AS
SELECT r.* EXCLUDE (status, error), v.metric, v.mean, v.median, v.count, v.basis
FROM (
    SELECT run_id, metric, avg(value) AS mean, median(value) AS median, count(*) AS count, 'samples' AS basis
    FROM stored.samples WHERE isfinite(value) GROUP BY run_id, metric
    UNION ALL
    SELECT run_id, metric, mean, median, count, 'summary' FROM stored.printed
) v JOIN main.runs r USING (run_id);

CREATE VIEW trials AS
SELECT r.* EXCLUDE (status, error), v.target, v.workload, v.operator, v.iteration, v.line, v.config::JSON AS config,
       v.status, v.error, v.costs_s, v.mean_cost_s, v.flop, v.flop_source,
       v.flop / v.mean_cost_s / 1e9 AS gflops,
       v.energy_j,
       v.energy_j / v.mean_cost_s AS power_w,
       v.flop / v.energy_j / 1e9 AS gflops_per_watt,
       v.energy_domain
FROM stored.trials v JOIN main.runs r USING (run_id);

CREATE VIEW telemetry AS
SELECT r.* EXCLUDE (status, error), v.sensor, v.metric, v.t_s, v.value
FROM stored.telemetry v JOIN main.runs r USING (run_id);

CREATE VIEW layers AS
SELECT r.* EXCLUDE (status, error), v.layer, v.operator, v.position, v.time_s, v.calls, v.clock, v.kernel
FROM stored.layers v JOIN main.runs r USING (run_id);
