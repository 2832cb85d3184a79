"""Headers with a row of a setting's values, as pandas writes a pivot and as people lay out a sweep.

,latency_ms,latency_ms          model,Latency (ms),
batch,1,8                       ,1,8
model,,                         vgg,4.2,9.9
vgg,4.2,9.9
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from benchlake.ingest.columnar import Block
from benchlake.ingest.readers.table import cells as spelt
from benchlake.ingest.readers.table import names, roles
from benchlake.ingest.spelling import normalised

MOST_ROWS = 6  # of a header, with the first row below it
_SIZE = re.compile(r"\d+(?:\.0)?[kK]?")

Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Pivot:
    """`index` names the columns that label the rows. Each later one has a quantity, and a value of each setting."""

    height: int
    index: Sequence[str]
    settings: Sequence[str]
    columns: Sequence[tuple[str, tuple[str, ...]]]

    @property
    def header(self) -> list[str]:
        return [*self.index, *(quantity for quantity, _ in self.columns)]

    def melted(self, block: Block) -> Block:
        """With a column for each setting and each quantity."""
        places = {column: place for place, column in enumerate(self.columns, len(self.index))}
        quantities, points = (list(dict.fromkeys(parts)) for parts in zip(*self.columns, strict=True))
        lines, rows = [], []
        for line, cells in zip(block.lines, zip(*block.columns, strict=True), strict=True):
            for point in points:
                values = [cells[places[name, point]] if (name, point) in places else "" for name in quantities]
                if any(values):
                    lines.append(line)
                    rows.append([*cells[: len(self.index)], *point, *values])
        header = [*self.index, *self.settings, *quantities]
        return Block(header, lines, [[row[place] for row in rows] for place in range(len(header))], block.bad)


def find(top: Rows) -> Pivot | None:
    """The pivot whose header these rows start with. They have no empty cells at their ends."""
    if len(top) < 3 or not top[0] or any(map(spelt.figure, top[0][:1])):
        return None
    width = max(map(len, top[:3]))
    rows = [[*row[:width], *[""] * (width - len(row))] for row in top]
    return _with_index_row(rows, list(map(len, top))) or _with_sizes(rows)


def _with_index_row(rows: Rows, lengths: Sequence[int]) -> Pivot | None:
    height = next((place for place in range(2, len(rows) - 1) if lengths[place] < lengths[place - 1]), None)
    if height is None or not lengths[height]:
        return None
    index = rows[height][: lengths[height]]
    corners = [[cell for cell in row[: len(index)] if cell] for row in rows[:height]]
    if min(lengths[:height]) <= len(index):
        return None
    if any(len(corner) > 1 for corner in corners) or any(map(spelt.figure, index)):
        return None
    levels = [("".join(corner), row[len(index) :]) for corner, row in zip(corners, rows, strict=False)]
    levels = [(name or ("size" if all(map(_SIZE.fullmatch, cells)) else ""), cells) for name, cells in levels]
    # As against a plain table whose second row has no values, or a heading for the rows below it.
    indexed, swept = _is_label(index[0]), _is_label(levels[-1][0])
    sure = (indexed or swept or not corners[0]) if _spans(levels[0][1]) else (indexed and swept)
    measured = any("." in cell and spelt.figure(cell) for name, cells in levels if not name for cell in cells)
    return _pivot(height + 1, index, levels) if sure and not measured else None


def _with_sizes(rows: Rows) -> Pivot | None:
    upper, lower, first = rows[:3]
    start = next((place for place in range(1, len(lower)) if _SIZE.fullmatch(lower[place])), 0)
    if not (start and upper[start] and _spans(upper[start:]) and all(map(_SIZE.fullmatch, lower[start:]))):
        return None
    if any(map(spelt.figure, upper)) or not first[0]:
        return None
    setting = next((cell for cell in lower[:start] if _is_setting(cell) and not spelt.figure(first[0])), "")
    own = ["" if cell == setting else cell for cell in lower[:start]]
    corners = list(zip(upper, own, strict=False))
    if any(cell and (above or not _is_label(cell)) for above, cell in corners):
        return None
    index = [above or cell for above, cell in corners]
    return _pivot(2, index, [("", upper[start:]), (setting or "size", lower[start:])])


def _pivot(height: int, index: Sequence[str], levels: Sequence[tuple[str, Sequence[str]]]) -> Pivot | None:
    """A level with no name says what was measured. A merged cell holds for those to its right."""
    spread = [(name, list(accumulate(cells, _or_left))) for name, cells in levels[:-1]]
    last = levels[-1][1]
    described = "min" in last and "max" in last  # then `25%` is a percentile
    spread.append((levels[-1][0], [f"p{cell[:-1]}" if described and cell.endswith("%") else cell for cell in last]))
    columns = [
        (
            _quantity([cells[place] for name, cells in spread if not name]),
            tuple(cells[place] for name, cells in spread if name),
        )
        for place in range(len(levels[0][1]))
    ]
    settings = [name for name, _ in spread if name]
    own = [column for column in columns if column[0] != "count"]
    return Pivot(height, index, settings, columns) if len(set(own)) == len(own) else None


def _quantity(parts: Sequence[str]) -> str:
    """pandas gives each quantity a `count`, which has none of its unit."""
    if parts[1:] and parts[-1] == "count":
        return "count"
    return " ".join(parts).strip() or "value"


def _or_left(left: str, cell: str) -> str:
    return cell or left


def _spans(cells: Sequence[str]) -> bool:
    return bool(cells[0]) and ("" in cells or len(set(cells)) < len(cells))


def _is_setting(cell: str) -> bool:
    plain = "_".join(names.parse(cell).words)
    return bool(roles.SETTING.fullmatch(plain) or roles.parameter(plain, True) or plain in ("precision", "dtype"))


def _is_label(cell: str) -> bool:
    return _is_setting(cell) or roles.fills(normalised(cell)) is not None or cell.lower() == "name"
