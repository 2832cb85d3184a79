"""Who wins among several: each group set against the best of its rivals, by the test of `compare`."""

from collections.abc import Sequence

import polars as pl

from benchlake.analysis.groups import Groups
from benchlake.analysis.statistics.describe import describe
from benchlake.analysis.statistics.summaries import needing_median, printed
from benchlake.analysis.statistics.verdicts import NOISE, SIDE, THRESHOLD, Tolerances, judge, side


def winners(
    groups: Groups,
    among: str,
    threshold: float = THRESHOLD,
    noise: float = NOISE,
    within: Sequence[str] = ("model",),
    warmup: int = 0,
) -> pl.DataFrame:
    """Rows of `describe` with `times_best`, 1 or more, and a `standing` among the groups that are equal in `within`.

    A group `loses` if `compare` would call it slower than the best. The best `wins` if every other value of the key
    `among` loses, and is `alone` if there is none. The rest are `ties`.
    """
    higher = groups.scope.lake.metric(groups.scope.metric or "").better == "higher"
    shared = [key for key in within if key in groups.keys]
    contests = groups.table.select(
        "group_id",
        contest=pl.min("group_id").over(shared) if shared else pl.lit(0),
        rival=pl.col(among) if among in groups.keys else pl.lit(0),
    )
    lacking = contests.filter(pl.col("group_id").is_in(needing_median(printed(groups)).implode()))
    table = describe(groups, warmup, contests.join(lacking, "contest", how="semi")["group_id"]).drop_nulls("unit_mean")
    entries = table.select("group_id", *SIDE).join(contests, "group_id")
    entries = entries.sort("unit_mean", "group_id", descending=[higher, False])
    best = side(entries.unique("contest", keep="first"), "base", *contests.columns)
    pairs = side(entries, "new", *contests.columns).join(best, "contest", suffix="_best")
    is_best, is_rival = pl.col("group_id") == pl.col("group_id_best"), pl.col("rival").ne_missing(pl.col("rival_best"))
    pairs = judge(
        pairs.with_columns(higher_is_better=higher), Tolerances(threshold, noise), pairs.filter(~is_best).height
    )
    loses = pl.col("verdict") == "slower"
    standing = (
        pl.when(~is_rival.any().over("contest"))
        .then(pl.lit("alone"))
        .when(loses)
        .then(pl.lit("loses"))
        .when(is_best, (loses | ~is_rival).all().over("contest"))
        .then(pl.lit("wins"))
        .otherwise(pl.lit("ties"))
    )
    found = pairs.select("group_id", times_best=pl.col("ratio") ** (-1.0 if higher else 1.0), standing=standing)
    return table.join(found, "group_id", maintain_order="left")
