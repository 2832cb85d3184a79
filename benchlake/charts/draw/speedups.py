"""Grouped bars of speed-up, which must read in a grey print of one column."""

import math
from typing import Any

import altair as alt
import polars as pl

from benchlake.analysis.naming import wrapped
from benchlake.analysis.scoreboard import FAILED
from benchlake.analysis.units import digits
from benchlake.charts.draw.axes import tooltip
from benchlake.charts.draw.comparisons import ratio_ticks
from benchlake.charts.draw.series import PICK, Series, stroke
from benchlake.charts.figure import Drawing, Style
from benchlake.charts.labels import labels_by_value

GEOMEAN = "Geometric mean"
# Their lightness is in even steps, and none is so dark that it would hide a whisker.
FILLS = ("#3d5fa8", "#3f93a6", "#d9a441", "#b9dfb0", "#fbfaf2")
_PICKS = {1: (1,), 2: (0, 3), 3: (0, 2, 4), 4: (0, 1, 3, 4), 5: (0, 1, 2, 3, 4)}
_WIDE = 12  # a span of ratios past which a linear axis flattens the small ones
_LONGEST_SLANTED = 22  # letters
_MOST_LINES = 4  # of a name


def speedups(table: pl.DataFrame, value: str, title: str, legend: str, scale: str, style: Style) -> Drawing:
    """`table` has `benchmark`, `variant`, the `value` from `low` to `high`, `assumed_noise` and `missing`.

    The bars stand upright where they and their names have room, and otherwise lie down.
    """
    names, variants = (table[column].unique(maintain_order=True).to_list() for column in ("benchmark", "variant"))
    room, longest = style.width / len(names), max(map(len, names))
    upright = room * 0.8 / len(variants) >= style.font and room >= 1.6 * style.font
    slanted = style.span("x" * longest) > room
    upright &= not slanted or (longest <= _LONGEST_SLANTED and style.width < 500)

    logarithmic, bottom, top = _reach(table, value, scale)
    texts = pl.Series(list(map(_number, table[value])), dtype=pl.String)
    length = style.height if upright else min(style.width, 24 * style.font)  # a narrow window leaves no more
    spare = min(style.span(max(texts.drop_nulls(), key=len, default="") + " ") / length, 0.3)  # for a bar's number
    if logarithmic:
        margin = max(top / bottom, 1.1) ** (spare / (1 - 2 * spare))
        domain = [bottom / (margin if (table[value] < 1).any() else margin**0.2), top * margin]
    else:
        domain = [0.0, top / (1 - spare)]

    start, gain = 1.0 if logarithmic else 0.0, pl.col(value)
    falls = (gain < 1).fill_null(False) & logarithmic
    low, high = (pl.col(end).clip(bottom, top) for end in ("low", "high"))
    flat = upright and room * 0.8 / len(variants) > 2.6 * style.font  # the numbers, that is
    reach = pl.coalesce(pl.when(falls).then(low).otherwise(high), gain.clip(bottom, top), start)
    # A number that the line at 1 would strike through goes beyond it.
    struck = (reach < 1) & (reach + domain[1] * (1.4 * style.font / length if flat else spare) > 1) & (not logarithmic)
    rows = table.select(
        *("row", "benchmark", "low", "high", "verdict", "missing"),
        label="variant",
        value=gain.clip(bottom, top),
        exact=pl.when(gain.is_finite()).then(gain),
        start=pl.lit(start),
        near=low,
        far=high,
        dashed=pl.col("assumed_noise").fill_null(False),
        falls=falls,
        end=pl.when(struck, gain.is_not_null()).then(1.0).otherwise(reach),
        sign=gain.is_null() | gain.is_infinite(),
        text=pl.coalesce(texts, pl.when(pl.col("missing") == FAILED).then(pl.lit("×")).otherwise(pl.lit("–"))),
    )

    across, along, offset, far = (alt.X, alt.Y, alt.XOffset, alt.Y2) if upright else (alt.Y, alt.X, alt.YOffset, alt.X2)
    slant: dict[str, Any] = {"labelAngle": -40 if slanted else 0} if upright else {}
    # Names often differ only in their last setting, so they wrap rather than being cut.
    lines = [[name] if upright else wrapped(name, style.letters(style.label_room)) for name in names]
    tall = min(max(map(len, lines)), _MOST_LINES)
    if tall > 1:
        lines = [[*own[: tall - 1], " ".join(own[tall - 1 :])] if own[tall:] else own for own in lines]
        lines = [[" "] * ((tall - len(own)) // 2) + own for own in lines]
        slant = {"labelExpr": labels_by_value(lines, names), "labelLineHeight": style.font}
        slant["labelOffset"] = -style.font * (tall - 1) / 2
    heavy = {"condition": {"test": f"datum.value == '{GEOMEAN}'", "value": "bold"}, "value": "normal"}
    axis = alt.Axis(labelLimit=style.label_room, ticks=False, labelPadding=4, labelFontWeight=heavy, **slant)
    place = across(
        "benchmark:N", title=None, scale=alt.Scale(domain=names, paddingInner=0.2, paddingOuter=0.1), axis=axis
    )
    ticks = {"values": ratio_ticks(*domain)} if logarithmic else {"tickCount": 5}
    height = along(
        "value:Q",
        title=title + ", log scale" * logarithmic,
        scale=alt.Scale(type="log" if logarithmic else "linear", domain=domain, nice=False),
        axis=alt.Axis(format=",~r", labelExpr="datum.label + '×'", labelOverlap="greedy", labelSeparation=4, **ticks),
    )
    fills = Series(variants, [FILLS[pick] for pick in _PICKS[len(variants)]], legend).colour(style)
    fills["legend"]["symbolStrokeColor"], fills["legend"]["symbolStrokeWidth"] = style.ink, stroke(style, 0.4)
    fills["legend"]["titleOrient"] = "top"
    tips = [tooltip("benchmark:N", "benchmark"), tooltip("label:N", legend)]
    tips += [
        tooltip(f"{field}:Q", name, format=".4~r")
        for field, name in (("exact", value), ("low", "low"), ("high", "high"))
    ]
    base = alt.Chart(rows).encode(place, offset("label:N", scale=alt.Scale(domain=variants)))
    line: dict[str, Any] = {"color": style.ink, "strokeWidth": stroke(style, 0.7)}
    whiskers = base.encode(along("near:Q"), far("far:Q"))
    layers = [
        base.mark_bar(stroke=style.ink, strokeWidth=stroke(style, 0.4), orient="vertical" if upright else "horizontal")
        .encode(height, far("start:Q"), fills, tooltip=[*tips, tooltip("verdict:N", "verdict")])
        .add_params(PICK),
        alt.Chart(pl.DataFrame({"one": [1.0]})).mark_rule(**line, opacity=0.7).encode(along("one:Q")),
        whiskers.mark_rule(color=style.paper, strokeWidth=stroke(style, 1.7), opacity=0.75),  # so it shows on any fill
        whiskers.transform_filter("!datum.dashed").mark_rule(**line),
        whiskers.transform_filter("datum.dashed").mark_rule(**line, strokeDash=[style.font / 5] * 2),
    ]
    for test, align, side in (
        ("!datum.falls && !datum.sign", "left", 1),
        ("datum.falls", "right", -1),
        ("datum.sign", "left", 1),
    ):
        look: dict[str, Any] = {
            "align": align,
            "dx": side * style.font / 4,
            "baseline": "middle",
            "angle": 270 * upright,
        }
        if flat or (upright and test == "datum.sign"):  # on its side, a dash is a stroke
            look = {"dy": -side * style.font / 4, "baseline": "bottom" if side > 0 else "top"}
        numbers = base.transform_filter(test).mark_text(color=style.ink, fontSize=style.font, **look)
        layers.append(numbers.encode(along("end:Q"), text="text:N"))
    lying = len(names) * max(len(variants) * style.font * 1.3, (tall + 0.7) * style.font)
    return alt.layer(*layers).properties(width=style.width, height=style.height if upright else lying)


def _number(gain: float | None) -> str | None:
    return (
        None
        if gain is None
        else "∞"
        if gain == math.inf
        else f"{gain:.2f}"
        if 0.1 <= gain < 9.995
        else digits(gain, 3 if gain > 1 else 2)
    )


def cuts_whiskers(table: pl.DataFrame, value: str, scale: str) -> bool:
    _, bottom, top = _reach(table, value, scale)
    return bool(((table["low"] < bottom) | (table["high"] > top)).any())


def _reach(table: pl.DataFrame, value: str, scale: str) -> tuple[bool, float, float]:
    """Whether the axis is logarithmic, and its ends. An interval from two rounds would flatten all the bars."""
    gains = [1.0, *(gain for gain in table[value].drop_nulls() if 0 < gain < math.inf)]
    least, most = min(gains), max(gains)
    logarithmic = scale == "log" or (scale == "auto" and most / least > _WIDE)
    top = min(max([*table["high"].drop_nulls(), most]), most * (3 if logarithmic else 2))
    bottom = max(min([*table["low"].drop_nulls(), least]), least / 3) if logarithmic else 0.0
    # Where the axis has no place for a fall to 0 or a rise from it, that is the longest bar.
    return logarithmic, bottom / 2 ** (0.0 in table[value]), top * 1.25 ** (math.inf in table[value])
