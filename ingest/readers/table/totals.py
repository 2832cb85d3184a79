"""Rows such as `Total` and `Average`, which sum up the rows above them and are no runs."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean, geometric_mean

from benchlake.ingest.columnar import Block
from benchlake.ingest.decisions import Use
from benchlake.ingest.readers.table import cells as spelt
from benchlake.ingest.readers.table.deciding.columns import LABELLING, Column
from benchlake.ingest.readers.table.deciding.layout import Layout
from benchlake.ingest.readers.table.deciding.profile import Content

_SUMS = ("total", "totals", "grand total", "average", "overall", "aggregated", "geomean", "geometric mean")
_ALSO_NAMES = ("sum", "avg", "mean", "all", "summary")  # of an operator, say
_BESIDE_THOSE = ("median", "min", "max", "std", "stdev", "stddev", "std dev", "p50", "p90", "p95", "p99")
_WORDS = frozenset(
    spelling(word) + end
    for word in (*_SUMS, *_ALSO_NAMES, *_BESIDE_THOSE)
    for spelling in (str.lower, str.upper, str.title, str.capitalize)
    for end in ("", ":")
)
_PHRASE = re.compile(r".+ (?:total|average)|(?:total|average) .+", re.IGNORECASE)
_LAST_ROWS = 3


def places(block: Block, layout: Layout) -> set[int]:
    found: set[int] = set()
    for column in (*layout.counters, *layout.labels) if len(block.lines) > 1 else ():
        cells = block.columns[column.place]
        if column.profile.constant or (_WORDS.isdisjoint(cells) and not _PHRASE.fullmatch(cells[-1][:60])):
            continue
        words = {row: cell.lower().rstrip(":") for row, cell in enumerate(cells) if cell in _WORDS}
        if column.use not in LABELLING or column.profile.content is Content.NUMBERS:
            found |= words.keys()
        else:
            found |= _among_labels(block, layout, column, words or {len(cells) - 1: "in a phrase"})
    return found


def may_be_among(block: Block, layout: Layout) -> bool:
    """Whether a row has such a word. Telling if it is meant takes the rows above it."""
    columns = (set(block.columns[c.place]) for c in (*layout.counters, *layout.labels) if not c.profile.constant)
    return any(cell in _WORDS or _PHRASE.fullmatch(cell[:60]) for cells in columns for cell in cells)


def _among_labels(block: Block, layout: Layout, column: Column, words: dict[int, str]) -> set[int]:
    """An operator may be called `Sum`, and a stage `total`, so the numbers must agree with the word."""
    last, once = range(max(2, len(block.lines) - _LAST_ROWS), len(block.lines)), Counter(words.values())
    sums = {
        row
        for row, word in words.items()
        if word in _SUMS and row in last and once[word] == 1 and (column.use is Use.LABEL or word != "total")
    }
    start = 0
    for row, word in words.items():
        if word not in _BESIDE_THOSE and _sums_up(block, layout, row, start, words):
            sums.add(row)
        start = row + 1 if row in sums else start
    for row in [*words, *reversed(words)]:
        if not sums.isdisjoint((row - 1, row + 1)):
            sums.add(row)
    return sums


def _sums_up(block: Block, layout: Layout, row: int, start: int, words: dict[int, str]) -> bool:
    """Whether each of the row's first values is the sum or a mean of those since the last such row."""
    rows = [above for above in range(max(start, row - 1000), row) if above not in words]
    verdicts = []
    for column in layout.values[:3]:
        cells = block.columns[column.place]
        values = [spelt.roughly(found.number) for above in rows if (found := spelt.figure(cells[above]))]
        if len(values) > 1 and (own := spelt.figure(cells[row])):
            step = 10 ** -len(own.number.replace(",", ".").partition(".")[2])
            ways: list[Callable[[Sequence[float]], float]] = [math.fsum] if words[row] == "sum" else [math.fsum, fmean]
            ways += [geometric_mean] if min(values) > 0 and words[row].startswith("geo") else []
            target = spelt.roughly(own.number)
            verdicts.append(any(math.isclose(way(values), target, rel_tol=1e-6, abs_tol=0.6 * step) for way in ways))
    return bool(verdicts) and all(verdicts)
