"""Figures of how a metric scales with parameters, and of the law fitted to it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from benchlake.analysis import inventory
from benchlake.analysis.fitting import swept
from benchlake.analysis.fitting.fit import WEIGHTS, Fits, fit, parameter, term_parameters
from benchlake.analysis.scope import Scope
from benchlake.analysis.units import digits, readable, title
from benchlake.charts.draw import scaling as draw
from benchlake.charts.draw.axes import SCALES, Axis, axis_for, cells
from benchlake.charts.draw.resources import sweep
from benchlake.charts.draw.series import Series
from benchlake.charts.draw.surface import surface
from benchlake.charts.figure import MAX_ROWS, MAX_SERIES, Choices, Figure, figure_name
from benchlake.charts.figures import common
from benchlake.charts.kind import Kind
from benchlake.errors import NothingToDraw
from benchlake.lake.quoting import identifier

ELEVATION, AZIMUTH = 24, -125
SHARE = "gpu_share_pct"
_SETTINGS = ("terms", "auto", "weights", "predict", "scale", "warmup")
_CURVE_POINTS = 40


def fits(scope: Scope, choices: Choices) -> Fits:
    """The fits of the scope's metric, over the runs that have the parameters."""
    auto = [name.strip() for name in (choices.get("auto") or "").split(",") if name.strip()] or None
    terms = None if auto else choices.get("terms") or swept.default_terms(scope)
    weights, warmup = choices.one_of("weights", WEIGHTS), common.warmup(choices)

    def work() -> Fits:
        names = auto or term_parameters(scope, terms or "")
        having = scope.narrowed(*(f"{identifier(parameter(scope, name))} IS NOT NULL" for name in names))
        return fit(having, terms, auto, weights=weights, warmup=warmup)

    found = scope.lake.remember(("fits", scope.metric, scope.conditions, terms, str(auto), weights, warmup), work)
    return found.predicting(place) if (place := (choices.get("predict") or "").strip()) else found


