"""The stored tables, in SQL's types. Every Parquet file of a table has exactly these columns.

DuckDB takes a table's schema from its first file, so a change here needs an entry in `migrations`.
"""

COLUMNS: dict[str, dict[str, str]] = {
    "sources": {
        "source_id": "BIGINT",
        "path": "VARCHAR",
        "format": "VARCHAR",
        "sha256": "VARCHAR",
        "bytes": "BIGINT",
        "ingested_at": "TIMESTAMP",
        "skipped_lines": "BIGINT",
        "experiment": "VARCHAR",
        "kind": "VARCHAR",
        "machine": "VARCHAR",
        "details": "VARCHAR",
        "versions": "VARCHAR",  # this and `absent` are a `lineage.Lineage`
        "absent": "VARCHAR",
    },
    "runs": {
        "run_id": "BIGINT",
        "source_id": "BIGINT",
        "path": "VARCHAR",
        "experiment": "VARCHAR",
        "host": "VARCHAR",
        "tool": "VARCHAR",
        "model": "VARCHAR",
        "device": "VARCHAR",
        "params": "VARCHAR",
        "started_at": "TIMESTAMP",
        "env": "VARCHAR",
        "note": "VARCHAR",
        "status": "VARCHAR",
        "error": "VARCHAR",
        "key": "VARCHAR",
        "relabelled": "VARCHAR",  # JSON: what `lake relabel` set, to set again when the source is read again
        "mark": "VARCHAR",  # a digest of the key, which stays the same when `export` takes a home folder out of that
        "version": "VARCHAR",  # the version of its source that last wrote it
    },
    "samples": {
        "run_id": "BIGINT",
        "metric": "VARCHAR",
        "round": "BIGINT",
        "iteration": "BIGINT",
        "t_s": "DOUBLE",
        "value": "DOUBLE",
    },
    "summaries": {
        "run_id": "BIGINT",
        "metric": "VARCHAR",
        "statistic": "VARCHAR",
        "value": "DOUBLE",
        "count": "BIGINT",
        "round": "BIGINT",
    },
    "trials": {
        "run_id": "BIGINT",
        "target": "VARCHAR",
        "workload": "VARCHAR",
        "operator": "VARCHAR",
        "iteration": "BIGINT",
        "line": "BIGINT",
        "config": "VARCHAR",
        "status": "VARCHAR",
        "error": "VARCHAR",
        "costs_s": "DOUBLE[]",
        "mean_cost_s": "DOUBLE",
        "flop": "DOUBLE",
        "flop_source": "VARCHAR",
        "energy_j": "DOUBLE",
        "energy_domain": "VARCHAR",
    },
    "telemetry": {"run_id": "BIGINT", "sensor": "VARCHAR", "metric": "VARCHAR", "t_s": "DOUBLE", "value": "DOUBLE"},
    "layers": {
        "run_id": "BIGINT",
        "layer": "VARCHAR",
        "operator": "VARCHAR",
        "position": "BIGINT",
        "time_s": "DOUBLE",
        "calls": "BIGINT",
        "clock": "VARCHAR",
        "kernel": "VARCHAR",
    },
    # Which metrics a run has in which table, so that listing them never scans the values. A row for each append.
    "contents": {"run_id": "BIGINT", "view": "VARCHAR", "metric": "VARCHAR", "count": "BIGINT"},
}
