"""Violins side by side, marked with mean, median, quartiles and whiskers."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import altair as alt
import polars as pl

from benchlake.charts.draw.axes import Axis, tooltip
from benchlake.charts.draw.series import PICK, Series, dot, stroke
from benchlake.charts.figure import Drawing, Style

MARKED = ("min", "whisker_lo", "q1", "median", "mean", "q3", "whisker_hi", "max")
LEGEND = "Dot: median. Diamond: mean. Bar: quartiles. Line: whiskers. Ticks: extremes."


def violins(
    table: pl.DataFrame,
    shapes: pl.DataFrame,
    points: pl.DataFrame,
    series: Series,
    axis: Axis,
    style: Style,
    picks: bool = True,
) -> Drawing:
    """A row of `table` is a series. `shapes` (`value`, `density`) and `points` (`value`) name its `row`.

    A series with only summaries has no shape: it is a square, with its printed range as a dashed line.
    """
    lines = [label.split(", ") for label in series.labels]
    upright = _fits_upright(series.labels, style)
    place, place2, value, value2 = (alt.X, alt.X2, alt.Y, alt.Y2) if upright else (alt.Y, alt.Y2, alt.X, alt.X2)
    names = alt.Axis(
        values=list(range(len(lines))),
        labelExpr=f"{json.dumps(lines if upright else list(series.labels))}[datum.value]",
        labelOverlap=False,
        labelFlush=False,
        labelLimit=style.label_room,
        grid=False,
        title=None,
    )
    slots = alt.Scale(domain=[-0.55, len(lines) - 0.45], nice=False, zero=False, reverse=not upright)
    half = min(0.44, len(lines) * 0.14)
    stats = table.select("row", "label", "count", "basis", *(axis.of(name).alias(name) for name in MARKED))
    tips = [tooltip("label:N", "series"), tooltip("count:Q", "count"), *(axis.tooltip(n, n) for n in MARKED)]
    body = shapes.join(stats.select("row", "label"), on="row").select(
        "row",
        "label",
        value=axis.of("value"),
        a=pl.col("row") - half * pl.col("density"),
        b=pl.col("row") + half * pl.col("density"),
    )
    colour = series.colour(style, legend=False)
    layers: list[Any] = [
        alt.Chart(body)
        .mark_area(orient="horizontal" if upright else "vertical", fillOpacity=0.75, strokeWidth=stroke(style, 0.5))
        .encode(
            place("a:Q", scale=slots, axis=names),
            place2("b:Q"),
            axis.channel(value, "value"),
            colour,
            stroke=alt.Stroke("label:N", scale=colour["scale"], legend=None),
        ),
        alt.Chart(_rules(stats, style))
        .mark_rule(color=style.ink)
        .encode(
            place("row:Q"),
            value("low:Q"),
            value2("high:Q"),
            strokeWidth=alt.StrokeWidth("weight:Q", scale=None),
            strokeDash=alt.StrokeDash(
                "basis:N", legend=None, scale=alt.Scale(domain=["samples", "summary"], range=[[1, 0], [3, 2]])
            ),
        ),
        alt.Chart(_markers(stats, points.select("row", value=axis.of("value")), series, upright, style))
        .mark_point(opacity=1, stroke=style.ink, strokeWidth=stroke(style, 0.5))
        .encode(
            place("at:Q"),
            value("value:Q"),
            fill=alt.Fill("fill:N", scale=None),
            shape=alt.Shape("shape:N", scale=None),
            size=alt.Size("size:Q", scale=None),
            tooltip=tips,
        ),
    ]
    height = style.height if upright else len(lines) * style.font * (3.4 if len(lines) <= 12 else 2)
    if not picks:
        return _holding(alt.layer(width=style.width, height=height), "layer", layers)
    return alt.layer(*layers[:-1], layers[-1].add_params(PICK), width=style.width, height=height)


def together(draws: Sequence[Callable[..., Drawing]], labels: Sequence[str], style: Style) -> Drawing:
    """Several metrics' violins in one figure: in a row if the labels leave room, else one below another."""
    narrow = replace(style, width=style.width / len(draws))
    shared: dict[str, Any] = {
        "spacing": style.font,
        "resolve": {"scale": {"color": "independent", "stroke": "independent"}},
    }
    in_a_row = _fits_upright(labels, narrow)
    panels = [draw(narrow if in_a_row else style, picks=False) for draw in draws]  # no page has this figure
    if not in_a_row:
        return _holding(alt.vconcat(**shared), "vconcat", panels)
    for panel in panels:
        panel.height = style.height * 0.8  # `properties` would copy the whole chart
    return _holding(alt.hconcat(**shared), "hconcat", panels)


def _holding(chart: Drawing, name: str, parts: list[Drawing]) -> Drawing:
    """Altair copies the parts that it is given, several times over, to gather selections. These have none."""
    chart[name] = parts
    return chart


def _fits_upright(labels: Sequence[str], style: Style) -> bool:
    widest = max(style.span(line) for label in labels for line in label.split(", "))
    return widest < style.width / len(labels) - style.font / 2


def _rules(stats: pl.DataFrame, style: Style) -> pl.DataFrame:
    sampled = pl.col("basis") == "samples"
    spans = (("whisker_lo", "whisker_hi", 0.6, sampled), ("q1", "q3", 3, sampled), ("min", "max", 0.6, ~sampled))
    return pl.concat(
        stats.filter(kind).select("row", "basis", low=low, high=high, weight=pl.lit(stroke(style, weight)))
        for low, high, weight, kind in spans
    ).drop_nulls()


def _markers(stats: pl.DataFrame, points: pl.DataFrame, series: Series, upright: bool, style: Style) -> pl.DataFrame:
    """The mean and the points stand a little aside, so that neither hides the median of a tight series."""
    stats = stats.with_columns(colour=pl.Series(series.colours))
    sampled, aside = (
        stats.filter(pl.col("basis") == "samples"),
        style.font * 0.7 * len(series.labels) / style.width if upright else 0.2,
    )

    def marker(
        frame: pl.DataFrame, value: pl.Expr, shape: str, fill: pl.Expr, size: float, shift: float
    ) -> pl.DataFrame:
        look = {"shape": pl.lit(shape), "fill": fill, "size": pl.lit(dot(style, size)), "at": pl.col("row") + shift}
        return frame.select(*stats.columns, value=value, **look)

    own, tick = pl.col("colour"), "M-1,0H1" if upright else "M0,-1V1"
    return pl.concat(
        [
            marker(points.join(sampled, on="row"), pl.col("value"), "circle", own, 0.6, -2 * aside),
            *(marker(sampled, pl.col(end), tick, own, 0.8, 0.0) for end in ("min", "max")),
            marker(sampled, pl.col("mean"), "diamond", own, 1.2, aside),
            marker(sampled, pl.col("median"), "circle", pl.lit(style.paper), 0.9, 0.0),
            marker(stats.filter(pl.col("basis") != "samples"), pl.coalesce("median", "mean"), "square", own, 1.3, 0.0),
        ]
    ).drop_nulls("value")
