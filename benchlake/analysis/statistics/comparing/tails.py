"""The slowest calls of a latency, which can get far slower while its mean hardly moves."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from benchlake.analysis.statistics.beside import printed_beside
from benchlake.analysis.statistics.comparing.estimates import estimates, printed_by, quantiles_near
from benchlake.analysis.statistics.comparing.pairing import Pairs
from benchlake.analysis.statistics.summaries import commonest, printed_rounds
from benchlake.analysis.statistics.values import Values, spread
from benchlake.analysis.statistics.verdicts import FALSE_ALARMS, Tolerances, is_worse, judge

TAIL_COLUMNS = ("tail_statistic", "tail_ratio", "tail_low", "tail_high", "tail_verdict")
TAIL_THRESHOLD = 0.25
FEWEST_CALLS = 100

_TAIL = "p99"
# The means use up nearly all the false alarms that a gate may have, so a tail needs a stricter test, or a larger
# change. A few stray calls move the p99 of a short series by more than its rounds show, and a large table has more
# chances of that, so the change grows with the table.
_STRICT_ALARMS = 0.001
_LARGE_RATIO, _GROWTH = 5 / 3, 0.1


def tail_estimates(pairs: Pairs, sides: Sequence[Values], judged: pl.DataFrame) -> pl.DataFrame:
    """As `estimates`, for the pairs that have calls enough, unless its rows, `judged`, have that statistic.

    Where a tool printed no p99, the nearest percentile from p90 up stands in.
    """
    printed = pl.concat(
        rows.select("group_id", "run_id", "statistic") for rows in (printed_by(pairs), *map(_tails_beside, sides))
    )
    names = [name for name in quantiles_near(printed, 0.99, least=0.9) if name != "max"]
    sampled = pairs.table.join(printed, "group_id", how="anti").select("group_id", statistic=pl.lit(_TAIL))
    tails = pl.concat([sampled, commonest(printed, names)]).join(judged, ["group_id", "statistic"], how="anti")
    for values in sides:
        tails = tails.join(_with_calls_enough(values), "group_id", how="semi")
    return estimates(pairs, sides, tails) if tails.height else judged.clear()


def judge_tails(rows: pl.DataFrame, tolerances: Tolerances, tests: int | None = None) -> pl.DataFrame:
    """`TAIL_COLUMNS` for rows of `tail_estimates`, and `tail_far_worse`. The interval is that row's own, at 95%."""
    rows = rows.with_columns(higher_is_better=False, is_speed=True)
    threshold = max(tolerances.threshold or 0, TAIL_THRESHOLD)
    lenient = replace(tolerances, threshold=threshold, false_alarms=FALSE_ALARMS)
    tests = max(rows.height, 1) if tests is None else tests
    large = max(_LARGE_RATIO * tests**_GROWTH, 1 + threshold)
    ratio, verdict = pl.col("ratio"), pl.col("verdict")
    unproved = is_worse() & ~is_worse("strict") & (ratio <= large)
    found = strict = judge(rows, lenient, tests=1)
    if found.select(is_worse().any()).item():
        strict = judge(rows, replace(lenient, false_alarms=_STRICT_ALARMS), tests)
    found = found.with_columns(strict=strict["verdict"])
    found = found.with_columns(verdict=pl.when(unproved).then(pl.lit("inconclusive")).otherwise(verdict))
    named = zip(TAIL_COLUMNS, ("statistic", "ratio", "ci_low", "ci_high", "verdict"), strict=True)
    return found.select(
        *(pl.when(ratio.is_not_null()).then(column).alias(name) for name, column in named),
        tail_far_worse=(verdict == "inconclusive") & (ratio > 2 * large),
    )


def _tails_beside(values: Values) -> pl.DataFrame:
    return printed_beside(values).filter(pl.col("statistic").str.starts_with("p9"))


def _with_calls_enough(values: Values) -> pl.DataFrame:
    """A tool that does not say of how many calls its percentile is, is taken at its word."""
    printed = printed_rounds(values.groups).group_by("group_id", "run_id", "round").agg(pl.max("count"))
    beside = _tails_beside(values).select("group_id", count=pl.lit(None, pl.Int64))
    counts = pl.concat(rows.select("group_id", "count") for rows in (spread(values), printed, beside))
    return (
        counts.group_by("group_id")
        .agg(pl.col("count").fill_null(FEWEST_CALLS).sum())
        .filter(pl.col("count") >= FEWEST_CALLS)
    )
