"""Tables that lie on their side, with a row for each quantity or statistic.

Metric,FP32,INT8          metric,value          ,latency_ms,power_w
Latency (ms),4.2,1.9      batch_size,8          mean,4.2,7.1
Accuracy,0.76,0.75        latency_ms,4.2        std,0.1,0.2
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from benchlake.ingest.columnar import Block
from benchlake.ingest.readers.table import cells as spelt
from benchlake.ingest.readers.table import names, roles
from benchlake.ingest.readers.table.finding import grids
from benchlake.ingest.spelling import normalised

_MOST_ROWS = 200
_DESCRIBED = {"25%": "p25", "50%": "median", "75%": "p75"}  # by pandas
_VAGUE = re.compile("|key|parameter|item|property|field|metrics")


def upright(block: Block) -> Block:
    """The table with a column for each quantity, or as it is."""
    if len(block.names) < 2 or not 0 < len(block.lines) <= _MOST_ROWS or block.bad:
        return block
    rows = block.columns[0]
    if _names_runs(block.names[0]) or len(set(rows)) < len(rows) or grids.is_number(rows[0]):
        return block
    columns = dict(zip(block.names[1:], block.columns[1:], strict=True))
    if len(columns) < len(block.names) - 1:
        return block
    statistics = {place: name for place, row in enumerate(rows) if names.is_statistic(name := _DESCRIBED.get(row, row))}
    vague = _VAGUE.fullmatch(block.names[0].lower()) or roles.METRIC.fullmatch(normalised(block.names[0]))
    if vague and len(statistics) > max(1, len(rows) / 2):
        return _one_row(block, {f"{t} {name}": c[row] for t, c in columns.items() for row, name in statistics.items()})
    quantities = sum(names.parse(row).is_quantity for row in rows)
    if not quantities or (2 * quantities < len(rows) and not vague):
        return block
    return _turned(block, {title: cells for title, cells in columns.items() if not roles.is_ratio(title)}) or block


@lru_cache(maxsize=64)
def _names_runs(corner: str) -> bool:
    return roles.fills(normalised(corner)) is not None


def _turned(block: Block, columns: dict[str, Sequence[str]]) -> Block | None:
    """None for a long table, which has labels beside its metric's name, or quantities in its header."""
    header = list(block.columns[0])
    if title := next((title for title in columns if roles.UNIT.fullmatch(title.lower())), None):
        header = [f"{row} ({unit})" if unit else row for row, unit in zip(header, columns.pop(title), strict=True)]
    values = [title for title in columns if not title or roles.VALUE.fullmatch(title.lower())]
    if values or not columns:
        return _one_row(block, dict(zip(header, columns[values[0]], strict=True))) if len(columns) == 1 else None
    for title, cells in columns.items():
        if names.parse(title).is_quantity or not any(grids.is_number(cell) or spelt.is_gap(cell) for cell in cells):
            return None
    if all(map(names.is_statistic, columns)):
        return _one_row(block, {f"{name} {t}": c[row] for row, name in enumerate(header) for t, c in columns.items()})
    return Block(["", *header], [block.lines[0]] * len(columns), [list(columns), *zip(*columns.values(), strict=True)])


def _one_row(block: Block, cells: dict[str, str]) -> Block:
    return Block(list(cells), block.lines[:1], [[cell] for cell in cells.values()])
