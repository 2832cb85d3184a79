"""Runs of a table such as `summary.csv` that only restate the raw values beside it, and are no further repeats."""

import polars as pl

from benchlake.analysis.scope import SETUP, UNSEEDED, Scope, table_sources
from benchlake.lake.quoting import literal

_FOLDER = pl.col("path").str.replace(r"[^/\\]*$", "")
_RESTATED = """
    WITH raw AS (
        SELECT run_id AS raw_id, min(value) AS low, max(value) AS high, count(DISTINCT coalesce(round, 0)) AS rounds
        FROM {samples} WHERE metric = {metric} AND isfinite(value) AND run_id IN (SELECT raw_id FROM beside) GROUP BY 1
    ), pooled AS (
        SELECT run_id, min(low) AS low, max(high) AS high, sum(rounds) AS raw_rounds, min(raw_id) AS pool
        FROM beside JOIN raw USING (raw_id) GROUP BY 1
    ), printed AS (
        SELECT run_id, pool, raw_rounds, count(DISTINCT coalesce(round, 0)) AS rounds,
               bool_and(value BETWEEN low - {slack} * abs(low) AND high + {slack} * abs(high)) AS is_among
        FROM {printed} JOIN pooled USING (run_id) WHERE metric = {metric} AND statistic != 'std' GROUP BY ALL
    )
    SELECT run_id FROM printed QUALIFY is_among AND sum(rounds) OVER (PARTITION BY pool) <= raw_rounds"""
_ROUNDING = 0.01


def restated(scope: Scope) -> list[int]:
    """Their figures lie among the raw values of their folder, day and configuration, and they have no more rounds."""
    if scope.view != "samples" or scope.runs["basis"].n_unique() < 2:
        return []
    return scope.lake.remember(("restated", scope.metric, scope.conditions), lambda: _restated(scope))


def _restated(scope: Scope) -> list[int]:
    runs = scope.runs.select(
        "run_id", "source_id", "basis", *UNSEEDED, folder=_FOLDER, day=pl.col("started_at").dt.date()
    )
    summaries = runs.filter(pl.col("source_id").is_in(table_sources(scope.lake).implode()), basis="summary")
    beside = summaries.join(runs.filter(basis="samples"), SETUP, nulls_equal=True, suffix=" raw").filter(
        pl.col("folder raw").str.starts_with(pl.col("folder")),
        pl.col("source_id") != pl.col("source_id raw"),
        (pl.col("day") == pl.col("day raw")).fill_null(True),
    )
    if beside.is_empty():
        return []
    sources = {"samples": scope.source("stored.samples"), "printed": scope.source("stored.printed_rounds")}
    query = _RESTATED.format(**sources, metric=literal(scope.metric), slack=_ROUNDING)
    return scope.lake.frame(query, beside=beside.select("run_id", raw_id="run_id raw"))["run_id"].to_list()
