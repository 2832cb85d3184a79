"""Tables among rows of cells: titles above them, headers of several rows, and one table after another."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import chain, islice, tee
from operator import itemgetter

from benchlake.ingest import dates
from benchlake.ingest.columnar import Block, block_of
from benchlake.ingest.delimited import HEADER_LINES, Records
from benchlake.ingest.readers.table import cells as spelt
from benchlake.ingest.readers.table import names, notations
from benchlake.ingest.readers.table.finding import captions, dittos, neighbours, pivots
from benchlake.ingest.readers.table.finding.tables import Table

_LOOKED_AT = 50  # rows
_FINE_FIGURE = re.compile(r"(?<![\w.])\d+\.\d{3}")
_WORDS = re.compile(r"[^\d.,eE+\- ]")
_COMMENT = ("#", "//")

_More = Callable[[], Iterable[Records]]


@dataclass
class _Open:
    """The table whose rows are coming. `probe` is the place of a column of numbers, where text needs a second look."""

    number: int
    line: int
    names: list[str]
    spare: int
    probe: int
    above: list[str] = field(default_factory=list)
    pivot: pivots.Pivot | None = None
    dittos: dict[int, str] | None = None

    @property
    def title(self) -> str:
        return captions.tidied(self.above[0]) if self.above else ""

    def block(self, records: Records) -> Block:
        block = block_of(self.names, _without_comments(records), self.spare)
        self.dittos = dittos.written_once(block) if self.dittos is None else self.dittos
        block = dittos.filled(block, self.dittos) if self.dittos else block
        return self.pivot.melted(block) if self.pivot else block


@lru_cache(maxsize=4096)
def is_number(cell: str) -> bool:
    return bool(spelt.figure(cell) or spelt.array(cell) or spelt.duration(cell) or dates.is_date(cell))


def tables(
    chunks: Iterable[Records], delimiter: str | None, first_number: int = 0, more: _More | None = None
) -> Iterator[Table]:
    """A title becomes a label only in a file of several tables. `more` gives the rows that a growing file gains."""
    chunks = iter(chunks)
    for first in chunks:
        if _opens_plainly(first) or not (spans := neighbours.spans(first.rows)):
            yield from _stacked(chain([first], chunks), delimiter, first_number, more)
        else:
            yield from _side_by_side(chain([first], chunks), spans, delimiter, first_number)
        return


def _side_by_side(chunks: Iterable[Records], spans: list[slice], delimiter: str | None, number: int) -> Iterator[Table]:
    """A title above the first table alone may say what all of them hold."""
    titles: set[str] = set()
    outer: tuple[str, ...] = ()
    for place, (span, own) in enumerate(zip(spans, tee(chunks, len(spans)), strict=True), 1):
        parts = [Records(chunk.lines, [row[span] for row in chunk.rows]) for chunk in own]
        found = list(_stacked(parts, delimiter, number))
        for table in found:
            title = captions.tidied(table.above[0]) if table.above else ""
            title = title if title and title not in titles else f"{title} table {place}".strip()
            yield replace(table, title=title, above=(*table.above, *outer[len(table.above) :]))
            number = table.number + 1
        titles.update(captions.tidied(table.above[0]) for table in found if table.above)
        outer = found[0].above if place == 1 and found else outer


def _stacked(
    chunks: Iterable[Records],
    delimiter: str | None,
    first_number: int,
    more: _More | None = None,
    table: _Open | None = None,
) -> Iterator[Table]:
    for chunk in chunks:
        found: list[tuple[_Open, Records]] = []
        start = 0
        if table is None and (opened := _first(chunk, first_number)):
            table, start = opened
        while table and (not found or start < len(chunk.rows)):
            end, following, resume = _until_next(chunk, start, table)
            found.append((table, Records(chunk.lines[start:end], chunk.rows[start:end])))
            table, start = following or table, resume
        if table is None:
            return
        further = partial(_further, more, delimiter, first_number, table) if more else None
        for one, records in found:
            title = one.title if table.number > first_number else ""
            yield Table(one.number, one.line, one.block(records), delimiter, title, tuple(one.above), further=further)


def _further(more: _More, delimiter: str | None, first_number: int, table: _Open) -> Iterator[Table]:
    return _stacked(more(), delimiter, first_number, more, table)


def trimmed(row: Sequence[str]) -> list[str]:
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _first(chunk: Records, number: int) -> tuple[_Open, int] | None:
    """The first row that is about as wide as the rows of numbers below it is the header."""
    if header := _opens_plainly(chunk):
        return _Open(number, chunk.lines[0], header, 0, len(header) - 1), 1
    rows = ((place, cells) for place, row in enumerate(chunk.rows) if (cells := trimmed(row)))
    top = list(islice(rows, _LOOKED_AT))
    data = [cells for _, cells in top if any(map(is_number, cells)) and not cells[0].startswith(_COMMENT)]
    widths = Counter(len(cells) for cells in data or [cells for _, cells in top])
    if not widths:
        return None
    usual = max(widths, key=lambda width: (widths[width] * min(width, 3), width))
    above: list[str] = []
    for index, (place, cells) in enumerate(top[:HEADER_LINES]):
        if pivoted := _pivoted(chunk, place, number, above):
            return pivoted
        filled, below = sum(map(bool, cells)), top[index + 1][1] if index + 1 < len(top) else []
        titles = (_is_header(below) and len(below) > len(cells) and filled < 2) or _is_remark(cells, below)
        if (2 * filled > min(usual, 4) or len(cells) >= usual) and not titles:
            if _is_header(cells) or _heads_with_sizes(cells, below):
                return _opened(chunk, place, number, above)
            if len(cells) >= usual and not any(_is_header(c) and len(c) > usual for _, c in top[index:HEADER_LINES]):
                return _Open(number, 0, [""] * len(cells), 0, len(cells) - 1, above), place
        above.insert(0, " ".join(filter(None, cells)))
    return None


def _opens_plainly(chunk: Records) -> list[str] | None:
    rows = chunk.rows
    if len(rows) < 2 or not rows[1] or not rows[1][-1][:1].isdigit():
        return None
    header = _plain_header(tuple(rows[0]), len(rows[1]))
    return None if header and not header[0] and len(rows) > 2 and rows[2][-1:] == [""] else header


def _pivoted(chunk: Records, place: int, number: int, above: list[str]) -> tuple[_Open, int] | None:
    if not (pivot := pivots.find(list(map(trimmed, chunk.rows[place : place + pivots.MOST_ROWS])))):
        return None
    return _Open(number, chunk.lines[place], pivot.header, 0, len(pivot.header) - 1, above, pivot), place + pivot.height


@lru_cache(maxsize=64)
def _plain_header(row: tuple[str, ...], width: int) -> list[str] | None:
    """Most files start with one, and the files of a folder with the same."""
    cells = trimmed(row)
    plain = len(cells) == len(row) == len(set(cells)) == width and all(cells[1:]) and not cells[0].startswith(_COMMENT)
    return cells if plain and _is_header(cells) else None


def _is_remark(cells: Sequence[str], below: Sequence[str]) -> bool:
    """A comment is the header only if numbers follow it, as NumPy writes one."""
    if not cells[0].startswith(_COMMENT) or cells[0] == "#":
        return False
    return len(below) != len(cells) or _is_header(below) or below[0].startswith(_COMMENT)


def _is_header(cells: Sequence[str]) -> bool:
    return bool(cells) and not any(map(is_number, cells))


def _heads_with_sizes(cells: Sequence[str], below: Sequence[str]) -> bool:
    """`model,1,8,32`: whole numbers that rise, after a name."""
    numbers = [cell for cell in cells if is_number(cell)]
    if 2 * len(numbers) < len(cells) and len(numbers) < len(below) and sum(map(is_number, below)) > len(numbers):
        return True
    shares = [share for cell in numbers if (share := notations.share(cell)) is not None]
    if len(shares) == len(numbers) > 1 and not is_number(cells[0]):  # percentiles, or how much was pruned
        return shares == sorted(set(shares)) and (all(s % 5 == 0 for s in shares) or "%" not in "".join(below))
    if is_number(cells[0]) or len(numbers) < 2 or not all(re.fullmatch(r"\d+[kK]?", cell) for cell in numbers):
        return False
    sizes = [int(cell.lower().replace("k", "000")) for cell in numbers]
    return sizes == sorted(set(sizes))


def _opened(chunk: Records, place: int, number: int, above: list[str]) -> tuple[_Open, int]:
    """The table under this header row, and the place of its first row."""
    header, line, length = trimmed(chunk.rows[place]), chunk.lines[place], len(chunk.rows[place])
    header[0] = header[0].removeprefix("\ufeff")
    header[0] = header[0][1:].strip() if header[0].startswith("#") and len(header[0]) > 1 else header[0]
    start, below = place + 1, []
    for following in range(start, min(start + _LOOKED_AT, len(chunk.rows))):
        if below := trimmed(chunk.rows[following]):
            if not (joined := joined_header(header, below)):
                break
            header, start, length = joined, following + 1, max(length, len(chunk.rows[following]))
    # R writes no name above its column of row names.
    if len(below) == length + 1 == len(header) + 1 and below[0] == "1" and len(header) > 1:
        header, length = ["", *header], length + 1
    probe = next((at for at in reversed(range(min(len(below), len(header)))) if is_number(below[at])), len(header) - 1)
    return _Open(number, line, header, max(0, length - len(header)), probe, above), start


def joined_header(upper: Sequence[str], lower: Sequence[str]) -> list[str] | None:
    """A header with the row below it, if that holds its units or statistics, or the columns that it spans."""
    if not lower or (is_number(lower[-1]) and all(upper[1:])) or list(lower) == list(upper):
        return None
    filled = [cell for cell in lower if cell]
    if any(spelt.FAILURE.search(cell) for cell in filled) or any("." in cell and is_number(cell) for cell in filled):
        return None
    if any(_FINE_FIGURE.search(cell) for cell in filled):  # a line of a log, such as `net : 0.0125 sec`
        return None
    width = max(len(upper), len(lower))
    upper, lower = ([*row, *[""] * (width - len(row))] for row in (upper, lower))
    units = [cell.strip("()[]") for cell in lower]
    details = sum(bool(cell and (names.unit_alone(cell) or names.is_statistic(cell))) for cell in units)
    spans = "" in upper[1:] or len(set(upper[1:])) < width - 1
    only_fills = not any(top and cell for top, cell in zip(upper, lower, strict=True))
    if not (_is_header(filled) and (2 * details >= len(filled) or only_fills or (spans and all(lower[1:][-2:])))):
        return None
    joined, spanning = [], ""
    for top, cell, unit in zip(upper, lower, units, strict=True):
        spanning = top or (spanning if cell else "")
        if scale := unit and names.unit_alone(unit):
            cell = "" if _has_unit(spanning, scale) else f"({unit})"
        cell = "" if spelt.is_gap(cell) else cell
        joined.append(f"{spanning} {cell}".strip())
    return joined


def _has_unit(header: str, scale: names.Scale) -> bool:
    """`latency_ms` over `ms`. A `throughput` gains what it counts."""
    own = names.parse(header).scale
    return bool(own and own.shown and replace(own, spelt=scale.spelt) == scale)


def _until_next(chunk: Records, start: int, table: _Open) -> tuple[int, _Open | None, int]:
    """Where this table's rows end; the next table, if there is one; and where its rows start."""
    rows, probe, width = chunk.rows, table.probe, len(table.names)
    with suppress(IndexError):  # a short row needs the closer look too
        if not _WORDS.search("".join(map(itemgetter(probe), islice(rows, start, None)))):
            return len(rows), None, len(rows)
    for place in range(start, len(rows)):
        row = rows[place]
        if width <= len(row) <= width + table.spare and row[probe][:1].isdigit() and not _follows_title(rows, place):
            continue
        cells = trimmed(row)
        if (
            not cells
            or (len(cells) < 2 and width > 1)
            or cells[0].startswith(_COMMENT)
            or (cells == table.names and not _titles_above(chunk, start, place, width)[1])
        ):
            continue
        end, above = _titles_above(chunk, start, place, width)
        if end < place and (pivoted := _pivoted(chunk, place, table.number + 1, above)):
            return end, *pivoted
        below = next((found for other in rows[place + 1 : place + 5] if (found := trimmed(other))), [])
        if _starts_a_table(cells, below, table, set_off=end < place):
            following, resume = _opened(chunk, place, table.number + 1, above)
            return end, following if above or end < place else replace(following, above=table.above), resume
    return len(rows), None, len(rows)


