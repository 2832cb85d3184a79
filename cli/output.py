"""Rows on standard output, in the format that was asked for."""

from __future__ import annotations

import sys
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from cli.messages import printable, say
from cli.options import Format

if TYPE_CHECKING:
    import polars as pl

_TABLE_ROWS = 2000


def print_rows(
    frame: pl.DataFrame,
    format: Format,
    readable: pl.DataFrame | None = None,
    json_columns: Collection[str] = ("params", "env", "config"),
) -> None:
    """`readable` is the same rows for people: the main columns, in handy units. CSV and JSON always get `frame`."""
    from charts import tables

    shown = frame if readable is None else readable
    if format is Format.JSON:
        sys.stdout.write(tables.as_json(frame, json_columns))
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


def print_table(headers: Sequence[str], rows: Sequence[Sequence[str]], right: Sequence[bool]) -> None:
    """On a terminal, text wraps to fit, and the last columns go if that is not enough. Numbers are never cut."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console() if sys.stdout.isatty() else Console(width=100_000)
    table, room = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True), console.width
    for place, header in enumerate(headers):
        widest = max(len(cell) for cell in (header, *(row[place] for row in rows)))
        least = widest if right[place] else min(widest, 14)
        if (room := room - least - 2) < -2 and place:
            break
        justify = "right" if right[place] else "left"
        table.add_column(Text(printable(header)), justify=justify, overflow="fold", no_wrap=widest == least)  # type: ignore[arg-type]
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row[: len(table.columns)]))
    console.print(table)
    if hidden := headers[len(table.columns) :]:
        say(f"No room for {', '.join(hidden)}. Widen the terminal, or pass --format csv.")
