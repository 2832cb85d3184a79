"""Whether runs reach over enough commits or days to have a history. This is quick, so every overview can ask."""

import re

import polars as pl

from benchlake.analysis.commits import COMMIT
from benchlake.analysis.scope import Scope

SHORTEST = 4  # values that make a level

NAMES_A_COMMIT = re.compile(r"(git[._ -]?)?(commit([._ -]?(hash|id|sha))?|sha1?|rev|revision)|git[._ -]?hash", re.I)


def commit_column(scope: Scope) -> str | None:
    """The parameter that names these runs' commits."""
    names = [name for name in scope.parameters if NAMES_A_COMMIT.fullmatch(name) and name in scope.runs.columns]
    return max(names, key=lambda name: (scope.runs[name].n_unique() > 1, name.lower() == COMMIT), default=None)


def metrics_with_history(scope: Scope) -> set[str]:
    """The stored metrics that reach far enough, in one pass: a lake may have hundreds."""
    runs = scope.of("runs")
    query = """SELECT DISTINCT run_id, metric FROM stored.contents WHERE "view" IN ('samples', 'summaries')"""
    held = scope.lake.remember("metrics of runs", lambda: scope.lake.frame(query))
    commits = [name for name in runs.parameters if NAMES_A_COMMIT.fullmatch(name) and name in runs.runs.columns]
    points = runs.runs.select("run_id", "model", pl.col("started_at").dt.date(), *commits).join(held, "run_id")
    counts = pl.col("started_at", *commits).drop_nulls().n_unique()
    reach = points.group_by("metric", "model").agg(counts)
    return set(reach.filter(pl.any_horizontal(pl.col("started_at", *commits) >= SHORTEST))["metric"])


def has_history(scope: Scope) -> bool:
    points = [pl.col("started_at").dt.date(), *map(pl.col, filter(None, [commit_column(scope)]))]
    most = pl.max_horizontal(point.drop_nulls().n_unique().over("model").max() for point in points)
    return (scope.runs.select(most).item() or 0) >= SHORTEST
