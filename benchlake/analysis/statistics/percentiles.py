"""A percentile of all a group's values, with an error that comes from its units."""

import numpy as np
import polars as pl

from benchlake.analysis.statistics.intervals import BATCHES, unit_kind
from benchlake.analysis.statistics.statistic import share_below
from benchlake.analysis.statistics.values import Values, remembered, spread

_FEWEST_CALLS = 3  # the median of fewer is their mean


@remembered
def percentile(values: Values, name: str) -> pl.DataFrame:
    """`group_id`, `count` and the columns of a side, for each group that has samples.

    `unit_mean` is the percentile, and `unit_std` its standard error times √`units`, as for a mean. The error is that
    of sectioning: how far the units' own percentiles lie from the whole's. Units that are too short to have one of
    their own, and a lone round, get the error of independent values instead, plus the spread of their medians.
    """
    share = share_below(name) or 0.0
    whole = spread(values)
    if name not in whole.columns:
        whole = values.quantiles(values.stretches, ["group_id"], **{name: share})
    kinds = values.stretches.with_columns(unit=unit_kind()).with_columns(
        round=pl.when(unit="run").then(0).otherwise("round")
    )
    pools = values.pools(kinds, ["group_id", "unit", "run_id", "round"])
    # Only short units need their medians, and a high percentile alone is much quicker to find.
    middle = share if pools.table.select(_suffice(pl.col("count"), share).all()).item() else 0.5
    each = pools.map(lambda block: block.quantiles([middle, share]), ["median", "own"])
    each = each.join(whole.select("group_id", unit_mean=name), "group_id")
    level, units, calls = pl.col("unit_mean"), pl.col("units"), pl.col("count") / pl.col("units")
    table = each.group_by("group_id", "unit", "unit_mean").agg(
        pl.sum("count"),
        units=pl.len().cast(pl.Int64),
        sectioned=(_apart(level, pl.col("own"), level) ** 2).sum() / (pl.len() - 1),
        of_medians=(_apart(pl.mean("median"), pl.col("median"), level) ** 2).sum() / (pl.len() - 1),
    )
    long_enough = (units > 1) & _suffice(calls, share)
    short = table.filter(~long_enough)
    table = table.join(_independent_errors(values, short, share), "group_id", how="left")
    between = pl.when(units > 1, calls > 1).then("of_medians").otherwise(0)
    counted = pl.when(unit="batch").then(pl.col("count").clip(upper_bound=BATCHES)).otherwise(units)
    variance = pl.when(long_enough).then("sectioned").otherwise(pl.col("error") ** 2 * counted + between)
    return table.select("group_id", "count", "unit", "unit_mean", units=counted, unit_std=variance.sqrt())


def _suffice(calls: pl.Expr, share: float) -> pl.Expr:
    """Whether a unit of so many calls has a percentile of its own."""
    return (calls >= _FEWEST_CALLS) & (calls * min(share, 1 - share) >= 0.5)


def _independent_errors(values: Values, groups: pl.DataFrame, share: float) -> pl.DataFrame:
    """From the values that lie two binomial standard errors of rank to each side of the percentile."""
    if groups.is_empty():
        return groups.select("group_id", error=pl.lit(None, pl.Float64))
    last, error = pl.col("count") - 1, (share * (1 - share) / pl.col("count")).sqrt()
    ranks = groups.sort("group_id").select(
        "group_id",
        "unit_mean",
        rank_error=error * last,
        low_rank=((share - 2 * error).clip(0, 1) * last).floor().cast(pl.Int64),
        high_rank=((share + 2 * error).clip(0, 1) * last).ceil().cast(pl.Int64),
    )
    pools = values.pools(values.stretches.join(groups, "group_id", how="semi", maintain_order="left"), ["group_id"])
    ends = pools.map(
        lambda block, *own: block.ranked(np.column_stack(own)).T, ["low", "high"], ranks["low_rank"], ranks["high_rank"]
    ).join(ranks, "group_id")
    step = _apart(pl.col("low"), pl.col("high"), pl.col("unit_mean")) / (pl.col("high_rank") - pl.col("low_rank"))
    return ends.select("group_id", error=(step * pl.col("rank_error")).fill_nan(0))


def _apart(first: pl.Expr, second: pl.Expr, level: pl.Expr) -> pl.Expr:
    """How far two values lie apart, at the size of `level`: by their ratio, since the test is of a ratio."""
    return pl.when(first > 0, second > 0).then(level * (second / first).log()).otherwise(second - first)
