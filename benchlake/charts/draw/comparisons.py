"""Ratios with their intervals, the grid of winners, and time against a cost."""

import math

import altair as alt
import polars as pl

from benchlake.analysis.statistics.verdicts import VERDICTS, is_worse
from benchlake.charts.draw.axes import Axis, tooltip
from benchlake.charts.draw.series import PICK, Series, dot, stroke
from benchlake.charts.figure import Drawing, Style
from benchlake.charts.labels import labels_by_value

_RED, _GREEN, _BLUE, _GREY = "#d6453d", "#1f9d63", "#4269d0", "#8a909c"
_COLOURS = dict(zip(VERDICTS, (_RED, _RED, _GREEN, _GREEN, _BLUE, _GREY), strict=True)) | {"no verdict": _GREY}
_CLOSE = 1.1  # further from the best, a series that has not lost is noisy, and no tie
_STANDINGS = {"wins": "#1f9d63", "ties": "#d9a514", "loses": "#8a909c", "alone": "#8a909c"}
_SERIES = tooltip("label:N", "series")


def ratios(table: pl.DataFrame, means: pl.DataFrame, threshold: float, style: Style) -> Drawing:
    """A line for each row of `table`, in its order, and then of `means`. A change within the band does not count.

    A tail that alone is slower gets a line of its own.
    """
    lines = ["ratio", "ci_low", "ci_high", "label", "verdict"]
    tails = table.filter(is_worse("tail_verdict"), ~is_worse()).select(
        "row",
        ratio="tail_ratio",
        ci_low="tail_low",
        ci_high="tail_high",
        label=pl.format("{}: {}", "label", "tail_statistic"),
        verdict="tail_verdict",
    )
    rows = pl.concat([tails, table.select("row", *lines)]).sort("row", maintain_order=True)
    rows = pl.concat([rows, means.select(lines)], how="diagonal")
    rows = rows.with_columns(name="label", label=pl.col("verdict").fill_null("no verdict")).drop("verdict")
    shown = [verdict for verdict in _COLOURS if verdict in rows["label"]]
    verdicts = Series(shown, [_COLOURS[verdict] for verdict in shown])
    # An interval from two rounds can span decades, and would flatten all the others.
    ratio = pl.col("ratio")
    finite = rows.filter(ratio > 0, ratio.is_finite())["ratio"]
    least, most = min(*finite, 1 / (1 + threshold), 1), max(*finite, 1 + threshold, 1)
    low = max(min(*rows["ci_low"].drop_nulls(), least, least), least / 3)
    high = min(max(*rows["ci_high"].drop_nulls(), most, most), most * 3)
    # A log axis has no place for a fall to 0 or a rise from it, so these stand beyond all the others, in words.
    beyond = max(high / low, 2) ** 0.3
    low, high = low / beyond ** (0.0 in rows["ratio"]), high * beyond ** (math.inf in rows["ratio"])
    words = ratio.replace_strict({0.0: "fell to 0", math.inf: "rose from 0"}, default=None, return_dtype=pl.String)
    rows = rows.with_columns(words=words, at=ratio.clip(low, high))
    rows = rows.with_columns(ratio=pl.when(pl.col("words").is_null()).then(ratio))
    margin = (high / low) ** 0.04
    scale = alt.Scale(type="log", domain=[low / margin, high * margin], nice=False)
    ticks = alt.Axis(values=ratio_ticks(low, high), format=",~r", labelExpr="datum.label + '×'", labelOverlap="greedy")
    name = alt.Y("name:N", title=None, sort=rows["name"].to_list(), axis=alt.Axis(labelLimit=style.label_room))
    tips = [tooltip("name:N", "group"), tooltip("label:N", "verdict")]
    tips += [tooltip(f"{column}:Q", column, format=".5~r") for column in ("ratio", "ci_low", "ci_high")]
    band = pl.DataFrame({"low": [1 / (1 + threshold)], "high": [1 + threshold], "one": [1.0]})
    return alt.layer(
        alt.Chart(band)
        .mark_rect(color="#8a909c", opacity=0.2)
        .encode(alt.X("low:Q", title="New ÷ base, log scale", scale=scale, axis=ticks), x2="high:Q"),
        alt.Chart(band).mark_rule(color=style.ink, opacity=0.6).encode(x="one:Q"),
        alt.Chart(rows)
        .mark_rule(strokeWidth=stroke(style), clip=True)
        .encode(name, x="ci_low:Q", x2="ci_high:Q", color=verdicts.colour(style)),
        alt.Chart(rows)
        .mark_point(filled=True, opacity=1, size=dot(style, 1.2))
        .encode(name, x="at:Q", tooltip=tips, **verdicts.points(style))
        .add_params(PICK),
        *(
            alt.Chart(rows.filter(words=words))
            .mark_text(
                color=style.ink, fontSize=style.font, align="left" if side > 0 else "right", dx=side * style.font * 0.7
            )
            .encode(name, x="at:Q", text="words:N")
            for words, side in (("fell to 0", 1), ("rose from 0", -1))
            if words in rows["words"]
        ),
    ).properties(width=style.width, height=max(rows.height, 3) * style.font * 1.6)


