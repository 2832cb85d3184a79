"""Figures of series along their commits: one for each change, and one for each model."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from benchlake import metrics
from benchlake.analysis import inventory
from benchlake.analysis.history import names, wording
from benchlake.analysis.history.history import History, history
from benchlake.analysis.history.reach import has_history
from benchlake.analysis.history.wording import Event
from benchlake.analysis.naming import labels
from benchlake.analysis.scope import Scope
from benchlake.analysis.units import DisplayUnit, digits, title
from benchlake.charts import paging
from benchlake.charts.draw import history as draw
from benchlake.charts.draw.axes import SCALES, axis_for, cells
from benchlake.charts.draw.series import Series
from benchlake.charts.figure import MAX_ROWS, Choices, Figure, figure_name
from benchlake.charts.figures import common
from benchlake.charts.kind import FigureEntry, Kind
from benchlake.lake.quoting import one_of

MOST_CHANGES = 10
SETTINGS = ("repo", "threshold", "scale", "warmup")
_MOST_LINES = 8  # of a change in all series
_MOST_MODELS = 40


def changes(scope: Scope, choices: Choices) -> Iterator[FigureEntry]:
    """The worst few, or the one that `change` gives by its name or by its place from the worst."""
    for found in _histories(scope, choices, "change"):
        asked = choices.get("change")
        events = wording.events(found, most=None if asked else MOST_CHANGES)
        named = names.of_changes(found, events)
        for place in [names.place_of(named, asked)] if asked else range(len(events)):
            if place is None:
                choices.refuse("metric", f"{found.metric.name} has no change '{asked}'.")
            else:
                yield change_of(found, events[place], Choices({**choices.given, "change": named.names[place]}))


def histories(scope: Scope, choices: Choices) -> Iterator[FigureEntry]:
    """Without a choice, those of the models that changed, and of others with a series long enough to be judged."""
    for found in _histories(scope, choices, "model"):
        if choices.get("model"):
            yield model_of(found, choices.one_of("model", models(found)), choices)
        else:
            judged = models(found, judged=True)
            changed = found.table.select("group_id").join(found.groups.members, "group_id", maintain_order="left")
            telling = list(dict.fromkeys([*changed["model"].fill_null(common.NO_MODEL), *judged]))[:_MOST_MODELS]
            yield from (model_of(found, model, choices) for model in judged if model in telling)


def figures_of(found: History, choices: Choices) -> Iterator[Figure]:
    """An answer's changes or, if it has none, its series."""
    if events := wording.events(found):
        return (change_of(found, event, choices).figure() for event in events)
    return (model_of(found, model, choices).figure() for model in models(found))


def chosen_history(values: Scope, choices: Choices) -> History:
    repo = Path(folder).expanduser() if (folder := choices.get("repo")) else None
    return history(values, None, repo, common.threshold(choices), None, common.warmup(choices))


def models(found: History, judged: bool = False) -> list[str]:
    drawn = list(found.found) if judged else [track.group_id for track in found.tracks]
    held = found.groups.only(drawn).members["model"].unique().sort(nulls_last=True)
    return [name or common.NO_MODEL for name in held]


def most_telling(found: History) -> str | None:
    """The model with the worst change or, if none changed, with the longest series."""
    lengths = found.rows.group_by("group_id").len().sort(-pl.col("len").cast(pl.Int64), "group_id")
    ranked = pl.concat([found.table.select("group_id"), lengths.select("group_id")], how="vertical_relaxed").head(1)
    return next((name or common.NO_MODEL for name in found.groups.members.join(ranked, "group_id")["model"]), None)


def change_of(found: History, event: Event, choices: Choices) -> FigureEntry:
    name = figure_name("change", found.metric.name, event.name, event.when)
    return FigureEntry(name, wording.title(found, event), partial(_change, found, event, choices))


