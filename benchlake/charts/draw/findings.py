"""The small chart beside a finding. It has no legend and no click: its numbers are written on it."""

from typing import Any

import altair as alt
import polars as pl

from benchlake.analysis.findings.finding import Bars, Tone, Trace
from benchlake.analysis.naming import cut_apart
from benchlake.analysis.units import readable
from benchlake.charts.draw.series import dot, stroke
from benchlake.charts.figure import Drawing, Style

_TONES: dict[Tone, str] = {"good": "#2aa66b", "bad": "#e5604d", "doubt": "#e39b14", "plain": "#4f86d9"}
_GREY = "#8a909c"
_PADDING = dict.fromkeys(("top", "right", "bottom", "left"), 2)  # Streamlit fails on one number for all sides
_ROW, _TRACE_ROWS = 1.3, 4.6  # in lines of text


def small(numbers: Bars | Trace, style: Style) -> Drawing:
    """`style.width` is that of the whole chart, with its labels."""
    chart = _bars(numbers, style) if isinstance(numbers, Bars) else _trace(numbers, style)
    return chart.properties(width=style.width, autosize=alt.AutoSizeParams("padding", type="fit-x"), padding=_PADDING)


def _bars(numbers: Bars, style: Style) -> Drawing:
    """The values stand in a column of their own, so that no width of bar can push one out."""
    rows = pl.DataFrame(numbers.bars).with_row_index("place").cast({"place": pl.Int32, "value": pl.Float64})
    rows = rows.with_columns(label=pl.Series(cut_apart(rows["label"].to_list(), style.letters(style.width * 0.55))))
    in_tone = alt.value(_TONES[numbers.tone])
    marked = alt.when("datum.marked || datum.tied").then(in_tone).otherwise(alt.value(_GREY))
    base = alt.Chart(rows).encode(y=alt.Y("place:O", axis=None, scale=alt.Scale(paddingInner=0.25)))
    bars = base.mark_bar(cornerRadiusEnd=2, minBandSize=1).encode(
        x=alt.X("value:Q", axis=None, scale=alt.Scale(nice=False)),
        color=in_tone if numbers.tone == "plain" else marked,
        opacity=alt.when("datum.tied").then(alt.value(0.5)).otherwise(alt.value(1)),
    )
    text: dict[str, Any] = {"color": style.ink, "fontSize": style.font, "baseline": "middle"}
    names = base.mark_text(align="right", dx=-5, **text)
    values = base.mark_text(align="left", dx=5, **text)
    return alt.layer(
        bars, names.encode(x=alt.value(0), text="label:N"), values.encode(x=alt.value("width"), text="text:N")
    ).properties(height=_ROW * style.font * rows.height)


def _trace(numbers: Trace, style: Style) -> Drawing:
    """In place of an axis it names its two levels or, with none, its lowest and its highest value."""
    rows = pl.DataFrame({"value": numbers.values}, {"value": pl.Float64}).with_columns(place=pl.int_range(pl.len()))
    tone, last = _TONES[numbers.tone], rows.height - 1
    x = alt.X("place:Q", axis=None, scale=alt.Scale(domain=[-0.5, last + 0.5], nice=False, zero=False))
    y = alt.Y("value:Q", axis=None, scale=alt.Scale(zero=False, nice=False, padding=4))
    text: dict[str, Any] = {"color": style.ink, "fontSize": style.font, "baseline": "middle"}
    values = alt.Chart(rows).encode(x=x, y=y)

    def named(value: float, left: bool) -> Drawing:
        row = alt.Chart(pl.DataFrame({"value": [value], "text": [readable(numbers.metric, value)]}))
        mark = row.mark_text(align="right" if left else "left", dx=-5 if left else 5, **text)
        return mark.encode(x=alt.value(0 if left else "width"), y=y, text="text:N")

    if numbers.levels is None or numbers.step is None:
        ends = sorted({min(numbers.values), max(numbers.values)})
        layers = [values.mark_line(color=tone, strokeWidth=stroke(style, 0.9)), *(named(end, True) for end in ends)]
    else:
        before, after = numbers.levels
        levels = pl.DataFrame({"place": [-0.5, numbers.step - 0.5, last + 0.5], "value": [before, after, after]})
        layers = [
            values.mark_circle(color=_GREY, size=dot(style, 0.3), opacity=0.9),
            alt.Chart(levels)
            .mark_line(color=tone, interpolate="step-after", strokeWidth=stroke(style, 1.2))
            .encode(x, y),
            named(before, True),
            named(after, False),
        ]
    return alt.layer(*layers).properties(height=_TRACE_ROWS * _ROW * style.font)
