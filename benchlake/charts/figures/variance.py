"""How one model's values of a metric vary, series by series."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from benchlake.analysis import inventory
from benchlake.analysis.groups import Groups
from benchlake.analysis.scope import Scope
from benchlake.analysis.statistics import distribution, flags
from benchlake.analysis.statistics.describe import moments
from benchlake.analysis.statistics.left_out import left_out
from benchlake.analysis.statistics.stats import Stats, stats
from benchlake.analysis.statistics.values import Values
from benchlake.analysis.units import DisplayUnit, title
from benchlake.charts.draw import distributions, violin
from benchlake.charts.draw.axes import axis_for, cells
from benchlake.charts.draw.series import Series
from benchlake.charts.figure import MAX_ROWS, MAX_SERIES, Choices, Figure, figure_name, first_series
from benchlake.charts.figures import common
from benchlake.charts.kind import Kind
from benchlake.errors import NothingToDraw
from benchlake.lake.quoting import one_of
from benchlake.metrics import BUILT_IN

_ROUND_METRICS = [name for name, known in BUILT_IN.items() if known.summarises]
_VIOLIN_ROWS = 56
_SHOWN = (
    *("count", "mean", "ci_low", "ci_high", "flags", "min", "median", "max", "std", "q1", "q3", "p90", "p99"),
    *("whisker_lo", "whisker_hi", "std_pop", "runs", "basis"),
)


@dataclass(frozen=True)
class _Subject:
    """One model's series of one metric. `found` may hold other models, which then share its scans.

    Without a `model`, they are the series of any.
    """

    found: Stats
    model: str | None
    table: pl.DataFrame
    choices: Choices
    notes: list[str]

    @property
    def groups(self) -> Groups:
        return self.found.groups

    @property
    def metric(self) -> str:
        return self.groups.scope.metric or ""

    @property
    def own(self) -> Groups:
        return self.groups.only(self.table["group_id"].to_list())

    @property
    def sql(self) -> str:
        """The values, and what was printed by tools that give none."""
        scope = self.groups.scope.narrowed(self.model and one_of("model", [common.model_value(self.model)]))
        keys, skipped = [*dict.fromkeys([*self.groups.keys, "run_id"])], self.found.warmup
        kept = scope.narrowed(f"coalesce(iteration >= {skipped}, true)" if skipped else None)
        parts = [kept.sql([*keys, "round", "iteration", "value"])]
        if "summary" in self.table["basis"]:
            parts.append(scope.of("summaries", self.metric).sql([*keys, "statistic", "value"]))
        return "\nUNION ALL BY NAME\n".join(parts)

    def rows(self, frame: pl.DataFrame) -> pl.DataFrame:
        """This model's part of a frame with `group_id`, with each series' `row` and `label`."""
        return self.table.select("group_id", "row", "label", "run_ids").join(
            frame, "group_id", maintain_order="left_right"
        )

    def figure(
        self, kind: str, words: str, legend: str = "", settings: tuple[str, ...] = (), **parts: object
    ) -> Figure:
        devices = self.table["device"].unique().to_list()
        subject = "" if self.model in (None, common.NO_MODEL) else f" of {self.model}"
        subject += f" on {devices[0]}" if len(devices) == 1 and devices[0] else ""
        return Figure(
            name=figure_name(kind, self.metric, self.model and common.model_value(self.model)),
            title=words.format(title(self.metric)) + subject,
            subtitle=common.sentences(common.split_by(self.table, self.groups.keys), legend),
            sql=self.sql,
            choices=self.choices.keeping("scale", "warmup", *settings, metric=self.metric, model=self.model),
            metric=self.metric,
            notes=[*common.texts(self.own.notices), *self.notes],
            **parts,  # type: ignore[arg-type]
        )


def violins(scope: Scope, choices: Choices, metrics: list[str] | None = None) -> Iterator[Figure]:
    scale = choices.one_of("scale", common.VIOLIN_SCALES)
    for found, subjects in _subjects(scope, choices, inventory.stored_metrics(scope) if metrics is None else metrics):
        shapes = _shapes(found)
        for subject in subjects:
            if choices.get("model") or (subject.rows(found.table.filter(basis="samples"))["count"] > 1).any():
                yield _violin(subject, *shapes, scale)


def violin_of(found: Stats) -> Figure:
    """The groups of `stats` in one figure, whatever their models."""
    groups, device = found.groups, pl.col("device")
    devices = groups.members.group_by("group_id").agg(pl.when(device.n_unique() == 1).then(device.first()))
    table = common.with_runs(groups.table, groups).drop("device", strict=False)
    table, notes = first_series(table.join(devices, "group_id", maintain_order="left"))
    drawn = found.only(table["group_id"].to_list())
    return _violin(_Subject(drawn, None, common.numbered(table), Choices(), notes), *_shapes(drawn), "auto")


def _shapes(found: Stats) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The outlines of the groups that have many values, and the points of the others."""
    groups, rows = found.groups, _VIOLIN_ROWS * found.groups.table.height
    return distribution.violins(groups, found.warmup, max_rows=rows), distribution.points(
        groups, found.warmup, rows // 2
    )


