"""A table as columns of text, a block of rows at a time, and those columns as numbers.

Whole columns go through `split` and `float` at once. Only a block with something odd in it is read cell by cell.
"""

import csv
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from benchlake.ingest.delimited import Header, ambiguous_comma, split
from benchlake.ingest.log import Log
from benchlake.ingest.reader import BadFile
from benchlake.ingest.spelling import Measure, number

NUMBER_LIKE = re.compile(r"[-+]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?")
_MAX_CELL_LINES = 100  # past this, a quote was never closed
_AS_IT_IS = Measure("")

Columns = Sequence[Sequence[str]]


@dataclass(frozen=True, slots=True)
class Block:
    """Trimmed cells by column, and each row's line. `bad` has the cause for each bad line found so far."""

    names: Sequence[str]
    lines: Sequence[int]
    columns: Columns
    bad: dict[int, str] = field(default_factory=dict)

    def take(self, rows: Sequence[int]) -> "Block":
        """Some of the rows, with the same `bad`."""
        lines, columns = [self.lines[row] for row in rows], [[cells[row] for row in rows] for cells in self.columns]
        return Block(self.names, lines, columns, self.bad)

    def report(self, log: Log) -> None:
        for line in sorted(self.bad):
            log.skip(line, self.bad[line])


def blocks(log: Log, header: Header) -> Iterator[Block]:
    """The rows below a header, without empty ones and repeats of it. A row of the wrong length is only in `bad`."""
    waiting: list[str] = []  # the start of a row whose quoted cell may go on in the next block
    end = 0
    for first, lines in log.blocks():
        end = first + len(lines)
        lines = waiting + lines[max(0, header.line + 1 - first) :]
        numbers = range(end - len(lines), end)
        if columns := _regular(lines, header):
            block, waiting = Block(header.cells, numbers, columns), []
        else:
            block, waiting = _irregular(lines, numbers, header, more=True)
        yield _filled(block)
    if waiting:
        yield _filled(_irregular(waiting, range(end - len(waiting), end), header, more=False)[0])


def _regular(lines: list[str], header: Header) -> Columns | None:
    """The columns, if each line is one row of the header's length."""
    delimiter, width = header.delimiter, len(header.cells) + header.spare
    text = f"{delimiter}\n{delimiter}".join(lines)
    columns: Columns
    if '"' in text:
        try:
            rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
        except csv.Error:
            return None
        if len(rows) != len(lines) or set(map(len, rows)) != {width}:
            return None
        columns = list(zip(*rows, strict=True))[: len(header.cells)]
    else:
        cells = text.split(delimiter)
        if len(cells) != len(lines) * (width + 1) - 1 or cells[width :: width + 1].count("\n") != len(lines) - 1:
            return None
        columns = [cells[place :: width + 1] for place in range(len(header.cells))]
    if " " in text or not text.isascii() or (delimiter != "\t" and "\t" in text):
        return [list(map(str.strip, column)) for column in columns]
    return columns


def _irregular(lines: list[str], numbers: range, header: Header, more: bool) -> tuple[Block, list[str]]:
    """Row by row. Also gives the last lines, if they open a quote that `more` lines may close."""
    width, rows, kept, bad, place = len(header.cells), [], [], {}, 0
    while place < len(lines):
        line, taken = lines[place], 1
        if line.count('"') % 2:
            ahead = lines[place + 1 : place + _MAX_CELL_LINES]
            taken = next((count for count, other in enumerate(ahead, 2) if other.count('"') % 2), 1)
            if more and taken == 1 and place + _MAX_CELL_LINES > len(lines):
                break
        cells = split("\n".join(lines[place : place + taken]), header.delimiter)
        if taken > 1 and len(cells) != width + header.spare:
            cells, taken = split(line, header.delimiter), 1
        if width <= len(cells) <= width + header.spare:
            rows.append(cells[:width])
            kept.append(numbers[place])
        elif any(cells):
            bad[numbers[place]] = f"the header has {width} cells, and this row {len(cells)}"
        place += taken
    return Block(header.cells, kept, list(zip(*rows, strict=True)) or [()] * width, bad), lines[place:]


def _filled(block: Block) -> Block:
    last, header = block.columns[-1], tuple(block.names)
    if "" not in last and header[-1] not in last:
        return block
    # Files joined end to end have a byte order mark before each later header.
    repeats = (header, (f"\ufeff{header[0]}", *header[1:]))
    kept = [place for place, row in enumerate(zip(*block.columns, strict=True)) if any(row) and row not in repeats]
    return block if len(kept) == len(last) else block.take(kept)


class Numbers:
    """Reads one file's numbers, and settles its decimal mark as they go by.

    `delimiter` is None where numbers are stored as such. A cell that is one of `gaps`, in lower case, is no fault.
    """

    def __init__(self, log: Log, delimiter: str | None, gaps: frozenset[str] = frozenset()) -> None:
        self._given, self._delimiter, self._gaps = log.hints.decimal, delimiter, gaps
        self._column, self._point = "", False
        self._comma: BadFile | None = None  # what to say of the first one, if it turns out ambiguous

    def read(self, block: Block, place: int, unit: Measure = _AS_IT_IS) -> list[float]:
        """A column's stored values, and NaN where a cell has none. Lines with other text go into `block.bad`."""
        cells, self._column = block.columns[place], block.names[place]
        text = "".join(cells)
        if "_" not in text and not (self._given == "," and "." in text):
            with suppress(ValueError):
                return self._at_once(cells, block.lines, text, unit)
        values = []
        for cell, line in zip(cells, block.lines, strict=True):
            try:
                values.append(math.nan if cell.lower() in self._gaps else self._one(cell, line, unit))
            except ValueError as error:
                values.append(math.nan)
                block.bad.setdefault(line, f"{error} (under {self._column})")
        return values

    def respelt(self, cell: str) -> str:
        """A parameter's cell, with a point if it is a number that has the file's decimal comma."""
        mark = self._given or ("," if self._delimiter == ";" and not self._point else None)
        if "," in cell and mark:
            with suppress(ValueError):
                return repr(number(cell, mark))
        return cell

    def _at_once(self, cells: Sequence[str], lines: Sequence[int], text: str, unit: Measure) -> list[float]:
        commas = "," in text and self._given != "."
        values = list(map(float, [cell.replace(",", ".") for cell in cells] if commas else cells))
        if unit.times != 1 or unit.over != 1:
            times, over = float(unit.times), float(unit.over)
            values = [value * times / over for value in values]
        if not math.isfinite(sum(values)):
            raise ValueError
        self._saw("." in text, next(p for p in zip(lines, cells, strict=True) if "," in p[1]) if commas else None)
        return values

    def _one(self, cell: str, line: int, unit: Measure) -> float:
        mark = None
        if NUMBER_LIKE.fullmatch(cell):
            self._saw("." in cell, (line, cell) if "," in cell else None)
            mark = (self._given or ",") if "," in cell else self._delimiter and self._given
        value = unit.stored(number(cell, mark))
        if math.isinf(value):
            raise ValueError(f"'{cell[:40]}' is too large")
        return value

    def _saw(self, point: bool, comma: tuple[int, str] | None) -> None:
        self._point = self._point or point
        self._comma = self._comma or (comma and ambiguous_comma(*comma, self._column))
        if self._comma and not self._given and (self._point or self._delimiter != ";"):
            raise self._comma
