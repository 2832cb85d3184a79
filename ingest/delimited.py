"""Rows of a CSV with a known header, however it was saved: any separator, a title above, empty rows."""

import csv
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Self

from benchlake.ingest.log import Log
from benchlake.ingest.reader import BadFile

DELIMITERS = "\t;,"
HEADER_LINES = 20


@dataclass(frozen=True)
class Header:
    """`cells` ends with the last one that has a name. `spare` counts the empty ones after it."""

    line: int
    delimiter: str
    cells: list[str]
    spare: int = 0

    @classmethod
    def of(cls, number: int, line: str, delimiter: str) -> Self:
        cells = split(line, delimiter)
        width = len(cells)
        return cls(number, delimiter, _trimmed(cells, 0), width - len(cells))


def split(line: str, delimiter: str) -> list[str]:
    """One line's cells, trimmed."""
    if '"' not in line:
        return [cell.strip() for cell in line.split(delimiter)]
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    except csv.Error:
        return [line]


def find_header(text: str, fits: Callable[[list[str]], bool]) -> Header | None:
    """The first of the first lines that, split in some way, `fits`. Empty cells at its end do not count."""
    for number, line in enumerate(text.split("\n", HEADER_LINES)[:HEADER_LINES], 1):
        # A single column has no separator to show, so a comma below it is a decimal mark.
        for delimiter in [mark for mark in DELIMITERS if mark in line] or [";"]:
            header = Header.of(number, line, delimiter)
            if header.cells and fits(header.cells):
                return header
    return None


def rows(log: Log, header: Header) -> Iterator[tuple[int, list[str]]]:
    """The rows below a header with their line numbers, without empty ones and repeats of the header."""
    width = len(header.cells)
    for first, lines in log.blocks():
        for number, line in enumerate(lines, first):
            if number > header.line:
                cells = split(line, header.delimiter)
                if len(cells) > width:
                    cells = _trimmed(cells, width)
                if any(cells) and cells != header.cells:
                    yield number, cells


def decimal_mark(log: Log, delimiter: str, cells: Iterable[tuple[int, str]]) -> str | None:
    """The decimal mark of these numeric cells, given with their lines; None when none holds a comma."""
    if log.hints.decimal:
        return log.hints.decimal
    comma, point = None, False
    for line, cell in cells:
        if cell.lstrip("+-.,")[:1].isdigit():
            comma = comma or ((line, cell) if "," in cell else None)
            point = point or "." in cell
    if comma and (point or delimiter != ";"):
        raise ambiguous_comma(*comma)
    return "," if comma else None


def ambiguous_comma(line: int, cell: str, column: str = "") -> BadFile:
    return BadFile(
        f"the comma in '{cell[:40]}'{column and f' under {column}'} is ambiguous. "
        "Pass --decimal , if it is the decimal mark, or --decimal . if it groups thousands",
        line,
    )


def _trimmed(cells: list[str], width: int) -> list[str]:
    while len(cells) > width and not cells[-1]:
        cells.pop()
    return cells