def other_violins(scope: Scope, choices: Choices) -> Iterator[Figure]:
    """Those that `round_violins` does not hold."""
    return violins(scope, choices, [name for name in inventory.stored_metrics(scope) if name not in _ROUND_METRICS])


def round_violins(scope: Scope, choices: Choices) -> Iterator[Figure]:
    """A model's steady, first and first-minus-steady latency in one figure."""
    by_model: dict[str, list[Figure]] = defaultdict(list)
    for figure in [] if choices.get("metric") else violins(scope, choices, _ROUND_METRICS):
        by_model[figure.choices["model"]].append(figure)
    for model, parts in by_model.items():
        table = pl.concat(part.table.select(pl.lit(part.metric).alias("metric"), pl.all()) for part in parts)
        yield replace(
            parts[0],
            name=figure_name("rounds", common.model_value(model)),
            title=f"The rounds of {model}",
            draw=partial(violin.together, [part.draw for part in parts], parts[0].table["label"].to_list()),
            table=table,
            sql="\nUNION ALL BY NAME\n".join(
                f"SELECT '{part.metric}' AS metric, * FROM ({part.sql})" for part in parts
            ),
            choices=choices.keeping("scale", "warmup", model=model),
            remarks=sorted({remark for part in parts for remark in part.remarks}),
        )


def _violin(subject: _Subject, outlines: pl.DataFrame, points: pl.DataFrame, scale: str) -> Figure:
    drawn = table = subject.rows(subject.found.table.drop("label"))
    outlines, points = subject.rows(outlines), subject.rows(points)
    if scale == "relative":
        if not (table["median"].drop_nulls() > 0).all():
            raise NothingToDraw("Some medians are not above 0, so nothing can be shown as a multiple of them.")
        medians = table.select("row", by="median")
        outlines, points = (
            f.join(medians, "row").with_columns(pl.col("value") / pl.col("by")) for f in (outlines, points)
        )
        drawn = table.with_columns(pl.col(violin.MARKED) / pl.col("median"))
    values = cells(drawn, "min", "max", "mean", "median")
    axis = axis_for(subject.metric, values, scale)
    if scale == "relative":
        axis = replace(axis_for("", values), name=f"{axis.name} ÷ its median", unit=DisplayUnit("", 1.0))
    series = Series(
        table["label"].to_list(), [common.colours(subject.groups.scope.lake)[d] for d in subject.table["device"]]
    )
    summaries = "A square is a tool's printed figure, with its range." if "summary" in table["basis"] else ""
    return subject.figure(
        "violin",
        "{}",
        common.sentences(violin.LEGEND if "samples" in table["basis"] else "", summaries),
        draw=partial(violin.violins, drawn, outlines, points, series, axis),
        table=table.select("label", *_SHOWN, "row", "run_ids"),
        remarks=common.texts([*flags.notices(table), *left_out(Values(subject.own, subject.found.warmup))]),
    )


def histograms(scope: Scope, choices: Choices) -> Iterator[Figure]:
    bins, warmup = int(choices.number("bins", 16, 2, 100)), common.warmup(choices)
    for subject, described in _sampled(scope, choices):
        axis = axis_for(subject.metric, cells(described, "min", "max"), common.scale(choices))
        counts = distribution.histogram(subject.own, bins, axis.kind == "log", warmup)
        table = common.numbered(subject.rows(counts).filter(pl.col("count") > 0))
        draw = partial(distributions.histogram, table, common.series_of(scope, subject.table), axis)
        yield subject.figure("histogram", "Histogram: {}", f"{bins} shared bins.", ("bins",), draw=draw, table=table)


