"""Whether the experiments that hold one configuration agree, and so are repeats of one another."""

import polars as pl

from benchlake.analysis.statistics.intervals import intervals, unit_means
from benchlake.analysis.statistics.verdicts import FAR_WORSE, SIDE, THRESHOLD, Tolerances, is_worse, judge, side

# Two sittings of unchanged code differ by more than their rounds show, so only a wider gap is a plain disagreement.
# Three or more are the units of their pool, whose interval then has their differences in it, unless one gap
# stands out from the rest.
_GAP_OF_TWO, _GAP_OF_MORE = 0.10, 0.20
_STANDS_OUT = 4


def levels(round_means: pl.DataFrame) -> pl.DataFrame:
    """A row for each `group_id` and `origin` of some rounds: how many `rounds`, and the columns of a side."""
    own = round_means.with_columns(level_id=pl.struct("group_id", "origin").rank("dense"))
    units = own.select("run_id", "mean", group_id="level_id")
    found = intervals(unit_means(units)).rename({"group_id": "level_id"})
    counts = own.group_by("level_id", "group_id", "origin").agg(rounds=pl.len())
    return counts.join(found.select("level_id", *SIDE), "level_id").sort("group_id", "unit_mean", "origin")


def agreeing_sets(levels: pl.DataFrame) -> pl.DataFrame:
    """Add `set`, which counts from 0 in each group, and starts anew after each plain gap between its levels."""
    lower = levels.select(pl.col(SIDE).shift().over("group_id"))
    gaps = _gaps(side(lower, "base").hstack(side(levels, "new", "group_id")))
    usual = pl.col("worse_by").quantile(0.5, "lower").over("group_id")
    of_more = (_STANDS_OUT * usual).clip(_GAP_OF_TWO, _GAP_OF_MORE)
    widest = pl.when(pl.len().over("group_id") > 2).then(of_more).otherwise(_GAP_OF_TWO)
    plain = (is_worse() & (pl.col("worse_by") > widest)) | (pl.col("worse_by") > FAR_WORSE)
    return levels.hstack(gaps.select(set=plain.fill_null(False).cum_sum().over("group_id")))


def uneven(levels: pl.DataFrame) -> set[int]:
    """The groups whose lowest and highest level differ at all: surely by the threshold, or else by a plain gap."""
    ends = levels.group_by("group_id", maintain_order=True)
    gaps = _gaps(side(ends.first(), "base").hstack(side(ends.last(), "new", "group_id")))
    return set(gaps.filter(is_worse() | (pl.col("worse_by") > _GAP_OF_TWO))["group_id"])


def _gaps(pairs: pl.DataFrame) -> pl.DataFrame:
    return judge(pairs.with_columns(higher_is_better=False, is_speed=False), Tolerances(THRESHOLD), tests=1)
