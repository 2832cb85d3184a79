"""Histograms, ECDFs, values in order, and statistics across models."""

import math

import altair as alt
import polars as pl

from benchlake.charts.draw.axes import Axis, counter, tooltip
from benchlake.charts.draw.series import PICK, Series, dot, stroke
from benchlake.charts.figure import Drawing, Style
from benchlake.charts.labels import labels_by_value

ACROSS = ("min", "mean", "median", "max", "std")
_SERIES = tooltip("label:N", "series")


def histogram(table: pl.DataFrame, series: Series, axis: Axis, style: Style) -> Drawing:
    """`table` has `label`, `low`, `high`, `count` and its `share`, by which series of unequal size compare."""
    low, high = pl.col("low"), pl.col("high")
    bins = table.select("row", "label", "count", "share", low=axis.of("low"), high=axis.of("high"))
    bins = bins.with_columns(middle=(low * high).sqrt() if axis.kind == "log" else (low + high) / 2)
    share = alt.Y("share:Q", title="Share of the series' values", axis=alt.Axis(format="%", tickCount=5))
    tips = [_SERIES, axis.tooltip("low", "from"), axis.tooltip("high", "to"), tooltip("count:Q", "count")]
    base = alt.Chart().encode(share, tooltip=tips)
    return alt.layer(
        base.mark_rect(opacity=0.45)
        .encode(axis.channel(alt.X, "low"), alt.X2("high:Q"), alt.Y2(datum=0), series.colour(style))
        .add_params(PICK),
        base.mark_point(filled=True, opacity=1, size=dot(style, 0.8)).encode(x="middle:Q", **series.points(style)),
        data=bins,
    ).properties(width=style.width, height=style.height)


def ecdf(steps: pl.DataFrame, series: Series, axis: Axis, style: Style) -> Drawing:
    """`steps` has `label`, `value` and `share`. Markers stand at the quartiles, the 99th percentile and the ends."""
    band = pl.sum_horizontal(pl.col("share") >= level for level in (0.25, 0.5, 0.75, 0.99, 1.0))
    steps = steps.select(
        "row", "label", "share", value=axis.of("value"), marked=pl.struct("label", band).is_first_distinct()
    )
    share = alt.Y("share:Q", title="Share at or below", axis=alt.Axis(format="%", values=[0, 0.25, 0.5, 0.75, 1]))
    base = alt.Chart().encode(axis.channel(alt.X, "value"), share)
    return alt.layer(
        base.mark_line(interpolate="step-after", strokeWidth=stroke(style)).encode(**series.lines(style)),
        base.mark_point(filled=True, size=dot(style, 0.8))
        .encode(
            opacity=alt.condition("datum.marked", alt.value(1), alt.value(0)),
            tooltip=[_SERIES, axis.tooltip("value"), tooltip("share:Q", "share", format=".2%")],
            **series.points(style),
        )
        .add_params(PICK),
        data=steps,
    ).properties(width=style.width, height=style.height)


def in_order(table: pl.DataFrame, series: Series, axis: Axis, style: Style) -> Drawing:
    """`table` has `label`, `position`, `round`, `iteration` and `value`."""
    values = table.select("row", "label", "position", "round", "iteration", value=axis.of("value"))
    tips = [_SERIES, axis.tooltip("value"), tooltip("round:Q", "round"), tooltip("iteration:Q", "call")]
    return (
        alt.Chart(values, width=style.width, height=style.height)
        .mark_point(filled=True, opacity=0.75, size=dot(style, 0.3 if values.height > 600 else 0.7))
        .encode(
            counter("position", "Value, in order of measuring"),
            axis.channel(alt.Y, "value"),
            tooltip=tips,
            **series.points(style),
        )
        .add_params(PICK)
    )


def across(table: pl.DataFrame, models: list[str], axis: Axis, style: Style) -> Drawing:
    """`table` has a row for each `model` and `panel`, with the statistics `ACROSS`."""
    panels = table["panel"].unique(maintain_order=True).to_list()
    values = table.unpivot(ACROSS, index=["row", "panel", "model"], variable_name="label")
    values = values.with_columns(value=axis.of("value")).drop_nulls("value")
    series = Series(ACROSS, ["#6fa8e8", "#e39b14", style.ink, "#e5604d", "#9aa0aa"])
    room = style.width - min(max(map(style.span, models)), style.width * 0.4)
    most = max(int(room // (11 * style.font)), 1)
    columns = math.ceil(len(panels) / math.ceil(len(panels) / most))
    width = room / columns - style.font
    base = alt.Chart().encode(
        axis.channel(alt.X, "value", ticks=max(int(width / style.font / 3.5), 3), narrow=True),
        alt.Y(
            "model:N",
            title=None,
            scale=alt.Scale(domain=models),
            axis=alt.Axis(grid=True, labelLimit=style.label_room),
        ),
    )
    tips = [
        tooltip("model:N", "model"),
        tooltip("panel:N", "series"),
        tooltip("label:N", "statistic"),
        axis.tooltip("value"),
    ]
    points = base.mark_point(filled=True, opacity=0.9, size=dot(style, 0.9)).encode(
        tooltip=tips, **series.points(style)
    )
    lines = labels_by_value([panel.split(", ") for panel in panels], panels)
    header = alt.Header(title=None, labelFontWeight="bold", labelExpr=lines, labelLimit=width)
    return (
        points.add_params(PICK)
        .properties(width=width, height=len(models) * style.font * 1.45)
        .facet(alt.Facet("panel:N", sort=panels, header=header), data=values, columns=columns, spacing=style.font)
    )
