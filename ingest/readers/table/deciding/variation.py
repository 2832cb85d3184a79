"""The columns that their names leave in doubt, settled by how they vary with the others.

A swept setting and a measurement both differ between rows. Taking the first for the second would pool unlike runs,
so a column stays a parameter unless something shows that it was measured.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, permutations
from math import isclose

from benchlake.ingest.columnar import Block
from benchlake.ingest.decisions import Use
from benchlake.ingest.readers.table import cells as spelt
from benchlake.ingest.readers.table import roles
from benchlake.ingest.readers.table.deciding.columns import LABELLING, Column
from benchlake.ingest.readers.table.deciding.profile import Content
from benchlake.metrics import HERTZ

_MANY_ROWS, _MOST_DETAILS, _MOST_SETTINGS = 20, 50, 16
_PATH = re.compile(r".*[/\\].*\.\w{1,12}")
_STAMP = re.compile(r"1\d{9,12}|20\d\d-?\d\d-?\d\d[-_T ]?\d\d[-_:]?\d\d(?:[-_:]?\d\d)?|[0-9a-f]{8}-[0-9a-f-]{27}")
_ON_THE_CPU = re.compile(r"cpu(?![a-z])(?!.?offload)|.*[\W_]cpu$", re.IGNORECASE)
_AMONG_REPEATS = "it differs between rows whose other labels agree"


class RowGroups:
    """The rows, parted by some of their columns."""

    def __init__(self, block: Block, numbers: Sequence[int] | None = None, count: int = 1) -> None:
        self._block, self.count = block, count
        self.numbers = numbers or [0] * len(block.lines)

    def by(self, *columns: Column) -> "RowGroups":
        return self.by_cells(*(self._block.columns[column.place] for column in columns))

    def by_cells(self, *columns: Sequence[str]) -> "RowGroups":
        seen: dict[tuple[object, ...], int] = {}
        rows = zip(self.numbers, *columns, strict=True)
        return RowGroups(self._block, [seen.setdefault(row, len(seen)) for row in rows], len(seen))


def needs_rows(columns: Sequence[Column]) -> bool:
    """If not, any one row will do to `settle` them."""
    measured = sum(column.is_measured for column in columns)
    waiting = (c for c in columns if c.doubtful and not c.profile.constant and not (c.is_measured and measured == 1))
    return any(waiting) or any(map(_is_varying_text, columns))


def settle(columns: Sequence[Column], block: Block) -> list[Column]:
    columns = _with_true_device(_with_terms_of_speedup(columns, block), block)
    settled, around = list(columns), _Surroundings(columns, block)
    groups = RowGroups(block).by(*(c for c in columns if c.use in LABELLING and not c.doubtful))
    waiting = [column for column in columns if column.doubtful and not column.is_measured]
    for column in sorted(waiting, key=lambda c: (c.use is Use.REPEAT, not _is_setting(c), not c.profile.round)):
        finer = groups.by(column)
        settled[column.place] = decided = _number(column, _Evidence(column, around, groups, finer))
        groups = finer if decided.use is Use.PARAMETER else groups
    for column in columns:
        if column.doubtful and column.is_measured:
            settled[column.place] = _clock(column, settled, block, groups)
    return _without_details(settled, around)


def _with_terms_of_speedup(columns: Sequence[Column], block: Block) -> list[Column]:
    """Two columns were measured, however round their numbers, if a speedup is the one over the other in every row."""

    def numbers(column: Column) -> list[float]:
        figures = map(spelt.figure, block.columns[column.place][:_MANY_ROWS])
        return [spelt.roughly(found.number) if found else 0 for found in figures]

    speedup = next((c for c in columns if c.is_measured and "speedup" in c.name.words and not c.profile.constant), None)
    free = [c for c in columns if c.doubtful and c.use is Use.PARAMETER and not _is_setting(c)][:_MANY_ROWS]
    for pair in permutations(free, 2) if speedup else ():
        rows = [row for row in zip(*map(numbers, (*pair, speedup or pair[0])), strict=True) if all(row)]
        if len(rows) > 2 and all(isclose(a / b, ratio, rel_tol=0.02) for a, b, ratio in rows):
            return [c.becomes(Use.MEASUREMENT, "a speedup is made of it") if c in pair else c for c in columns]
    return list(columns)


def _with_true_device(columns: list[Column], block: Block) -> list[Column]:
    """The machine's one GPU is not the device of rows that say that they ran on the CPU."""
    card = next((c for c in columns if c.target == "device" and "gpu" in c.name.words and c.profile.constant), None)
    texts = (block.columns[column.place][:_MOST_DETAILS] for column in columns if _is_varying_text(column))
    if card and not card.given and any(_ON_THE_CPU.match(cell) for cells in texts for cell in cells):
        columns[card.place] = card.becomes(Use.PARAMETER, "some rows ran on the CPU", card.key)
    return columns


