"""A bar for each of the largest layers or differences, with its figure beside it."""

import json
from typing import Any

import altair as alt
import polars as pl

from benchlake.analysis.naming import cut
from benchlake.analysis.units import unit_for
from benchlake.charts.draw.axes import tooltip
from benchlake.charts.draw.series import PICK, Series
from benchlake.charts.figure import Drawing, Style

REST = "rest"
_COLOURS = {
    "time": "#4269d0",
    "slower": "#d6453d",
    "added": "#efa04a",
    "faster": "#1f9d63",
    "gone": "#6cc0c9",
    REST: "#8a909c",
}
_DWARFING = 2  # times the longest bar of one layer


def bars(rows: pl.DataFrame, title: str, style: Style) -> Drawing:
    """`rows` has `name`, `time_s`, its `text`, a `label` that gives the colour, and `row`.

    The sum of thousands of small layers would flatten every other bar, so such a row keeps only its text.
    """
    longest = max(rows.filter(pl.col("label") != REST)["time_s"].abs(), default=0)
    fits = pl.col("time_s").abs() <= _DWARFING * longest if longest else pl.lit(True)
    unit = unit_for("time_s", longest or None)
    rows = rows.with_row_index("place").with_columns(
        value=pl.when(fits).then(pl.col("time_s") / unit.size).otherwise(0)
    )
    rows = rows.with_columns(end=pl.col("value").clip(0))
    low, high = min(0.0, *rows["value"]), max(0.0, *rows["value"])
    room = max(map(style.span, rows["text"])) + style.font  # not a share of the width, which a page may change
    reach: list[Any] = [0, {"expr": f"max(width - {room:.0f}, 0.4 * width)"}]
    scale = alt.Scale(domain=[low, high if high > low else 1], range=reach, nice=False)
    # By place, since cut names may be alike.
    names = [cut(name, int(style.label_room / style.span("x"))) for name in rows["name"]]
    named = alt.Axis(
        labelExpr=f"{json.dumps(names)}[datum.value]",
        labelLimit=1.3 * style.label_room,
        ticks=False,
        labelPadding=style.font / 2,
    )
    line = alt.Y("place:O", title=None, axis=named)
    kinds = [kind for kind in _COLOURS if kind in rows["label"]]
    colour = Series(kinds, [_COLOURS[kind] for kind in kinds]).colour(style, legend="time" not in kinds)
    tips = [tooltip("name:N", "name"), tooltip("text:N", "time")]
    return alt.layer(
        alt.Chart()
        .mark_bar()
        .encode(line, alt.X("value:Q", title=unit.axis(title), scale=scale, axis=alt.Axis(tickCount=6)), colour)
        .encode(tooltip=tips)
        .add_params(PICK),
        alt.Chart()
        .mark_text(align="left", dx=style.font / 3, color=style.ink, fontSize=style.font)
        .encode(line, x="end:Q", text="text:N", tooltip=tips),
        data=rows,
    ).properties(width=style.width, height=rows.height * style.font * 1.7)
