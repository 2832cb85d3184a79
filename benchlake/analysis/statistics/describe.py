"""A row of statistics for each group: what `benchlake stats` prints and the pages draw."""

import polars as pl

from benchlake.analysis.groups import Groups
from benchlake.analysis.statistics.density import whiskers
from benchlake.analysis.statistics.flags import flags
from benchlake.analysis.statistics.intervals import batches, intervals, mean_of_units, unit_means
from benchlake.analysis.statistics.statistic import MEAN
from benchlake.analysis.statistics.summaries import commonest, printed, printed_rounds
from benchlake.analysis.statistics.values import Values, round_means, spread

MOMENTS = (
    *("count", "min", "mean", "median", "max", "std", "std_pop", "q1", "q3", "p90", "p99"),
    *("whisker_lo", "whisker_hi", "runs", "basis"),
)
INFERRED = ("unit", "units", "unit_mean", "ci_low", "ci_high", "flags")


def moments(groups: Groups, warmup: int = 0) -> pl.DataFrame:
    """`group_id`, `label`, the keys and `MOMENTS`. A group with no value left has a count of 0."""
    return groups.labelled(_moments(Values(groups, warmup)).select("group_id", *MOMENTS))


def describe(groups: Groups, warmup: int = 0) -> pl.DataFrame:
    """The columns of `moments`, then `INFERRED`, and `unit_std`, the standard deviation of the units' means."""
    return groups.labelled(described(Values(groups, warmup), even=True))


def described(values: Values, statistics: pl.DataFrame | None = None, even: bool = False) -> pl.DataFrame:
    """As `describe`, without the labels and keys. `statistics` are those of `round_means`."""
    table = _moments(values).join(inferred(values, statistics, even), "group_id", how="left", maintain_order="left")
    table = table.with_columns(flags=flags(values))
    if values.groups.scope.lake.metric(values.groups.scope.metric or "").should_be_steady:
        # A time, a rate or an amount that was never measured below 0 has no bound there.
        table = table.with_columns(
            ci_low=pl.when(pl.col("least") >= 0, pl.col("ci_low") < 0).then(0.0).otherwise("ci_low")
        )
    return table.select("group_id", *MOMENTS, *INFERRED, "unit_std")


def inferred(values: Values, statistics: pl.DataFrame | None = None, even: bool = False) -> pl.DataFrame:
    """The `intervals` of the groups' units.

    With `even`, batches weigh alike. That is the public `unit_mean`, which stands beside the plain `mean`.
    """
    statistics = commonest(printed_rounds(values.groups)) if statistics is None else statistics
    cut = batches(values).join(
        statistics.filter(pl.col("statistic") != MEAN), "group_id", "anti", maintain_order="left"
    )
    cut = cut.with_columns(weight=1) if even else cut
    if not values.rates:
        return intervals(unit_means(round_means(values, statistics), cut))
    mean, is_rate = pl.col("mean"), pl.col("group_id").is_in(values.rates)
    units = unit_means(
        *(rows.with_columns(mean=values.flipped(mean)) for rows in (round_means(values, statistics), cut))
    )
    # The reciprocal's tangent at the mean time: its mean is the rate, and its relative error that of the time.
    centre = mean_of_units().over("group_id")
    found = intervals(units.with_columns(mean=pl.when(is_rate).then((2 - mean / centre) / centre).otherwise(mean)))
    return found.with_columns(least=pl.when(is_rate).then(0.0).otherwise("least"))


def _moments(values: Values) -> pl.DataFrame:
    groups = values.groups
    sampled = spread(values).join(whiskers(values), "group_id")
    flipped = values.flipped(pl.col("mean")).alias("mean")
    summarised = _pooled(printed(groups).with_columns(flipped)).with_columns(flipped)
    summarised = summarised.join(sampled, "group_id", how="anti")
    found = pl.concat([sampled.drop("low", "high"), summarised], how="diagonal")
    table = groups.table.select("group_id", "runs", "basis", "mixed")
    table = table.join(found, "group_id", how="left", maintain_order="left")
    return table.with_columns(count=pl.when(basis="samples").then(pl.col("count").fill_null(0)).otherwise("count"))


def _pooled(runs: pl.DataFrame) -> pl.DataFrame:
    """What a group's runs printed. Several runs pool as the rounds of one do, but have no `std` in common."""

    def if_all(name: str, pooled: pl.Expr) -> pl.Expr:
        return pl.when(pl.col(name).null_count() == 0).then(pooled).alias(name)

    return runs.group_by("group_id").agg(
        if_all("count", pl.sum("count")),
        if_all("min", pl.min("min")),
        if_all("max", pl.max("max")),
        if_all("mean", pl.mean("mean")),
        if_all("median", pl.median("median")),
        *(if_all(name, pl.mean(name)) for name in ("q1", "q3", "p90", "p99")),
        pl.when(pl.len() == 1).then(pl.first("std")).name.keep(),
    )
