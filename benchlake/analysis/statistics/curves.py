"""Training curves. A quality that falls or rises through a round's steps is as good as where it ends."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from benchlake.analysis.statistics.intervals import t_quantile
from benchlake.analysis.statistics.pools import Floats, SampleBlock
from benchlake.analysis.statistics.values import Values, remembered

FINAL = "final"  # the statistic's name

_STEPS_FOR_EACH_KEPT = 50  # the loss of one step among thousands is mostly noise
_BY_CHANCE = 0.001
_PLAIN_CHANGE = 0.05


@dataclass(frozen=True)
class Ends:
    """`values` have only the end of each round in the groups that are `curves`, and all of any other group."""

    values: Values
    curves: list[int]


def ends(values: Values) -> Ends:
    """The end of a curve is its last value or, of a long one, its last 2%."""
    if (found := _curves(values)).is_empty():
        return Ends(values, [])
    last = {i: -max(steps // _STEPS_FOR_EACH_KEPT, 1) for i, steps in found.iter_rows()}
    return Ends(Values(values.groups, values.warmup, last), list(last))


@remembered
def _curves(values: Values) -> pl.DataFrame:
    """The `group_id` of each curve, and the `steps` of its shortest round."""
    scope, count = values.groups.scope, pl.col("count")
    if not scope.lake.metric(scope.metric or "").is_quality:
        return pl.DataFrame(schema={"group_id": pl.Int32, "steps": pl.Int64})
    stepped = values.stretches.filter(pl.col("ordered").all().over("group_id"), count > 1)
    each = values.pools(stepped).map(_shape, ["trend", "smoothness", "change", "inner"]).fill_nan(0)
    found = each.group_by("group_id").agg(
        ((pl.col("trend", "smoothness") * count).sum() / count.sum()),
        steps=count.min(),
        moves=(count - 1).sum(),
        one_way=(pl.min("change") > _PLAIN_CHANGE) | (pl.max("change") < -_PLAIN_CHANGE),
        is_marks=(count.max() > 2) & (pl.sum("inner") == 0),  # right or wrong for each example, in any order
    )
    r, moves = pl.col("trend").abs(), pl.col("moves")
    trends = r * (moves - 1).sqrt() > t_quantile(1 - _BY_CHANCE, moves - 1) * (1 - r**2).clip(0).sqrt()
    bends = pl.col("smoothness") * moves.sqrt() > 3.5  # as a loss does that falls, and then rises again
    # A few epochs are too few for either test.
    is_curve = trends.fill_null(False) | bends | pl.col("one_way")
    return found.filter(is_curve, moves > 1, ~pl.col("is_marks")).select("group_id", "steps")


def _shape(block: SampleBlock) -> list[Floats]:
    """For each round: its correlation with the logarithm of the step, and with the step before (von Neumann's).

    Then the share by which it changes, if it never turns, and how many values lie between its extremes.
    """
    values, starts = block.values, block.starts

    def centred(series: Floats) -> Floats:
        return np.asarray(series - block.each(block.reduce(np.add, series) / block.counts))

    off, place = centred(values), centred(np.log1p(np.arange(len(values)) - block.each(starts)))
    moves = np.diff(values, prepend=0)
    moves[starts] = 0
    spread = block.reduce(np.add, off**2)
    trend = block.reduce(np.add, off * place) / np.sqrt(spread * block.reduce(np.add, place**2))
    smoothness = 1 - block.reduce(np.add, moves**2) / spread / 2
    turns = block.reduce(np.minimum, moves) * block.reduce(np.maximum, moves) < 0
    change = np.where(turns, 0, block.reduce(np.add, moves) / block.reduce(np.maximum, np.abs(values)))
    lowest, highest = (block.each(block.reduce(how, values)) for how in (np.minimum, np.maximum))
    return [trend, smoothness, change, block.reduce(np.add, 1.0 * ((lowest < values) & (values < highest)))]
