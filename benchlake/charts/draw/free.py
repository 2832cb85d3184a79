"""A chart of any query's result, with the user's choice of x, y and colour."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import altair as alt
import polars as pl

from benchlake.charts.draw.axes import tooltip
from benchlake.charts.draw.series import PICK, Series, dot, stroke
from benchlake.charts.figure import Drawing, Style
from benchlake.charts.labels import labels_by_value
from benchlake.charts.query_columns import Placed

MARKS = ("points", "lines", "bars")
_MOST_RINGS = 5
_PLAIN = "#4c78a8"  # Vega's own colour for a mark


@dataclass(frozen=True)
class Looks:
    """`tips` names the columns that the rows hold as text, in `tip0`, `tip1` and so on."""

    mark: str
    log: bool
    series: Series | None
    tips: Sequence[str]

    @property
    def tooltips(self) -> list[alt.Tooltip]:
        return [tooltip(f"tip{place}:N", name) for place, name in enumerate(self.tips)]


def in_shades(series: Series) -> Series:
    """A bar has no marker or dash, so a colour that comes again is darker or lighter."""
    seen: Counter[str] = Counter()
    shades = []
    for colour in series.colours:
        turn = seen[colour]
        seen[colour] += 1
        towards, share = (0 if turn % 2 else 255), 1 - 0.6 ** ((turn + 1) // 2)
        shades.append("#" + bytes(round(c + (towards - c) * share) for c in bytes.fromhex(colour[1:])).hex())
    return replace(series, colours=shades)


def free(rows: pl.DataFrame, x: Placed, y: Placed, looks: Looks, style: Style) -> Drawing:
    """`rows` has the places `x` and `y`, and `label`. Under its own name, a column `p99.9` would draw nothing."""
    layers = (_bars if looks.mark == "bars" else _points)(rows, x, y, looks, style)
    height = max(style.height, min(len(y.names), 60) * 1.3 * style.font)
    return alt.layer(*layers).properties(width=style.width, height=height)


def _bars(rows: pl.DataFrame, x: Placed, y: Placed, looks: Looks, style: Style) -> list[Any]:
    """`rows` also has `slot`, a bar's place across."""
    middles = rows.group_by("x").agg(pl.mean("slot")).sort("x")["slot"].to_list()
    across = _named(alt.X, "left", x, middles, (-0.7, max(rows["slot"]) + 0.7), style)
    rows = rows.drop_nulls("y")
    floor, scale = 0.0, alt.Scale(zero=True)
    if looks.log and rows.height:  # from the lowest value, its own bar would have no height
        floor = 10.0 ** math.floor(math.log10(min(rows["y"])) - 0.2)
        scale = alt.Scale(type="log", domainMin=floor)
    rows = rows.with_columns(left=pl.col("slot") - 0.45, right=pl.col("slot") + 0.45, floor=floor)
    colour: dict[str, Any] = {"color": looks.series.colour(style)} if looks.series else {}
    up = _measured(alt.Y, "y", y, scale, looks.log)
    base = alt.Chart(rows).encode(across, up, x2="right:Q", tooltip=looks.tooltips, **colour)
    # The rule is all that shows of a bar at or near 0.
    tops = base.mark_rule(color=_PLAIN, strokeWidth=stroke(style))
    return [base.mark_rect(color=_PLAIN).encode(y2="floor:Q").add_params(PICK), tops]


def _points(rows: pl.DataFrame, x: Placed, y: Placed, looks: Looks, style: Style) -> list[Any]:
    """`rows` also has `under`, the number of points that lie on each, and for lines `line`."""
    series = looks.series
    place = [_channel(alt.X, "x", x, False, style), _channel(alt.Y, "y", y, looks.log, style)]
    sizes = dot(style) * (1 + 0.6 * pl.col("under").clip(upper_bound=_MOST_RINGS)) ** 2
    points = alt.Chart(rows.drop_nulls("y").with_columns(size=sizes)).mark_point(filled=True, opacity=0.8)
    points = points.encode(*place, alt.Size("size:Q", scale=None), **(series.points(style) if series else {}))
    points = points.encode(tooltip=looks.tooltips).add_params(PICK)
    if looks.mark != "lines":
        return [points]
    lines = alt.Chart(rows.drop_nulls("line").sort("x")).mark_line(
        strokeWidth=stroke(style), invalid="break-paths-filter-domains"
    )
    return [lines.encode(*place, detail="line:N", **(series.lines(style) if series else {})), points]


def _channel(channel: Any, field: str, column: Placed, log: bool, style: Style) -> Any:
    if column.kind == "category":
        ends = (-0.5, len(column.names) - 0.5)
        return _named(channel, field, column, range(len(column.names)), ends if field == "x" else ends[::-1], style)
    if column.kind == "time":  # in the browser's own zone, a date could fall on the day before
        scale = alt.Scale(type="utc", padding=12)
        return channel(f"{field}:T", title=column.title, scale=scale, axis=alt.Axis(tickCount=6))
    return _measured(channel, field, column, alt.Scale(type="log" if log else "linear", zero=False, padding=12), log)


def _measured(channel: Any, field: str, column: Placed, scale: alt.Scale, log: bool) -> Any:
    whole = not log and bool((column.places == column.places.round()).all())
    title = f"{column.title}, log scale" if log else column.title
    return channel(f"{field}:Q", title=title, scale=scale, axis=alt.Axis(tickMinStep=1 if whole else alt.Undefined))


def _named(
    channel: Any, field: str, column: Placed, at: Sequence[float], ends: tuple[float, float], style: Style
) -> Any:
    """An axis with each category's name `at` its place."""
    names = list(column.names)
    room = min((b - a for a, b in pairwise(at)), default=math.inf) / abs(ends[1] - ends[0])
    # A page may be a third narrower than its style says.
    upright = channel is alt.X and max(map(style.span, names)) > room * style.width * 0.62
    axis = alt.Axis(
        values=list(at),
        labelExpr=labels_by_value(names, list(at)),
        labelAngle=-90 if upright else 0,
        labelOverlap="greedy",
        labelFlush=False,
        labelLimit=17 * style.font,
        grid=False,
    )
    scale = alt.Scale(domain=list(ends), nice=False, zero=False)
    return channel(f"{field}:Q", title=column.title, scale=scale, axis=axis)
