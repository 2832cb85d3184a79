"""A table of benchmarks by variants, for a paper."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import polars as pl

from benchlake.analysis.scope import Scope
from benchlake.analysis.scoreboard import DISAGREE, FAILED, NO_VALUE, NOT_MEASURED, Scoreboard
from benchlake.analysis.statistics.statistic import MEAN
from benchlake.analysis.statistics.verdicts import in_percent, threshold_of
from benchlake.analysis.units import DisplayUnit, unit_for
from benchlake.charts.draw.paper_table import picture
from benchlake.charts.figure import Choices, Figure
from benchlake.charts.figures import common
from benchlake.charts.figures.paper import caveats, chosen, name_of, noun, other_statistics, spelt, subject
from benchlake.charts.figures.sides import SETTINGS, Sides
from benchlake.charts.figures.tiles import Names, tile
from benchlake.charts.kind import FigureEntry, Kind
from benchlake.charts.paper_table import PaperCell, PaperTable, TableFigure, rounded

_MOST_TABLE_ROWS = 36
_MARKS = {NOT_MEASURED: "–", FAILED: "failed", NO_VALUE: "n/a", DISAGREE: "?"}
_MEANINGS = {NOT_MEASURED: "not measured", NO_VALUE: "ran, but has no such value", DISAGREE: "its experiments disagree"}


def tables(scope: Scope, choices: Choices, unasked: bool = False) -> Iterator[FigureEntry]:
    for sides in chosen(scope, choices, unasked):
        yield FigureEntry(name_of("table", sides), f"{subject(sides)} by {noun(sides)}", partial(_table, sides))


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
        [unit.axis(spelt(sides, name)) for name in board.sides],
        [row["benchmark"][0] for row in rows],
        [[_cell(cell, unit, usual) for cell in row.iter_rows(named=True)] for row in rows],
    )
    least = in_percent(threshold_of(board.metric, board.threshold))
    better, worse = board.metric.better, "slower" if board.metric.is_speed else "worse"
    subtitle = common.sentences(
        usual.capitalize() + " ± half its 95% interval" * bool(table["ci_high"].count()) + ".",
        f"{better.capitalize()} is better." if better else "Nothing is bold, as it is not known which way is better.",
        f"Bold: every other value in the row is significantly {worse}, by over {least}." * bool(better),
        "† one round, so no interval." * table.select((pl.col("units") == 1).any()).item(),
        "Without ±, all rounds agree exactly." * any(_is_constant(cell) for cell in table.iter_rows(named=True)),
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
        notes=[*other_statistics(board), *caveats(sides)],
        printed=printed,
    )
    return page.on(figure)


def _cell(cell: dict[str, Any], unit: DisplayUnit, usual: str) -> PaperCell:
    if cell["value"] is None:
        return PaperCell(_MARKS[cell["missing"]])
    half = None if cell["ci_high"] is None else (cell["ci_high"] - cell["value"]) / unit.size
    value, error = rounded(cell["value"] / unit.size, half)
    rest = ("†" if error is None else f" ± {error}" * bool(error)) + "‡" * (cell["statistic"] != usual)
    return PaperCell(value.replace("-", "−"), rest, cell["best"])


def _is_constant(cell: dict[str, Any]) -> bool:
    return cell["ci_high"] is not None and not rounded(cell["value"], cell["ci_high"] - cell["value"])[1]


def _usual_statistic(board: Scoreboard) -> str:
    held = board.cells["statistic"].drop_nulls().unique()
    return str(held[0]) if held.len() == 1 else board.statistic or MEAN


KINDS = {"table": Kind(tables, SETTINGS, partial(tables, unasked=True), SETTINGS)}
