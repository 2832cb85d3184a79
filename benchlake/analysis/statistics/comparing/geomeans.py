"""One figure for a whole suite: the geometric mean of its benchmarks' ratios."""

from collections.abc import Iterator

import polars as pl

from benchlake.analysis.statistics.flags import has
from benchlake.analysis.statistics.verdicts import FALSE_ALARMS, by_ratio, with_interval
from benchlake.analysis.units import digits
from benchlake.notices import Notice, counted, some

GEOMEAN_COLUMNS = ("metric", "ratio", "ci_low", "ci_high", "verdict", "benchmarks", "left_out")


def geomeans(rows: pl.DataFrame) -> pl.DataFrame:
    """A row for each variant and metric of `judge`'s rows, which have a `benchmark` and a `variant_name` too.

    The interval is for these very benchmarks, whose errors it takes to be independent.
    """
    suite = ["variant_name", "metric", "higher_is_better", "is_speed", "least_change"]
    why_not = {
        "its experiments disagree": pl.len().over(*suite, "benchmark") > 1,
        "no new value": pl.col("new_unit_mean").is_null(),
        "no base": pl.col("base_unit_mean").is_null(),
        "a value of 0 or less": pl.col("ratio").is_null(),
        "mixed runs": has("mixed"),
    }
    rows = rows.with_columns(reason=pl.coalesce(pl.when(holds).then(pl.lit(text)) for text, holds in why_not.items()))
    kept = pl.col("reason").is_null()
    variance, count = pl.col("variance").filter(kept), kept.sum()
    shares = (variance**2 / pl.col("df").filter(kept)).sum()
    table = rows.group_by(suite, maintain_order=True).agg(
        ratio=pl.col("ratio").filter(kept).log().mean().exp(),
        variance=variance.sum() / count**2,
        df=pl.when(shares > 0).then(variance.sum() ** 2 / shares).otherwise(float("inf")),
        benchmarks=count.cast(pl.Int64),
        left_out=pl.format("{} ({})", "benchmark", "reason").drop_nulls().unique(maintain_order=True),
    )
    table = with_interval(table, 1 - FALSE_ALARMS).with_columns(verdict=by_ratio(1 + pl.col("least_change")))
    return table.select("variant_name", *GEOMEAN_COLUMNS)


def geomean_notices(table: pl.DataFrame) -> Iterator[Notice]:
    """One for each row of `geomeans` that is about more than one benchmark, and has some."""
    kept = pl.col("benchmarks")
    for row in table.filter(kept > 0, kept + pl.col("left_out").list.len() > 1).iter_rows(named=True):
        about = f"geometric mean of {row['metric']}" + (f" for {row['variant_name']}" if row["variant_name"] else "")
        if row["benchmarks"] > 1:
            interval = f" ({digits(row['ci_low'])} to {digits(row['ci_high'])})" if row["ci_high"] else ""
            verdict = f", {row['verdict']}" if row["verdict"] else ""
            over = counted(row["benchmarks"], "benchmark")
            message = f"The {about} over {over} is {digits(row['ratio'])}×{interval}{verdict}."
        else:
            message = f"Too few benchmarks are left for a {about}."
        message += f" It leaves out {some(row['left_out'])}." if row["left_out"] else ""
        yield Notice("geomean", message, level="info")
