"""Tables that stand side by side, whose rows have nothing to do with each other.

CPU,,,GPU,
model,latency_ms,,model,latency_ms
vgg,45.2,,bert,7.8
"""

from collections.abc import Sequence
from itertools import pairwise

from benchlake.ingest.delimited import HEADER_LINES
from benchlake.ingest.readers.table import cells as spelt
from benchlake.ingest.readers.table import names

_MOST_TABLES = 50

Rows = Sequence[Sequence[str]]


def spans(rows: Rows) -> list[slice]:
    """The columns of each table, if there are several. Each has labels of its own, and numbers."""
    for place, row in enumerate(rows[:HEADER_LINES]):
        header = [cell.strip().lower() for cell in row]
        if any(spelt.figure(cell) for cell in header[:2]):
            break
        starts = [at for at in range(2, len(header) - 1) if header[at] and header[at + 1]]
        starts = [at for at in starts if not header[at - 1] or header[at] == header[0]][:_MOST_TABLES]
        starts = [at for at in starts if _starts_a_table(rows, place, header, at)]
        found = [slice(start, end) for start, end in pairwise([0, *starts, None])]
        if starts and all(any(spelt.figure(c.strip()) for r in rows[place + 1 :] for c in r[span]) for span in found):
            return found
    return []


def _starts_a_table(rows: Rows, place: int, header: Sequence[str], at: int) -> bool:
    name, below = names.parse(header[at]), rows[place + 1 :]
    first = next(n for n, cell in enumerate(header) if cell)
    if name.is_quantity or name.statistic or spelt.figure(header[at]) or spelt.is_gap(header[at]) or first == at:
        return False
    own, left = _column(below, at), _column(below, first)
    if header[at - 1]:  # tables that were joined by their labels have those twice too
        return own != left or any(_column(rows[:place], at))
    if any(_column(below, at - 1)):
        return False
    worded = not any(map(spelt.figure, own))
    return header[at] == header[first] or (worded and list(map(bool, own)) != list(map(bool, left)) and _is_full(own))


def _is_full(cells: Sequence[str]) -> bool:
    """As labels are, and remarks are not."""
    count = sum(map(bool, cells))
    return count > 1 and all(cells[:count])


def _column(rows: Rows, place: int) -> list[str]:
    return [row[place].strip() if place < len(row) else "" for row in rows]
