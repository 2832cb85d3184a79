"""Which runs make one series. Settings part series, except those that move on with time, as versions do."""

import re
from collections.abc import Sequence

import polars as pl

from benchlake.analysis.commits import COMMIT
from benchlake.analysis.groups import CONFIGURATION, Groups, split
from benchlake.analysis.history.reach import SHORTEST
from benchlake.analysis.history.timeline import Timeline
from benchlake.analysis.scope import Scope

# Names of what tells one job from the next, and says nothing of the work.
_OF_A_JOB = re.compile(
    r"(^|[._ -])(host|id|build|job|run|pipeline|pr|url|date|time|timestamp|sha|hash|rev|revision"
    r"|tag|version|saved_as|attempt)([._ -]?(number|no))?$",
    re.IGNORECASE,
)
_OF_A_COMMIT = re.compile(r"(^|[._ -])(author|committer|message|subject)([._ -](name|email))?$", re.IGNORECASE)


def split_series(scope: Scope, line: Timeline, by: Sequence[str] | None) -> tuple[Groups, list[str]]:
    """The series, and the settings that change along some of them."""
    occasion = pl.when(pl.col("commit").is_null()).then(-pl.col("date").dt.epoch("d")).otherwise("place")
    placed = line.runs.join(line.points.select("place", occasion.alias("place occasion")), "place")
    runs = scope.runs.join(placed.rename({"place": "place order"}), "run_id").sort(
        "place order", "started_at", "run_id"
    )
    commit = [name for name in scope.parameters if name.lower() == COMMIT or name == line.column]
    named = [scope.column(name) for name in by or ()]
    settings = [name for name in (*CONFIGURATION, *scope.parameters_in_use) if name not in ("model", *commit, *named)]
    keys = ["model", *(name for name in named if name in runs.columns and name != "model")]
    moving: list[str] = []
    for name in sorted(settings, key=lambda name: runs[name].n_unique()):
        if runs[name].n_unique() > 1 and runs.select((pl.col(name).n_unique().over(keys) > 1).any()).item():
            (moving if _moves_on(runs, name, keys) else keys).append(name)
    always = [] if by is not None else ["model", "experiment"] if _are_rivals(runs, keys) else ["model"]
    return split(scope, by, axes=[*commit, *moving], always=always, repeats=True), moving


def _moves_on(runs: pl.DataFrame, name: str, keys: list[str]) -> bool:
    """Whether a setting's values follow one another, or each belongs to one job. An occasion is a commit or a day."""
    value, occasion, of_a_job = pl.col(name), "place occasion", bool(_OF_A_JOB.search(name))
    if _OF_A_COMMIT.search(name) and runs.select((value.n_unique().over(*keys, occasion) == 1).all()).item():
        return True
    if runs[name].dtype.is_integer() and not of_a_job:  # a size: other work, whenever it ran
        return False
    runs = runs.filter(value.n_unique().over(keys) > 1)
    fleeting = runs.select(_lasting(name, keys).mean()).item() < 0.5
    if fleeting and (of_a_job or runs[name].dtype.is_numeric()):
        return of_a_job
    alone = value.n_unique().over(*keys, occasion) == 1
    stretches = (value.ne_missing(value.shift()).sum() <= 2 * value.n_unique()).over(keys)
    return bool(runs.select((alone.any().over(*keys, name) & (stretches | fleeting)).all()).item())


def _lasting(name: str, keys: list[str]) -> pl.Expr:
    places = pl.col("place order").n_unique()
    return places.over(*keys, name) >= (places.over(keys) / 2).clip(upper_bound=SHORTEST)


def _are_rivals(runs: pl.DataFrame, keys: list[str]) -> bool:
    """Whether experiments are histories of their own over the same commits, and not one night each."""
    if runs.is_empty() or runs["experiment"].n_unique() == 1:
        return False
    lasting = pl.col("place order").n_unique().over(*keys, "experiment") >= SHORTEST
    runs = runs.with_columns(pl.when(lasting).then("experiment").alias("experiment"))
    return bool(
        runs.select((pl.col("experiment").drop_nulls().n_unique().over(*keys, "place order") > 1).mean()).item() > 0.5
    )