def ecdfs(scope: Scope, choices: Choices) -> Iterator[Figure]:
    for subject, described in _sampled(scope, choices):
        steps = subject.rows(distribution.ecdf(subject.own, common.warmup(choices), MAX_ROWS // 2))
        axis = axis_for(subject.metric, steps["value"], common.scale(choices))
        draw = partial(distributions.ecdf, steps, common.series_of(scope, subject.table), axis)
        table = described.select("label", "count", "min", "q1", "median", "q3", "p90", "p99", "max", "row", "run_ids")
        yield subject.figure("ecdf", "ECDF: {}", draw=draw, table=table, data=steps)


def orders(scope: Scope, choices: Choices) -> Iterator[Figure]:
    for subject, described in _sampled(scope, choices):
        values = subject.rows(distribution.in_order(subject.own, common.warmup(choices), MAX_ROWS))
        if values.is_empty():
            choices.refuse("model", "These logs have lost the order in which their values were measured.")
            continue
        table = common.numbered(values.with_columns(run_ids=pl.concat_list("run_id")))
        axis = axis_for(subject.metric, table["value"], common.scale(choices))
        draw = partial(distributions.in_order, table, common.series_of(scope, subject.table), axis)
        thinned = (
            "Thinned to the lowest and highest of each stretch." if table.height < described["count"].sum() else ""
        )
        yield subject.figure("order", "In order of measuring: {}", thinned, draw=draw, table=table)


def _subjects(scope: Scope, choices: Choices, by_default: list[str]) -> Iterator[tuple[Stats, list[_Subject]]]:
    held = inventory.metrics(scope)
    for metric in choices.each_of("metric", held) if choices.get("metric") else [m for m in by_default if m in held]:
        values = scope.of("samples", metric)
        if model := choices.get("model"):
            if model not in common.models(values) and not choices.get("metric"):
                continue
            values = values.narrowed(
                one_of("model", [common.model_value(choices.one_of("model", common.models(values)))])
            )
        found = stats(values, warmup=common.warmup(choices), always=["model", "device"])
        groups = found.groups
        drawn = found.only(groups.table.group_by("model").head(MAX_SERIES)["group_id"].to_list())
        keys = [*groups.keys[1:], *({"run_id"} & set(groups.table.columns))]
        subjects = []
        for (name,), table in common.with_runs(groups.table, groups).group_by("model", maintain_order=True):
            table, notes = first_series(table)
            table = common.numbered(common.relabelled(table, keys))
            subjects.append(_Subject(drawn, name or common.NO_MODEL, table, choices, notes))
        yield drawn, subjects


def _sampled(scope: Scope, choices: Choices) -> Iterator[tuple[_Subject, pl.DataFrame]]:
    """The subjects that have samples, with their statistics. Printed summaries are no distribution."""
    by_default = [name for name in inventory.main_metrics(scope) if name not in _ROUND_METRICS]
    for found, subjects in _subjects(scope, choices, by_default):
        described = moments(found.groups, found.warmup).drop("label").filter(pl.col("count") > 0, basis="samples")
        for subject in subjects:
            table = common.numbered(subject.table.join(described, "group_id", how="semi", maintain_order="left"))
            if table.is_empty():
                choices.refuse(
                    "model", "There are no samples here: these tools printed only summaries, or the warm-up took all."
                )
            subject = replace(subject, table=table)
            if table.height and (choices.get("model") or (subject.rows(described)["count"] > 1).any()):
                yield subject, subject.rows(described)


_MODEL = ("metric", "model", "scale", "warmup")
KINDS = {
    "rounds": Kind(round_violins, _MODEL[1:]),
    "violin": Kind(violins, _MODEL, other_violins),
    "histogram": Kind(histograms, (*_MODEL, "bins")),
    "ecdf": Kind(ecdfs, _MODEL),
    "order": Kind(orders, _MODEL),
}
