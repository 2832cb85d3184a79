"""What training costs in time, memory and GPU, against a swept parameter."""

from dataclasses import dataclass

import polars as pl

from benchlake.analysis import inventory
from benchlake.analysis.fitting import swept
from benchlake.analysis.groups import Groups, split
from benchlake.analysis.queries import query_beside
from benchlake.analysis.scope import Scope
from benchlake.lake.quoting import literal


@dataclass(frozen=True)
class SweepChart:
    """A metric against the parameter `x`, a line for each value of `lines`. Whatever else varies parts the figures.

    `statistic` reduces the values of one configuration. If `highest_over` is a parameter, the highest of those stays.
    """

    metric: str
    statistic: str
    x: str
    lines: tuple[str, ...]
    highest_over: str | None = None


# The charts of training, which have a form of their own.
_TRAINING = {
    "step_time": SweepChart("step_time_s", "median", "batch_size", ("environment", "layout", "device", "host")),
    "peak_memory": SweepChart("peak_memory_bytes", "max", "batch_size", ("input_px",), "accumulation"),
    "gpu_util": SweepChart("gpu_util_pct", "mean", "batch_size", ("input_px",), "accumulation"),
    "epoch_time": SweepChart("epoch_time_s", "mean", "accumulation", ("batch_size",)),
}


def sweep_charts(scope: Scope) -> dict[str, SweepChart]:
    """By name: those of training, and one for each other metric that was measured at several batch sizes."""
    drawn = {chart.metric for chart in _TRAINING.values()}
    held = dict.fromkeys([*inventory.main_metrics(scope), *inventory.derived_metrics(scope)])
    others = [name for name in held if name not in drawn and name not in _TRAINING]
    return _TRAINING | {
        name: SweepChart(name, "median", "batch_size", ("device", "host"))
        for name in others
        if "batch_size" in swept.parameters(scope.of("samples", name))
    }


def sweep_groups(scope: Scope, sweep: SweepChart) -> Groups | None:
    """A group a line, or None if no run has both the metric and the parameter."""
    scope = scope.of("samples", sweep.metric)
    if sweep.x not in scope.runs.columns:
        return None
    scope = scope.narrowed(f"{sweep.x} IS NOT NULL")
    held = [column.name for column in scope.runs if column.null_count() < scope.runs.height]
    axes, lines = ([name for name in names if name in held] for names in ((sweep.x, sweep.highest_over), sweep.lines))
    return split(scope, axes=axes, always=lines)


def sweep_points(groups: Groups, sweep: SweepChart) -> pl.DataFrame:
    """`group_id`, `x`, `value`, `count` and `run_ids`. A run with only summaries gives what it printed."""
    over = sweep.highest_over if sweep.highest_over in groups.members.columns else None
    settings = groups.members.select("run_id", x=sweep.x, reduced=pl.col(over) if over else pl.lit(0))
    summarised = groups.members.filter(pl.col("basis") == "summary").select("run_id", "group_id")
    printed = groups.scope.source("stored.printed")
    query = query_beside(__file__, "sweep", statistic=sweep.statistic, metric=literal(sweep.metric), printed=printed)
    return groups.frame(query, settings=settings, summarised=summarised)
