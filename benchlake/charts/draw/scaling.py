"""A fit in two dimensions: measured points with the fitted curves, and what the fit leaves over."""

from typing import Any

import altair as alt
import polars as pl

from benchlake.charts.draw.axes import Axis, tooltip
from benchlake.charts.draw.series import PICK, Series, dot, stroke
from benchlake.charts.figure import Drawing, Style


def curves(
    points: pl.DataFrame, fitted: pl.DataFrame, asked: pl.DataFrame, x: Axis, series: Series, axis: Axis, style: Style
) -> Drawing:
    """All have `label` and `x`. `points` are measured. `fitted` is a fine grid of predictions, `asked` the user's."""
    band = [
        axis.of(f"prediction{end}").alias(name) for end, name in (("", "value"), ("_low", "low"), ("_high", "high"))
    ]
    fitted, asked = fitted.select("label", "x", *band), asked.select("label", "x", *band)
    if axis.kind == "log":  # a band that reaches 0 runs off the bottom
        fitted = fitted.with_columns(pl.col("low").fill_null(axis.low / 100))
    tips = [tooltip("label:N", "series"), x.tooltip("x"), axis.tooltip("value")]
    layers: list[Any] = [
        alt.Chart(fitted)
        .mark_area(opacity=0.13, clip=True)
        .encode(x.channel(alt.X, "x"), axis.channel(alt.Y, "low"), series.colour(style), y2="high:Q"),
        alt.Chart(fitted)
        .mark_line(strokeWidth=stroke(style), clip=True)
        .encode(x="x:Q", y="value:Q", **series.lines(style)),
        alt.Chart(points.select("row", "label", "x", value=axis.of("value"), fitted=axis.of("fitted")))
        .mark_point(filled=True, opacity=0.9, size=dot(style))
        .encode(x="x:Q", y="value:Q", tooltip=[*tips, axis.tooltip("fitted", "fitted")], **series.points(style))
        .add_params(PICK),
    ]
    if asked.height:
        predicted = alt.Chart(asked).encode(
            x="x:Q", tooltip=[*tips, axis.tooltip("low", "low"), axis.tooltip("high", "high")]
        )
        layers += [
            predicted.mark_rule(color=style.ink, strokeWidth=stroke(style)).encode(y="low:Q", y2="high:Q"),
            predicted.mark_point(stroke=style.ink, fill=style.paper, opacity=1, size=dot(style, 1.6)).encode(
                y="value:Q"
            ),
        ]
    return alt.layer(*layers).properties(width=style.width, height=style.height)


def residuals(points: pl.DataFrame, x: Axis, series: Series, axis: Axis, style: Style) -> Drawing:
    """`points` has `label`, `x`, `residual` and `residual_pct`."""
    values = points.select("row", "label", "x", "residual_pct", residual=axis.of("residual"))
    tips = [tooltip("label:N", "series"), x.tooltip("x"), axis.tooltip("residual")]
    return alt.layer(
        alt.Chart(pl.DataFrame({"residual": [0.0]})).mark_rule(color=style.ink, opacity=0.6).encode(y="residual:Q"),
        alt.Chart(values)
        .mark_point(filled=True, opacity=0.9, size=dot(style))
        .encode(
            x.channel(alt.X, "x"),
            axis.channel(alt.Y, "residual", 5),
            tooltip=[*tips, tooltip("residual_pct:Q", "% of measured", format="+.1f")],
            **series.points(style),
        )
        .add_params(PICK),
    ).properties(width=style.width, height=style.height * 0.75)
