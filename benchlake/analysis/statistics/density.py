"""The shape of each group's values: their whiskers, and their density."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from benchlake.analysis.statistics.pools import Floats, SampleBlock
from benchlake.analysis.statistics.values import Values, remembered_by_group, spread

BINS = 512
FEWEST = 10


@dataclass(frozen=True)
class Curve:
    """A group's density in each bin, at any scale, and the value at each bin's middle."""

    group_id: int
    value: Floats
    density: Floats


def grids(values: Values, log: bool) -> pl.DataFrame:
    """`spread`, with each group's bins: `log` or not, their `start` and `width`, and whether it is `smooth`."""

    def z(name: str) -> pl.Expr:
        return pl.when("log").then(pl.col(name).log()).otherwise(name)

    span = z("high") - z("low")
    return (
        spread(values)
        .with_columns(log=(pl.col("min") > 0) & log)
        .with_columns(
            start=z("low") - span / 10,
            width=pl.when(span > 0).then(span * 1.2 / BINS).otherwise(1.0),
            smooth=(span > 0) & (pl.col("count") >= FEWEST),
            iqr=z("q3") - z("q1"),
        )
    )


@remembered_by_group
def whiskers(values: Values) -> pl.DataFrame:
    """The outermost values within 1.5 IQR of the quartiles, never inside the box, and the `inner_mean` of those."""
    boxes, pools = spread(values), values.pools(values.stretches, ["group_id"])
    names = ["inner_mean", "whisker_lo", "whisker_hi"]
    return pools.map(_whiskers, names, boxes["q1"], boxes["q3"], values.are_rates(boxes)).drop("count")


def _whiskers(block: SampleBlock, q1: Floats, q3: Floats, rates: NDArray[np.bool_]) -> list[Floats]:
    reach = 1.5 * (q3 - q1)
    inside = (block.values >= block.each(q1 - reach)) & (block.values <= block.each(q3 + reach))
    outside = np.bincount(block.starts.searchsorted(np.flatnonzero(~inside), "right") - 1, minlength=len(q1))
    inner = SampleBlock(block.values[inside], block.counts - outside)
    lowest, highest = (inner.reduce(how, inner.values) for how in (np.minimum, np.maximum))
    return [inner.means(rates), np.minimum(lowest, q1), np.maximum(highest, q3)]


def curves(values: Values, log: bool = True, fewest: int = FEWEST) -> list[Curve]:
    """A Gaussian kernel estimate, by Silverman's rule, for each group with `fewest` values that are not all alike."""
    wanted = grids(values, log).filter("smooth", pl.col("count") >= fewest)
    stretches = values.stretches.join(wanted, "group_id", how="semi", maintain_order="left")
    return values.pools(stretches, ["group_id"]).each(_curve, wanted.rows(named=True))


def _curve(own: Floats, grid: dict[str, Any]) -> Curve:
    bins = (np.log(own) if grid["log"] else own) - grid["start"]
    with np.errstate(all="ignore"):
        np.floor(np.divide(bins, grid["width"], out=bins), out=bins)
        scale = np.fmin(bins.std(ddof=1), grid["iqr"] / grid["width"] / 1.34)
    counts = np.bincount(np.add(bins.clip(-1, BINS, out=bins), 1, out=bins).astype(np.intp), minlength=BINS + 2)
    z = grid["start"] + grid["width"] * (np.arange(BINS) + 0.5)
    density = _smoothed(counts[1:-1], max(0.9 * float(scale) * len(own) ** -0.2, 1.0))
    return Curve(grid["group_id"], np.exp(z) if grid["log"] else z, density)


def _smoothed(counts: NDArray[np.intp], sigma: float) -> Floats:
    """As SciPy's `gaussian_filter1d`, which takes longer to load than this takes to run."""
    radius = int(4 * sigma + 0.5)
    kernel = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return np.convolve(counts.astype(np.float64), kernel / kernel.sum())[radius:-radius]
