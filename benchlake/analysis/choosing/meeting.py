"""Whether each candidate meets the budget, and if not, why not."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from benchlake.analysis.choosing.criteria import EXTREMES, Criterion
from benchlake.analysis.choosing.evidence import Evidence
from benchlake.analysis.choosing.requirements import Requirement
from benchlake.analysis.statistics.verdicts import threshold_of
from benchlake.analysis.units import readable

YES, UNSURE, NO = MEETS = ("yes", "unsure", "no")


def with_meets(
    table: pl.DataFrame, goal: Criterion, budget: Sequence[tuple[Requirement, Evidence]], threshold: float | None
) -> pl.DataFrame:
    """Add `meets`, its `place` in `MEETS`, the `reason` unless it is yes, and the shares that it is `missed_by`."""
    failed = pl.col("failed")
    doubt = pl.coalesce(
        pl.when("blend").then(pl.format("its runs differ in {}", pl.col("varied").list.join(", "))),
        _diverged(goal),
        "lacks",
        pl.when("too_few").then(pl.format("too few values for its {}", "statistic")),
        pl.format("{} of its runs failed", "failures"),
    )
    checks = [
        table.select(
            "group_id",
            place=pl.when(failed).then(2).when(doubt.is_not_null()).then(1).otherwise(0),
            reason=doubt,
            missed_by=pl.lit(0.0),
        ),
        *(_checked(need, found.table, threshold) for need, found in budget),
    ]
    place = pl.col("place")
    whole = (
        pl.concat(checks)
        .group_by("group_id")
        .agg(
            pl.sum("missed_by"),
            place=place.max(),
            reason=pl.col("reason")
            .filter(place == place.max())
            .drop_nulls()
            .unique(maintain_order=True)
            .str.join("; "),
        )
    )
    return table.join(whole, "group_id", maintain_order="left").with_columns(
        meets=place.replace_strict(dict(enumerate(MEETS)), return_dtype=pl.String),
        reason=pl.when(failed).then(pl.lit("its run failed")).when(place > 0).then("reason"),
    )


def _diverged(criterion: Criterion) -> pl.Expr:
    """The values that are left after a NaN flatter a configuration."""
    count = pl.col("not_finite")
    verb = pl.when(count == 1).then(pl.lit("is")).otherwise(pl.lit("are"))
    reason = pl.format("{} of its values of {} {} NaN or infinite", count, pl.lit(criterion.metric.name), verb)
    return pl.when(count > 0).then(reason)


def _checked(need: Requirement, rows: pl.DataFrame, threshold: float | None) -> pl.DataFrame:
    """`place` is that of the answer in `MEETS`. A timing with no interval is known only to within the threshold."""
    value, own = pl.col("unit_mean"), need.criterion
    slack = value.abs() * threshold_of(own.metric, threshold) * (own.is_noisy and own.statistic not in EXTREMES)
    low, high = need.holds(pl.coalesce("ci_low", value - slack)), need.holds(pl.coalesce("ci_high", value + slack))
    rows = rows.with_columns(diverged=_diverged(own))
    is_thin = pl.col("too_few") | pl.col("diverged").is_not_null()
    place = pl.when(value.is_null() | (low != high)).then(1).when(~low).then(2).when(is_thin).then(1).otherwise(0)
    rows = rows.with_columns(place=place, crosses=low != high, missed_by=need.missed_by(value).fill_null(0))

    reasons = pl.Series([_reason(need, row) for row in rows.iter_rows(named=True)], dtype=pl.String)
    return rows.select("group_id", "place", reason=reasons, missed_by="missed_by")


def _reason(need: Requirement, row: Mapping[str, Any]) -> str | None:
    name, metric, share = need.criterion.name, need.criterion.metric.name, row["missed_by"]
    if MEETS[row["place"]] == UNSURE and row["diverged"]:
        return str(row["diverged"])
    if not row["place"] or row["lacks"]:
        return row["lacks"] or None
    if row["crosses"] and row["ci_low"] is None:
        return f"{name} is near the limit, and was measured once"
    if row["crosses"]:
        return f"{name} may be {readable(metric, row['ci_low'])} to {readable(metric, row['ci_high'])}"
    if MEETS[row["place"]] == UNSURE:
        return f"too few values for {name}"
    by = f"{share:,.{0 if share >= 0.1 else 1}%} " if need.limit and share >= 0.001 else ""
    return f"{name} is {by}too {'high' if need.is_ceiling else 'low'}"
