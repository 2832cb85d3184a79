"""Intervals from the means of units. Calls in one round are not independent, so no inference counts them."""

import polars as pl
from scipy import special

from analysis.statistics.values import Values, remembered, rounds, sql

BATCHES = 5
RUNS_AS_UNITS = 3
SHORTEST_FOR_WARMUP = 10


def t_quantile(share: float, df: pl.Expr) -> pl.Expr:
    """Student's t. It is NULL where there is no degree of freedom."""
    return df.cast(pl.Float64).map_batches(
        lambda column: pl.Series(special.stdtrit(column.to_numpy(), share), nan_to_null=True), pl.Float64
    )


@remembered
def parts(values: Values) -> pl.DataFrame:
    """The `total` and `count` of each `stage` and `batch` of the rounds that are long, or alone in their group."""
    count, alone = pl.col("count"), pl.len().over("group_id") == 1
    cuts = {
        f"cut{n}": pl.when(alone).then(n * (count // BATCHES) + (count % BATCHES).clip(upper_bound=n)).otherwise(count)
        for n in range(1, BATCHES)
    }
    wanted = rounds(values).with_columns(head_end=count // 10, tail_start=count // 2, alone=alone, **cuts)
    wanted = wanted.filter("ordered", pl.col("alone") | (count >= SHORTEST_FOR_WARMUP))
    return values.placed(sql("parts"), wanted).join(wanted.select("round_id", "group_id", "alone"), "round_id")


def batches(values: Values) -> pl.DataFrame:
    """The means of consecutive fifths, for each group that is one round whose order is known."""
    sums = parts(values).filter("alone").group_by("group_id", "batch").agg(pl.sum("total", "count"))
    return sums.sort("group_id", "batch").select("group_id", mean=pl.col("total") / pl.col("count"))


def unit_means(round_means: pl.DataFrame, batch_means: pl.DataFrame) -> pl.DataFrame:
    """`group_id`, `unit` and `mean` for each unit, in the order of the rounds, which is that of time."""
    unit = (
        pl.when(pl.col("run_id").n_unique().over("group_id") >= RUNS_AS_UNITS)
        .then(pl.lit("run"))
        .when(pl.len().over("group_id") > 1)
        .then(pl.lit("round"))
        .otherwise(pl.lit("batch"))
    )
    every = round_means.select("group_id", "run_id", "mean", unit=unit)
    of_runs = every.filter(unit="run").group_by("group_id", "run_id", "unit", maintain_order=True).agg(pl.mean("mean"))
    lone = every.filter(unit="batch")
    cut = batch_means.join(lone.drop("mean"), "group_id", maintain_order="left")
    kinds = [of_runs, every.filter(unit="round"), cut, lone.join(cut, "group_id", how="anti")]
    return pl.concat(rows.select("group_id", "unit", "mean") for rows in kinds)


def intervals(units: pl.DataFrame) -> pl.DataFrame:
    """For each group its units' mean, standard deviation and 95% interval, and their `slope` from one to the next."""
    mean, k = pl.col("mean"), pl.col("units")
    place = pl.int_range(pl.len()) - (pl.len() - 1) / 2
    table = units.with_columns(place=place.over("group_id"), off=mean - mean.mean().over("group_id"))
    table = table.group_by("group_id").agg(
        pl.first("unit"),
        units=pl.len().cast(pl.Int64),
        unit_mean=mean.mean(),
        unit_std=mean.std(),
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
