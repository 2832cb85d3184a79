"""Intervals from the means of units. Calls in one round are not independent, so no inference counts them."""

import polars as pl
import scipy

from benchlake.analysis.statistics.values import Values, remembered, rounds

BATCHES = 5
RUNS_AS_UNITS = 3
SHORTEST_FOR_WARMUP = 10
_CUTS = [f"cut{n}" for n in range(1, BATCHES)]


def t_quantile(share: float, df: pl.Expr) -> pl.Expr:
    """Student's t. It is NULL where there is no degree of freedom."""
    return df.cast(pl.Float64).map_batches(
        lambda column: pl.Series(scipy.special.stdtrit(column.to_numpy(), share), nan_to_null=True), pl.Float64
    )


@remembered
def leading_sums(values: Values) -> pl.DataFrame:
    """The rounds that are long, or `alone` in their group, with the sums of their first values, from one scan.

    `sum_head` is of the first `head`, a tenth, and `sum_half` of the first `half`. `sum_cut1` to `sum_cut4` are of a
    lone round's values up to the end of each batch, as `ntile` cuts them. The sums are of `flipped` values.
    """
    count, alone = pl.col("count"), pl.col("alone")
    wanted = rounds(values).filter("ordered").with_columns(head=count // 10, half=count // 2)
    wanted = wanted.filter(alone | (count >= SHORTEST_FOR_WARMUP))
    ends = {name: n * (count // BATCHES) + (count % BATCHES).clip(upper_bound=n) for n, name in enumerate(_CUTS, 1)}
    wanted = wanted.with_columns(**ends).with_columns(stop=pl.when(alone).then(_CUTS[-1]).otherwise("half"))
    needed = ["head", "half", *(_CUTS if wanted["alone"].any() else ())]
    sums = ", ".join(f"sum({values.flipped_sql()}) FILTER (place < {name}) AS sum_{name}" for name in needed)
    found = values.placed(f"SELECT round_id, {sums} FROM placed GROUP BY round_id", wanted)
    return wanted.join(found, "round_id")


def batches(values: Values) -> pl.DataFrame:
    """The means of consecutive fifths, for each group that is one round whose order is known."""
    lone = leading_sums(values).filter("alone")
    if lone.is_empty():
        return lone.select("group_id", "mean")
    ends = [pl.lit(0), *map(pl.col, _CUTS), pl.col("count")]
    sums = [pl.lit(0.0), *(pl.col(f"sum_{name}") for name in _CUTS), values.flipped(pl.col("mean")) * pl.col("count")]
    sizes = [ends[n + 1] - ends[n] for n in range(BATCHES)]
    means = (pl.when(size > 0).then(values.flipped((sums[n + 1] - sums[n]) / size)) for n, size in enumerate(sizes))
    return lone.select("group_id", mean=pl.concat_list(means)).explode("mean").drop_nulls()


def unit_kind() -> pl.Expr:
    """What a group's units are, for rows of its rounds."""
    return (
        pl.when(pl.col("run_id").n_unique().over("group_id") >= RUNS_AS_UNITS)
        .then(pl.lit("run"))
        .when(pl.len().over("group_id") > 1)
        .then(pl.lit("round"))
        .otherwise(pl.lit("batch"))
    )


def unit_means(round_means: pl.DataFrame, batch_means: pl.DataFrame) -> pl.DataFrame:
    """`group_id`, `unit` and `mean` for each unit, in the order of the rounds, which is that of time."""
    every = round_means.select("group_id", "run_id", "mean", unit=unit_kind())
    of_runs = every.filter(unit="run").group_by("group_id", "run_id", "unit", maintain_order=True).agg(pl.mean("mean"))
    lone = every.filter(unit="batch")
    cut = batch_means.join(lone.drop("mean"), "group_id", maintain_order="left")
    kinds = [of_runs, every.filter(unit="round"), cut, lone.join(cut, "group_id", how="anti")]
    return pl.concat(rows.select("group_id", "unit", "mean") for rows in kinds)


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
        unit_mean=mean.mean(),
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
