"""Grouped bars of speed-up over a baseline, for a paper."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import polars as pl

from benchlake.analysis.scope import Scope
from benchlake.analysis.scoreboard import FAILED, Scoreboard, ratio_at_zero
from benchlake.analysis.units import digits
from benchlake.charts.draw import speedups as draw
from benchlake.charts.draw.axes import SCALES
from benchlake.charts.figure import Choices, Figure
from benchlake.charts.figures import common
from benchlake.charts.figures.paper import caveats, chosen, name_of, noun, other_statistics, spelt, subject
from benchlake.charts.figures.sides import SETTINGS, Sides
from benchlake.charts.figures.tiles import Names, tile
from benchlake.charts.kind import FigureEntry, Kind
from benchlake.notices import counted, some

_MOST_BENCHMARKS = 16
_NOT_ABOVE_0 = "0 or less"


def speedups(scope: Scope, choices: Choices, unasked: bool = False) -> Iterator[FigureEntry]:
    for sides in chosen(scope, choices, unasked):
        title = f"{subject(sides)}: {_gain(sides.board)} {spelt(sides, sides.board.base)}"
        yield FigureEntry(name_of("speedup", sides), title, partial(_speedup, sides, choices.one_of("scale", SCALES)))


def _speedup(sides: Sides, scale: str) -> Figure:
    board = sides.board
    cells = board.cells.with_columns(
        of_base=pl.first("missing").over("benchmark"),
        base_runs=pl.first("run_ids").over("benchmark"),
        base_value=pl.first("value").over("benchmark"),
        metric=pl.lit(board.metric.name),
    )
    cells = cells.with_columns(ratio=pl.coalesce("ratio", ratio_at_zero("base_value", "value")))
    why = pl.coalesce(
        "missing", "base: " + pl.col("of_base"), pl.when(pl.col("ratio").is_null()).then(pl.lit(_NOT_ABOVE_0))
    )
    cells = cells.filter(pl.col("variant") != board.base).with_columns(
        missing=why, run_ids=pl.concat_list("base_runs", "run_ids")
    )
    # A benchmark without a bar takes no room, unless a variant failed at it, or its values give no ratio.
    shown = (pl.col("ratio").is_not_null() | pl.col("missing").is_in([FAILED, _NOT_ABOVE_0])).any().over("benchmark")
    absent = cells.filter(~shown)["benchmark"].unique(maintain_order=True).to_list()
    columns: list[str | pl.Expr] = ["benchmark", "variant", *_gains(board, "ratio_low", "ratio_high"), "verdict"]
    cells = cells.filter(shown | ~shown.any()).select(*columns, "assumed_noise", "missing", "run_ids")
    cells = cells.with_columns(pl.col("benchmark").replace(board.renamed(list(dict.fromkeys(cells["benchmark"])))))
    means = board.geomeans.select("variant", *_gains(board, "ci_low", "ci_high"), "verdict", "benchmarks", "left_out")
    name, lines = means.columns[1], cells["benchmark"].n_unique()

    sizes = cells.group_by("benchmark", maintain_order=True).agg(
        bars=pl.count(name), size=pl.col(name).log().abs().max()
    )
    page = tile(
        cells,
        sides.choices,
        Names("variant", _first(means, "variant", name), "the highest mean first", len(draw.FILLS)),
        Names(
            "benchmark", _first(sizes, "benchmark", "bars", "size"), "the fullest and largest first", _MOST_BENCHMARKS
        ),
    )
    means = means.filter(pl.col("variant").is_in(page.rows["variant"].implode()), pl.col("benchmarks") > 1)
    assumed = cells.group_by("variant").agg(pl.col("assumed_noise").any())
    bars = means.drop("left_out").join(assumed, "variant", maintain_order="left")
    table = common.numbered(pl.concat([page.rows, bars], how="diagonal"))
    table = table.with_columns(pl.col("benchmark").fill_null(draw.GEOMEAN))

    missing = set(page.rows["missing"].drop_nulls())
    subtitle = common.sentences(
        "Whiskers are 95% intervals, joint over the benchmarks."
        if cells[name].count() > 1
        else "The whisker is a 95% interval.",
        f"Dashed: one round, with {100 * board.noise:g}% noise assumed." * table["assumed_noise"].any(),
        "The longest are cut short." * draw.cuts_whiskers(table, name, scale),
        "× failed." * (FAILED in missing),
        "–\N{NO-BREAK SPACE}no ratio." * bool(missing - {FAILED}),
    )
    notes = [f"No variant has a ratio for {some(absent, 1)}."] if absent and cells[name].count() else []
    notes += list(_left_out(means, cells, name, lines))
    figure = Figure(
        subtitle=subtitle,
        draw=partial(draw.speedups, table, name, _axis(sides), noun(sides), scale),
        table=table.rename({"low": f"{name}_low", "high": f"{name}_high"}),
        sql=sides.sql(board.keys),
        choices=sides.kept("scale"),
        remarks=[_mean_in_words(row, name) for row in means.iter_rows(named=True)],
        notes=[*notes, *other_statistics(board), *caveats(sides)],
    )
    return page.on(figure)


def _gains(board: Scoreboard, low: str, high: str) -> list[pl.Expr]:
    """A ratio and its interval, turned so that above 1 is better."""
    name = "ratio" if board.metric.better is None else "speedup" if board.metric.is_speed else "improvement"
    if board.metric.better == "lower":
        return [(1 / pl.col(old)).alias(new) for old, new in (("ratio", name), (high, "low"), (low, "high"))]
    return [pl.col(old).alias(new) for old, new in (("ratio", name), (low, "low"), (high, "high"))]


def _first(table: pl.DataFrame, column: str, *by: str) -> list[str]:
    return table.sort(by, descending=True, nulls_last=True, maintain_order=True)[column].to_list()


def _gain(board: Scoreboard) -> str:
    return "ratio to" if board.metric.better is None else "speed-up over" if board.metric.is_speed else "improvement on"


def _axis(sides: Sides) -> str:
    metric = sides.board.metric
    if metric.better is None:
        return "Variant ÷ base"
    return "Speed-up" if metric.is_speed else f"Times {metric.better} than the base"


def _mean_in_words(mean: dict[str, Any], name: str) -> str:
    interval = f" ({digits(mean['low'])} to {digits(mean['high'])})" if mean["high"] else ""
    verdict = f", {mean['verdict']}" if mean["verdict"] else ""
    over = counted(mean["benchmarks"], "benchmark")
    return f"{mean['variant']}: the geometric mean over {over} is {digits(mean[name])}×{interval}{verdict}."


def _left_out(means: pl.DataFrame, cells: pl.DataFrame, name: str, lines: int) -> Iterator[str]:
    """Means over different benchmarks cannot be set against each other, so the reader must know."""
    if (partial_means := means.filter(pl.col("benchmarks") < lines)).height:
        counts = ", ".join(
            f"{count} for {variant}" for variant, count in partial_means.select("variant", "benchmarks").rows()
        )
        yield f"Of the {lines} benchmarks, the geometric mean has only {counts}."
    reasons = means["left_out"].explode().drop_nulls().unique(maintain_order=True)
    if torn := [text.rpartition(" (")[0] for text in reasons if text.endswith("(its experiments disagree)")]:
        yield f"A mean leaves out {some(torn, 2)}, whose experiments disagree."
    if ends := cells.filter(pl.col(name).is_in([0.0, math.inf]))["benchmark"].unique(maintain_order=True).to_list():
        yield f"A mean cannot count a fall to 0 or a rise from it, so it leaves out {some(ends)}."
    if means.is_empty() and lines > 1 and cells[name].count():
        yield "There is no geometric mean, which needs two benchmarks that have a ratio, and experiments that agree."


KINDS = {"speedup": Kind(speedups, (*SETTINGS, "scale"), partial(speedups, unasked=True), SETTINGS)}
