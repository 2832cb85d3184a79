"""Rounds of unequal length. A slow first call weighs more in a short round, so like is then set against like."""

import polars as pl

from benchlake.analysis.statistics.curves import FINAL
from benchlake.analysis.statistics.intervals import t_quantile
from benchlake.analysis.statistics.values import Values, rounds
from benchlake.analysis.statistics.verdicts import BETTER, QUALITY_THRESHOLD, WORSE, Tolerances, is_worse, judge

_UNEQUAL = 1.1
_LEAST_SHIFT, _PLAIN_SHIFT = 0.01, 0.10
_SECOND_LOOK = Tolerances(false_alarms=0.001)


def common_lengths(base: Values, new: Values, higher_is_better: bool | None) -> pl.DataFrame:
    """The groups whose sides must be cut to the same `calls` of each round, and whether the `base_improves` later.

    They are those where the cut moves the longer side's mean. A new side whose later calls are worse is never cut,
    since that would hide them.
    """
    lengths = _lengths(base).join(_lengths(new), "group_id", suffix="_new")
    calls = pl.min_horizontal("length", "length_new")
    lengths = lengths.with_columns(calls=calls).filter(calls > 1)  # a lone value may be a whole round's mean
    of_base, of_new = (
        _shifts(values, lengths.filter(pl.col(length) > _UNEQUAL * calls))
        for values, length in ((base, "length"), (new, "length_new"))
    )
    improves = pl.lit(False) if higher_is_better is None else (pl.col("shift") > 0) != higher_is_better
    if higher_is_better is not None:
        of_new = of_new.filter(improves)
    found = pl.concat([of_base.with_columns(base_improves=improves), of_new.with_columns(base_improves=False)])
    return found.drop("shift")


def with_later_calls(rows: pl.DataFrame, later: pl.DataFrame, higher_is_better: bool) -> pl.DataFrame:
    """`estimates`, in which those of the `later` calls stand for any whose first calls drown a change for the worse."""
    cut, late = _alone(rows, higher_is_better, Tolerances()), _alone(later, higher_is_better, _SECOND_LOOK)
    late = late.join(cut.select("group_id", cut="verdict"), "group_id").filter(~is_worse("cut"))
    drowned = late.filter(is_worse() | ((pl.col("cut") != "inconclusive") & (pl.col("worse_by") > _PLAIN_SHIFT)))
    return rows.update(drowned.select(later.columns).with_columns(of_later_calls=True), "group_id")


def with_ends(rows: pl.DataFrame, ended: pl.DataFrame, higher_is_better: bool) -> pl.DataFrame:
    """`estimates`, in which those of where training curves end stand for any whose means tell another story."""
    usual = Tolerances(QUALITY_THRESHOLD)
    whole, final = _alone(rows, higher_is_better, usual), _alone(ended, higher_is_better, usual)
    sure = _alone(ended, higher_is_better, _SECOND_LOOK)
    final = final.with_columns(sure=sure["verdict"]).join(whole.select("group_id", of_means="verdict"), "group_id")
    is_other = pl.col("sure").is_in([*WORSE, *BETTER]) & (pl.col("sure") != pl.col("of_means"))
    other = final.filter(is_other | (is_worse("of_means") & pl.col("verdict").is_in(BETTER)))
    return rows.update(other.select(ended.columns).with_columns(statistic=pl.lit(FINAL)), "group_id")


def _alone(rows: pl.DataFrame, higher_is_better: bool, tolerances: Tolerances) -> pl.DataFrame:
    """Each row judged as if it were the only one."""
    return judge(rows.with_columns(higher_is_better=higher_is_better, is_speed=False), tolerances, tests=1)


def _lengths(values: Values) -> pl.DataFrame:
    ordered = rounds(values).filter(pl.col("ordered").all().over("group_id"))
    return ordered.group_by("group_id").agg(length=pl.median("count").cast(pl.Int64))


def _shifts(values: Values, longer: pl.DataFrame) -> pl.DataFrame:
    """The groups in which the mean of a round's first `calls` is not that of the whole, and by what share."""
    if longer.is_empty():
        return longer.select("group_id", "calls", shift=pl.lit(None, pl.Float64))
    wanted = values.stretches.with_columns(rounds(values)["mean"]).join(
        longer.select("group_id", stop="calls"), "group_id"
    )
    heads = wanted.with_columns(head=values.means(wanted.with_columns(pl.min_horizontal("count", "stop"))))
    each = (pl.col("head") - pl.col("mean")) / pl.mean("mean").abs()
    found = heads.group_by("group_id", calls="stop").agg(shift=each.mean(), spread=each.std(), k=pl.len())
    size, error = pl.col("shift").fill_nan(0).abs(), pl.col("spread") / pl.col("k").sqrt()
    sure = (size > _LEAST_SHIFT) & (size > t_quantile(0.995, pl.col("k").cast(pl.Int64) - 1) * error)
    return found.filter(sure | (size > _PLAIN_SHIFT)).select("group_id", "calls", "shift")
