"""Which runs make one series. Settings part series, except those that move on with time, as versions do."""

import re
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from benchlake.analysis.commits import COMMIT
from benchlake.analysis.groups import CONFIGURATION, Groups, split
from benchlake.analysis.history.reach import SHORTEST
from benchlake.analysis.history.timeline import Timeline
from benchlake.analysis.naming import labels
from benchlake.analysis.scope import Scope

# Names of what tells one job from the next, and says nothing of the work.
_OF_A_JOB = re.compile(
    r"(^|[._ -])(host|id|build|job|run|pipeline|pr|url|date|time|timestamp|sha|hash|rev|revision"
    r"|tag|version|saved_as|attempt)([._ -]?(number|no))?$",
    re.IGNORECASE,
)
_OF_A_COMMIT = re.compile(r"(^|[._ -])(author|committer|message|subject)([._ -](name|email))?$", re.IGNORECASE)
# A bisection measures some commits of a history again, and is none of its own. Only its captures have a `sitting`.
_BISECTED = """SELECT source_id FROM stored.sources
               WHERE kind = 'capture' AND json_exists(details->>'cell', '$.params.sitting')"""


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
    apart = by is None and _are_rivals(runs.join(scope.lake.frame(_BISECTED), "source_id", "anti"), keys)
    always = [] if by is not None else ["model", "experiment"] if apart else ["model"]
    groups = split(scope, by, axes=[*commit, *moving], always=always, repeats=True)
    return _with_nights_joined(groups, line) if apart else groups, moving


def _with_nights_joined(groups: Groups, line: Timeline) -> Groups:
    """Beside experiments that are histories of their own, those of a night or so are still one series."""
    places = groups.members.join(line.runs, "run_id").group_by("group_id").agg(places=pl.col("place").n_unique())
    own = pl.when(pl.col("places") >= SHORTEST).then("group_id")
    first = pl.min("group_id").over(own, *(key for key in groups.keys if key != "experiment"))
    ids = groups.table.join(places, "group_id", "left").select("group_id", first=first)
    members = groups.members.with_columns(pl.col("group_id").replace(ids["group_id"], ids["first"]))
    held = members.group_by("group_id").agg(runs=pl.len(), experiments=pl.col("experiment").unique().sort())
    table = groups.table.drop("runs", "experiments").join(held, "group_id", maintain_order="left")
    table = table.with_columns(experiment=pl.when(pl.col("experiments").list.len() == 1).then("experiment"))
    table = table.with_columns(label=pl.Series(labels(table, groups.keys), dtype=pl.String))
    return replace(groups, table=table, members=members)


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
