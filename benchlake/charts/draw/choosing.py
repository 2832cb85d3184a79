"""The trade-off between two criteria, with the Pareto front and the budget."""

from collections.abc import Sequence

import altair as alt
import polars as pl

from benchlake.charts.draw.axes import Axis, tooltip
from benchlake.charts.draw.series import PICK, Series, dot, stroke
from benchlake.charts.figure import Drawing, Style

STANDINGS = {"best": "#1f9d63", "tie": "#3fae9a", "meets": "#4269d0", "unsure": "#d9a514", "misses": "#8a909c"}
_RED = "#d6453d"


def trade_off(
    table: pl.DataFrame, x: Axis, y: Axis, ceilings: Sequence[float], floors: Sequence[float], up: bool, style: Style
) -> Drawing:
    """`table` has `label`, `standing`, `front`, `x` and `value`, and the ends of the intervals of the last two.

    What lies past the limits on `x` is shaded. `up` says that a higher `x` is better.
    """
    points = table.select(
        "row",
        "front",
        *(x.end(name) for name in ("x", "x_low", "x_high")),
        *(y.end(name) for name in ("value", "ci_low", "ci_high")),
        name="label",
        label="standing",
    ).reverse()  # so that the winner is drawn last
    series, at = _series(points), alt.Chart(points)
    colour = series.colour(style)
    tips = [tooltip("name:N", "configuration"), tooltip("label:N", "standing"), y.tooltip("value"), x.tooltip("x")]
    # A name reaches towards the middle, so that it stays inside the plot.
    middle = (x.low * x.high) ** 0.5 if x.kind == "log" else (x.low + x.high) / 2
    named = points.filter(label="best").with_columns(left=pl.col("x") > middle)
    layers = [
        at.mark_rule(opacity=0.35, strokeWidth=stroke(style, 0.7)).encode(
            x.clamped(alt.X, "x"), y.clamped(alt.Y, "ci_low"), y2="ci_high:Q", color=colour
        ),
        at.mark_rule(opacity=0.35, strokeWidth=stroke(style, 0.7)).encode(
            x="x_low:Q", x2="x_high:Q", y="value:Q", color=colour
        ),
        alt.Chart(points.filter("front"))
        .mark_line(
            color=style.ink,
            opacity=0.5,
            strokeWidth=stroke(style, 0.8),
            interpolate="step-before" if up else "step-after",
        )
        .encode(x="x:Q", y="value:Q"),
        *(_past(limit / x.unit.size, "width", style) for limit in ceilings),
        *(_past(limit / x.unit.size, 0, style) for limit in floors),
        at.mark_point(filled=True, opacity=1)
        .encode(x="x:Q", y="value:Q", tooltip=tips, **series.points(style))
        .encode(size=alt.condition("datum.label == 'best'", alt.value(dot(style, 3)), alt.value(dot(style, 1.3))))
        .add_params(PICK),
    ]
    for (left,), own in named.group_by("left"):
        place = {"align": "right" if left else "left", "dx": style.font * (-0.5 if left else 0.5), "dy": -style.font}
        text = alt.Chart(own).mark_text(color=style.ink, fontSize=style.font, limit=style.width / 2, **place)  # type: ignore[arg-type]
        layers.append(text.encode(x="x:Q", y="value:Q", text="name:N"))
    return alt.layer(*layers).properties(width=style.width, height=style.height)


def ranking(table: pl.DataFrame, axis: Axis, style: Style) -> Drawing:
    """A line for each row, where there is nothing to trade."""
    ends = (axis.end(name) for name in ("value", "ci_low", "ci_high"))
    rows = table.select("row", *ends, name="label", label="standing")
    series = _series(rows)
    name = alt.Y("name:N", title=None, sort=rows["name"].to_list(), axis=alt.Axis(labelLimit=style.label_room))
    tips = [tooltip("name:N", "configuration"), tooltip("label:N", "standing"), axis.tooltip("value")]
    return alt.layer(
        alt.Chart(rows)
        .mark_rule(strokeWidth=stroke(style))
        .encode(name, axis.clamped(alt.X, "ci_low"), x2="ci_high:Q", color=series.colour(style)),
        alt.Chart(rows)
        .mark_point(filled=True, opacity=1, size=dot(style, 1.3))
        .encode(name, x="value:Q", tooltip=tips, **series.points(style))
        .add_params(PICK),
    ).properties(width=style.width, height=max(rows.height, 3) * style.font * 1.6)


def _series(rows: pl.DataFrame) -> Series:
    shown = [standing for standing in STANDINGS if standing in rows["label"]]
    return Series(shown, [STANDINGS[standing] for standing in shown])


def _past(limit: float, edge: str | int, style: Style) -> Drawing:
    """A limit, and the shade from it to one edge of the plot."""
    at = alt.Chart(pl.DataFrame({"limit": [limit]}))
    shade = at.mark_rect(color=_RED, opacity=0.08, clip=True).encode(x="limit:Q", x2=alt.value(edge))
    return shade + at.mark_rule(color=_RED, strokeDash=[6, 3], strokeWidth=stroke(style)).encode(x="limit:Q")
