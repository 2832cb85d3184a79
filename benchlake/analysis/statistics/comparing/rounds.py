"""What the rounds show one by one, and their means do not: that they come in pairs, are wild, or lie apart."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import NormalDist

import polars as pl

from benchlake.analysis.statistics.intervals import intervals, unit_means
from benchlake.analysis.statistics.values import Values, round_means, spread
from benchlake.analysis.statistics.verdicts import NOISE, SIDE, Tolerances, is_worse, judge, side

_SIDES = ("base", "new")
_COLUMNS = [f"{name}_{column}" for name in _SIDES for column in SIDE]
_TAME = "tame_"
# A wild unit is so far from the median, as a share of it and in median deviations. Of more than a fifth, none is.
_WILD_SHARE, _WILD_DEVIATIONS, _ONE_IN = 0.25, 10, 5
_STRICT_ALARMS = 0.001
_BEYOND_NOISE_ALARMS = 0.005
# Lone rounds lie apart if their medians differ by so many interquartile ranges, of at least so many values.
_RANGES_APART, _FEWEST_VALUES = 4, 10


def with_correlation(
    rows: pl.DataFrame, sides: Sequence[Values], statistics: pl.DataFrame, seeds: Sequence[str]
) -> pl.DataFrame:
    """`estimates` with the `correlation` of the sides' units, where each is a round that the other side has too."""
    held = [name for name in seeds if all(name in values.groups.members.columns for values in sides)]
    run, key = ["group_id", "run_id"], ["group_id", "round", "seeds"]
    seed = pl.concat_str(pl.lit(""), *held, separator=",", ignore_nulls=True)
    base, new = (
        round_means(values, statistics)
        .join(values.groups.members.select(*run, seeds=seed), run)
        .filter(pl.struct(key).is_unique().all().over("group_id"))
        for values in sides
    )
    found = base.join(new, key).group_by("group_id").agg(correlation=pl.corr("mean", "mean_right"), matched=pl.len())
    rows = rows.join(found, "group_id", how="left", maintain_order="left")
    whole = pl.all_horizontal(pl.col("base_units", "new_units") == pl.col("matched"))
    return rows.with_columns(correlation=pl.when(whole).then(pl.col("correlation").fill_nan(None))).drop("matched")


def with_tame_sides(rows: pl.DataFrame, sides: Sequence[Values], statistics: pl.DataFrame) -> pl.DataFrame:
    """`estimates` with a second form of each side that has wild units, in which they are left out."""
    median = pl.median("mean").over("group_id")
    off = pl.col("off")
    is_wild = (off > _WILD_SHARE * median.abs()) & (off > _WILD_DEVIATIONS * off.median().over("group_id"))
    wild = pl.sum("wild").over("group_id")
    for name, values in zip(_SIDES, sides, strict=True):
        means = round_means(values, statistics)
        units = unit_means(means)
        units = units.with_columns(off=(pl.col("mean") - median).abs()).with_columns(wild=is_wild)
        if (kept := units.filter(~pl.col("wild"), wild > 0, wild * _ONE_IN <= pl.len().over("group_id"))).height:
            tame = side(intervals(kept), _TAME + name, "group_id")
            rows = rows.join(tame, "group_id", how="left", maintain_order="left")
    return rows


def with_overlap(rows: pl.DataFrame, sides: Sequence[Values]) -> pl.DataFrame:
    """`estimates` with `values_apart`: whether the bulk of one side's values lies far from the other's."""
    base, new = (spread(values).filter(pl.col("count") >= _FEWEST_VALUES) for values in sides)
    widest = pl.max_horizontal(pl.col("q3") - pl.col("q1"), pl.col("q3_new") - pl.col("q1_new"))
    apart = (pl.col("median_new") - pl.col("median")).abs() > _RANGES_APART * widest
    found = base.join(new, "group_id", suffix="_new").filter(apart)
    return rows.with_columns(values_apart=pl.col("group_id").is_in(found["group_id"].implode()))


def beyond_noise(rows: pl.DataFrame, tolerances: Tolerances, tests: int | None) -> pl.Series:
    """Whether each row of `judge` is worse by more than noise plausibly explains, whatever its interval.

    Few rounds leave their own noise in doubt, and so give a wide interval. Here they are taken to vary as measured, or
    as much as a lone round is assumed to if that is more. A lone round is trusted if its values are steady.
    """
    tests = max(rows["ratio"].count() if tests is None else tests, 1)
    assumed = max(tolerances.noise, NOISE) ** 2 * (1 / pl.col("base_units") + 1 / pl.col("new_units"))
    margin = NormalDist().inv_cdf(1 - _BEYOND_NOISE_ALARMS / tests) * pl.max_horizontal("variance", assumed).sqrt()
    worse_by = pl.col("worse_by")
    lone = pl.col("values_apart") & (worse_by > 2 * max(tolerances.noise, NOISE))
    beyond = pl.when("assumed_noise").then(lone).otherwise(worse_by.log1p() > margin)
    matters = pl.col("ratio").is_not_null() & (worse_by > pl.col("least_change"))
    return rows.select((beyond & matters).fill_null(False)).to_series()


def worse_unless_wild(rows: pl.DataFrame, tolerances: Tolerances, tests: int | None) -> pl.Series:
    """Whether each row of `judge` is surely worse once its wild units are left out."""
    tame = pl.selectors.starts_with(_TAME)
    if not rows.select(tame).width:
        return pl.repeat(False, rows.height, eager=True)
    sides = (pl.coalesce(*({_TAME + column} & set(rows.columns)), column).alias(column) for column in _COLUMNS)
    about = "higher_is_better", "is_speed", "least_change"
    looked = rows.select(*sides, *about, wild=pl.any_horizontal(tame.is_not_null()))
    looked = judge(looked, replace(tolerances, false_alarms=_STRICT_ALARMS), tests)
    return looked.select(is_worse() & pl.col("wild")).to_series()
