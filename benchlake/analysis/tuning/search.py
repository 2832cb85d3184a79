"""The course of a search: one run's trials of one workload."""

import json
from typing import Any

import polars as pl

from benchlake.analysis.naming import labels
from benchlake.analysis.queries import query_beside
from benchlake.analysis.scope import Scope
from benchlake.analysis.tuning.objectives import OBJECTIVES, Objective, with_labels
from benchlake.lake.quoting import literal, one_of

MAX_KNOB_TRIALS = 50_000


def experiments(scope: Scope) -> list[str]:
    """Those with trials, the most telling first: the last measured here, with energy, with the longest search."""
    each = f"""SELECT experiment, count(energy_j) AS metered, count(*) AS trials, max(started_at) AS latest
               FROM ({scope.sql(["experiment", "started_at", "run_id", "workload", "energy_j"])})
               GROUP BY experiment, run_id, workload"""
    order = "max(latest) DESC NULLS LAST, max(metered) > 0 DESC, max(trials) DESC, experiment"
    return scope.lake.frame(f"SELECT experiment FROM ({each}) GROUP BY 1 ORDER BY {order}")["experiment"].to_list()


def objectives(scope: Scope) -> list[str]:
    """Those that some trial has a value of, the most telling first."""
    counts = scope.lake.frame(f"SELECT count(COLUMNS(*)) FROM ({scope.sql(list(OBJECTIVES))})").row(0)
    return [name for name, count in zip(OBJECTIVES, counts, strict=True) if count] or ["mean_cost_s"]


def searches(scope: Scope, objective: Objective) -> pl.DataFrame:
    """A row a search, with a `label` of its own: its best value, and how many trials came within 5% of it, and when."""
    columns = ["run_id", "workload", "target", "operator", "iteration", "line", "config", "status", *OBJECTIVES]
    sql = query_beside(__file__, "searches", trials=scope.sql(columns), cost=objective.cost, **_parts(objective))
    table = with_labels(scope.lake.frame(sql))
    keys = ["host", "device", "target", *scope.parameters_in_use]
    keys += ["experiment", "path", "run_id"]
    runs = table.select("run_id", "target", "workload_label").join(
        scope.runs, on="run_id", how="left", maintain_order="left"
    )
    names = table["workload_label"].to_list()
    repeated = runs.with_row_index("place").filter(pl.col("workload_label").is_duplicated())
    for (name,), alike in repeated.group_by("workload_label"):
        for place, suffix in zip(alike["place"], labels(alike, keys), strict=True):
            names[place] = f"{name}, {suffix}"
    return table.with_columns(label=pl.Series(names, dtype=pl.String))


def one_search(scope: Scope, run_id: int, workload: str) -> Scope:
    return scope.narrowed(f"run_id = {run_id} AND workload = {literal(workload)}")


def progress_sql(scope: Scope, objective: Objective, workloads: list[str], stretches: int) -> str:
    """The best value so far, at each trial that improved on it and at the last one."""
    chosen = scope.narrowed(one_of("workload", dict.fromkeys(workloads)))
    trials = chosen.sql(["run_id", "workload", "iteration", "line", objective.column])
    return query_beside(__file__, "progress", trials=trials, stretches=stretches, **_parts(objective))


def points_sql(search: Scope, max_rows: int) -> str:
    """The trials that worked."""
    columns = ["run_id", "iteration", "line", "config", "status", "energy_domain", *OBJECTIVES]
    return query_beside(__file__, "points", trials=search.sql(columns), stretches=max_rows // 4)


def failures(search: Scope) -> pl.DataFrame:
    """A row a cause, with its count and the first trial that it stopped."""
    return search.lake.frame(f"""
        SELECT coalesce(left(split_part(error, chr(10), 1), 120), 'no cause given') AS cause, count(*) AS trials,
               min(iteration) AS first_iteration
        FROM ({search.sql(["status", "error", "iteration"])}) WHERE status = 'failed' GROUP BY 1 ORDER BY 2 DESC, 1""")


def knobs(search: Scope, objective: Objective) -> pl.DataFrame:
    """A row for each value of each knob that varies: its trials' best, median and worst. The best come first."""
    direction = "DESC" if objective.higher_is_better else "ASC"
    trials = search.lake.frame(f"""
        SELECT config, line, {objective.column} AS value FROM ({search.sql(["config", "line", objective.column])})
        WHERE value IS NOT NULL ORDER BY value {direction} LIMIT {MAX_KNOB_TRIALS}""")
    rows = [(*knob, line, value) for config, line, value in trials.rows() for knob in knob_values(config).items()]
    schema = {"knob": pl.String, "setting": pl.String, "line": pl.Int64, "value": pl.Float64}
    value = pl.col("value")
    return (
        pl.DataFrame(rows, schema=schema, orient="row")
        .group_by("knob", "setting", maintain_order=True)
        .agg(trials=pl.len(), best=value.first(), median=value.median(), worst=value.last(), line=pl.first("line"))
        .filter(pl.len().over("knob") > 1)
    )


def knob_values(config: str | None) -> dict[str, str]:
    """A config's knobs as text. Each of MetaSchedule's decisions is one; Ansor's steps are a program, and no knob."""
    parsed: Any = json.loads(config or "{}")
    values = {name: value for name, value in parsed.items() if name != "steps"} if isinstance(parsed, dict) else {}
    decisions = values.get("decisions")
    if isinstance(decisions, list) and all(isinstance(item, list) and len(item) == 2 for item in decisions):
        del values["decisions"]
        values.update({f"decision {place}": value for place, value in decisions})
    return {k: v if isinstance(v, str) else json.dumps(v, separators=(",", ":")) for k, v in values.items()}


def spell_config(config: str | None) -> str:
    """Such as `tile_x=[-1,8] unroll=true`."""
    return " ".join(f"{name}={value}" for name, value in knob_values(config).items()) or (config or "")


def _parts(objective: Objective) -> dict[str, str]:
    return {"objective": objective.column, "best": "max" if objective.higher_is_better else "min"}