class _Surroundings:
    """What is known of a table before its doubtful columns are. One that is `itemised` has a row for each request."""

    def __init__(self, columns: Sequence[Column], block: Block) -> None:
        self.block = block
        self.first_measured = next((column.place for column in columns if column.is_measured), None)
        self.counters = [column for column in columns if column.use in (Use.ROUND, Use.STEP)]
        self.stepped = any(counter.use is Use.STEP for counter in self.counters)
        # A counter that never starts again tells the rows apart whatever they are, and so shows nothing.
        self.restarts = bool(self.counters) and RowGroups(block).by(*self.counters).count < len(block.lines)
        self.itemised = any(c.use is Use.REPEAT and not c.plain.startswith(("unnamed", "index")) for c in columns)


class _Evidence:
    """How one column varies. It `splits` rows that the labels so far leave together, and is `trailing` the results."""

    def __init__(self, column: Column, around: _Surroundings, groups: RowGroups, finer: RowGroups) -> None:
        self.cells = around.block.columns[column.place]
        rows, counts, first = len(self.cells), Counter(self.cells), around.first_measured
        self.alone, self.itemised, self.splits = first is None, around.itemised, finer.count > groups.count
        self.trailing = 0 < column.place == len(around.block.names) - 1 if first is None else column.place > first
        # Each value as often as every other is the mark of a grid.
        self.gridded = len(set(counts.values())) == 1 and len(counts) < rows
        self.scattered = rows >= _MANY_ROWS and len(counts) > min(rows / 3, 2 * _MANY_ROWS) and not self.gridded
        repeated = around.restarts or (around.stepped and len(counts) > 2 and not column.profile.round)
        self.among_repeats = repeated and self.splits and not self.gridded and groups.by(*around.counters).count == rows

    @property
    def is_swept(self) -> bool:
        """A few values, of which each comes again to the last digit, or which were taken in order."""
        counts = Counter(self.cells)
        if len(counts) > _MOST_SETTINGS or not self.splits or self.alone:
            return False
        if min(counts.values()) > 1:
            return self.gridded or not self.trailing
        numbers = list(map(spelt.roughly, counts))
        return len(numbers) > 2 and not self.trailing and numbers in (sorted(numbers), sorted(numbers, reverse=True))

    @property
    def counts_up(self) -> bool:
        first = 0 if self.cells[0] == "0" else 1
        return all(cell == str(number) for number, cell in enumerate(self.cells, first))


def _is_setting(column: Column) -> bool:
    named = any(pattern.fullmatch(column.plain) for pattern in (roles.SETTING, roles.VERSION, roles.HYPERPARAMETER))
    return bool(named or roles.parameter(column.plain, True) or (len(column.plain) == 1 and column.plain != "y"))


def _number(column: Column, seen: _Evidence) -> Column:
    if column.use is Use.REPEAT:
        swept = column.profile.round and seen.splits and "0" not in seen.cells and not _in_sequence(seen.cells)
        return column.becomes(Use.PARAMETER, "numbers that someone chose", "size") if swept else column
    if not _is_setting(column) and len(seen.cells) >= 1.5 * _MANY_ROWS and seen.counts_up:
        return column.becomes(Use.REPEAT, "it counts up")
    if reason := _why_measured(column, seen):
        measured = column.becomes(Use.MEASUREMENT, reason)
        return replace(measured, name=column.name.scaled(column.name.scale or column.profile.scale))
    return replace(column, doubtful=False)


def _why_measured(column: Column, seen: _Evidence) -> str | None:
    cells, name = column.profile, column.name
    if cells.content is Content.NOTHING or (roles.VERSION.fullmatch(column.plain) and not cells.precise):
        return None
    if name.is_quantity or cells.scale:
        chosen = name.unit is HERTZ or name.statistic or (cells.whole and name.stem == ("precision",))
        if seen.among_repeats or (seen.splits and seen.trailing and name.terms and not seen.gridded and not chosen):
            return _AMONG_REPEATS
        follows = not seen.splits and not cells.constant and not chosen and "temperature" not in name.stem
        return "its name is a quantity's" if follows or (seen.alone and name.terms and not seen.gridded) else None
    if roles.TALLY.fullmatch(column.plain):
        return "its name is an outcome's"
    if _is_setting(column):
        return _why_not_set(column, seen)
    if seen.among_repeats:
        return _AMONG_REPEATS
    if roles.OUTCOME.fullmatch(column.plain) and not (seen.gridded and seen.splits):
        return "its name is an outcome's"
    if cells.round:
        return None
    if not cells.whole:
        coarse = all(len(cell.strip("-0.").replace(".", "")) <= 2 for cell in seen.cells) and not seen.alone
        swept = (seen.gridded or coarse) and seen.splits and not cells.precise and not seen.trailing
        return None if swept or (seen.is_swept and not coarse) else "its numbers have many digits"
    if seen.splits:
        return _AMONG_REPEATS if seen.scattered or (seen.itemised and not seen.gridded) else None
    return "uneven numbers among the results" if seen.trailing and not cells.constant else None