def _follows_title(rows: Sequence[Sequence[str]], place: int) -> bool:
    return place > 0 and len(rows[place - 1]) == 1 < len(rows[place])


def _titles_above(chunk: Records, start: int, place: int, width: int) -> tuple[int, list[str]]:
    """The place of the first of the empty rows and titles above a row, and the titles, the nearest first."""
    above: list[str] = []
    while place > start and len(above) < HEADER_LINES:
        cells = trimmed(chunk.rows[place - 1])
        if cells and not (cells[0].startswith(_COMMENT) or (len(cells) == 1 < width and not is_number(cells[0]))):
            break
        above += [",".join(cells)] if cells else []
        place -= 1
    return place, above


def _starts_a_table(cells: list[str], below: list[str], table: _Open, set_off: bool) -> bool:
    """As against a row whose measurements failed or are missing."""
    if cells[0].removeprefix("\ufeff") == table.names[0] and cells[1:] == table.names[1:]:
        return True
    if not _is_header(cells):
        return set_off and cells[0] == table.names[0] and _heads_with_sizes(cells, below)
    named = [cell for cell in cells if not spelt.is_gap(cell)]
    shares = bool({cell.lower() for cell in table.names if cell} & {cell.lower() for cell in named})
    probed = cells[table.probe] if table.probe < len(cells) else ""
    if not any(map(is_number, below)) or (not shares and any(spelt.FAILURE.fullmatch(cell) for cell in cells)):
        return False
    quantity = names.parse(probed)
    whole = all(cells[1:]) and len(named) >= len(cells) - 1 and len(below) <= len(cells)
    return whole and (shares or (set_off and len(below) == len(cells)) or bool(quantity.scale and quantity.terms))


def _without_comments(records: Records) -> Records:
    if "#" not in "".join(map(itemgetter(0), filter(None, records.rows))):
        return records
    kept = [place for place, row in enumerate(records.rows) if not (row and re.match(r"#(?!\d|N/A)", row[0]))]
    return Records([records.lines[place] for place in kept], [records.rows[place] for place in kept])
