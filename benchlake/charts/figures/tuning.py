"""Figures of tuning logs."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from benchlake.analysis.naming import shorten
from benchlake.analysis.scope import Scope
from benchlake.analysis.tuning import ranking, search
from benchlake.analysis.tuning.objectives import OBJECTIVES, Objective
from benchlake.analysis.units import readable, title
from benchlake.charts.draw import tuning as draw
from benchlake.charts.draw.axes import SCALES, Axis, axis_for, cells
from benchlake.charts.draw.series import Series
from benchlake.charts.figure import MAX_ROWS, MAX_SERIES, Choices, Figure, figure_name, first_series
from benchlake.charts.figures import common
from benchlake.charts.kind import Kind
from benchlake.errors import unknown
from benchlake.lake.quoting import one_of
from benchlake.notices import counted

_WORTH_A_FIGURE = 10  # trials; a best-only log has about one a workload
_MAX_KNOBS, _MAX_SETTINGS = 12, 10
_SETTINGS = ("objective", "scale")


@dataclass(frozen=True)
class Tuning:
    """The searches of some experiments, judged by one objective."""

    scope: Scope
    experiments: list[str]
    objective: Objective
    searches: pl.DataFrame

    @classmethod
    def of(cls, trials: Scope, experiments: list[str], choices: Choices) -> Tuning:
        scope = trials.narrowed(one_of("experiment", experiments))
        objective = OBJECTIVES[choices.one_of("objective", [*search.objectives(scope), *OBJECTIVES])]
        return cls(scope, experiments, objective, search.searches(scope, objective))

    @property
    def longest(self) -> pl.DataFrame:
        """The searches, those with something to show first."""
        return self.searches.sort(pl.col("best").is_null(), -pl.col("trials"), maintain_order=True)

    def figure(self, kind: str, choices: Choices, workload: str | None = None, **parts: Any) -> Figure:
        subject = {"experiments": json.dumps(self.experiments, ensure_ascii=False), "workload": workload}
        return Figure(
            name=figure_name(kind, "+".join(self.experiments), workload),
            choices=choices.keeping(*_SETTINGS, **subject),
            notes=[*common.run_caveats(self.scope.runs), *parts.pop("notes", ())],
            **parts,
        )

    def axis(self, values: Any, choices: Choices) -> Axis:
        return axis_for(self.objective.column, values, choices.one_of("scale", SCALES))


def progress(scope: Scope, choices: Choices) -> Iterator[Figure]:
    for tuning in _tunings(scope, choices):
        column, drawable = tuning.objective.column, tuning.longest.filter(pl.col("best").is_not_null())
        if drawable.is_empty():
            choices.refuse("experiments", f"No trial of these logs has a value for {title(column)}.")
            continue
        lines, notes = first_series(drawable, "workloads")
        if lacking := tuning.searches.height - drawable.height:
            notes.append(
                f"Workloads with no {title(column)}, and so no line: {lacking:,} of {tuning.searches.height:,}."
            )
        table = common.numbered(tuning.searches.join(lines, ["run_id", "workload"], "semi", maintain_order="left"))
        sql = search.progress_sql(
            tuning.scope, tuning.objective, table["workload"].to_list(), MAX_ROWS // MAX_SERIES // 2
        )
        steps = table.select("run_id", "workload", "row", "label").join(
            scope.lake.frame(sql), ["run_id", "workload"], maintain_order="right"
        )
        shown = ["label", "trials", "failed", "best", "best_at", "within_5_pct", "first_within_5_pct", "speed_up"]
        yield tuning.figure(
            "progress",
            choices,
            title=f"Best {title(column)} so far",
            subtitle=f"A line for each workload of {', '.join(shorten(tuning.experiments))}. "
            "A marker is a trial that improved on the best.",
            draw=partial(
                draw.progress, steps, Series.plain(table["label"].to_list()), tuning.axis(steps["best"], choices)
            ),
            table=table.select(*shown, "workload", "target", "line", "row", run_ids=pl.concat_list("run_id")),
            data=steps,
            sql=sql,
            metric=column,
            notes=notes,
        )


def trials(scope: Scope, choices: Choices) -> Iterator[Figure]:
    for tuning, row, one in _searches(scope, choices):
        column, cost = tuning.objective.column, pl.col(tuning.objective.cost)
        sql = search.points_sql(one, MAX_ROWS)
        table = _trial_table(scope.lake.frame(sql).drop_nulls(column)).with_columns(near_best=cost <= 1.05 * cost.min())
        causes = [f"{count:,} failed with {cause}." for cause, count, _ in search.failures(one).rows()]
        if table.is_empty():
            choices.refuse(
                "workload", " ".join([f"No trial of this workload has a value for {title(column)}.", *causes])
            )
            continue
        yield tuning.figure(
            "trials",
            choices,
            row["label"],
            title=f"{title(column)} of each trial",
            subtitle=f"{row['label']}: {counted(row['trials'], 'trial')}, of which {row['failed']:,} failed.",
            draw=partial(draw.trials, table, column, tuning.axis(table[column], choices)),
            table=table,
            sql=sql,
            remarks=[*_how_it_went(row, column), *causes],
        )


def pareto(scope: Scope, choices: Choices) -> Iterator[Figure]:
    for tuning, row, one in _searches(scope, choices):
        front = ranking.pareto(one)
        if front.table.is_empty():
            choices.refuse(
                "workload",
                "No trial that worked has an energy reading. `benchlake bench tvm` meters them where it can.",
            )
            continue
        others = scope.lake.frame(search.points_sql(one, MAX_ROWS)).drop_nulls("energy_j")
        both = [front.table.select(others.columns).head(500).with_columns(on_front=True)]
        both.append(others.join(front.table, "iteration", "anti").with_columns(on_front=False))
        table, scale = _trial_table(pl.concat(both)), choices.one_of("scale", SCALES)
        if "log" in (axis_for(name, table[name], scale).kind for name in ("mean_cost_s", "energy_j")):
            scale = "log"  # on unlike axes, a steady power would look bent
        time, energy = (axis_for(name, table[name], scale) for name in ("mean_cost_s", "energy_j"))
        yield tuning.figure(
            "pareto",
            choices,
            row["label"],
            title="Time against energy",
            subtitle=f"{row['label']}. No trial with an energy reading beats one on the front in both.",
            draw=partial(draw.pareto, table, time, energy),
            table=table,
            sql=front.sql,
            remarks=[notice.text for notice in front.notices if notice.level == "info"],
            notes=[notice.text for notice in front.notices if notice.code == "unmetered"],
        )


def knobs(scope: Scope, choices: Choices) -> Iterator[Figure]:
    for tuning, row, one in _searches(scope, choices):
        column, found = tuning.objective.column, search.knobs(one, tuning.objective)
        if found.is_empty():
            choices.refuse("workload", "No knob varies between these trials.")
            continue
        names = found["knob"].unique(maintain_order=True).head(_MAX_KNOBS).to_list()
        table = found.filter(pl.col("knob").is_in(names), pl.int_range(pl.len()).over("knob") < _MAX_SETTINGS)
        table = common.numbered(table.sort("knob", maintain_order=True)).with_columns(run_ids=[row["run_id"]])
        left_out = []
        if table.height < found.height:
            left_out.append(f"At most {_MAX_KNOBS} knobs are shown, each with its {_MAX_SETTINGS} best values.")
        if row["judged"] > search.MAX_KNOB_TRIALS:
            left_out.append(f"Only the best {search.MAX_KNOB_TRIALS:,} trials count here.")
        yield tuning.figure(
            "knobs",
            choices,
            row["label"],
            title=f"{title(column)} by knob",
            subtitle=f"{row['label']}. A line runs from the worst trial with that value to the best.",
            draw=partial(draw.knobs, table, tuning.axis(cells(table, "best", "worst"), choices)),
            table=table,
            sql=one.sql(["iteration", "line", "config", column]),
            metric=column,
            notes=left_out,
        )


def _tunings(scope: Scope, choices: Choices) -> Iterator[Tuning]:
    trials = scope.of("trials")
    held, chosen = search.experiments(trials), choices.several("experiments")
    if absent := [name for name in chosen if name not in held]:
        raise unknown("experiment with trials", absent[0], held)
    for experiments in [chosen] if chosen else [[name] for name in held]:
        yield Tuning.of(trials, experiments, choices)


def _searches(scope: Scope, choices: Choices) -> Iterator[tuple[Tuning, dict[str, Any], Scope]]:
    for tuning in _tunings(scope, choices):
        if choices.get("workload") and choices.get("experiments"):
            choices.one_of("workload", tuning.searches["label"].to_list())
        wanted = (
            pl.col("label") == choices.get("workload")
            if choices.get("workload")
            else pl.col("trials") >= _WORTH_A_FIGURE
        )
        for row in tuning.longest.filter(wanted).head(MAX_SERIES).iter_rows(named=True):
            yield tuning, row, search.one_search(scope.of("trials"), row["run_id"], row["workload"])


def _trial_table(points: pl.DataFrame) -> pl.DataFrame:
    spelt = pl.Series([search.spell_config(config) for config in points["config"]], dtype=pl.String)
    return common.numbered(points.with_columns(config=spelt, run_ids=pl.concat_list("run_id")).drop("run_id"))


def _how_it_went(row: dict[str, Any], column: str) -> list[str]:
    best, judged = readable(column, row["best"]), row["judged"]
    if judged == 1:
        return [f"Only trial {row['best_at']} has a value, {best}, so nothing is compared."]
    remark = f"The best, {best}, came {'first ' * (row['tied'] > 1)}at trial {row['best_at']}. "
    of = f"of the {judged:,} trials{' with a value' * (judged < row['trials'])}"
    if row["within_5_pct"] == 1:
        remark += f"No other {of} came within 5% of it."
    else:
        remark += f"{row['within_5_pct']:,} {of} came within 5% of it, the first at trial {row['first_within_5_pct']}."
    if not (speed_up := row["speed_up"]):
        return [remark]
    if speed_up < 1.01:
        return [remark, f"No trial is {'even 1% ' * (speed_up > 1)}faster than the baseline."]
    return [remark, f"The fastest is {speed_up:.3g} times as fast as the baseline."]


_SEARCH = ("experiments", "workload", "objective", "scale")
KINDS = {
    "progress": Kind(progress, ("experiments", "objective", "scale")),
    "trials": Kind(trials, _SEARCH),
    "pareto": Kind(pareto, _SEARCH),
    "knobs": Kind(knobs, _SEARCH),
}
