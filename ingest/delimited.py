"""Rows of a CSV, however it was saved: any separator, a title above, empty rows. Python's `csv` parses them all."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from benchlake.ingest.log import Log
from benchlake.ingest.refusals import BadFile
from benchlake.notices import Option, Phrase

DELIMITERS = "\t;,"
HEADER_LINES = 20
MAX_CELL_CHARS = 8 * 2**20

csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARS))  # a cell may hold a whole array of samples


@dataclass(slots=True)
class Records:
    """Rows of cells, not yet trimmed, and the line on which each starts."""

    lines: Sequence[int]
    rows: list[list[str]]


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
    try:
        return [cell.strip() for cell in next(_reader([line], delimiter, strict=False))] or [""]
    except csv.Error:
        return [line]


def records(log: Log, delimiter: str, after: int = 0) -> Iterator[Records]:
    """The rows below line `after`, empty ones too, a few MiB at a time. A quoted cell may span lines."""
    waiting: list[str] = []  # the start of a row whose quoted cell may go on in the next block
    end = 0
    for first, lines in log.blocks():
        end = first + len(lines)
        lines = waiting + lines[max(0, after + 1 - first) :]
        found, waiting = _records(lines, end - len(lines), delimiter, more=True)
        yield found
    if waiting:
        yield _records(waiting, end - len(waiting), delimiter, more=False)[0]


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
    """A number that has two readings, for its comma or, with none, for its point."""
    mark, name, other = (",", "comma", ".") if "," in cell else (".", "point", ",")
    cause = "the {} in '{}'{} is ambiguous. Pass {} if it is the decimal mark, or {} if it groups thousands"
    place = column and f" under {column}"
    return BadFile(Phrase(cause, name, cell[:40], place, Option("decimal", mark), Option("decimal", other)), line)


def _reader(lines: Iterable[str], delimiter: str, strict: bool = True) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _records(lines: list[str], first: int, delimiter: str, more: bool) -> tuple[Records, list[str]]:
    """Also gives the last lines, if they open a quote that `more` lines may close."""
    with suppress(csv.Error):
        if len(whole := list(_reader(lines, delimiter))) == len(lines):
            return Records(range(first, first + len(lines)), whole), []
    numbers, found, place, spoilt = [], [], 0, 0
    while place < len(lines):
        # A quote that is never closed costs only its own line, and the search for its end is not made twice.
        ahead = range(place, len(lines) if place >= spoilt else place + 1)
        reader = _reader((lines[row] + "\n" for row in ahead), delimiter)
        try:
            cells, taken = next(reader), reader.line_num
        except csv.Error:
            stop = place + reader.line_num
            if more and stop == len(lines) and sum(map(len, lines[place:])) < MAX_CELL_CHARS:
                break
            cells, taken, spoilt = split(lines[place], delimiter), 1, max(spoilt, stop - 1)
        numbers.append(first + place)
        found.append(cells)
        place += taken
    return Records(numbers, found), lines[place:]


def _trimmed(cells: list[str], width: int) -> list[str]:
    while len(cells) > width and not cells[-1]:
        cells.pop()
    return cells
