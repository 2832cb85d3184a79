"""Figures of series along their commits: one for each change, and one for each model."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from benchlake import metrics
from benchlake.analysis import inventory
from benchlake.analysis.history import wording
from benchlake.analysis.history.history import History, history
from benchlake.analysis.history.reach import has_history
from benchlake.analysis.history.wording import Event
from benchlake.analysis.scope import Scope
from benchlake.analysis.statistics.verdicts import THRESHOLD
from benchlake.analysis.units import DisplayUnit, digits, title
from benchlake.charts.draw import history as draw
from benchlake.charts.draw.axes import SCALES, axis_for, cells
from benchlake.charts.draw.series import Series
from benchlake.charts.figure import MAX_ROWS, Choices, Figure, figure_name, first_series
from benchlake.charts.figures import common
from benchlake.charts.kind import Kind
from benchlake.lake.quoting import one_of

MOST_CHANGES = 10
SETTINGS = ("repo", "threshold", "scale", "warmup")
_MOST_LINES = 8  # of a change in all series
_MOST_MODELS = 40


def changes(scope: Scope, choices: Choices) -> Iterator[Figure]:
    """The worst few, or the one at the place `change`, counted from the worst."""
    for found in _histories(scope, choices, "change"):
        last = int(choices.number("change", MOST_CHANGES, 1, 1e9))
        numbered = list(enumerate(wording.events(found, most=last), 1))
        for number, event in numbered[last - 1 :] if choices.get("change") else numbered:
            yield change_of(found, event, Choices({**choices.given, "change": str(number)}))


def histories(scope: Scope, choices: Choices) -> Iterator[Figure]:
    """Without a choice, those of the first models that have a series long enough to be judged."""
    for found in _histories(scope, choices, "model"):
        if choices.get("model"):
            yield model_of(found, choices.one_of("model", models(found)), choices)
        else:
            yield from (model_of(found, model, choices) for model in models(found, judged=True)[:_MOST_MODELS])


def figures_of(found: History) -> Iterator[Figure]:
    """An answer's changes or, if it has none, its series."""
    if events := wording.events(found, most=MOST_CHANGES):
        return (change_of(found, event, Choices()) for event in events)
    return (model_of(found, model, Choices()) for model in models(found))


def chosen_history(values: Scope, choices: Choices) -> History:
    repo = Path(folder).expanduser() if (folder := choices.get("repo")) else None
    return history(values, None, repo, choices.number("threshold", THRESHOLD, 0, 10), None, common.warmup(choices))


def models(found: History, judged: bool = False) -> list[str]:
    drawn = list(found.found) if judged else [track.group_id for track in found.tracks]
    names = found.groups.only(drawn).members["model"].unique().sort(nulls_last=True)
    return [name or common.NO_MODEL for name in names]


def change_of(found: History, event: Event, choices: Choices) -> Figure:
    rows = event.rows.gather_every(-(-event.rows.height // _MOST_LINES))
    at = found.points.row(event.typical["at"], named=True)
    points = _points(found, rows["group_id"], at["place"])
    text = f"{event.when}: {digits(event.ratio)}×" if event.ratio else event.when
    step = found.points.slice(event.typical["at"], 1).with_columns(
        verdict=pl.lit(event.typical["verdict"], pl.String), text=pl.lit(text)
    )
    shown = f"The chart has {rows.height} of them, from the most changed to the least."
    figure = _figure(found, points, step, choices, rows if event.is_shared and all(rows["ratio"]) else None)
    return replace(
        figure,
        name=figure_name("change", found.metric.name, event.name, event.when),
        title=wording.title(found, event),
        subtitle=event.typical["subject"] or "",
        choices=choices.keeping(*SETTINGS, "change", metric=found.metric.name),
        remarks=[common.sentences(*wording.details(found, event), shown * (rows.height < event.rows.height))],
    )


def model_of(found: History, model: str, choices: Choices) -> Figure:
    members = found.groups.members.filter(pl.col("model").eq_missing(common.model_value(model)))
    series, left_out = first_series(found.groups.table.join(members, "group_id", "semi", maintain_order="left"))
    points = _points(found, series["group_id"], found.line.points.height)
    own = found.table.join(series, "group_id", "semi")
    steps = found.points[own["at"]].with_columns(own["verdict"], text=pl.lit("")).join(points, "place", "semi")
    figure = _figure(found, points, steps, choices, None)
    return replace(
        figure,
        name=figure_name("history", found.metric.name, common.model_value(model)),
        title=f"{title(found.metric.name)} of {model} by {'commit' if points['commit'].count() else 'date'}",
        subtitle=common.sentences(
            "Lines are levels, and dashes mark where one changed.", common.split_by(series, found.groups.keys)
        ),
        choices=choices.keeping(*SETTINGS, metric=found.metric.name, model=model),
        notes=[*figure.notes, *left_out],
    )


def _histories(scope: Scope, choices: Choices, subject: str) -> Iterator[History]:
    held = inventory.metrics(scope)
    for name in choices.each_of("metric", held) if choices.get("metric") else inventory.main_metrics(scope):
        if choices.get(subject) or has_history(scope.of("samples", name)):
            found = chosen_history(scope.of("samples", name), choices)
            if found.errors:
                choices.refuse("metric", found.errors[0].text)
            else:
                yield found


def _points(found: History, group_ids: pl.Series, near: int) -> pl.DataFrame:
    """Of some series, as many values as a chart can hold: those nearest to a place."""
    points = found.groups.only(group_ids.to_list()).table.select("group_id", "label").join(found.points, "group_id")
    return points.sort((pl.col("place") - near).abs(), "group_id").head(MAX_ROWS).sort("group_id", "place")


def _figure(
    found: History, points: pl.DataFrame, steps: pl.DataFrame, choices: Choices, bases: pl.DataFrame | None
) -> Figure:
    """With `bases`, each series is drawn as a multiple of its level `before`."""
    metric, points = found.metric.name, common.numbered(points)
    drawn = points
    if bases is not None:
        drawn = points.join(bases.select("group_id", "before"), "group_id", maintain_order="left")
        drawn = drawn.with_columns(pl.col("value", "level") / pl.col("before"))
    axis = axis_for(metric, cells(drawn, "value", "level"), choices.one_of("scale", SCALES))
    if bases is not None:
        size, name = axis.unit.size, f"{metrics.metric(metric).title} ÷ level before"
        axis = replace(axis, name=name, unit=DisplayUnit("", 1), low=axis.low * size, high=axis.high * size)
    groups = found.groups.only(points["group_id"].unique().to_list())
    cut = found.rows.join(points, "group_id", "semi").height > points.height
    own = groups.scope.narrowed(one_of("model", groups.members["model"].unique()))
    return Figure(
        name="",
        title="",
        subtitle="",
        draw=partial(draw.history, drawn, steps, Series.plain(groups.table["label"].to_list()), axis),
        table=points.select("label", "commit", "date", "value", "level", "subject", "row", "run_ids"),
        sql=common.grouped_sql(
            own, [*groups.keys, *filter(None, [found.line.column]), "started_at", "run_id", "round"]
        ),
        choices={},
        metric=metric,
        notes=[*common.run_caveats(groups.members), *[f"The chart has only {MAX_ROWS:,} of the values."] * cut],
    )


KINDS = {
    "change": Kind(changes, ("metric", "change", *SETTINGS)),
    "history": Kind(histories, ("metric", "model", *SETTINGS)),
}
