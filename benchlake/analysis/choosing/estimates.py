"""One statistic of each group with its 95% interval, by the methods of `stats` and `compare`."""

import polars as pl

from benchlake.analysis.choosing.criteria import EXTREMES
from benchlake.analysis.statistics.beside import as_estimates, printed_beside
from benchlake.analysis.statistics.describe import described, inferred
from benchlake.analysis.statistics.intervals import t_quantile
from benchlake.analysis.statistics.percentiles import percentile
from benchlake.analysis.statistics.statistic import MEAN, MEDIAN, share_below
from benchlake.analysis.statistics.summaries import commonest, printed_rounds
from benchlake.analysis.statistics.values import Values, rounds
from benchlake.analysis.statistics.verdicts import SIDE

SCHEMA = pl.Schema(
    {"group_id": pl.Int32, "statistic": pl.String, "unit": pl.String, "units": pl.Int64}
    | dict.fromkeys(("unit_mean", "unit_std", "ci_low", "ci_high"), pl.Float64)
    | {"flags": pl.List(pl.String), "too_few": pl.Boolean}
)

_FEWEST_FOR_A_TAIL = 10


def estimates(values: Values, statistic: str | None) -> pl.DataFrame:
    """A row of `SCHEMA` for each group that has the statistic, which is `unit_mean`. A lone value has no interval.

    `too_few` says that the values cannot show how far out a percentile lies.
    """
    printed, ids = printed_rounds(values.groups), values.groups.table.select("group_id")
    usual = commonest(printed, [MEAN, MEDIAN]).join(rounds(values), "group_id", how="anti")
    whole = described(values, usual)
    if statistic is None:
        found = whole.join(usual, "group_id", how="left")
    elif statistic in EXTREMES:
        found = whole.select("group_id", unit=pl.lit("batch"), units=1, unit_mean=statistic)
    elif statistic == MEAN:
        found = inferred(values, ids.with_columns(statistic=pl.lit(MEAN)))
    else:
        # A printed percentile is one round's, so the samples beside it give theirs round by round too.
        by_round = printed.filter(statistic=statistic).select("group_id", "statistic").unique()
        sampled = percentile(values, statistic).join(by_round, "group_id", how="anti")
        share = share_below(statistic) or 0.5
        sampled = sampled if statistic == MEDIAN else sampled.filter(pl.col("count") > 1)  # one value is no spread
        parts = [sampled.with_columns(too_few=(pl.col("count") < _FEWEST_FOR_A_TAIL) & (min(share, 1 - share) < 0.25))]
        parts += [inferred(values, by_round).join(by_round, "group_id", how="semi")] if by_round.height else []
        found = _with_interval(pl.concat(parts, how="diagonal_relaxed"))
    if statistic not in (None, MEAN) and (beside := _printed_beside(values, statistic)).height:
        found = pl.concat([found.join(beside, "group_id", how="anti"), beside], how="diagonal_relaxed")
    found = found.drop("flags", strict=False).join(whole.select("group_id", "flags"), "group_id")
    found = pl.concat([pl.DataFrame(schema=SCHEMA), found], how="diagonal_relaxed").select(SCHEMA.names()).cast(SCHEMA)
    found = found.with_columns(pl.col("statistic").fill_null(statistic or MEAN), pl.col("too_few").fill_null(False))
    known = values.groups.scope.lake.metric(values.groups.scope.metric or "")
    # Scripts write 0 or -1 where there was nothing to time.
    void = known.is_speed and known.better == "lower" and not known.secondary
    return found.filter(pl.col("unit_mean").is_finite(), (pl.col("unit_mean") > 0) | (not void))


def _printed_beside(values: Values, statistic: str) -> pl.DataFrame:
    each = printed_beside(values).filter(statistic=statistic)
    if statistic in EXTREMES:
        extreme = pl.min("value") if statistic == "min" else pl.max("value")
        return each.group_by("group_id").agg(unit=pl.lit("batch"), units=1, unit_mean=extreme)
    return _with_interval(as_estimates(each))


def _with_interval(sides: pl.DataFrame) -> pl.DataFrame:
    """A percentile's error is relative, so the interval of a positive one is too."""
    _, units, level, std = map(pl.col, SIDE)
    half = (t_quantile(0.975, units - 1) * std / units.sqrt()).fill_nan(None)
    stretch = (half / level).clip(upper_bound=20).exp()
    return sides.with_columns(
        ci_low=pl.when(level > 0).then(level / stretch).otherwise(level - half),
        ci_high=pl.when(level > 0).then(level * stretch).otherwise(level + half),
    )
