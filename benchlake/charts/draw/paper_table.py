"""The picture of a finished table, for a page, a slide or a report."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import polars as pl

from benchlake.analysis.naming import text_width, wrapped
from benchlake.charts.draw.series import PICK, stroke
from benchlake.charts.figure import Drawing, Style
from benchlake.charts.paper_table import PaperCell, PaperTable, runs

_GAP, _MOST_STRETCH = 1.5, 8  # letters between columns
_LONGEST_WORD = 16
_NARROWEST_PAGE = 640  # pixels; a page squeezes a chart to its own width, but not the letters in it
_LOOKS: dict[str, Any] = {"name": ("left", "normal"), "value": ("right", "normal"), "bold": ("right", "bold")}
_TEXTS = pl.Schema({"x": pl.Float64, "y": pl.Float64, "text": pl.String, "look": pl.String, "row": pl.Int32})


def picture(table: PaperTable, style: Style) -> Drawing:
    """In a narrow place an interval goes below its value, and then columns go on in a block below."""
    letter, step = style.font * 0.54, style.font * 1.2
    letters = int(min(style.width, _NARROWEST_PAGE) / letter)
    whole = zip(table.heads, zip(*table.rows, strict=True), strict=True)
    spare = letters - sum(_GAP + _widest([head, *(cell.text for cell in column)]) for head, column in whole)
    corner, *names = (wrapped(name, int(max(spare, letters * 0.4, 12))) for name in (table.corner, *table.names))
    first = _widest([line for lines in (corner, *names) for line in lines])
    for stacked in (False, True):
        cells = [[_lines(cell, stacked) for cell in row] for row in table.rows]
        values = [_widest([line for cell in column for line in cell]) for column in zip(*cells, strict=True)]
        share = int((letters - first) / len(values) - _GAP)
        heads = [_heading(head, max(own, share)) for head, own in zip(table.heads, values, strict=True)]
        widths = [_GAP + max(own, _widest(head)) for head, own in zip(heads, values, strict=True)]
        if len(blocks := runs(widths, letters - first)) == 1:
            break

    texts: list[tuple[float, float, str, str, int | None]] = []
    rules, y = [], 0.0

    def write(x: float, lines: Sequence[str], look: str, row: int | None = None, below: int = 0) -> None:
        texts.extend((x, y + (n + 0.75) * step, line, look, row) for n, line in enumerate(lines, below))

    for block in blocks:
        stretch = min(max((letters - first - sum(widths[column] for column in block)) / len(block), 0), _MOST_STRETCH)
        ends = {c: (first + sum(widths[own] + stretch for own in block if own <= c)) * letter for c in block}
        top, tall = y, max(len(heads[column]) for column in block)
        write(0, corner, "name", below=tall - 1)
        for column, end in ends.items():
            write(end, heads[column], "value", below=tall - len(heads[column]))
        middle = y = y + (tall + 0.5) * step
        for place, (name, row) in enumerate(zip(names, table.rows, strict=True)):
            write(0, name, "name")
            for column, end in ends.items():
                write(end, cells[place][column], "bold" if row[column].bold else "value", place * len(row) + column)
            y += (max(len(name), *(len(cells[place][column]) for column in block)) + 0.3) * step
        rules += [(0.0, ends[block[-1]], at) for at in (top, middle, y + 0.2 * step)]
        y += 1.2 * step

    width, height = max(letters * letter, *(end for _, end, _ in rules)), y - step
    x = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[0, width], nice=False))
    down = alt.Y("y:Q", axis=None, scale=alt.Scale(domain=[0, height], reverse=True, nice=False))
    words = alt.Chart(pl.DataFrame(texts, _TEXTS, orient="row")).encode(x, down, text="text:N")
    plain, values_layer, bold = (
        words.transform_filter(f"datum.look == '{look}'").mark_text(
            align=align, fontWeight=weight, color=style.ink, fontSize=style.font
        )
        for look, (align, weight) in _LOOKS.items()
    )
    lines = alt.Chart(pl.DataFrame(rules, ["x", "end", "y"], orient="row"))
    lines = lines.mark_rule(color=style.ink, strokeWidth=stroke(style, 0.6)).encode(x, down, x2="end:Q")
    return alt.layer(plain, values_layer.add_params(PICK), bold, lines).properties(
        width=max(width, style.width), height=height
    )


def _heading(head: str, room: float) -> list[str]:
    """Only a very long word is broken."""
    return wrapped(head, int(max(room, 8, min(_widest(head.split()), _LONGEST_WORD))))


def _lines(cell: PaperCell, stacked: bool) -> list[str]:
    return [cell.value, cell.rest.strip()] if stacked and cell.rest.startswith(" ") else [cell.text]


def _widest(lines: Sequence[str]) -> float:
    return max(map(text_width, lines), default=0)
