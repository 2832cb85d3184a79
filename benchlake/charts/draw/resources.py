"""A metric against a swept parameter, and sensors against time."""

from collections.abc import Mapping

import altair as alt
import polars as pl

from benchlake.charts.draw.axes import Axis, axis_for, tooltip
from benchlake.charts.draw.series import PICK, Series, dot, stroke
from benchlake.charts.figure import Drawing, Style


def sweep(table: pl.DataFrame, x: str, name: str, series: Series, axis: Axis, style: Style) -> Drawing:
    """The values of the column `x` are evenly spaced, in their own order."""
    points = table.select("row", "label", "count", x=x, value=axis.of("value"))
    order = points["x"].unique().sort().to_list()
    across = alt.X("x:O", title=name, sort=order, axis=alt.Axis(labelAngle=0, labelOverlap="parity"))
    base = alt.Chart().encode(across, axis.channel(alt.Y, "value"))
    tips = [tooltip("label:N", "series"), tooltip("x:O", name), axis.tooltip("value"), tooltip("count:Q", "values")]
    return alt.layer(
        base.mark_line(strokeWidth=stroke(style)).encode(**series.lines(style)),
        base.mark_point(filled=True, opacity=1, size=dot(style))
        .encode(tooltip=tips, **series.points(style))
        .add_params(PICK),
        data=points,
    ).properties(width=style.width, height=style.height)


def traces(readings: pl.DataFrame, metric: str, series: Series, style: Style) -> Drawing:
    """`readings` has `label`, `t_s` and `value`. A marker stands on each sensor's highest reading."""
    axis = axis_for(metric, readings["value"].to_list(), "linear", zero=metric != "temperature_c")
    time = _time_axis(readings["t_s"].to_list())
    step = pl.col("t_s").diff()
    points = readings.select(
        "row",
        "label",
        time=pl.col("t_s") / time[1],
        value=axis.of("value"),
        peak=(pl.int_range(pl.len()) == pl.col("value").arg_max()).over("label"),
        # No line crosses a pause in the recording.
        piece=(step > 20 * step.quantile(0.75)).fill_null(False).cum_sum().over("label"),
    )
    across = alt.X(
        "time:Q", title=f"Time ({time[0]})", scale=alt.Scale(nice=False, padding=6), axis=alt.Axis(tickCount=8)
    )
    base = alt.Chart().encode(across, axis.channel(alt.Y, "value", 5))
    tips = [tooltip("label:N", "sensor"), tooltip("time:Q", f"time ({time[0]})", format=".6~r"), axis.tooltip("value")]
    return alt.layer(
        base.mark_line(strokeWidth=stroke(style, 0.8)).encode(detail="piece:N", **series.lines(style)),
        base.mark_point(filled=True, size=dot(style))
        .encode(opacity=alt.condition("datum.peak", alt.value(1), alt.value(0)), tooltip=tips, **series.points(style))
        .add_params(PICK),
        data=points,
    ).properties(width=style.width, height=style.height * 0.7)


def _time_axis(times: list[float]) -> tuple[str, float]:
    units: Mapping[str, float] = {"h": 3600.0, "min": 60.0}
    return next(((name, size) for name, size in units.items() if max(times, default=0) >= 5 * size), ("s", 1.0))
