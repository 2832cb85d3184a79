"""Series along their commits or dates, with their levels and steps."""

import json

import altair as alt
import polars as pl

from benchlake.analysis.commits import abbreviated
from benchlake.analysis.naming import cut
from benchlake.analysis.statistics.verdicts import BETTER, WORSE
from benchlake.charts.draw.axes import Axis, tooltip
from benchlake.charts.draw.series import PICK, Series, dot, stroke
from benchlake.charts.figure import Drawing, Style

_RED, _GREEN, _GREY = "#d6453d", "#1f9d63", "#8a909c"
_TICKS = 8
_LONGEST_NAME = 14
_ISO = "%Y-%m-%dT%H:%M:%S"  # as text without a zone, a time is shown as the log gave it, wherever the browser is


def history(points: pl.DataFrame, steps: pl.DataFrame, series: Series, axis: Axis, style: Style) -> Drawing:
    """`points` have `label`, `place`, `commit`, `date`, `subject`, `value` and `level`, in their series' order.

    `steps` have the `place`, `date` and `verdict` of each step to mark, and its `text`.
    """
    by_commit = points["commit"].count() == points.height
    at = pl.col("place") if by_commit else pl.col("date").dt.strftime(_ISO)
    names = pl.Series([name and abbreviated(name) for name in points["commit"]], dtype=pl.String)
    rows = points.select("row", "label", "subject", at=at, commit=names, value=axis.of("value"), level=axis.of("level"))
    rows = rows.with_columns(date=points["date"].dt.strftime("%Y-%m-%d %H:%M"))
    x = _commits(rows, style) if by_commit else _dates(points["date"], style)
    tips = [tooltip("label:N", "series"), axis.tooltip("value"), axis.tooltip("level", "level")]
    tips += [tooltip(f"{name}:N", name) for name in ("commit", "date", "subject") if rows[name].count()]
    rows = rows.with_columns(pl.col("commit", "date", "subject").fill_null(""))
    legend = len(series.labels) > 1
    looks = series.points(style) if legend else {"color": series.colour(style, False)}
    size = 1.3 if rows.height < 50 else 0.7 if rows.height < 400 else 0.3
    base = alt.Chart().encode(x)
    layers = [
        base.mark_point(filled=True, opacity=0.6, size=dot(style, size), clip=True)
        .encode(axis.channel(alt.Y, "value"), tooltip=tips, **looks)
        .add_params(PICK),
        base.mark_line(interpolate="step-after", strokeWidth=stroke(style, 1.2)).encode(
            y="level:Q", color=series.colour(style, legend)
        ),
    ]
    for words, colour in ((WORSE, _RED), (BETTER, _GREEN), (("",), _GREY)):
        if (own := steps.filter(pl.col("verdict").fill_null("").is_in(words)).select("text", at=at)).height:
            marks = alt.Chart(own).encode(x)
            layers.append(marks.mark_rule(color=colour, strokeDash=[4, 3], strokeWidth=stroke(style, 0.8)))
            if steps.height == 1:
                label = marks.mark_text(color=colour, y=0, dy=-0.7 * style.font, fontSize=style.font, fontWeight="bold")
                layers.append(label.encode(text="text:N"))
    return alt.layer(*layers, data=rows).properties(width=style.width, height=style.height * 0.7)


def _commits(rows: pl.DataFrame, style: Style) -> alt.X:
    each = rows.unique("at").sort("at")
    ticks = min(_TICKS, max(int(style.width / style.span("x" * _LONGEST_NAME)), 2))
    each = each.reverse().gather_every(-(-each.height // ticks)).reverse()
    places, names = each["at"].to_list(), [cut(name, _LONGEST_NAME, head=1) for name in each["commit"]]
    axis = alt.Axis(values=places, labelExpr=f"{json.dumps(names)}[indexof({places}, datum.value)]", grid=False)
    return alt.X(
        "at:Q", title="Commit, the oldest first", scale=alt.Scale(nice=False, zero=False, padding=10), axis=axis
    )


def _dates(dates: pl.Series, style: Style) -> alt.X:
    """Each tick has its whole date. Left to itself, Vega labels one moment ":59" and one afternoon "03 PM"."""
    seconds = dates.to_frame().select((pl.first().max() - pl.first().min()).dt.total_seconds()).item() or 0
    format = "%Y-%m-%d" + " %H:%M" * (seconds < _TICKS * 86_400) + ":%S" * (0 < seconds < _TICKS * 60)
    ticks = min(max(int(style.width / style.span(format) / 2), 2), 6)
    axis = alt.Axis(format=format, tickCount=ticks, labelSeparation=style.font, grid=False)
    return alt.X("at:T", title="Date", scale=alt.Scale(padding=10), axis=axis)
