"""A report's tables that belong to no one figure."""

import polars as pl

from benchlake.analysis import inventory
from benchlake.analysis.fitting import swept
from benchlake.analysis.scope import Scope
from benchlake.analysis.statistics.stats import stats
from benchlake.analysis.tuning.objectives import OBJECTIVES
from benchlake.analysis.tuning.ranking import best
from benchlake.charts.figure import Choices, figure_name
from benchlake.charts.figures.scaling import fits
from benchlake.charts.readable import public


def overall_tables(scope: Scope) -> dict[str, pl.DataFrame]:
    """What `stats`, `fit` and `best` print by default, by file name."""
    tables = {"experiments": inventory.experiments(scope)}
    for metric in inventory.stored_metrics(scope):
        tables[figure_name("stats", metric)] = stats(scope.of("samples", metric), always=["model", "device"]).table
    for metric in (name for name in swept.metrics(scope) if name in inventory.stored_metrics(scope)):
        tables[figure_name("fit", metric)] = fits(scope.of("samples", metric), Choices()).table
    tables["best"] = best(scope.of("trials"), OBJECTIVES["gflops_per_watt"]).table
    return {name: public(table) for name, table in tables.items() if table.height}
