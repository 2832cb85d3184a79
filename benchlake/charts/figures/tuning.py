"""Figures of tuning logs."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import polars as pl

from benchlake.analysis import identity
from benchlake.analysis.naming import shorten
from benchlake.analysis.scope import Scope
from benchlake.analysis.tuning import ranking, search
from benchlake.analysis.tuning.objectives import OBJECTIVES, Objective
from benchlake.analysis.units import readable, title
from benchlake.charts import paging
from benchlake.charts.draw import tuning as draw
from benchlake.charts.draw.axes import SCALES, Axis, axis_for, cells
from benchlake.charts.draw.series import Series
from benchlake.charts.figure import MAX_ROWS, MAX_SERIES, Choices, Figure, figure_name
from benchlake.charts.figures import common
from benchlake.charts.kind import FigureEntry, Kind
from benchlake.errors import NothingToDraw, unknown
from benchlake.lake.quoting import one_of
from benchlake.notices import counted

_WORTH_A_FIGURE = 10  # trials; a best-only log has about one a workload
_MAX_KNOBS, _MAX_SETTINGS = 12, 10
_MOST_WORKLOADS = 32  # of an experiment, that get figures of their own unasked
_MAX_FRONT = 500
_SETTINGS = ("objective", "scale")


@dataclass(frozen=True)
class Tuning:
    """The searches of some experiments, judged by one objective."""

    scope: Scope
    experiments: list[str]
    objective: Objective
    searches: pl.DataFrame
    choices: Choices

    @classmethod
    def of(cls, trials: Scope, experiments: list[str], choices: Choices) -> Tuning:
        scope = trials.narrowed(one_of("experiment", experiments))
        objective = OBJECTIVES[choices.one_of("objective", [*search.objectives(scope), *OBJECTIVES])]
        work = partial(search.searches, scope, objective)
        found = scope.lake.remember(("searches", scope.conditions, objective.column), work)
        return cls(scope, experiments, objective, found, choices)

    @cached_property
    def named(self) -> identity.Named:
        """A name that stays for each row of `longest`."""
        runs, workloads = self.longest["run_id"], self.longest["workload_label"].to_list()
        return identity.of_runs(self.scope.lake, [[run_id] for run_id in runs], workloads)

    @cached_property
    def metered(self) -> set[tuple[int, str]]:
        """The `run_id` and `workload` of the searches in which a trial that worked has an energy reading."""
        trials = self.scope.narrowed("mean_cost_s IS NOT NULL AND energy_j IS NOT NULL").sql(["run_id", "workload"])
        return set(self.scope.lake.frame(f"SELECT DISTINCT * FROM ({trials})").rows())

    @cached_property
    def longest(self) -> pl.DataFrame:
        """The searches, those with something to show first."""
        return self.searches.sort(pl.col("best").is_null(), -pl.col("trials"), maintain_order=True)

    def name(self, kind: str, workload: str | None = None) -> str:
        return figure_name(kind, "+".join(self.experiments), workload)

    def figure(self, workload: str | None = None, **parts: Any) -> Figure:
        subject = {"experiments": json.dumps(self.experiments, ensure_ascii=False), "workload": workload}
        return Figure(
            choices=self.choices.keeping(*_SETTINGS, **subject),
            notes=[*common.run_caveats(self.scope.runs), *parts.pop("notes", ())],
            **parts,
        )

    def axis(self, values: Any) -> Axis:
        return axis_for(self.objective.column, values, self.choices.one_of("scale", SCALES))


def _best_so_far(scope: Scope, choices: Choices) -> Iterator[FigureEntry]:
    for tuning in _tunings(scope, choices):
        words = title(tuning.objective.column)
        if tuning.searches["best"].count():
            yield FigureEntry(tuning.name("progress"), f"Best {words} so far", partial(_progress, tuning))
        else:
            choices.refuse("experiments", f"No trial of these logs has a value for {words}.")


def _progress(tuning: Tuning) -> Figure:
    column, drawable, notes = tuning.objective.column, tuning.searches.drop_nulls("best"), []
    if lacking := tuning.searches.height - drawable.height:
        notes.append(f"Workloads with no {title(column)}, and so no line: {lacking:,} of {tuning.searches.height:,}.")
    better, mostly_failed = (
        "higher" if tuning.objective.higher_is_better else "lower",
        2 * pl.col("failed") > pl.col("trials"),
    )
    ranks = drawable.with_columns(result="best")
    page = paging.most_telling(ranks, tuning.choices, "workloads", "result", better, mostly_failed)
    table = common.numbered(page.rows)
    own = tuning.scope.narrowed(one_of("run_id", table["run_id"].unique().sort()) if page.count > 1 else None)
    sql = search.progress_sql(own, tuning.objective, table["workload"].to_list(), MAX_ROWS // MAX_SERIES // 2)
    steps = table.select("run_id", "workload", "row", "label").join(
        own.lake.frame(sql), ["run_id", "workload"], maintain_order="right"
    )
    shown = ["label", "trials", "failed", "best", "best_at", "within_5_pct", "first_within_5_pct", "speed_up"]
    figure = tuning.figure(
        subtitle=f"A line for each workload of {', '.join(shorten(tuning.experiments))}. "
        "A marker is a trial that improved on the best.",
        draw=partial(draw.progress, steps, Series.plain(table["label"].to_list()), tuning.axis(steps["best"])),
        table=table.select(*shown, "workload", "target", "line", "row", run_ids=pl.concat_list("run_id")),
        data=steps,
        sql=sql,
        metric=column,
        notes=notes,
    )
    return page.on(figure)


def _each_trial(scope: Scope, choices: Choices) -> Iterator[FigureEntry]:
    for tuning, row, one in _searches(scope, choices):
        words = title(tuning.objective.column)
        if row["best"] is not None:
            yield FigureEntry(
                tuning.name("trials", row["label"]), f"{words} of each trial", partial(_trials, tuning, row, one)
            )
        elif choices.get("workload"):
            raise NothingToDraw(" ".join([f"No trial of this workload has a value for {words}.", *_causes(one)]))


def _trials(tuning: Tuning, row: dict[str, Any], one: Scope) -> Figure:
    column, cost, sql = tuning.objective.column, pl.col(tuning.objective.cost), search.points_sql(one, MAX_ROWS)
    table = _trial_table(one.lake.frame(sql).drop_nulls(column)).with_columns(near_best=cost <= 1.05 * cost.min())
    return tuning.figure(
        row["name"],
        subtitle=f"{row['label']}: {counted(row['trials'], 'trial')}, of which {row['failed']:,} failed.",
        draw=partial(draw.trials, table, column, tuning.axis(table[column])),
        table=table,
        sql=sql,
        remarks=[*_how_it_went(row, column), *_causes(one)],
    )


def _causes(one: Scope) -> list[str]:
    return [f"{count:,} failed with {cause}." for cause, count, _ in search.failures(one).rows()]


def _fronts(scope: Scope, choices: Choices) -> Iterator[FigureEntry]:
    for tuning, row, one in _searches(scope, choices):
        if (row["run_id"], row["workload"]) in tuning.metered:
            yield FigureEntry(
                tuning.name("pareto", row["label"]), "Time against energy", partial(_pareto, tuning, row, one)
            )
        else:
            choices.refuse("workload", "No trial that worked has an energy reading.")


def _pareto(tuning: Tuning, row: dict[str, Any], one: Scope) -> Figure:
    front, others = ranking.pareto(one), one.lake.frame(search.points_sql(one, MAX_ROWS)).drop_nulls("energy_j")
    step = -(-front.table.height // _MAX_FRONT)
    kept = (pl.int_range(pl.len()) % step == 0) | (pl.int_range(pl.len()) == pl.len() - 1)
    both = [front.table.select(others.columns).filter(kept).with_columns(on_front=True)]
    both.append(others.join(front.table, "iteration", "anti", maintain_order="left").with_columns(on_front=False))
    table, scale = _trial_table(pl.concat(both)), tuning.choices.one_of("scale", SCALES)
    if "log" in (axis_for(name, table[name], scale).kind for name in ("mean_cost_s", "energy_j")):
        scale = "log"  # on unlike axes, a steady power would look bent
    time, energy = (axis_for(name, table[name], scale) for name in ("mean_cost_s", "energy_j"))
    thinned = [f"One in {step} of the front's {front.table.height:,} trials is drawn, with both ends."] * (step > 1)
    return tuning.figure(
        row["name"],
        subtitle=f"{row['label']}. No trial with an energy reading beats one on the front in both.",
        draw=partial(draw.pareto, table, time, energy),
        table=table,
        sql=front.sql,
        remarks=[notice.text for notice in front.notices if notice.level == "info"],
        notes=[*(notice.text for notice in front.notices if notice.code == "unmetered"), *thinned],
    )


def _by_knob(scope: Scope, choices: Choices) -> Iterator[FigureEntry]:
    for tuning, row, one in _searches(scope, choices):
        if (found := search.knobs(one, tuning.objective)).is_empty():
            choices.refuse("workload", "No knob varies between these trials.")
        else:
            words = f"{title(tuning.objective.column)} by knob"
            yield FigureEntry(tuning.name("knobs", row["label"]), words, partial(_knobs, tuning, row, one, found))


def _knobs(tuning: Tuning, row: dict[str, Any], one: Scope, found: pl.DataFrame) -> Figure:
    column, page = tuning.objective.column, _knob_page(found, tuning.choices)
    table = common.numbered(page.rows.sort("knob", maintain_order=True)).with_columns(run_ids=[row["run_id"]])
    figure = tuning.figure(
        row["name"],
        subtitle=f"{row['label']}. A line runs from the worst trial with that value to the best.",
        draw=partial(draw.knobs, table, tuning.axis(cells(table, "best", "worst"))),
        table=table,
        sql=one.sql(["iteration", "line", "config", column]),
        metric=column,
        notes=[f"Only the best {search.MAX_KNOB_TRIALS:,} trials count here."]
        * (row["judged"] > search.MAX_KNOB_TRIALS),
    )
    return page.on(figure)


def _knob_page(found: pl.DataFrame, choices: Choices) -> paging.Page:
    """The best values of every knob come first, and of the knobs, those whose values' medians differ most."""
    spread = (pl.max("median") - pl.min("median")).over("knob")
    rows = found.with_columns(tier=pl.int_range(pl.len()).over("knob") // _MAX_SETTINGS)
    rows = rows.sort("tier", -spread, "knob", maintain_order=True)
    pages = rows.with_columns(part=pl.col("knob").rle_id().over("tier") // _MAX_KNOBS).partition_by("tier", "part")

    def page(place: int) -> tuple[pl.DataFrame, str]:
        own, knobs = pages[place], found["knob"].n_unique()
        first = own["tier"][0] * _MAX_SETTINGS + 1
        values = (
            f"values ranked {first:,} to {first + _MAX_SETTINGS - 1:,}" if first > 1 else f"{_MAX_SETTINGS} best values"
        )
        which = f"{own['knob'].n_unique()} of the {knobs:,} knobs, those that matter most first"
        return own.drop("tier", "part"), f"the {values} of {which if knobs > _MAX_KNOBS else 'each knob'}"

    return paging.chosen(choices, len(pages), page)


def _tunings(scope: Scope, choices: Choices) -> Iterator[Tuning]:
    trials = scope.of("trials")
    held, chosen = search.experiments(trials), choices.several("experiments")
    if absent := [name for name in chosen if name not in held]:
        raise unknown("experiment with trials", absent[0], held)
    for experiments in [chosen] if chosen else [[name] for name in held]:
        yield Tuning.of(trials, experiments, choices)


def _searches(scope: Scope, choices: Choices) -> Iterator[tuple[Tuning, dict[str, Any], Scope]]:
    for tuning in _tunings(scope, choices):
        rows = tuning.longest.with_columns(name=pl.Series(tuning.named.names, dtype=pl.String))
        if choices.get("workload"):
            labels = rows["label"].to_list()
            rows = rows[common.places(choices, "workload", tuning.named, labels, bool(choices.get("experiments")))]
        else:
            rows = rows.filter(pl.col("trials") >= _WORTH_A_FIGURE).head(_MOST_WORKLOADS)
        for row in rows.iter_rows(named=True):
            yield tuning, row, search.one_search(scope.of("trials"), row["run_id"], row["workload"])


def _trial_table(points: pl.DataFrame) -> pl.DataFrame:
    spelt = pl.Series([search.spell_config(config) for config in points["config"]], dtype=pl.String)
    return common.numbered(
        points.select(pl.exclude("run_id", "config"), config=spelt, run_ids=pl.concat_list("run_id"))
    )


def _how_it_went(row: dict[str, Any], column: str) -> list[str]:
    best, judged = readable(column, row["best"]), row["judged"]
    if judged == 1:
        return [f"Only trial {row['best_at']} has a value, {best}, so nothing is compared."]
    remark = f"The best, {best}, came {'first ' * (row['tied'] > 1)}at trial {row['best_at']}, and "
    of = f"of the {judged:,} trials{' with a value' * (judged < row['trials'])}"
    if row["within_5_pct"] == 1:
        remark += f"no other {of} came within 5% of it."
    else:
        remark += f"{row['within_5_pct']:,} {of} came within 5% of it, the first at trial {row['first_within_5_pct']}."
    if not (speed_up := row["speed_up"]):
        return [remark]
    if speed_up < 1.01:
        return [remark, f"No trial is {'even 1% ' * (speed_up > 1)}faster than the baseline."]
    return [remark, f"The fastest is {speed_up:.3g} times as fast as the baseline."]


_SEARCH = ("experiments", "workload", "objective", "scale")
KINDS = {
    "progress": Kind(_best_so_far, ("experiments", "objective", "scale")),
    "trials": Kind(_each_trial, _SEARCH),
    "pareto": Kind(_fronts, _SEARCH),
    "knobs": Kind(_by_knob, _SEARCH),
}
progress, pareto = KINDS["progress"].figures, KINDS["pareto"].figures
