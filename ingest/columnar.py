"""A table as columns of text, a block of rows at a time, and those columns as numbers.

Whole columns go through `float` at once. Only a block with something odd in it is read cell by cell.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from operator import itemgetter

from benchlake.ingest import delimited
from benchlake.ingest.delimited import Header, Records, ambiguous_comma
from benchlake.ingest.log import Log
from benchlake.ingest.refusals import BadFile
from benchlake.ingest.spelling import Measure, number, plain_digits

NUMBER_LIKE = re.compile(r"[-+]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?")
_TWO_READINGS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_AS_IT_IS = Measure("")

Columns = Sequence[Sequence[str]]


@dataclass(slots=True)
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
    for records in delimited.records(log, header.delimiter, after=header.line):
        yield block_of(header.cells, records, header.spare)


def block_of(names: Sequence[str], records: Records, spare: int = 0) -> Block:
    """A row may have `spare` more cells than there are names, and any number of empty ones at its end."""
    width, lines, rows, bad = len(names), records.lines, records.rows, {}
    lengths = set(map(len, rows))
    if not all(width <= length <= width + spare for length in lengths):
        lines, rows = [], []
        for line, cells in zip(records.lines, records.rows, strict=True):
            if len(cells) >= width and not "".join(cells[width + spare :]).strip():
                lines.append(line)
                rows.append(cells)
            elif "".join(cells).strip():
                bad[line] = f"the header has {width} cells, and this row {len(cells)}"
    # Not `zip(*rows)`, which is slow for many rows.
    columns = [_trimmed(list(map(itemgetter(place), rows))) for place in range(width)]
    return _filled(Block(names, lines, columns, bad))


def _trimmed(cells: Sequence[str]) -> Sequence[str]:
    text = "".join(cells)
    padded = " " in text or "\t" in text or "\n" in text or not text.isascii()
    return list(map(str.strip, cells)) if padded else cells


def _filled(block: Block) -> Block:
    last, header = block.columns[-1], tuple(block.names)
    if "" not in last and header[-1] not in last:
        return block
    # Files joined end to end have a byte order mark before each later header.
    repeats = (header, (f"\ufeff{header[0]}", *header[1:]))
    kept = [place for place, row in enumerate(zip(*block.columns, strict=True)) if any(row) and row not in repeats]
    return block if len(kept) == len(last) else block.take(kept)


class Numbers:
    """Reads one file's numbers, and settles its decimal mark from those that have only one reading.

    `delimiter` is None where numbers are stored as such, and empty for a single column, which shows none.
    """

    def __init__(self, log: Log, delimiter: str | None) -> None:
        self._delimiter = delimiter
        self._given = "." if delimiter is None else log.hints.decimal
        self._shown = self._given
        self._comma: BadFile | None = None  # what to say of the first one, if points turn up too

    @property
    def mark(self) -> str:
        return self._shown or ("," if self._comma else ".")

    def settle(self, block: Block, places: Iterable[int]) -> None:
        """Look at a block's measurements before any is read, and refuse a number that has two readings."""
        if self._given:
            return
        doubt: BadFile | None = None
        for place in places:
            cells = block.columns[place]
            text = "".join(cells)
            if "," in text:
                doubt = self._look(block, place) or doubt
            elif "." in text and self._delimiter != ";":
                self._show(".")
            elif "." in text:
                doubt = self._look(block, place) or doubt
        if doubt and not self._shown:
            raise doubt
        if self._comma and not self._shown:
            self._shown = ","

    def read(self, block: Block, place: int, unit: Measure = _AS_IT_IS) -> list[float]:
        """A column's stored values, and NaN where a cell has none. Those lines go into `block.bad`."""
        if (values := self.at_once(block.columns[place], unit)) is not None:
            return values
        values = []
        for cell, line in zip(block.columns[place], block.lines, strict=True):
            try:
                values.append(self.one(cell, unit))
            except ValueError as error:
                values.append(math.nan)
                block.bad.setdefault(line, f"{error} (under {block.names[place]})")
        return values

    def at_once(self, cells: Sequence[str], unit: Measure) -> list[float] | None:
        """The stored values, if every cell is a plain and finite number."""
        text, commas = "".join(cells), self.mark == ","
        if "_" in text or (commas and "." in text):
            return None
        try:
            values = list(map(float, [cell.replace(",", ".") for cell in cells] if commas else cells))
        except ValueError:
            return None
        if unit.times != 1 or unit.over != 1:
            times, over = float(unit.times), float(unit.over)
            values = [value * times / over for value in values]
        return values if math.isfinite(sum(values)) else None

    def one(self, text: str, unit: Measure = _AS_IT_IS) -> float:
        value = unit.stored(number(text, self.mark if NUMBER_LIKE.fullmatch(text) else None))
        if math.isinf(value):
            raise ValueError(f"'{text[:40]}' is too large")
        return value

    def respelt(self, cell: str) -> str:
        """A parameter's cell, with a point if it is a number that has the file's decimal comma."""
        mark = self._shown or ("," if self._delimiter == ";" else None)
        if "," in cell and mark and self._delimiter is not None:
            with suppress(ValueError):
                number(cell, mark)
                return cell.replace("." if mark == "," else ",", "").replace(",", ".")
        return cell

    def _look(self, block: Block, place: int) -> BadFile | None:
        """Take in what a column shows of the mark. Gives the doubt that is left, should nothing else settle it."""
        doubt, whole, name = None, False, block.names[place]
        for line, cell in zip(block.lines, block.columns[place], strict=True):
            text = found[0].rstrip(".,") if (found := NUMBER_LIKE.match(plain_digits(cell))) else ""
            if "," in text and not self._comma:
                self._comma = ambiguous_comma(line, text, name)
            if "," not in text and "." not in text:
                whole = whole or bool(text.strip("-0"))
            elif not _TWO_READINGS.fullmatch(text):
                last = max(",.", key=text.rfind)
                self._show(last if text.count(last) == 1 else ",.".replace(last, ""))
            elif doubt is None and ("." in text) == (self._delimiter == ";"):
                doubt = (line, text)
            elif "." in text and self._delimiter != ";":
                self._show(".")
        # In a `;` file, 1.250 beside 980 may well be thousands. Beside 1.300 alone, it is not.
        return ambiguous_comma(*doubt, name) if doubt and ("," in doubt[1] or whole or self._comma) else None

    def _show(self, mark: str) -> None:
        if self._shown not in (None, mark) and self._comma:
            raise self._comma
        self._shown = self._shown or mark
