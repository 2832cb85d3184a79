"""CSV and TSV, and columns that are lined up with spaces."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial

from benchlake.ingest import delimited
from benchlake.ingest.delimited import Records
from benchlake.ingest.log import Log
from benchlake.ingest.readers.table.finding import grids
from benchlake.ingest.readers.table.finding.tables import Table

SPACES = " "
_DELIMITERS = (*delimited.DELIMITERS, "|")
_LOOKED_AT = 40  # lines
_ENCLOSED = re.compile(r'"[^"]*(?:"|$)|\[[^\[\]\n]*\]')
_GAP = re.compile(r"\s{2,}|\t")
_RULE = re.compile(r"[-=─+|:\s]*|\[\d+ rows x \d+ columns\]")
_UNMEASURED = ("NaN", "nan", "<NA>", "None", "NA", "N/A", "OOM", "inf", "True", "False")


def tables(log: Log, by_its_name: bool) -> Iterator[Table]:
    """Unless `by_its_name` it is a table, it must look like one from the top."""
    marks = [mark for mark in _DELIMITERS if mark in log.head]
    if by_its_name and len(marks) == 1 and marks[0] in log.first_line:
        return _tables(log, marks[0])
    lines = [line for line in log.top(_LOOKED_AT).split("\n") if line.strip() and not line.endswith(" columns]")]
    delimiter = _delimiter(lines, strictly=not by_its_name)
    if delimiter == SPACES:
        return grids.tables(_aligned(log, _splits_at_gaps(lines)), delimiter)
    if delimiter is None:
        return iter(())
    return _tables(log, delimiter)


def _tables(log: Log, delimiter: str) -> Iterator[Table]:
    rows = partial(delimited.records, log, delimiter or ";")
    return grids.tables(rows(), delimiter, more=rows)


def _delimiter(lines: list[str], strictly: bool) -> str | None:
    """The mark that most lines hold equally often, the header among them. Empty for a single column."""
    text = "\n".join(lines)
    marks = [mark for mark in _DELIMITERS if mark in text]
    lines = [line for line in _ENCLOSED.sub("x", text).split("\n") if not _RULE.fullmatch(line)]
    lines = [line for line in lines if not line.startswith("#")] or lines
    best, most = None, 0.0
    for mark in marks:
        counts = [line.count(mark) for line in lines]
        usual, times = Counter(filter(None, counts)).most_common(1)[0] if any(counts) else (0, 0)
        # Decimal commas are as regular, but no header has them.
        headed = any(
            not line.strip(mark).rpartition(mark)[2].strip()[:1].isdigit()
            or (usual > 1 and not strictly and line.partition(mark)[0].isalpha())  # model,1,8
            for line, n in zip(lines, counts, strict=True)
            if n == usual
        )
        if (score := times / len(lines) + headed if usual else 0) > most and (
            not strictly or (score > 1.7 and times > 1)
        ):
            best, most = mark, score
    if best and (most > 1 or len(lines) < 2 or lines[0].count(best)):
        return best
    widths = Counter(len(_GAP.split(line.strip()) if _splits_at_gaps(lines) else line.split()) for line in lines[1:])
    width, times = widths.most_common(1)[0] if widths else (1, 0)
    ends_in_numbers = sum(_is_value(line.split()[-1]) for line in lines[1:] if line.split())
    if width > 1 and min(times, ends_in_numbers) > 0.7 * (len(lines) - 1) and not _is_prose(lines, width):
        return SPACES
    singles = sum(grids.is_number(line.strip()) for line in lines)
    return "" if not strictly or singles > max(2, len(lines) - 2) else None


def _is_value(cell: str) -> bool:
    return grids.is_number(cell) or cell in _UNMEASURED


def _splits_at_gaps(lines: list[str]) -> bool:
    """Whether cells are parted by several spaces, so that one may hold a single one."""
    last = lines[-1].strip() if lines else ""
    indexed = bool(lines) and lines[0].startswith("  ") and not lines[-1].startswith(" ")
    rows = [line.strip() for line in lines if not _RULE.fullmatch(line)]
    if _are_even([line.split() for line in rows], indexed) and not _are_even(list(map(_GAP.split, rows)), indexed):
        return False  # pandas leaves one space before a column's widest cell
    return bool(_GAP.search(last)) and not any(re.fullmatch(r"\S*\d \S*\d", cell) for cell in _GAP.split(last))


def _are_even(rows: list[list[str]], indexed: bool) -> bool:
    """Whether all are of one length, though the header may name no index."""
    return len(set(map(len, rows[1:]))) == 1 and 0 <= len(rows[1]) - len(rows[0]) <= indexed


def _is_prose(lines: list[str], width: int) -> bool:
    """Lines such as `took 4.2 ms` are regular too, but have no header, or have their units apart."""
    cells = _GAP.split(lines[-1].strip()) if _splits_at_gaps(lines) else lines[-1].split()
    return any(cell.endswith((":", "=")) for cell in cells) or (width == 2 and all(map(grids.is_number, lines[1:])))


def _aligned(log: Log, at_gaps: bool) -> Iterator[Records]:
    for first, lines in log.blocks():
        rows = [
            [] if _RULE.fullmatch(line) else _GAP.split(line.strip()) if at_gaps else line.split() for line in lines
        ]
        # pandas prints no name above its index.
        for place, row in enumerate(rows[:3]):
            if row and lines[place].startswith("  ") and place + 1 < len(rows) and len(rows[place + 1]) == len(row) + 1:
                row.insert(0, "")
        yield Records(range(first, first + len(lines)), rows)
