"""A label that is written once and holds for the rows below it, in a CSV that was saved from a spreadsheet.

A program leaves a cell empty where it has no value, so only a column that is laid out for the eye is filled.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from benchlake.ingest.columnar import Block
from benchlake.ingest.readers.table import cells as spelt
from benchlake.ingest.readers.table import names, roles
from benchlake.ingest.spelling import normalised

MARKS = ("", '"', "〃", "''")


def written_once(block: Block) -> dict[int, str]:
    """The places of such columns, the outermost first, each with its first label."""
    for start, is_model in _candidates(tuple(block.names)) if len(block.lines) > 1 else ():
        cells = block.columns[start]
        if ("" in cells or cells[1] in MARKS) and _is_laid_out(cells, None, groups=1 if is_model else 2):
            end = start + 1
            while end < len(block.names) - 1 and _is_label(block.names[end]):
                if not _is_laid_out(block.columns[end], block.columns[end - 1], groups=2):
                    break
                end += 1
            return {place: block.columns[place][0] for place in range(start, end)}
    return {}


def filled(block: Block, last: dict[int, str]) -> Block:
    """`last` has each column's latest label, and is kept up for the next block."""
    columns, beyond = list(block.columns), block.columns[max(last) + 1]
    mended = {place: list(columns[place]) for place in last}
    # A row with no label at all, such as a total, is no part of the group above it.
    is_label = _is_label(block.names[max(last) + 1]) and bool(beyond and beyond[0])
    for row in range(len(block.lines)):
        for place, cells in mended.items():
            if cells[row] not in MARKS:
                last[place] = cells[row]
            elif beyond[row] or not is_label or row < len(beyond) - 1:
                cells[row] = last[place]
    return Block(block.names, block.lines, [mended.get(place, cells) for place, cells in enumerate(columns)], block.bad)


@lru_cache(maxsize=64)
def _candidates(header: tuple[str, ...]) -> list[tuple[int, bool]]:
    """The first column, and the one that names the model."""
    fills = (roles.fills(normalised(name)) for name in header)
    models = [place for place, role in enumerate(fills) if role in (("model", 0), ("model", 1))]
    places = dict.fromkeys([0, *models[:1]])
    return [(place, place in models) for place in places if place < len(header) - 1 and _is_label(header[place])]


def _is_label(name: str) -> bool:
    parsed, plain = names.parse(name), normalised(name)
    said = any(pattern.fullmatch(plain) for pattern in (roles.STATUS, roles.ERROR, roles.REMARK))
    return not (said or parsed.statistic or (parsed.is_quantity and plain != "precision"))


def _is_laid_out(cells: Sequence[str], outer: Sequence[str] | None, groups: int) -> bool:
    """Whether each label opens a group of rows, and at least this many have rows below them."""
    if cells[0] in MARKS or sum(a not in MARKS and b in MARKS for a, b in pairwise(cells)) < groups:
        return False
    before = ""
    for row, cell in enumerate(cells):
        opens = outer is not None and outer[row] not in MARKS
        if (opens and cell in MARKS) or (cell == before and not opens) or ("." in cell and spelt.figure(cell)):
            return False
        before = before if cell in MARKS else cell
    return True
