"""The best configs of each workload, by one objective or by time and energy together."""

from dataclasses import dataclass

import polars as pl

from benchlake.analysis.caveats import caveats
from benchlake.analysis.queries import query_beside
from benchlake.analysis.scope import Scope
from benchlake.analysis.tuning.objectives import Objective, with_labels
from benchlake.errors import UsageError
from benchlake.lake.views import RUN_COLUMNS
from benchlake.notices import Notice, Option, Phrase


@dataclass(frozen=True)
class Ranking:
    """`table` has the columns of `trials` and `workload_label`, and `sql` is the query that made it."""

    table: pl.DataFrame
    sql: str
    notices: list[Notice]


def best(scope: Scope, objective: Objective, top: int = 5) -> Ranking:
    """The best distinct configs of each host, target and workload (and energy domain, when ranking by energy)."""
    if top < 1:
        raise UsageError(Phrase("{} is a number of configs, 1 or more.", Option("top")))
    wants_energy = objective.cost == "energy_j"
    sql = query_beside(__file__, "best", trials=_trials(scope), wants_energy=wants_energy, top=int(top))
    table = with_labels(scope.lake.frame(sql))
    by_time = table.filter(~pl.col("by_energy"), pl.col("rank") == 1).height if wants_energy else 0
    some = "1 workload has" if by_time == 1 else f"{by_time:,} workloads have"
    notices = [Notice("ranked_by_time", f"{some} no energy readings: ranked by time.")] if by_time else []
    return Ranking(table.drop("by_energy"), sql, [*notices, *_caveats(scope, table)])


def pareto(scope: Scope) -> Ranking:
    """The trials that no other beats in both time and energy, the fastest first.

    `time_ratio` is against the fastest of the front, and `energy_ratio` against the thriftiest.
    """
    sql = query_beside(__file__, "pareto", trials=_trials(scope))
    table = with_labels(scope.lake.frame(sql))
    if table.is_empty():
        no_front = Notice("no_energy", "No trial has an energy reading, so there is no front.")
        return Ranking(table, sql, _caveats(scope, table) or [no_front])
    fronts = table.partition_by("host", "target", "workload", "energy_domain")
    said = [f"{front['workload_label'][0]}: {trade_off(front)}" for front in fronts if front.height > 1]
    if agreeing := len(fronts) - len(said):
        said.append(f"For {agreeing:,} of {len(fronts):,} workloads, the fastest config is also the thriftiest.")
    return Ranking(table, sql, [*(Notice("trade_off", text, level="info") for text in said), *caveats(table)])


def trade_off(front: pl.DataFrame) -> str:
    """What the fastest config of one front costs in energy, and the thriftiest in time."""
    if front.height == 1:
        return "The fastest config is also the thriftiest."
    return (
        f"The fastest config takes {front['energy_ratio'][0] - 1:.1%} more energy than the thriftiest, "
        f"which is {front['time_ratio'][-1] - 1:.1%} slower."
    )


def _caveats(scope: Scope, table: pl.DataFrame) -> list[Notice]:
    if scope.runs.height:
        return caveats(table)
    if any(scope.conditions):
        return [Notice("no_runs", "No tuning trial meets the condition.", level="error")]
    remedy = "Ingest a TVM log, or run `benchlake bench tvm matmul:128x128x128`."
    return [Notice("no_runs", "The lake has no tuning trials.", remedy, level="error")]


def _trials(scope: Scope) -> str:
    return scope.sql([*RUN_COLUMNS, *scope.own_columns])