def _why_not_set(column: Column, seen: _Evidence) -> str | None:
    """A learning rate on a schedule, the length of each answer, or a model's size."""
    cells = column.profile
    if seen.among_repeats and not (cells.round and cells.whole):
        return _AMONG_REPEATS
    if roles.HYPERPARAMETER.fullmatch(column.plain):
        return None
    counted = column.target in ("prompt_tokens", "output_tokens") or column.name.words[-1:] in (("len",), ("length",))
    uneven = not cells.round or any(cell[-1:] in ("3", "7", "9") for cell in seen.cells)
    if counted and uneven and seen.splits and (seen.itemised or seen.scattered):
        return _AMONG_REPEATS
    if column.target == "output_tokens" and uneven and not cells.constant and not (seen.splits and seen.gridded):
        return "a model stops when it likes"
    if cells.round or (len(column.plain) == 1 and not seen.trailing):
        return None
    if not seen.splits and (cells.precise or (not cells.whole and roles.SIZE.fullmatch(column.plain))):
        return "its numbers have many digits"
    return None


def _in_sequence(cells: Sequence[str]) -> bool:
    """As an index is, even with some rows left out."""
    numbers = [float(cell) for cell in cells if cell.isdecimal()]
    return not numbers or max(numbers) - min(numbers) < 1.5 * len(numbers)


def _clock(column: Column, columns: Sequence[Column], block: Block, groups: RowGroups) -> Column:
    """A `time` that only ever rises, beside other measurements, says when they were taken."""
    column = replace(column, doubtful=False)
    if not any(other.is_measured and other.place != column.place for other in columns):
        return column
    series: dict[int, list[float]] = {}
    for number, cell in zip(groups.numbers, block.columns[column.place], strict=True):
        if found := spelt.figure(cell) or spelt.duration(cell):
            series.setdefault(number, []).append(spelt.roughly(found.number))
    rising = all(a <= b for times in series.values() for a, b in pairwise(times))
    size = sum(map(len, series.values())) / max(len(series), 1)
    if column.profile.content is Content.DURATIONS:
        by_day = any(other.use is Use.DATE for other in columns) or (rising and size >= 3)
        return column.becomes(Use.IGNORED, "a time of day") if by_day else column
    stepped = any(other.use is Use.STEP for other in columns)
    if not rising or size < (4 if stepped else 6) or any(t[-1] < 3 * t[0] or t[-1] == 0 for t in series.values()):
        return column
    if stepped:
        name = replace(column.name, stem=("time", "since", "start"))
        return replace(column, name=name, reason="it rises with every step")
    return column.becomes(Use.CLOCK if column.name.scale else Use.IGNORED, "it only ever rises, as a clock does")


def _is_varying_text(column: Column) -> bool:
    cells = column.profile
    varies = not cells.constant or (cells.gaps and roles.REMARK.fullmatch(column.plain) is not None)
    text = cells.content is Content.TEXT and column.use is Use.PARAMETER
    return varies and text and not column.given and column.target != "commit"


def _without_details(columns: list[Column], around: _Surroundings) -> list[Column]:
    """A path, a remark or a name made of the other labels would keep repeats apart, and rivals from being paired."""
    block, labels = around.block, [column for column in columns if column.use in (Use.LABEL, Use.PARAMETER)]
    texts = list(filter(_is_varying_text, labels))[:_MOST_DETAILS]
    details = {column.place: kind for column in texts if (kind := _kind_of_detail(column, labels, block))}
    if not details:
        return columns
    groups = RowGroups(block).by(*(column for column in labels if column.place not in details))
    for place, kind in details.items():
        column, repeats = columns[place], groups.by(*around.counters) if around.restarts else groups
        if groups.by(column).count == groups.count:
            columns[place] = column.becomes(Use.ENVIRONMENT, f"{kind}, which parts no runs")
        elif repeats.by_cells([_STAMP.sub("", cell) for cell in block.columns[place]]).count == repeats.count:
            columns[place] = column.becomes(Use.REPEAT, f"{kind}, which only tells repeats apart")
        elif around.itemised and column.profile.serial and roles.OUTPUT_PATH.fullmatch(column.plain):
            columns[place] = column.becomes(Use.REPEAT, "each repeat wrote a file of its own")
        else:
            groups = groups.by(column)
    return columns


def _kind_of_detail(column: Column, labels: Sequence[Column], block: Block) -> str | None:
    cells = block.columns[column.place]
    rows = [row for row, cell in enumerate(cells[:_MANY_ROWS]) if cell]
    if roles.REMARK.fullmatch(column.plain):
        return "a remark"
    if roles.OUTPUT_PATH.fullmatch(column.plain) or all(_PATH.fullmatch(cells[row][:500]) for row in rows):
        return "a path"
    if all(_STAMP.search(cells[row]) for row in rows) and not roles.VERSION.fullmatch(column.plain):
        return "a name with a time in it" if roles.RUN_NAME.fullmatch(column.plain) else None
    parts = [block.columns[other.place] for other in labels if not other.profile.constant and other is not column]
    held = sum(all(part[row].lower() in cells[row].lower() != part[row].lower() for row in rows) for part in parts)
    return "a name made of other labels" if held >= 2 else None