@dataclass(frozen=True)
class SeriesFit:
    """One series' fit. Its first parameter runs across a chart, and the values of the others are its lines."""

    fits: Fits
    group_id: int
    label: str
    choices: Choices

    @property
    def metric(self) -> str:
        return self.fits.groups.scope.metric or ""

    @cached_property
    def points(self) -> pl.DataFrame:
        points = self.fits.points.filter(group_id=self.group_id).sort(self.fits.parameters[::-1])
        if points.height > MAX_ROWS // 2:
            means = pl.col("value", "fitted", "residual").mean()
            points = points.group_by(self.fits.parameters, maintain_order=True).agg(pl.first("run_id"), means)
        share = 100 * pl.col("residual") / pl.when(pl.col("value") != 0).then(pl.col("value").abs())
        points = points.head(MAX_ROWS // 2).with_columns(residual_pct=share, run_ids=pl.concat_list("run_id"))
        return common.numbered(points.drop("run_id"))

    @cached_property
    def asked(self) -> pl.DataFrame:
        """The prediction that the user asked for, if any."""
        at = pl.DataFrame([self.fits.place]) if self.fits.place else self.points.select(self.fits.parameters).clear()
        return self.fits.predict(self.group_id, at.select(pl.col(self.fits.parameters).cast(pl.Float64)))

    def placed(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Add the `x` and `label` of rows that have the parameters."""
        x, *others = self.fits.parameters
        rows = frame.select(others).rows() if others else [()] * frame.height
        names = [", ".join(f"{name} = {value:g}" for name, value in zip(others, row, strict=True)) for row in rows]
        return frame.with_columns(x=pl.col(x), label=pl.Series([name or self.label for name in names], dtype=pl.String))

    def series(self, *frames: pl.DataFrame) -> Series:
        names = list(dict.fromkeys(name for frame in frames for name in frame["label"]))
        if len(names) > MAX_SERIES:
            raise NothingToDraw(
                f"These terms need {len(names)} lines, and a chart has at most {MAX_SERIES}. Filter the data."
            )
        device = self.fits.groups.only([self.group_id]).members["device"][0]
        return Series.of_devices(names, [device] * len(names), common.colours(self.fits.groups.scope.lake))

    def across(self, values: Any) -> Axis:
        return replace(axis_for("", values, self.choices.one_of("scale", SCALES)), name=self.fits.parameters[0])

    @property
    def equation(self) -> str:
        rows = self.fits.table.filter(group_id=self.group_id).drop_nulls("estimate")
        parts = [
            f"{digits(value, 4)}{'' if term == '1' else '·' + term}"
            for term, value in rows.select("term", "estimate").rows()
        ]
        if not parts:
            return "There is no fit."
        r2 = "" if rows["r2"][0] is None else f", R² = {rows['r2'][0]:.4f}"
        return f"{self.metric} = {' + '.join(parts).replace('+ -', '− ')}{r2}."

    def figure(self, kind: str, words: str, legend: str, settings: tuple[str, ...] = (), **parts: Any) -> Figure:
        groups = self.fits.groups.only([self.group_id])
        return Figure(
            name=figure_name(kind, self.metric, self.label),
            title=f"{words.format(title(self.metric))}: {self.label}",
            subtitle=common.sentences(self.equation, legend),
            table=self.points,
            sql=common.grouped_sql(common.own_scope(groups), [*self.fits.parameters, "run_id", "round"]),
            choices=self.choices.keeping(*_SETTINGS, *settings, metric=self.metric, series=self.label),
            metric=self.metric,
            notes=[*common.texts(groups.notices), *parts.pop("notes", ())],
            **parts,
        )


def surfaces(scope: Scope, choices: Choices) -> Iterator[Figure]:
    view = (choices.number("elevation", ELEVATION, -90, 90), choices.number("azimuth", AZIMUTH, -180, 180))
    for law in _laws(scope, choices):
        if len(law.fits.parameters) == 2 and all(law.points[name].n_unique() > 1 for name in law.fits.parameters):
            x, y = law.fits.parameters
            measured = law.points.group_by(x=pl.col(x).cast(float), y=pl.col(y).cast(float)).agg(pl.mean("value"))
            lines = [pl.DataFrame({name: _span(law.points[name], 17)}) for name in (x, y)]
            fitted = law.fits.predict(law.group_id, lines[0].join(lines[1], how="cross", maintain_order="left_right"))
            fitted = fitted.select("prediction", x=x, y=y)
            drawn = partial(surface, measured, fitted, (x, y), axis_for(law.metric, measured["value"], "linear"), view)
            legend = "The surface joins measured points, and is blank where there are none. The wireframe is the fit."
            yield law.figure("surface", "{}", legend, ("elevation", "azimuth"), draw=drawn)


def curves(scope: Scope, choices: Choices) -> Iterator[Figure]:
    return map(_curves, _laws(scope, choices))


def curves_of(found: Fits) -> Iterator[Figure]:
    """A figure for each group of `fit` that has points."""
    for group_id, label in found.groups.table.select("group_id", "label").rows():
        if found.parameters and found.laws[group_id].points:
            yield _curves(SeriesFit(found, group_id, label, Choices()))


def _curves(law: SeriesFit) -> Figure:
    x, *others = law.fits.parameters
    points, asked = law.placed(law.points), law.placed(law.asked)
    series, across = law.series(points, asked), law.across([*points["x"], *asked["x"]])
    places = pl.concat([frame.select(pl.col(x, *others).cast(float), "label") for frame in (points, asked)])
    lines = []
    for own in places.partition_by("label"):
        along = _span(own[x] if own[x].n_unique() > 1 else places[x], _CURVE_POINTS, across.kind == "log")
        lines.append(pl.DataFrame({x: along}).with_columns(**{name: own[name][0] for name in others}))
    fitted = law.placed(law.fits.predict(law.group_id, pl.concat(lines))).drop_nulls("prediction")
    values = [*points["value"], *cells(asked, "prediction", "prediction_low", "prediction_high")]
    scale = law.choices.one_of("scale", SCALES)
    if scale == "auto":  # on one log axis a straight law would look bent
        scale = "log" if across.kind == "log" and min(points["value"]) > 0 else "linear"
    axis = axis_for(law.metric, values, scale, zero=True)
    legend = "Points are measured, and lines fitted." if fitted.height else "Points are measured."
    legend += " If the law is right, the band holds 95% of new rounds." if fitted["prediction_high"].count() else ""
    drawn = partial(draw.curves, points, fitted, asked, across, series, axis)
    notes = common.texts(n for n in law.fits.warnings(law.group_id) if n.code != "extrapolated")
    remarks = [*_predicted(law), *common.texts(law.fits.about_weights(law.group_id))]
    return law.figure("curves", "{} by " + x, legend, draw=drawn, remarks=remarks, notes=notes)


def residuals(scope: Scope, choices: Choices) -> Iterator[Figure]:
    for law in _laws(scope, choices):
        if (points := law.placed(law.points).drop_nulls("residual")).height:
            axis = replace(axis_for(law.metric, points["residual"], "linear", zero=True), name="Measured minus fitted")
            worst = points["residual_pct"].abs().max()
            remarks = [f"The worst residual is {worst:.3g}% of its measured value."] if isinstance(worst, float) else []
            drawn = partial(draw.residuals, points, law.across(points["x"]), law.series(points), axis)
            yield law.figure(
                "residuals",
                "Residuals",
                "A curve or a slope here suggests a missing term.",
                draw=drawn,
                remarks=remarks,
            )


def shared(scope: Scope) -> Fits | None:
    """The sweeps whose work was divided between the CPU and the GPU."""
    values = scope.of("samples", SHARE)
    return fits(values, Choices({"terms": swept.BUILDS_AND_RUNS})) if {"n", "i"} <= set(values.runs.columns) else None


def shares(scope: Scope, choices: Choices) -> Iterator[Figure]:
    if (found := shared(scope)) is None:
        return
    for label in choices.each_of("series", found.groups.table["label"].to_list()):
        law = SeriesFit(found, found.groups.table.filter(label=label)["group_id"].item(), label, Choices())
        points = law.placed(law.points).with_columns(count=1)
        axis = axis_for(SHARE, [0, 100], "linear", zero=True)
        drawn = partial(sweep, points, "x", "n", law.series(points), axis)
        figure = law.figure("share", "The GPU's share of the builds", "", draw=drawn)
        table = law.points.drop("fitted", "residual", "residual_pct")
        yield replace(figure, subtitle="The CPU did the rest.", table=table, choices={"series": label})


def _laws(scope: Scope, choices: Choices) -> Iterator[SeriesFit]:
    chosen = choices.get("metric")
    usual = [name for name in swept.metrics(scope) if name in inventory.main_metrics(scope)] if not chosen else []
    for metric in choices.each_of("metric", inventory.metrics(scope)) if chosen else usual:
        found = fits(scope.of("samples", metric), choices)
        names = found.groups.table["label"].to_list()
        for label in (
            choices.each_of("series", names) if chosen else [n for n in names if choices.get("series") in (None, n)]
        ):
            law = SeriesFit(found, found.groups.table.filter(label=label)["group_id"].item(), label, choices)
            if found.parameters and law.points.select(found.parameters).n_unique() > (
                0 if choices.get("series") else 2
            ):
                yield law


def _span(values: pl.Series, count: int, log: bool = False) -> np.ndarray[Any, Any]:
    return (np.geomspace if log else np.linspace)(min(values), max(values), count)


def _predicted(law: SeriesFit) -> list[str]:
    remarks = []
    for row in law.asked.drop_nulls("prediction").iter_rows(named=True):
        place = ", ".join(f"{name} = {row[name]:g}" for name in law.fits.parameters)
        value, low, high = (readable(law.metric, row[f"prediction{end}"]) for end in ("", "_low", "_high"))
        remarks.append(
            f"At {place} the fit predicts {value}" + (f", from {low} to {high} for one round." if low else ".")
        )
        if row["extrapolated"]:
            remarks.append("That is outside the measured range: the interval holds only if the law goes on there.")
    return remarks


_LAW = ("metric", "series", "terms", "auto", "weights", "predict", "scale", "warmup")
KINDS = {
    "surface": Kind(surfaces, (*_LAW, "elevation", "azimuth")),
    "curves": Kind(curves, _LAW),
    "residuals": Kind(residuals, _LAW),
    "share": Kind(shares, ("series",)),
}
