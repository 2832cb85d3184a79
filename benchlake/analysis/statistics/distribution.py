"""Values for charts of their distribution: few enough rows for a browser, however many samples there are."""

import numpy as np
import polars as pl

from benchlake.analysis.groups import Groups
from benchlake.analysis.statistics.density import Curve, curves, grids
from benchlake.analysis.statistics.values import Values, before, remembered, rounds, spread, sql
from benchlake.errors import UsageError

MAX_ROWS = 4000
MAX_BINS = 1000
_FEWEST_ROWS = 4  # a group, even if that makes more than `max_rows`


def violins(groups: Groups, warmup: int = 0, log: bool = True, max_rows: int = MAX_ROWS) -> pl.DataFrame:
    """`group_id`, `value` and `density`, which peaks at 1. Groups with few values, or all alike, are in `points`."""
    return _violins(Values(groups, warmup), log, max_rows)


def points(groups: Groups, warmup: int = 0, max_rows: int = MAX_ROWS) -> pl.DataFrame:
    """`group_id` and `value`: the distinct values of the groups that have no violin."""
    values = Values(groups, warmup)
    few = grids(values, True).filter(~pl.col("smooth"))["group_id"]
    found = values.only(few).frame("SELECT DISTINCT group_id, value FROM kept ORDER BY ALL")
    return _thinned(found, pl.int_range(1, pl.len() + 1) / pl.len(), _share(max_rows, few.len()))


def histogram(groups: Groups, bins: int = 16, log: bool = False, warmup: int = 0) -> pl.DataFrame:
    """`group_id`, `low`, `high` and `count`, on bins that all groups share. As in NumPy, the last holds its `high`.

    `log` gives bins of equal ratio, if every value is above 0.
    """
    if not 1 <= bins <= MAX_BINS:
        raise UsageError(f"A histogram has 1 to {MAX_BINS:,} bins.")
    return _histogram(Values(groups, warmup), bins, log)


def ecdf(groups: Groups, warmup: int = 0, max_rows: int = MAX_ROWS) -> pl.DataFrame:
    """`group_id`, `value`, and the `share` of the group's values that are no higher, from its lowest to its highest."""
    return _ecdf(Values(groups, warmup), max_rows)


def in_order(groups: Groups, warmup: int = 0, max_rows: int = MAX_ROWS) -> pl.DataFrame:
    """`group_id`, `position`, `run_id`, `round`, `iteration` and `value`, in the order of measuring.

    Of many values, each stretch keeps its lowest and highest, so a lone spike shows. Rounds whose order is lost are
    left out.
    """
    return _in_order(Values(groups, warmup), max_rows)


def _share(max_rows: int, groups: int) -> int:
    return max(max_rows // max(groups, 1), _FEWEST_ROWS)


def _outline(curve: Curve, lowest: float, highest: float, rows: int) -> pl.DataFrame:
    """A curve cut to the measured range. Its points are evenly spaced along it, so a narrow peak keeps its shape."""
    own = slice(max(curve.value.searchsorted(lowest) - 1, 0), curve.value.searchsorted(highest) + 1)
    value, density = curve.value[own].clip(lowest, highest), curve.density[own] / curve.density[own].max()
    if len(value) > rows:
        length = np.hypot(np.diff(density, prepend=density[0]), 1 / len(value)).cumsum()
        kept = np.union1d(length.searchsorted(np.linspace(length[0], length[-1], rows - 1)), [density.argmax()])
        value, density = value[kept], density[kept]
    return pl.DataFrame({"group_id": curve.group_id, "value": value, "density": density})


def _thinned(rows: pl.DataFrame, share: pl.Expr, most: int) -> pl.DataFrame:
    """At most so many of each group's sorted rows: the first and last of each equal step of `share`, from 0 to 1."""
    step = (share * (most // 2)).ceil()
    return rows.filter(((pl.len() <= most) | step.is_first_distinct() | step.is_last_distinct()).over("group_id"))


@remembered
def _violins(values: Values, log: bool, max_rows: int) -> pl.DataFrame:
    found = curves(values, log)
    ends = {i: (lowest, highest) for i, lowest, highest in spread(values).select("group_id", "min", "max").rows()}
    outlines = [_outline(curve, *ends[curve.group_id], _share(max_rows, len(found))) for curve in found]
    schema = pl.Schema({"group_id": pl.Int32, "value": pl.Float64, "density": pl.Float64})
    return pl.concat([pl.DataFrame(schema=schema), *outlines], how="vertical_relaxed").cast(schema)


@remembered
def _histogram(values: Values, bins: int, log: bool) -> pl.DataFrame:
    lowest, highest = spread(values).select(pl.min("min").fill_null(0), pl.max("max").fill_null(0)).row(0)
    if lowest == highest:
        margin = abs(lowest) / 20 or 0.5
        lowest, highest = lowest - margin, highest + margin
    log = log and lowest > 0
    edges = (np.geomspace if log else np.linspace)(lowest, highest, bins + 1)
    shared = pl.DataFrame({"bin": range(bins), "low": edges[:-1], "high": edges[1:]})
    z, (start, end) = ("ln(value)", np.log(edges[[0, -1]])) if log else ("value", edges[[0, -1]])
    query = sql("histogram", z=z, start=float(start), width=float(end - start) / bins, last=bins - 1)
    every = spread(values).select("group_id").join(shared, how="cross")
    found = every.join(values.frame(query, edges=shared), ["group_id", "bin"], how="left").sort("group_id", "bin")
    return found.select("group_id", "low", "high", pl.col("count").fill_null(0))


@remembered
def _ecdf(values: Values, max_rows: int) -> pl.DataFrame:
    needed = grids(values, True)
    most = _share(max_rows, needed.height)
    few = (pl.col("count") <= most) | ~pl.col("smooth")
    steps = values.frame(sql("steps"), grids=needed.select("group_id", "log", "start", "width", least="min", few=few))
    share = (pl.col("count").cum_sum() / pl.sum("count")).over("group_id")
    return _thinned(steps.sort("group_id", "value").select("group_id", "value", share=share), pl.col("share"), most)


@remembered
def _in_order(values: Values, max_rows: int) -> pl.DataFrame:
    wanted = rounds(values).filter("ordered").with_columns(before=before(), stop="count")
    most, count = _share(max_rows, wanted["group_id"].n_unique()), pl.sum("count").over("group_id")
    wanted = wanted.with_columns(stretch=pl.when(count <= most).then(1).otherwise(-(-count // (most // 2))))
    return values.placed(sql("extremes"), wanted).unique(["group_id", "position"]).sort("group_id", "position")