def grid(table: pl.DataFrame, style: Style) -> Drawing:
    """`table` has `case`, `rival`, `standing`, `times_best` and `text`. Words mark the standing, as well as colour."""
    roomy = style.width / table["rival"].n_unique() > 7 * style.font
    words = {"wins": " best", "ties": " tie"} if roomy else {"wins": "*", "ties": "="}
    ties = pl.col("standing") == "ties"
    close = ties & (pl.col("times_best") <= _CLOSE)
    far = ties & (~close | (close.sum().over("case") < 2))  # it takes two to tie
    mark = (
        pl.when(far)
        .then(pl.lit(" ?" if roomy else "?"))
        .otherwise(pl.col("standing").replace_strict(words, default=""))
    )
    cells = table.select("row", "case", "rival", "standing", "times_best", text=pl.col("text") + mark)
    cases, rivals = cells["case"].unique(maintain_order=True).to_list(), sorted(set(cells["rival"]))
    heads = alt.Axis(
        orient="top",
        labelAngle=0,
        labelExpr=labels_by_value([rival.split(", ") for rival in rivals], rivals),
        labelLimit=max(style.width / len(rivals), 4 * style.font),
        ticks=False,
        domain=False,
    )
    heads["labelPadding"] = style.font * (0.4 + 1.1 * max(rival.count(", ") for rival in rivals))
    base = alt.Chart().encode(
        alt.X("rival:N", title=None, sort=rivals, axis=heads),
        alt.Y("case:N", title=None, sort=cases, axis=alt.Axis(ticks=False, domain=False, labelLimit=style.label_room)),
        tooltip=[
            *(tooltip("case:N", "case"), tooltip("rival:N", "series"), tooltip("text:N", "mean")),
            *(tooltip("standing:N", "standing"), tooltip("times_best:Q", "times the best", format=".4~r")),
        ],
    )
    leads = "datum.standing == 'wins' || datum.standing == 'ties'"
    fill = alt.Fill(
        "standing:N", scale=alt.Scale(domain=list(_STANDINGS), range=list(_STANDINGS.values())), legend=None
    )
    return alt.layer(
        base.mark_rect(stroke=style.paper, strokeWidth=2)
        .encode(fill, fillOpacity=alt.condition(leads, alt.value(0.45), alt.value(0.1)))
        .add_params(PICK),
        base.mark_text(color=style.ink, fontSize=style.font).encode(text="text:N"),
        data=cells,
    ).properties(width=max(style.width, 4.4 * style.font * len(rivals)), height=len(cases) * style.font * 1.9)


def trade_off(table: pl.DataFrame, series: Series, time: Axis, cost: Axis, style: Style) -> Drawing:
    """`table` has `label`, `case`, `time` and `cost`."""
    points = table.select("row", "label", "case", time=time.of("time"), cost=cost.of("cost"))
    tips = [tooltip("case:N", "case"), _SERIES, time.tooltip("time"), cost.tooltip("cost")]
    return (
        alt.Chart(points, width=style.width, height=style.height)
        .mark_point(filled=True, opacity=0.85, size=dot(style, 1.2))
        .encode(time.channel(alt.X, "time"), cost.channel(alt.Y, "cost"), tooltip=tips, **series.points(style))
        .add_params(PICK)
    )


def ratio_ticks(low: float, high: float) -> list[float]:
    if high / low > 6:
        steps = (1,) if high / low > 1000 else (1, 2, 5)
        exponents = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        return [tick for e in exponents for s in steps if low <= (tick := float(f"{s}e{e}")) <= high]
    step = next((step for step in (0.01, 0.02, 0.05, 0.1, 0.25, 0.5) if (high - low) / step <= 8), 1.0)
    return [round(count * step, 2) for count in range(math.ceil(low / step), math.floor(high / step) + 1)]
