"""Tables for people: values in handy units, which move into the headers."""

import polars as pl

from benchlake import metrics
from benchlake.analysis.statistics.flags import as_text
from benchlake.analysis.tuning.search import spell_config
from benchlake.analysis.units import unit_for
from benchlake.charts.figure import Figure
from benchlake.charts.tables import as_csv

# The columns that are in the unit of a table's metric.
_STATISTICS = {
    *("value", "min", "mean", "median", "max", "std", "std_pop", "q1", "q3", "p90", "p99", "whisker_lo", "whisker_hi"),
    *("unit_mean", "ci_low", "ci_high", "base_mean", "new_mean", "low", "high", "best", "worst", "fitted", "residual"),
    *("prediction", "prediction_low", "prediction_high", "level"),
}
_INTERNAL = ("group_id", "run_ids", "row")


def public(table: pl.DataFrame) -> pl.DataFrame:
    return as_text(table.drop(_INTERNAL, strict=False))


def drawn_rows(figure: Figure) -> pl.DataFrame:
    """The numbers that a figure's marks draw, in stored units."""
    return public(figure.drawn)


def figure_csv(figure: Figure) -> bytes:
    """A figure's CSV file, the same from a page and in a report."""
    return as_csv(drawn_rows(figure)).encode()


def readable_table(table: pl.DataFrame, metric: str | None = None) -> pl.DataFrame:
    """Without empty columns, and with four significant digits. A metric's statistics share one unit."""
    table = public(table)
    if table.height:
        table = table.select(column.name for column in table if column.null_count() < table.height)
    floats = [column for column in table if column.dtype == pl.Float64]
    statistics = [column for column in floats if metric and column.name in _STATISTICS]
    centres = [column for column in statistics if column.name in ("median", "mean", "value")] or statistics
    shared = unit_for(metric or "", _typical(centres[0]) if centres else None)
    for column in floats:
        name = column.name
        unit = shared if metric and name in _STATISTICS else unit_for(name, _typical(column))
        header = unit.axis(metrics.metric(name).stem)
        # By way of text, because arithmetic rounding leaves such as 64.36999999999999.
        rounded = [value and float(f"{value / unit.size:.4g}") for value in column]
        table = table.with_columns(pl.Series(name, rounded, pl.Float64))
        table = table.rename({name: name if header in table.columns else header})
    return table


def _typical(column: pl.Series) -> float | None:
    middle = column.abs().median()
    return middle if isinstance(middle, float) else None


def ranked_trials(table: pl.DataFrame) -> pl.DataFrame:
    """The main columns of a ranking or a Pareto front, with the knobs spelt out and the file's name and line."""
    apart = [name for name in ("host", "target", "energy_domain") if table[name].n_unique() > 1]
    first = [name for name in ("rank", "time_ratio", "energy_ratio") if name in table.columns]
    return table.select(
        pl.col("workload_label").alias("workload"),
        *(*first, "mean_cost_s", "gflops", "energy_j", "gflops_per_watt", "line"),
        *apart,
        pl.Series("config", [spell_config(config) for config in table["config"]], dtype=pl.String),
        file=pl.col("path").str.replace(r".*[/\\]", ""),
        run_ids=pl.concat_list("run_id"),
    )