def model_of(found: History, model: str, choices: Choices) -> FigureEntry:
    members = found.groups.members.filter(pl.col("model").eq_missing(common.model_value(model)))
    places = found.rows.join(members, "group_id", "semi")
    along = "commit" if found.line.points.join(places, "place", "semi")["commit"].count() else "date"
    name = figure_name("history", found.metric.name, common.model_value(model))
    heading = title(found.metric.name) + f" of {model}" * (model != common.NO_MODEL) + f" by {along}"
    return FigureEntry(name, heading, partial(_model, found, model, members, choices))


def _change(found: History, event: Event, choices: Choices) -> Figure:
    count = event.rows.height
    spread = dict.fromkeys([*(step * (count - 1) // (_MOST_LINES - 1) for step in range(_MOST_LINES)), *range(count)])
    order = "the first page ranging from the most changed to the least"
    page = paging.in_order(event.rows[list(spread)], choices, "series", order, _MOST_LINES)
    rows = page.rows
    at = found.points.row(event.typical["at"], named=True)
    points = _points(found, rows["group_id"], at["place"])
    text = f"{event.when}: {digits(event.ratio)}×" if event.ratio else event.when
    step = found.points.slice(event.typical["at"], 1).with_columns(
        verdict=pl.lit(event.typical["verdict"], pl.String), text=pl.lit(text)
    )
    figure = _figure(found, points, step, choices, rows if event.is_shared and all(rows["ratio"]) else None)
    return page.on(
        replace(
            figure,
            subtitle=event.typical["subject"] or "",
            choices=choices.keeping(*SETTINGS, "change", metric=found.metric.name),
            remarks=[common.sentences(*wording.details(found, event))],
        )
    )


def _model(found: History, model: str, members: pl.DataFrame, choices: Choices) -> Figure:
    series = found.groups.table.join(members, "group_id", "semi", maintain_order="left")
    worst = found.table.select("group_id").unique(maintain_order=True).with_row_index("worst")
    ranked = series.join(worst, "group_id", "left", maintain_order="left")
    ranked = ranked.sort("worst", -pl.col("runs").cast(pl.Int64), nulls_last=True, maintain_order=True)
    page = paging.in_order(ranked, choices, "series", "the worst changes first and then the longest")
    series = series.join(page.rows, "group_id", "semi", maintain_order="left")
    points = _points(found, series["group_id"], found.line.points.height)
    own = found.table.join(series, "group_id", "semi")
    steps = found.points[own["at"]].with_columns(own["verdict"], text=pl.lit("")).join(points, "place", "semi")
    return page.on(
        replace(
            _figure(found, points, steps, choices, None),
            subtitle=common.sentences(
                "Lines are levels, and dashes mark where one changed.", common.split_by(series, found.groups.keys)
            ),
            choices=choices.keeping(*SETTINGS, metric=found.metric.name, model=model),
        )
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
    drawn, relative = points, []
    if bases is not None:
        drawn = points.join(bases.select("group_id", "before"), "group_id", maintain_order="left")
        drawn = drawn.with_columns(pl.col("value", "level") / pl.col("before"))
        relative = [drawn[name].alias(f"relative_{name}") for name in ("value", "level")]
    axis = axis_for(metric, cells(drawn, "value", "level"), choices.one_of("scale", SCALES))
    if bases is not None:
        size, name = axis.unit.size, f"{metrics.metric(metric).title} ÷ level before"
        axis = replace(axis, name=name, unit=DisplayUnit("", 1), low=axis.low * size, high=axis.high * size)
    groups = found.groups.only(points["group_id"].unique().to_list())
    whole = groups.table["label"].to_list()
    short = labels(groups.table, groups.keys) if len(whole) > 1 else whole  # without what these series share
    drawn, points = (frame.with_columns(pl.col("label").replace(whole, short)) for frame in (drawn, points))
    cut = found.rows.join(points, "group_id", "semi").height > points.height
    own = groups.scope.narrowed(one_of("model", groups.members["model"].unique()))
    return Figure(
        subtitle="",
        draw=partial(draw.history, drawn, steps, Series.plain(short), axis),
        table=points.select("label", "commit", "date", "value", "level", *relative, "subject", "row", "run_ids"),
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
