"""Intervals from the means of units. Calls in one round are not independent, so no inference counts them."""

import polars as pl

from benchlake.analysis.statistics import student
from benchlake.analysis.statistics.values import Values, remembered_by_group

BATCHES = 5
RUNS_AS_UNITS = 3


def t_quantile(share: float, df: pl.Expr) -> pl.Expr:
    """Student's t. It is NULL where there is no degree of freedom."""
    return df.cast(pl.Float64).map_batches(
        lambda column: pl.Series(student.quantile(share, column.to_numpy()), nan_to_null=True), pl.Float64
    )


@remembered_by_group
def batches(values: Values) -> pl.DataFrame:
    """The `mean` and `weight` of consecutive fifths, for each group that is one round whose order is known."""
    count, n = pl.col("count"), pl.col("n")
    lone = values.stretches.filter("alone", "ordered")
    cut = lone.join(pl.DataFrame({"n": range(BATCHES)}), how="cross", maintain_order="left_right").select(
        "group_id",
        start=pl.col("start") + n * (count // BATCHES) + pl.min_horizontal(n, count % BATCHES),
        count=count // BATCHES + (n < count % BATCHES),
    )
    cut = cut.filter(count > 0)
    return cut.select("group_id", values.means(cut), weight=count)


def unit_kind() -> pl.Expr:
    """What a group's units are, for rows of its rounds."""
    return (
        pl.when(pl.col("run_id").n_unique().over("group_id") >= RUNS_AS_UNITS)
        .then(pl.lit("run"))
        .when(pl.len().over("group_id") > 1)
        .then(pl.lit("round"))
        .otherwise(pl.lit("batch"))
    )


def unit_means(round_means: pl.DataFrame, batch_means: pl.DataFrame | None = None) -> pl.DataFrame:
    """`group_id`, `unit`, `mean` and `weight` for each unit, in the order of the rounds, which is that of time.

    Runs and rounds weigh alike. Batches weigh by their length, so that their mean is the round's.
    """
    every = round_means.select("group_id", "run_id", "mean", unit=unit_kind())
    of_runs = every.filter(unit="run").group_by("group_id", "run_id", "unit", maintain_order=True).agg(pl.mean("mean"))
    lone = every.filter(unit="batch")
    cut = lone.clear()
    if batch_means is not None:
        cut = batch_means.join(lone.drop("mean"), "group_id", maintain_order="left")
    kinds = [of_runs, every.filter(unit="round"), cut, lone.join(cut, "group_id", how="anti")]
    weight = (pl.col("weight") if "weight" in rows.columns else pl.lit(1) for rows in kinds)
    return pl.concat(
        rows.select("group_id", "unit", "mean", weight=own.cast(pl.Float64))
        for rows, own in zip(kinds, weight, strict=True)
    )


def mean_of_units() -> pl.Expr:
    mean, weight = pl.col("mean"), pl.col("weight")
    weighted = (mean * weight).sum() / weight.sum()
    return pl.when(weight.min() < weight.max()).then(weighted).otherwise(mean.mean())


def intervals(units: pl.DataFrame) -> pl.DataFrame:
    """For each group its units' mean, standard deviation and 95% interval, and their `slope` from one to the next.

    `least` is the lowest of the units.
    """
    mean, k = pl.col("mean"), pl.col("units")
    place = pl.int_range(pl.len()) - (pl.len() - 1) / 2
    table = units.with_columns(place=place.over("group_id"), off=mean - mean.mean().over("group_id"))
    table = table.group_by("group_id").agg(
        pl.first("unit"),
        units=pl.len().cast(pl.Int64),
        unit_mean=mean_of_units(),
        unit_std=mean.std(),
        least=mean.min(),
        moment=(pl.col("place") * pl.col("off")).sum(),
    )
    half = t_quantile(0.975, k - 1) * pl.col("unit_std") / k.sqrt()
    return table.with_columns(
        ci_low=pl.col("unit_mean") - half,
        ci_high=pl.col("unit_mean") + half,
        slope=pl.when(k > 1).then(pl.col("moment") / places_squared(k)),
    ).drop("moment")


def places_squared(k: pl.Expr) -> pl.Expr:
    """The sum of squares of 0 to k − 1 about their mean."""
    return (k.cast(pl.Float64) ** 3 - k) / 12
