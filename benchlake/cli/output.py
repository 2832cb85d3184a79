"""Rows on standard output, in the format that was asked for."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import typer

from benchlake.charts.terminal import printable, text_table
from benchlake.cli.messages import say
from benchlake.cli.options import Format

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
    if not headers:
        return
    table = text_table(headers, rows, right, shutil.get_terminal_size().columns if sys.stdout.isatty() else None)
    header, rule, body = table.text.partition("\n─")
    typer.secho(header, bold=True)
    typer.echo(rule.lstrip() + body)
    if table.hidden:
        say(f"No room for {', '.join(table.hidden)}. Widen the terminal, or pass --format csv.")
