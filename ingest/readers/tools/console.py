"""A console log as free text: cut into runs, then searched for labels, whatever stands before them on the line."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

from benchlake.ingest import delimited, spelling
from benchlake.ingest.log import Log

# Wider than a number, so that `2,65` or `1.2.3` is reported, and never read in part.
VALUE = r"[ \t]*(?P<value>[-+]?\.?\d(?:[\d.,]*\d)?\.?(?:[eE][-+]?\d+)?)"
# The unit also shows that the line was not cut inside the number.
TIME = VALUE + r"[ \t]*(?P<unit>[nuµμm]?s|sec)\b"
# Programs and notebooks that quote a tool's output are not its logs.
_CODE = (".py", ".ipynb", ".c", ".cc", ".cpp", ".h", ".hpp", ".js", ".ts", ".rs", ".go", ".java", ".sh", ".xml")


def is_code(log: Log) -> bool:
    return log.name.endswith(_CODE)


def may_hold(log: Log, character: str) -> bool:
    """A test that is much quicker than searching the head for a marker, given its rarest character."""
    if character not in log.head or is_code(log):
        return False
    return not (log.name.endswith(".json") and log.first_line[:1] == "{")


def filled_rows(log: Log, header: delimited.Header) -> Iterator[tuple[int, list[str]]]:
    """A tool's rows without empty cells, also where a spreadsheet missed the separator and quoted whole lines."""
    for line, cells in delimited.rows(log, header):
        if not any(cells[1:]):
            cells = delimited.split(cells[0], header.delimiter)
        if (filled := [cell for cell in cells if cell]) and filled != header.cells:
            yield line, filled


@dataclass(frozen=True)
class Passage:
    """Part of a log, from its line `line` on. Labels are regular expressions, and their first match counts."""

    log: Log
    text: str
    line: int = 1

    @classmethod
    def whole(cls, log: Log) -> Passage:
        return cls(log, log.text())

    def cut(self, starts: Iterable[int]) -> Iterator[Passage]:
        """The parts that begin at these offsets."""
        line, counted = self.line, 0
        for start, end in pairwise([*starts, len(self.text)]):
            line += self.text.count("\n", counted, start)
            counted = start
            yield Passage(self.log, self.text[start:end], line)

    def runs(self, marker: str) -> Iterator[Passage]:
        return self.cut(match.start() for match in re.finditer(marker, self.text))

    def within(self, pattern: str) -> Passage:
        """What a pattern matches; empty where nothing does."""
        match = re.search(pattern, self.text)
        return Passage(self.log, match[0], self._line_of(match)) if match else Passage(self.log, "")

    def before(self, pattern: str) -> Passage:
        return Passage(self.log, re.split(pattern, self.text, maxsplit=1)[0], self.line)

    def word(self, pattern: str) -> str | None:
        """The trimmed text of a pattern's first group."""
        match = re.search(pattern, self.text)
        return (match and match[1].strip()) or None

    def number(self, label: str, then: str = "") -> float | None:
        match = re.search(label + VALUE + then, self.text)
        return self._value(match) if match else None

    def count(self, label: str, then: str = "") -> int | None:
        """A whole number above 0. Tools print 0, -1, `?` or `1..8` for one that is not fixed."""
        if match := re.search(label + VALUE + then, self.text):
            with suppress(ValueError):
                return max(spelling.integer(match["value"]), 0) or None
        return None

    def seconds(self, label: str, then: str = "") -> float | None:
        """A time, in the unit that stands behind it."""
        match = re.search(label + TIME + then, self.text)
        value = self._value(match) if match else None
        return spelling.seconds(value, match["unit"]) if match and value else None

    def seconds_in(self, unit: str, label: str) -> float | None:
        value = self.number(label)
        return value and spelling.seconds(value, unit)

    def _value(self, match: re.Match[str]) -> float | None:
        line, text = self._line_of(match), match["value"]
        try:
            return spelling.number(text, delimited.decimal_mark(self.log, " ", [(line, text)]))
        except ValueError as error:
            self.log.skip(line, str(error))
            return None

    def _line_of(self, match: re.Match[str]) -> int:
        return self.line + self.text.count("\n", 0, match.start())
