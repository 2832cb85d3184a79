"""How one model's values of a metric vary, series by series."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import polars as pl

from benchlake.analysis import inventory
from benchlake.analysis.scope import Scope
from benchlake.analysis.statistics import distribution, flags
from benchlake.analysis.statistics.describe import moments
from benchlake.analysis.statistics.left_out import left_out
from benchlake.analysis.statistics.stats import Stats
from benchlake.analysis.statistics.values import Values
from benchlake.analysis.units import DisplayUnit
from benchlake.charts.draw import distributions, violin
from benchlake.charts.draw.axes import axis_for, cells
from benchlake.charts.draw.series import Series
from benchlake.charts.figure import MAX_ROWS, Choices, Figure, figure_name
from benchlake.charts.figures import common
from benchlake.charts.figures.subjects import ORDERED, SAMPLED, Scans, Subject, subjects
from benchlake.charts.kind import FigureEntry, Kind
from benchlake.metrics import BUILT_IN

BINS = 16
_ROUND_METRICS = [name for name, known in BUILT_IN.items() if known.summarises]
_SHOWN = (
    *("count", "mean", "ci_low", "ci_high", "flags", "min", "median", "max", "std", "q1", "q3", "p90", "p99"),
    *("whisker_lo", "whisker_hi", "std_pop", "runs", "basis"),
)


def violins(scope: Scope, choices: Choices, metrics: list[str] | None = None) -> Iterator[FigureEntry]:
    for subject in _violin_subjects(scope, choices, inventory.stored_metrics(scope) if metrics is None else metrics):
        yield FigureEntry(subject.name("violin"), subject.title("{}"), partial(_violin, subject))


def violin_of(found: Stats, choices: Choices) -> Figure:
    """The groups of `stats` in one figure, whatever their models."""
    groups, device = found.groups, pl.col("device")
    devices = groups.members.group_by("group_id").agg(pl.when(device.n_unique() == 1).then(device.first()))
    series = groups.table.drop("device", strict=False).join(devices, "group_id", maintain_order="left")
    subject = Subject(Scans(found), None, series, choices)
    return replace(_violin(subject), name=subject.name("violin"), title=subject.title("{}"))


def other_violins(scope: Scope, choices: Choices) -> Iterator[FigureEntry]:
    """Those that `round_violins` does not hold."""
    return violins(scope, choices, [name for name in inventory.stored_metrics(scope) if name not in _ROUND_METRICS])


def round_violins(scope: Scope, choices: Choices) -> Iterator[FigureEntry]:
    """A model's steady, first and first-minus-steady latency in one figure."""
    by_model: dict[str, list[Subject]] = defaultdict(list)
    for subject in [] if choices.get("metric") else _violin_subjects(scope, choices, _ROUND_METRICS):
        by_model[subject.model or ""].append(subject)
    for model, own in by_model.items():
        yield FigureEntry(
            figure_name("rounds", common.model_value(model)), f"The rounds of {model}", partial(_rounds, own)
        )


def _violin_subjects(scope: Scope, choices: Choices, metrics: list[str]) -> Iterator[Subject]:
    relative = choices.one_of("scale", common.VIOLIN_SCALES) == "relative"
    for subject in subjects(scope, choices, metrics):
        if relative and not (subject.rows(subject.shared.found.table)["median"].drop_nulls() > 0).all():
            choices.refuse("metric", "Some medians are not above 0, so nothing can be shown as a multiple of them.")
        else:
            yield subject


def _rounds(own: list[Subject]) -> Figure:
    last = max(subject.page.number for subject in own)
    parts = [_violin(subject) for subject in own if subject.page.number == last]  # a metric may have fewer pages

    def stacked(frames: Iterator[pl.DataFrame]) -> pl.DataFrame:
        each = zip(parts, frames, strict=True)
        return pl.concat([rows.select(pl.lit(p.metric).alias("metric"), pl.all()) for p, rows in each], how="diagonal")

    longest = max(parts, key=lambda part: part.pages)
    return replace(
        longest,
        draw=partial(violin.together, [part.draw for part in parts], longest.table["label"].to_list()),
        table=stacked(part.table for part in parts),
        data=stacked(part.drawn for part in parts),
        sql="\nUNION ALL BY NAME\n".join(f"SELECT '{part.metric}' AS metric, * FROM ({part.sql})" for part in parts),
        choices={name: value for name, value in longest.choices.items() if name != "metric"},
        remarks=sorted({remark for part in parts for remark in part.remarks}),
    )


