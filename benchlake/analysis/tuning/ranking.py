"""The best configs of each workload, by one objective or by time and energy together."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from benchlake.analysis.caveats import caveats
from benchlake.analysis.queries import query_beside
from benchlake.analysis.scope import Scope
from benchlake.analysis.tuning.objectives import Objective, with_labels
from benchlake.analysis.units import digits
from benchlake.errors import UsageError
from benchlake.lake.views import RUN_COLUMNS
from benchlake.notices import Notice, Option, Phrase, counted

_WORKLOAD = ["host", "target", "workload"]
_FRONT = [*_WORKLOAD, "part", "energy_domain"]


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
    sql = query_beside(__file__, "best", trials=_parts(scope), wants_energy=wants_energy, top=int(top))
    table = with_labels(scope.lake.frame(sql))
    notices = [*_left_out(scope, table.filter("by_energy"), "ranked"), *_apart(table), *_caveats(scope, table)]
    if by_time := wants_energy and table.filter(~pl.col("by_energy")).select(_WORKLOAD).n_unique():
        some = "1 workload has" if by_time == 1 else f"{by_time:,} workloads have"
        notices.insert(0, Notice("ranked_by_time", f"{some} no energy readings: ranked by time."))
    return Ranking(table.drop("by_energy", "part"), sql, notices)


def pareto(scope: Scope) -> Ranking:
    """The trials that no other beats in both time and energy, the fastest first.

    `time_ratio` is against the fastest of the front, and `energy_ratio` against the thriftiest.
    """
    sql = query_beside(__file__, "pareto", trials=_parts(scope))
    table = with_labels(scope.lake.frame(sql))
    if table.is_empty():
        no_front = Notice(
            "no_energy", "No successful trial has an energy reading, so time cannot be weighed against energy."
        )
        return Ranking(table.drop("part"), sql, _caveats(scope, table) or [no_front])
    fronts = table.group_by(_FRONT, maintain_order=True).agg(
        pl.first("workload_label", "mean_cost_s", "energy_ratio"), pl.last("time_ratio"), size=pl.len()
    )
    rivals = scope.lake.frame(query_beside(__file__, "fronts", trials=_parts(scope)))
    said = _trade_offs(fronts.join(rivals, _FRONT, nulls_equal=True, maintain_order="left"))
    notices = [*said, *_left_out(scope, table, "on a front"), *_apart(table), *caveats(table)]
    return Ranking(table.drop("part"), sql, notices)


def _trade_offs(fronts: pl.DataFrame) -> Iterator[Notice]:
    """What the fastest config of each front costs in energy, and the thriftiest in time."""
    outrun = (pl.col("unmetered_s") < pl.col("mean_cost_s")).fill_null(False)
    lone, agrees = pl.col("configs") == 1, (pl.col("size") == 1) & ~outrun
    for row in fronts.with_columns(outrun=outrun).filter(~lone, ~agrees).iter_rows(named=True):
        fastest = "Of the configs with an energy reading, the fastest" if row["outrun"] else "The fastest config"
        text = f"{fastest} also takes the least energy."
        if row["size"] > 1:
            text = (
                f"{fastest} takes {_more(row['energy_ratio'])} more energy than the lowest-energy config, "
                f"which takes {_more(row['time_ratio'])} longer."
            )
        if row["outrun"]:
            text += f" It takes {_more(row['mean_cost_s'] / row['unmetered_s'])} longer than a trial without one."
        name = ", ".join(filter(None, [row["workload_label"], row["part"]]))
        yield Notice("trade_off", text, subjects=(name,) if fronts.height > 1 else (), level="info")
    compared, single = fronts.filter(~lone).height, fronts.filter(lone).height
    if agreeing := fronts.filter(~lone, agrees).height:
        where = f"For {agreeing:,} of {counted(compared, 'workload')} with several metered configs, the"
        text = f"{where if fronts.height > 1 else 'The'} fastest config also takes the least energy."
        yield Notice("trade_off", text, level="info")
    if single:
        where = f"For {single:,} of {counted(fronts.height, 'workload')}, only" if fronts.height > 1 else "Only"
        yield Notice("one_config", f"{where} one config has an energy reading, so nothing is compared.", level="info")


def _more(ratio: float) -> str:
    return f"{digits(100 * (ratio - 1), 3 if ratio >= 1.1 else 2)}%"


def _left_out(scope: Scope, by_energy: pl.DataFrame, state: str) -> Iterator[Notice]:
    """`by_energy` has the rows that needed an energy reading."""
    counts = scope.lake.frame(query_beside(__file__, "counts", trials=_trials(scope)))
    if unmetered := int(counts.join(by_energy, _WORKLOAD, how="semi", nulls_equal=True)["unmetered"].sum()):
        yield Notice("unmetered", f"{counted(unmetered, 'trial')} with no energy reading cannot be {state}.")
    if hopeless := counts.filter(worked=0).height:
        yield Notice("all_failed", f"There is no row for {counted(hopeless, 'workload')} whose trials all failed.")


def _apart(table: pl.DataFrame) -> Iterator[Notice]:
    if names := tuple(table.drop_nulls("part")["workload_label"].unique(maintain_order=True)):
        message = "The same configs gave different results in different experiments, so each is ranked separately."
        yield Notice("experiments_apart", message, subjects=names)


def _caveats(scope: Scope, table: pl.DataFrame) -> list[Notice]:
    if scope.runs.height:
        return caveats(table)
    if any(scope.conditions):
        return [Notice("no_runs", "No tuning trial meets the condition.", level="error")]
    remedy = "Ingest a TVM log, or run `benchlake bench tvm matmul:128x128x128`."
    return [Notice("no_runs", "The lake has no tuning trials.", remedy, level="error")]


def _parts(scope: Scope) -> str:
    return query_beside(__file__, "parts", trials=_trials(scope))


def _trials(scope: Scope) -> str:
    return scope.sql([*RUN_COLUMNS, *scope.own_columns])
