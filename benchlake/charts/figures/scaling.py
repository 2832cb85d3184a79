"""Figures of how a metric scales with parameters, and of the law fitted to it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from benchlake.analysis.fitting import swept
from benchlake.analysis.fitting.fit import Fits
from benchlake.analysis.scope import Scope
from benchlake.analysis.units import title
from benchlake.charts.draw import scaling as draw
from benchlake.charts.draw.axes import SCALES, axis_for, cells
from benchlake.charts.draw.resources import sweep
from benchlake.charts.draw.surface import surface
from benchlake.charts.figure import Choices, Figure, figure_name
from benchlake.charts.figures import common, laws
from benchlake.charts.figures.series_fit import SeriesFit
from benchlake.charts.kind import FigureEntry, Kind
from benchlake.errors import unknown

ELEVATION, AZIMUTH = 24, -125
SHARE = "gpu_share_pct"
_CURVE_POINTS, _WIRE_POINTS = 40, 17


def fits(scope: Scope, choices: Choices) -> Fits:
    """The fits of the scope's metric, over the runs that have the parameters."""
    return laws.sweep(scope, choices).fits


def curves(scope: Scope, choices: Choices) -> Iterator[FigureEntry]:
    for subject in laws.subjects(scope, choices):
        yield _curves_entry(subject)


def curves_of(found: Fits, choices: Choices) -> Iterator[Figure]:
    """A figure for each group of `fit` that has points."""
    swept_over = laws.Sweep(found, choices)
    for row in swept_over.sizes.filter(pl.col("sizes") > 0).iter_rows(named=True):
        yield _curves_entry(laws.LawSubject(swept_over, **row)).figure()


def residuals(scope: Scope, choices: Choices) -> Iterator[FigureEntry]:
    for subject in laws.subjects(scope, choices):
        if subject.group_id in subject.sweep.fittable:
            yield _entry("residuals", "Residuals", subject, _residuals)


def surfaces(scope: Scope, choices: Choices) -> Iterator[FigureEntry]:
    view = (choices.number("elevation", ELEVATION, -90, 90), choices.number("azimuth", AZIMUTH, -180, 180))
    for subject in laws.subjects(scope, choices):
        if len(subject.sweep.fits.parameters) == 2 and subject.fewest > 1:
            yield _entry("surface", _measure(subject), subject, partial(_surface, view=view))


def shared(scope: Scope) -> laws.Sweep | None:
    """The sweeps whose work was divided between the CPU and the GPU."""
    values = scope.of("samples", SHARE)
    if not {"n", "i"} <= set(values.runs.columns):
        return None
    found = laws.sweep(values, Choices({"terms": swept.BUILDS_AND_RUNS}))
    return found if found.sizes.height else None


def shares(scope: Scope, choices: Choices) -> Iterator[FigureEntry]:
    if (found := shared(scope)) is None:
        return
    rows = found.sizes.filter(pl.col("sizes") > 0)
    if series := choices.get("series"):
        if (group_id := found.find(series)) is None:
            raise unknown("series", series, found.sizes["label"].to_list())
        rows = rows.filter(group_id=group_id)
    paged = replace(found, choices=Choices(choices.keeping("page")))
    for row in rows.iter_rows(named=True):
        yield _entry("share", "The GPU's share of the builds", laws.LawSubject(paged, **row), _share)


def _entry(kind: str, words: str, subject: laws.LawSubject, build: Callable[[SeriesFit], Figure]) -> FigureEntry:
    found, choices = subject.sweep.fits, subject.sweep.choices
    name = figure_name(kind, found.groups.scope.metric, subject.label if found.groups.keys else laws.LONE)
    return FigureEntry(name, f"{words}: {subject.label}", lambda: build(SeriesFit.of(found, subject.group_id, choices)))


def _measure(subject: laws.LawSubject) -> str:
    return title(subject.sweep.fits.groups.scope.metric or "")


def _curves_entry(subject: laws.LawSubject) -> FigureEntry:
    return _entry("curves", f"{_measure(subject)} by {subject.sweep.fits.parameters[0]}", subject, _curves)