def _violin(subject: Subject) -> Figure:
    scale = subject.choices.one_of("scale", common.VIOLIN_SCALES)
    drawn = table = subject.rows(subject.shared.found.table.select("group_id", *_SHOWN))
    outlines, points = map(subject.rows, subject.scans.shapes)
    data = table
    if points.height:
        data = table.join(points.group_by("row").agg(points="value"), "row", how="left", maintain_order="left")
    if scale == "relative":
        medians = table.select("row", by="median")
        outlines, points = (
            f.join(medians, "row").with_columns(pl.col("value") / pl.col("by")) for f in (outlines, points)
        )
        drawn = table.with_columns(pl.col(violin.MARKED) / pl.col("median"))
        multiples = [name for name in (*violin.MARKED, "points") if name in data.columns]
        data = data.with_columns((pl.col(name) / pl.col("median")).alias(f"{name}_relative") for name in multiples)
    values = cells(drawn, "min", "max", "mean", "median")
    axis = axis_for(subject.metric, values, scale)
    if scale == "relative":
        axis = replace(axis_for("", values), name=f"{axis.name} ÷ its median", unit=DisplayUnit("", 1.0))
    colours = common.colours(subject.groups.scope.lake)
    series = Series(table["label"].to_list(), [colours[device] for device in subject.table["device"]])
    summaries = "A square is a tool's printed figure, with its range." if "summary" in table["basis"] else ""
    described = subject.rows(subject.shared.found.table.drop("label"))
    return subject.figure(
        common.sentences(violin.LEGEND if "samples" in table["basis"] else "", summaries),
        draw=partial(violin.violins, drawn, outlines, points, series, axis),
        table=table.select("label", *_SHOWN, "row", "run_ids"),
        data=data,
        remarks=common.texts([*flags.notices(described), *left_out(Values(subject.own, subject.warmup))]),
    )


def histograms(scope: Scope, choices: Choices) -> Iterator[FigureEntry]:
    bins = int(choices.number("bins", BINS, 2, 100))
    for subject in _distributions(scope, choices, SAMPLED):
        yield FigureEntry(subject.name("histogram"), subject.title("Histogram: {}"), partial(_histogram, subject, bins))


def ecdfs(scope: Scope, choices: Choices) -> Iterator[FigureEntry]:
    for subject in _distributions(scope, choices, SAMPLED):
        yield FigureEntry(subject.name("ecdf"), subject.title("ECDF: {}"), partial(_ecdf, subject))


def orders(scope: Scope, choices: Choices) -> Iterator[FigureEntry]:
    for subject in _distributions(scope, choices, ORDERED):
        yield FigureEntry(subject.name("order"), subject.title("In order of measuring: {}"), partial(_order, subject))


def _distributions(scope: Scope, choices: Choices, which: str) -> Iterator[Subject]:
    """Printed summaries are no distribution."""
    common.scale(choices)  # a list of figures refuses a bad choice too
    return subjects(scope, choices, [m for m in inventory.main_metrics(scope) if m not in _ROUND_METRICS], which)


def _histogram(subject: Subject, bins: int) -> Figure:
    axis = axis_for(subject.metric, cells(_moments(subject), "min", "max"), common.scale(subject.choices))
    counts = subject.rows(distribution.histogram(subject.own, bins, axis.kind == "log", subject.warmup))
    counts = counts.with_columns(share=pl.col("count") / pl.sum("count").over("group_id"))
    table = common.numbered(counts.filter(pl.col("count") > 0))
    draw = partial(distributions.histogram, table, _looks(subject), axis)
    return subject.figure(f"{bins} shared bins.", ("bins",), draw=draw, table=table)


def _ecdf(subject: Subject) -> Figure:
    steps = subject.rows(distribution.ecdf(subject.own, subject.warmup, MAX_ROWS // 2))
    axis = axis_for(subject.metric, steps["value"], common.scale(subject.choices))
    table = _moments(subject).select(
        "label", "count", "min", "q1", "median", "q3", "p90", "p99", "max", "row", "run_ids"
    )
    return subject.figure(draw=partial(distributions.ecdf, steps, _looks(subject), axis), table=table, data=steps)


def _order(subject: Subject) -> Figure:
    values = subject.rows(distribution.in_order(subject.own, subject.warmup, MAX_ROWS))
    table = common.numbered(values.with_columns(run_ids=pl.concat_list("run_id")))
    axis = axis_for(subject.metric, table["value"], common.scale(subject.choices))
    thinned = "Thinned to the lowest and highest of each stretch." * (table.height < _moments(subject)["count"].sum())
    return subject.figure(thinned, draw=partial(distributions.in_order, table, _looks(subject), axis), table=table)


def _moments(subject: Subject) -> pl.DataFrame:
    return subject.rows(moments(subject.groups, subject.warmup).drop("label"))


def _looks(subject: Subject) -> Series:
    return common.series_of(subject.groups.scope, subject.table)


_MODEL = ("metric", "model", "scale", "warmup")
KINDS = {
    "rounds": Kind(round_violins, _MODEL[1:]),
    "violin": Kind(violins, _MODEL, other_violins),
    "histogram": Kind(histograms, (*_MODEL, "bins")),
    "ecdf": Kind(ecdfs, _MODEL),
    "order": Kind(orders, _MODEL),
}
