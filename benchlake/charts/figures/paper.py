"""For a paper: bars of speed-up over a baseline, and a table of benchmarks by variants."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

import polars as pl

from benchlake.analysis.scope import Scope
from benchlake.analysis.scoreboard import DISAGREE, FAILED, NOT_MEASURED, Scoreboard
from benchlake.analysis.statistics.statistic import MEAN
from benchlake.analysis.statistics.verdicts import NOISE
from benchlake.analysis.units import DisplayUnit, digits, unit_for
from benchlake.charts.draw import speedups as draw
from benchlake.charts.draw.axes import SCALES
from benchlake.charts.draw.paper_table import picture
from benchlake.charts.figure import Choices, Figure, figure_name
from benchlake.charts.figures import common
from benchlake.charts.figures.sides import SETTINGS, Sides, advised, chosen_sides, short_names
from benchlake.charts.figures.tiles import Names, tile
from benchlake.charts.kind import Entry, Kind
from benchlake.charts.paper_table import Cell, PaperTable, TableFigure, rounded
from benchlake.notices import Notice, counted, gathered, some

_MOST_BENCHMARKS, _MOST_TABLE_ROWS = 16, 36
_UNASKED_METRICS = 3
_FOR_THE_AUTHOR = ("sides_differ", "lost_rounds", "pooled_experiments", "joined_experiments")
_MARKS = {NOT_MEASURED: "–", FAILED: "failed", DISAGREE: "?"}
_MEANINGS = {NOT_MEASURED: "not measured", DISAGREE: "its experiments disagree"}


def speedups(scope: Scope, choices: Choices, unasked: bool = False) -> Iterator[Entry]:
    for sides in _chosen(scope, choices, unasked):
        title = f"{_subject(sides)}: {_gain(sides.board)} {_base(sides)}"
        yield Entry(_name("speedup", sides), title, partial(_speedup, sides, choices.one_of("scale", SCALES)))


def tables(scope: Scope, choices: Choices, unasked: bool = False) -> Iterator[Entry]:
    for sides in _chosen(scope, choices, unasked):
        yield Entry(_name("table", sides), f"{_subject(sides)} by {sides.dimension.name}", partial(_table, sides))


def _chosen(scope: Scope, choices: Choices, unasked: bool) -> Iterator[Sides]:
    return islice(chosen_sides(scope, choices, many=True, unasked=unasked), _UNASKED_METRICS if unasked else None)


def _name(kind: str, sides: Sides) -> str:
    return figure_name(kind, sides.values.metric, sides.dimension.name)


def _speedup(sides: Sides, scale: str) -> Figure:
    board = sides.board
    cells = board.cells.with_columns(
        of_base=pl.first("missing").over("benchmark"), base_runs=pl.first("run_ids").over("benchmark")
    )
    why = pl.coalesce(
        "missing", "base: " + pl.col("of_base"), pl.when(pl.col("ratio").is_null()).then(pl.lit("0 or less"))
    )
    cells = cells.filter(pl.col("variant") != board.base).with_columns(
        missing=why, run_ids=pl.concat_list("base_runs", "run_ids")
    )
    # A benchmark without a bar takes no room, unless a variant failed at it.
    shown = (pl.col("ratio").is_not_null() | (pl.col("missing") == FAILED)).any().over("benchmark")
    absent = cells.filter(~shown)["benchmark"].unique(maintain_order=True).to_list()
    columns = ["benchmark", "variant", *_gains(board, "ratio_low", "ratio_high"), "verdict"]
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
        f"Dashed: one round, with {NOISE:.0%} noise assumed." * table["assumed_noise"].any(),
        "The longest are cut short." * draw.cuts_whiskers(table, name, scale),
        "× failed." * (FAILED in missing),
        "–\N{NO-BREAK SPACE}no ratio." * bool(missing - {FAILED}),
    )
    notes = [f"No variant has a ratio for {some(absent, 1)}."] if absent and cells[name].count() else []
    notes += list(_left_out(means, cells, name, lines))
    figure = Figure(
        subtitle=subtitle,
        draw=partial(draw.speedups, table, name, _axis(sides), sides.dimension.name, scale),
        table=table.rename({"low": f"{name}_low", "high": f"{name}_high"}),
        sql=sides.sql(board.keys),
        choices=sides.kept("scale"),
        remarks=[_mean_in_words(row, name) for row in means.iter_rows(named=True)],
        notes=[*notes, *_other_statistics(board), *_caveats(sides)],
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
    if means.is_empty() and lines > 1 and cells[name].count():
        yield "There is no geometric mean, which needs two benchmarks that have a ratio, and experiments that agree."


def _table(sides: Sides) -> Figure:
    board = sides.board
    cells = board.cells.with_columns(board.best)
    columns = ("value", "ci_low", "ci_high", "best", "statistic", "units", "missing", "run_ids")
    names = cells["benchmark"].unique(maintain_order=True).to_list()
    lines = Names("benchmark", names, "in order of name", _MOST_TABLE_ROWS)
    page = tile(cells.select("benchmark", "variant", *columns), sides.choices, lines)
    table, usual = common.numbered(page.rows), _usual_statistic(board)
    typical = cells.select(pl.col("value").abs().filter(pl.col("value") != 0).quantile(0.25)).item()
    unit = unit_for(board.metric.name, typical)
    rows = table.partition_by("benchmark")
    printed = PaperTable(
        "Model" if set(names) <= set(sides.values.runs["model"]) else "Benchmark",
        [unit.axis(_spelt(sides, name)) for name in board.sides],
        [row["benchmark"][0] for row in rows],
        [[_cell(cell, unit, usual) for cell in row.iter_rows(named=True)] for row in rows],
    )
    better, worse = board.metric.better, "slower" if board.metric.is_speed else "worse"
    subtitle = common.sentences(
        usual.capitalize() + " ± half its 95% interval" * bool(table["ci_high"].count()) + ".",
        f"{better.capitalize()} is better." if better else "Nothing is bold, as it is not known which way is better.",
        f"Bold: every other value in the row is significantly {worse}, by over {100 * board.threshold:g}%."
        * bool(better),
        "† one round, so no interval." * table.select((pl.col("units") == 1).any()).item(),
        "‡ another statistic." * table.select((pl.col("statistic") != usual).any()).item(),
        *(
            f"{_MARKS[why]}\N{NO-BREAK SPACE}{meaning}."
            for why, meaning in _MEANINGS.items()
            if why in table["missing"]
        ),
    )
    figure = TableFigure(
        subtitle=subtitle,
        draw=partial(picture, printed),
        table=table,
        sql=sides.sql(board.keys),
        choices=sides.kept(),
        metric=board.metric.name,
        notes=[*_other_statistics(board), *_caveats(sides)],
        printed=printed,
    )
    return page.on(figure)


def _cell(cell: dict[str, Any], unit: DisplayUnit, usual: str) -> Cell:
    if cell["value"] is None:
        return Cell(_MARKS[cell["missing"]])
    half = None if cell["ci_high"] is None else (cell["ci_high"] - cell["value"]) / unit.size
    value, error = rounded(cell["value"] / unit.size, half)
    rest = ("†" if error is None else f" ± {error}") + "‡" * (cell["statistic"] != usual)
    return Cell(value.replace("-", "−"), rest, cell["best"])


def _usual_statistic(board: Scoreboard) -> str:
    held = board.cells["statistic"].drop_nulls().unique()
    return str(held[0]) if held.len() == 1 else board.statistic or MEAN


def _other_statistics(board: Scoreboard) -> Iterator[str]:
    others = board.cells.filter(pl.col("statistic") != (board.statistic or MEAN))
    for (statistic,), own in others.group_by("statistic", maintain_order=True):
        names = own["benchmark"].unique(maintain_order=True).to_list()
        yield f"Where a run printed no mean, the {statistic} stands in: {some(names)}."


def _caveats(sides: Sides) -> list[str]:
    """What a paper's reader must know. Advice to the author is left to the chart of ratios."""
    board = sides.board
    found = board.against(board.base)
    notices = [n for n in (*found.losses, *found.caveats, *found.uncompared) if n.code not in _FOR_THE_AUTHOR]
    if any(notice.code == "pooled_experiments" for notice in found.caveats):
        notices.append(Notice("pooled_experiments", "Experiments that agree are pooled."))
    if alone := board.unrivalled:
        notices.append(Notice("unrivalled", f"Left out, as one variant alone ran it: {some(alone, 1)}."))
    if board.also_differing:
        notices.append(Notice("sides_differ", f"The variants also differ in {some(board.also_differing)}."))
    if (cut := found.table.filter(pl.col("reason").str.contains("differ in length|stops after"))).height:
        notices += [
            Notice("reason", reason, subjects=(label,)) for label, reason in cut.select("label", "reason").rows()
        ]
    if never := _never_ran(sides):
        notices.append(Notice("never_ran", f"Every run failed for {some(never)}."))
    unchosen = [side for side in sides.dimension.others(sides.base) if side not in sides.news]
    rivals = [side for side in unchosen if sides.dimension.in_common(sides.base, side)]
    if rivals:
        notices.append(
            Notice("unchosen", f"Also measured, and left out here: {some(short_names(sides.dimension, rivals))}.")
        )
    return [notice.text if notice.level == "error" else notice.cause for notice in gathered(advised(notices))]


def _never_ran(sides: Sides) -> list[str]:
    """The variants and models that have no cell to say `failed` in, because not one of their runs gave a value."""
    runs = sides.values.runs
    failed = sides.values.failed_runs.join(runs, "experiment", how="semi", maintain_order="left")
    failed = failed.drop_nulls(sides.dimension.name)
    lost = (failed.join(runs, key, how="anti", maintain_order="left")[key] for key in (sides.dimension.name, "model"))
    return list(dict.fromkeys(str(value) for values in lost for value in values.drop_nulls()))


def _subject(sides: Sides) -> str:
    board = sides.board
    return board.metric.title + (f" ({board.statistic})" if board.statistic not in (None, MEAN) else "")


def _base(sides: Sides) -> str:
    return _spelt(sides, sides.board.base)


def _spelt(sides: Sides, name: str) -> str:
    """A number or a truth says nothing without its setting's name."""
    return name if isinstance(sides.dimension.values[sides.base], str) else f"{sides.dimension.name}={name}"


KINDS = {
    "speedup": Kind(speedups, (*SETTINGS, "scale"), partial(speedups, unasked=True)),
    "table": Kind(tables, SETTINGS, partial(tables, unasked=True)),
}
