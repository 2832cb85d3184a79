"""A chart of any query's result, with the user's choice of x, y and colour."""

import altair as alt
import polars as pl

from benchlake.charts.draw.axes import tooltip
from benchlake.charts.draw.series import PICK, Series, dot, stroke
from benchlake.charts.figure import Drawing, Style

MARKS = ("points", "lines", "bars")


def free(rows: pl.DataFrame, x: str, y: str, series: Series | None, mark: str, log: bool, style: Style) -> Drawing:
    """`rows` has `x`, `y` and, with a series, `label`. Under its own name, a column `p99.9` would draw nothing."""
    kinds = {
        name: "Q" if kind.is_numeric() else "T" if kind.is_temporal() else "N" for name, kind in rows.schema.items()
    }
    across = f"x:{'O' if mark == 'bars' and kinds['x'] == 'Q' else kinds['x']}"
    up = alt.Scale(type="log") if log and kinds["y"] == "Q" else alt.Scale(zero=mark == "bars")
    tips = [
        tooltip(across, x),
        tooltip(f"y:{kinds['y']}", y),
        *([tooltip("label:N", series.title or "")] if series else []),
    ]
    base = alt.Chart().encode(
        alt.X(across, title=x, sort=None, scale=alt.Scale(zero=False) if across == "x:Q" else alt.Undefined),
        alt.Y(f"y:{kinds['y']}", title=y, scale=up if kinds["y"] == "Q" else alt.Undefined, stack=None),
        tooltip=tips,
    )
    if mark == "bars":
        looks = {"color": series.colour(style), "xOffset": "label:N"} if series else {}
        layers = [base.mark_bar().encode(**looks).add_params(PICK)]
    else:
        points = base.mark_point(filled=True, size=dot(style)).encode(**(series.points(style) if series else {}))
        lines = base.mark_line(strokeWidth=stroke(style)).encode(**(series.lines(style) if series else {}))
        layers = [*([lines] if mark == "lines" else []), points.add_params(PICK)]
    return alt.layer(*layers, data=rows).properties(width=style.width, height=style.height)
