"""Rows on standard output, in the format that was asked for."""

from __future__ import annotations

import shutil
import sys
import textwrap
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate, zip_longest
from typing import TYPE_CHECKING, Any

import typer

from benchlake.cli.messages import printable, say
from benchlake.cli.options import Format

if TYPE_CHECKING:
    import polars as pl

_TABLE_ROWS = 2000
_LEAST_TEXT, _LONGEST_WORD = 14, 28
_LEAST_HEADER = 9
_GAP = "  "


def print_rows(
    frame: pl.DataFrame,
    format: Format,
    readable: pl.DataFrame | None = None,
    json_columns: Collection[str] = ("params", "env", "config"),
) -> None:
    """`readable` is the same rows for people: the main columns, in handy units. CSV and JSON always get `frame`."""
    from benchlake.charts import tables

    shown = frame if readable is None else readable
    if format is Format.JSON:
        print_json(frame.columns, frame.iter_rows(), json_columns)
    elif format is Format.CSV:
        text = tables.as_csv(frame)
        sys.stdout.write(printable(text) if sys.stdout.isatty() else text)
    elif format is Format.MARKDOWN:
        sys.stdout.write(printable(tables.as_markdown(shown)))
    elif format is Format.LATEX:
        sys.stdout.write(printable(tables.as_latex(shown)))
    else:
        print_table(shown.columns, tables.cells(shown.head(_TABLE_ROWS)), tables.right_aligned(shown))
        if shown.height > _TABLE_ROWS:
            say(f"These are the first {_TABLE_ROWS:,} of {shown.height:,} rows. --format csv prints them all.")


def print_json(columns: Sequence[str], rows: Iterable[Sequence[Any]], json_columns: Collection[str]) -> None:
    from benchlake.charts import tables

    sys.stdout.writelines(tables.json_lines(columns, rows, json_columns))


def print_table(headers: Sequence[str], rows: Sequence[Sequence[str]], right: Sequence[bool]) -> None:
    """On a terminal, text wraps to fit, and the last columns go if that is not enough. Numbers are never cut."""
    from rich.cells import cell_len

    if not headers:
        return
    lines = [[printable(cell).replace("\n", " ").replace("\t", " ") for cell in row] for row in [headers, *rows]]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    if sys.stdout.isatty():
        least = [
            # A number stays whole, under a header that may wrap.
            max(min(width, _LEAST_HEADER), *map(cell_len, column[1:]), 0)
            if is_number
            else min(width, _longest_word(column))
            for width, column, is_number in zip(widths, zip(*lines, strict=True), right, strict=True)
        ]
        widths = _fitted(widths, least, shutil.get_terminal_size().columns)
    header, *body = (_laid_out(line, widths, right) for line in lines)
    typer.secho(header, bold=True)
    typer.echo("\n".join(["─" * (sum(widths) + len(_GAP) * (len(widths) - 1)), *body]))
    if hidden := headers[len(widths) :]:
        say(f"No room for {', '.join(hidden)}. Widen the terminal, or pass --format csv.")


def _longest_word(cells: Sequence[str]) -> int:
    """The room that text needs so that no name is folded, unless it is as long as a path."""
    lengths = (len(word) for cell in cells for word in cell.split(" "))
    return max([_LEAST_TEXT, *(length for length in lengths if length <= _LONGEST_WORD)])


def _fitted(widths: Sequence[int], least: Sequence[int], room: int) -> list[int]:
    """Widths for as many of the first columns as fit. The widest of those that can wrap gives way first."""
    room += len(_GAP)
    count = max(sum(total <= room for total in accumulate(width + len(_GAP) for width in least)), 1)
    fitted = [min(width, max(room, low)) for width, low in zip(widths[:count], least, strict=False)]
    for _ in range(sum(fitted) + len(_GAP) * count - room):
        if loose := [place for place in range(count) if fitted[place] > least[place]]:
            fitted[max(loose, key=fitted.__getitem__)] -= 1
    return fitted


def _laid_out(cells: Sequence[str], widths: Sequence[int], right: Sequence[bool]) -> str:
    from rich.cells import cell_len

    def padded(text: str, width: int, is_number: bool) -> str:
        space = " " * (width - cell_len(text))
        return space + text if is_number else text + space

    folded = [[cell] if cell_len(cell) <= w else _folded(cell, w) for cell, w in zip(cells, widths, strict=False)]
    return "\n".join(
        _GAP.join(map(padded, line, widths, right)).rstrip() for line in zip_longest(*folded, fillvalue="")
    )


def _folded(text: str, width: int) -> list[str]:
    from rich.cells import chop_cells

    return [piece for line in textwrap.wrap(text, width) for piece in chop_cells(line, width)]