def _curves(law: SeriesFit) -> Figure:
    x, *others = law.fits.parameters
    points, asked = law.page.rows, law.labelled(law.asked).drop_nulls("prediction")
    series, across = law.series(points, asked), law.across([*points[x], *asked[x]])
    places = pl.concat([frame.select(pl.col(x, *others).cast(float), "label") for frame in (points, asked)])
    lines = []
    for own in places.partition_by("label"):
        along = _span(own[x] if own[x].n_unique() > 1 else places[x], _CURVE_POINTS, across.kind == "log")
        lines.append(pl.DataFrame({x: along}).with_columns(**{name: own[name][0] for name in others}))
    fitted = law.labelled(law.predict(pl.concat(lines))).drop_nulls("prediction")
    values = [*points["value"], *cells(asked, "prediction", "prediction_low", "prediction_high")]
    scale = law.choices.one_of("scale", SCALES)
    if scale == "auto":  # on one log axis a straight law would look bent
        scale = "log" if across.kind == "log" and min(points["value"]) > 0 else "linear"
    axis = axis_for(law.metric, values, scale, zero=True)
    legend = "Points are measured, and lines fitted." if fitted.height else "Points are measured."
    legend += " If the law is right, the band holds 95% of new rounds." if fitted["prediction_high"].count() else ""
    figure = law.figure(
        legend,
        points,
        draw=partial(draw.curves, law.placed(points), law.placed(fitted), law.placed(asked), across, series, axis),
        data=_drawn(measured=points, fit=fitted, prediction=asked),
        remarks=[*law.prediction, *common.texts(law.fits.about_weights(law.group_id))],
        notes=common.texts(n for n in law.fits.warnings(law.group_id) if n.code != "extrapolated"),
    )
    return law.page.on(figure)


def _residuals(law: SeriesFit) -> Figure:
    points = law.page.rows
    drawn = law.placed(points).drop_nulls("residual")
    axis = replace(axis_for(law.metric, drawn["residual"], "linear", zero=True), name="Measured minus fitted")
    worst = law.points["residual_pct"].abs().max()
    figure = law.figure(
        "A curve or a slope here suggests a missing term.",
        points,
        draw=partial(draw.residuals, drawn, law.across(drawn["x"]), law.series(points), axis),
        data=points,
        remarks=[f"The worst residual is {worst:.3g}% of its measured value."] if isinstance(worst, float) else [],
        notes=[law.law.reason or ""] if drawn.is_empty() else [],
    )
    return law.page.on(figure)


def _surface(law: SeriesFit, view: tuple[float, float]) -> Figure:
    x, y = law.fits.parameters
    runs = pl.col("run_ids").explode().unique(maintain_order=True)
    means = law.points.group_by(x, y, maintain_order=True).agg(pl.mean("value", "fitted", "residual"), runs)
    lines = [pl.DataFrame({name: _span(means[name], _WIRE_POINTS)}) for name in (x, y)]
    fitted = law.predict(lines[0].join(lines[1], how="cross", maintain_order="left_right")).select(x, y, "prediction")
    measured = means.select("value", x=pl.col(x).cast(float), y=pl.col(y).cast(float))
    axis = axis_for(law.metric, means["value"], "linear")
    return law.figure(
        "The surface joins the measured means, and is blank where there are none. The wireframe is the fit.",
        common.numbered(means),
        ("elevation", "azimuth"),
        draw=partial(surface, measured, fitted.select("prediction", x=x, y=y), (x, y), axis, view),
        data=_drawn(measured=means, fit=fitted.drop_nulls()),
    )


def _share(law: SeriesFit) -> Figure:
    points = law.page.rows.drop("fitted", "residual", "residual_pct")
    axis = axis_for(SHARE, [0, 100], "linear", zero=True)
    drawn = partial(sweep, law.placed(points).with_columns(count=1), "x", "n", law.series(points), axis)
    figure = law.figure("", points, draw=drawn, data=points)
    return law.page.on(replace(figure, subtitle="The CPU did the rest.", choices={"series": law.name}))


def _drawn(**marks: pl.DataFrame) -> pl.DataFrame:
    """The rows of each kind of mark, which `drawn_as` names. The law's value is `fitted` in all of them."""
    parts = (
        rows.rename({"prediction": "fitted"}, strict=False).select(pl.lit(name).alias("drawn_as"), pl.all())
        for name, rows in marks.items()
    )
    return pl.concat(parts, how="diagonal_relaxed")


def _span(values: pl.Series, count: int, log: bool = False) -> np.ndarray[Any, Any]:
    return (np.geomspace if log else np.linspace)(min(values), max(values), count)


_LAW = ("metric", "series", "terms", "auto", "weights", "predict", "scale", "warmup")
KINDS = {
    "surface": Kind(surfaces, (*_LAW, "elevation", "azimuth")),
    "curves": Kind(curves, _LAW),
    "residuals": Kind(residuals, _LAW),
    "share": Kind(shares, ("series",)),
}
