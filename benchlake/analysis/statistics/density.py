"""The shape of each group's values: counted into bins in SQL, and smoothed here."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
import scipy
from numpy.typing import NDArray

from benchlake.analysis.statistics.values import Values, remembered, spread, sql

BINS = 512
FEWEST = 10

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Curve:
    """A group's density in each bin, at any scale, and the value at each bin's middle."""

    group_id: int
    value: Array
    density: Array


def grids(values: Values, log: bool) -> pl.DataFrame:
    """`spread`, with each group's bins: `log` or not, their `start` and `width`, and whether it is `smooth`."""

    def z(name: str) -> pl.Expr:
        return pl.when("log").then(pl.col(name).log()).otherwise(name)

    span, reach = z("high") - z("low"), 1.5 * (pl.col("q3") - pl.col("q1"))
    return (
        spread(values)
        .with_columns(log=(pl.col("min") > 0) & log)
        .with_columns(
            start=z("low") - span / 10,
            width=pl.when(span > 0).then(span * 1.2 / BINS).otherwise(1.0),
            smooth=(span > 0) & (pl.col("count") >= FEWEST),
            iqr=z("q3") - z("q1"),
            fence_lo=pl.col("q1") - reach,
            fence_hi=pl.col("q3") + reach,
        )
    )


@remembered
def _bins(values: Values, log: bool) -> pl.DataFrame:
    needed = grids(values, log).select("group_id", "log", "start", "width", "fence_lo", "fence_hi")
    z = "ln(value)" if needed["log"].all() else "if(log, ln(value), value)"
    return values.frame(sql("bins", z=z, added=values.flipped_sql()), grids=needed).sort("group_id")


def whiskers(values: Values) -> pl.DataFrame:
    """The outermost values within 1.5 IQR of the quartiles, never inside the box, and the `inner_mean` of those."""
    found = _bins(values, True).filter("inside").group_by("group_id")
    ends = found.agg(pl.min("lowest"), pl.max("highest"), inner_mean=pl.sum("total") / pl.sum("count"))
    return ends.join(spread(values), "group_id").select(
        "group_id",
        inner_mean=values.flipped(pl.col("inner_mean")),
        whisker_lo=pl.min_horizontal("lowest", "q1"),
        whisker_hi=pl.max_horizontal("highest", "q3"),
    )


def curves(values: Values, log: bool = True, fewest: int = FEWEST) -> Iterator[Curve]:
    """A Gaussian kernel estimate, by Silverman's rule, for each group with `fewest` values that are not all alike."""
    bins, n, place = _bins(values, log), pl.col("count"), pl.col("bin")
    each = bins.with_row_index().group_by("group_id")
    squares = (n * place**2).sum() - (n * place).sum() ** 2 / n.sum()
    sums = each.agg(row=pl.min("index"), rows=pl.len(), sd=(squares / (n.sum() - 1)).sqrt())
    sigma = 0.9 * pl.min_horizontal("sd", pl.col("iqr") / pl.col("width") / 1.34) * pl.col("count") ** -0.2
    wanted = grids(values, log).filter("smooth", pl.col("count") >= fewest)
    wanted = wanted.join(sums, "group_id", maintain_order="left").with_columns(sigma=sigma.clip(lower_bound=1.0))
    places = bins["bin"].clip(-1, BINS).cast(pl.Int64).to_numpy() + 1
    counts, middles = bins["count"].to_numpy(), np.arange(BINS) + 0.5
    for grid in wanted.iter_rows(named=True):
        own = slice(grid["row"], grid["row"] + grid["rows"])
        counted = np.bincount(places[own], counts[own], BINS + 2)[1:-1]
        z = grid["start"] + grid["width"] * middles
        density = scipy.ndimage.gaussian_filter1d(counted, grid["sigma"], mode="constant")
        yield Curve(grid["group_id"], np.exp(z) if grid["log"] else z, density)
