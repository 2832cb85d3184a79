"""The stored tables, in SQL's types. Every Parquet file of a table has exactly these columns.

DuckDB takes a table's schema from its first file, so a change here needs an entry in `migrations`.
"""

_SOURCE = {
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
    "versions": "VARCHAR",  # the name of its current version. Format 1 lists the earlier ones before it
    "absent": "VARCHAR",  # JSON: the marks of runs that this lake lacks; true if they are to stay out
    "unpacked_sha256": "VARCHAR",  # of a gzipped file
    "unpacked_bytes": "BIGINT",
}

COLUMNS: dict[str, dict[str, str]] = {
    "sources": _SOURCE,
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
        "given": "VARCHAR",  # JSON: the labels that `ingest` was given for it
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
    # A source's versions other than its current one, with the digest and size of a file's unpacked bytes.
    "versions": {"source_id": "BIGINT", "version": "VARCHAR", "sha256": "VARCHAR", "bytes": "BIGINT"},
    # Sources that have lost their last run. They are remembered, so that what was removed stays out.
    "removed_sources": _SOURCE,
    # A row for each series of a removed run: enough to recognise its values, but not the values.
    "tombstones": {
        "source_id": "BIGINT",
        "run_id": "BIGINT",
        "mark": "VARCHAR",
        "version": "VARCHAR",
        "given": "VARCHAR",
        "series": "VARCHAR",
        "length": "BIGINT",
        "digest": "VARCHAR",
        "may_be_cut": "BOOLEAN",  # its file had no last line end, so its last value may yet be completed
    },
    # The log of what can be undone, a row a commit. The commits of one command share a `batch`.
    "changes": {
        "change_id": "BIGINT",
        "batch": "VARCHAR",
        "at": "DOUBLE",
        "action": "VARCHAR",
        "runs": "BIGINT",
        "subject": "VARCHAR",
    },
    # What it takes to undo a change: `rows` is a Parquet file, and `part` says of what.
    "undo": {"change_id": "BIGINT", "part": "VARCHAR", "rows": "BLOB"},
}
# The tables that only writers read. No view is made of them.
BOOKKEEPING = ("versions", "removed_sources", "tombstones", "changes", "undo")
