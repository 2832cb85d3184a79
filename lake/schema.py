"""The stored tables. Every Parquet file of a table has exactly these columns and types.

DuckDB takes a table's schema from its first file, so a change here needs a new format version and a migration.
"""

import polars as pl

_TIME = pl.Datetime("us")

TABLES: dict[str, pl.Schema] = {
    "sources": pl.Schema(
        {
            "source_id": pl.Int64,
            "path": pl.String,
            "format": pl.String,
            "sha256": pl.String,
            "bytes": pl.Int64,
            "ingested_at": _TIME,
            "skipped_lines": pl.Int64,
            "experiment": pl.String,
            "kind": pl.String,
            "machine": pl.String,
            "details": pl.String,
        }
    ),
    "runs": pl.Schema(
        {
            "run_id": pl.Int64,
            "source_id": pl.Int64,
            "path": pl.String,
            "experiment": pl.String,
            "host": pl.String,
            "tool": pl.String,
            "model": pl.String,
            "device": pl.String,
            "params": pl.String,
            "started_at": _TIME,
            "env": pl.String,
            "note": pl.String,
            "status": pl.String,
            "error": pl.String,
            "key": pl.String,
            "relabelled": pl.String,  # JSON: what `lake relabel` set, to set again when the source is read again
        }
    ),
    "samples": pl.Schema(
        {
            "run_id": pl.Int64,
            "metric": pl.String,
            "round": pl.Int64,
            "iteration": pl.Int64,
            "t_s": pl.Float64,
            "value": pl.Float64,
        }
    ),
    "summaries": pl.Schema(
        {"run_id": pl.Int64, "metric": pl.String, "statistic": pl.String, "value": pl.Float64, "count": pl.Int64}
    ),
    "trials": pl.Schema(
        {
            "run_id": pl.Int64,
            "target": pl.String,
            "workload": pl.String,
            "operator": pl.String,
            "iteration": pl.Int64,
            "line": pl.Int64,
            "config": pl.String,
            "status": pl.String,
            "error": pl.String,
            "costs_s": pl.List(pl.Float64),
            "mean_cost_s": pl.Float64,
            "flop": pl.Float64,
            "flop_source": pl.String,
            "energy_j": pl.Float64,
            "energy_domain": pl.String,
        }
    ),
    "telemetry": pl.Schema(
        {"run_id": pl.Int64, "sensor": pl.String, "metric": pl.String, "t_s": pl.Float64, "value": pl.Float64}
    ),
    # Which metrics a run has in which table, so that listing them never scans the values. A row for each append.
    "contents": pl.Schema({"run_id": pl.Int64, "view": pl.String, "metric": pl.String, "count": pl.Int64}),
}

VALUE_TABLES = ("samples", "summaries", "trials", "telemetry")
RUN_TABLES = ("runs", *VALUE_TABLES, "contents")


def id_column(table: str) -> str:
    return "source_id" if table == "sources" else "run_id"


def conform(table: str, frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with the table's columns, in order and typed. Those it lacks are NULL."""
    return frame.select(
        (pl.col(name) if name in frame.columns else pl.lit(None)).cast(kind).alias(name)
        for name, kind in TABLES[table].items()
    )
