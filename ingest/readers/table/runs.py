"""Rows into runs: rows that are equal in run columns and parameters are one run, however far apart they lie."""

import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress
from math import isnan
from typing import Any, TypeVar

from benchlake.ingest.columnar import NUMBER_LIKE, Block, Numbers
from benchlake.ingest.reader import BadFile
from benchlake.ingest.readers.table.layout import Layout, lacking_unit
from benchlake.ingest.readers.table.names import RUN_COLUMNS, Value
from benchlake.lake.labels import device_name, param_value, to_json
from benchlake.lake.records import Param, Run, Samples, Summary

MAX_RUNS = 250_000
MAX_ROUNDS = 5_000_000
GAPS = frozenset(("", "-", "na", "n/a", "nan", "null"))
_TOTALS = frozenset(
    spelt(word)
    for word in ("total", "sum", "average", "avg", "mean", "median", "min", "max", "std", "stdev")
    for spelt in (str.lower, str.upper, str.title)
)

T = TypeVar("T")
H = TypeVar("H", bound=Hashable)
Places = tuple[int | Sequence[int], Sequence[int]]  # rounds and iterations


@dataclass(slots=True, eq=False)
class _Group:
    """The rows of one configuration so far."""

    labels: dict[str, Param]
    key: str
    rounds: dict[Param, int] = field(default_factory=dict)
    counts: dict[Value | None, list[int]] = field(default_factory=dict)  # of rows a round; in a long table, a metric

    def place(self, size: int, rounds: Sequence[Param] | None, series: Value | None = None) -> Places:
        """Number the next rows."""
        counts = self.counts.setdefault(series, [0])
        if rounds is None:
            self.rounds.setdefault("", 0)
            counts[0] += size
            return 0, range(counts[0] - size, counts[0])
        numbers = [self.rounds.setdefault(name, len(self.rounds)) for name in rounds]
        counts += [0] * (len(self.rounds) - len(counts))
        iterations = []
        for number in numbers:
            iterations.append(counts[number])
            counts[number] += 1
        return numbers, iterations


class Runs:
    """Turns each block of a file into pieces of runs."""

    def __init__(self, numbers: Numbers) -> None:
        self._numbers = numbers
        self._groups: dict[str, _Group] = {}
        self._rounds = 0

    def pieces(self, block: Block, layout: Layout) -> Iterator[Run]:
        if not (block := _without_totals(block, layout)).lines:
            return
        for column in layout.unitless:
            for line, cell in zip(block.lines, block.columns[column.place], strict=True):
                if NUMBER_LIKE.fullmatch(cell):
                    raise lacking_unit(column, line)
        values = [self._numbers.read(block, column.place, value.measure) for column, value in layout.values]
        kinds, long_values = self._long(block, layout) if layout.long else ([], [])
        rounds = _parsed(block.columns[layout.rounds[0].place]) if layout.rounds else None
        for group, rows in self._grouped(block, layout).items():
            self._rounds -= len(group.rounds)
            places = group.place(len(rows), rounds and _at(rounds, rows))
            parts: dict[str | None, list[Samples | Summary]] = defaultdict(list)  # by the header, in a wide table
            for (column, value), numbers in zip(layout.values, values, strict=True):
                header = column.written if column.place in layout.wide else None
                parts[header] += _records(value, _at(numbers, rows), places)
            for kind, some in _rows_by(_at(kinds, rows), rows).items() if kinds else ():
                if kind:
                    places = group.place(len(some), rounds and _at(rounds, some), kind)
                    parts[None] += _records(kind, _at(long_values, some), places)
            self._rounds += len(group.rounds)
            yield from (_run(group, layout.rules.wide, header, part) for header, part in parts.items() if part)
        if self._rounds > MAX_ROUNDS:
            raise BadFile(
                f"it has over {MAX_ROUNDS:,} rounds, the limit. Split it, or ignore that column with --column"
            )

    def _long(self, block: Block, layout: Layout) -> tuple[list[Value | None], list[float]]:
        """What each row of a long table holds, without its unit, and its stored value."""
        metric, place, *unit = layout.long
        kinds: list[Value | None] = [None] * len(block.lines)
        values = [0.0] * len(block.lines)
        names = zip(*(block.columns[column] for column in (metric, *unit)), strict=True)
        for name, rows in _rows_by(names, range(len(kinds))).items():
            if value := layout.long_value(*name):
                kind = value.converted()
                for row, number in zip(rows, self._numbers.read(block.take(rows), place, value.measure), strict=True):
                    kinds[row], values[row] = kind, number
            else:
                cause = f"'{' '.join(name).strip()[:60]}' is no known metric and unit. --value can name it"
                block.bad.update((block.lines[row], cause) for row in rows)
        return kinds, values

    def _grouped(self, block: Block, layout: Layout) -> dict[_Group, Sequence[int]]:
        """The places of each configuration's rows."""
        every = range(len(block.lines))
        columns = [block.columns[column.place] for column in layout.labels]
        if all(cells.count(cells[0]) == len(cells) for cells in columns):
            return {self._group([cells[0] for cells in columns], layout): every}
        groups: dict[_Group, Sequence[int]] = {}
        for cells, rows in _rows_by(zip(*columns, strict=True), every).items():
            group = self._group(cells, layout)
            groups[group] = sorted([*groups[group], *rows]) if group in groups else rows  # cpu and CPU, 8 and 8.0
        if len(self._groups) * max(1, len(layout.wide)) > MAX_RUNS:
            most = max(layout.labels, key=lambda column: len(set(block.columns[column.place])))
            raise BadFile(
                f"it has over {MAX_RUNS:,} runs, the limit for one table. The column '{most.written}' varies most: "
                f"pass --column {most.option}=ignore, or --value if it is a measurement"
            )
        return groups

    def _group(self, cells: Sequence[str], layout: Layout) -> _Group:
        labels = {
            column.role: _label(column.role, cell if column.role in RUN_COLUMNS else self._numbers.respelt(cell))
            for column, cell in zip(layout.labels, cells, strict=True)
            if cell
        }
        key = to_json(labels)
        return self._groups.get(key) or self._groups.setdefault(key, _Group(labels, key))


def _without_totals(block: Block, layout: Layout) -> Block:
    """A spreadsheet's `Average` in place of a run's number would pass for one more sample."""
    for column in layout.counters:
        cells = block.columns[column.place]
        if not _TOTALS.isdisjoint(cells):
            totals = {line: cell for line, cell in zip(block.lines, cells, strict=True) if cell in _TOTALS}
            block.bad.update({line: f"its '{cell}' is of other rows, and no sample" for line, cell in totals.items()})
            block = block.take([row for row, line in enumerate(block.lines) if line not in totals])
    return block


def _label(role: str, cell: str) -> Param:
    cell = unicodedata.normalize("NFC", cell)  # macOS spells é in two parts
    if role in RUN_COLUMNS:
        return device_name(cell) if role == "device" else cell
    return param_value(cell)


def _parsed(cells: Sequence[str]) -> list[Param]:
    return list(map({cell: param_value(cell) for cell in set(cells)}.__getitem__, cells))


def _rows_by(keys: Iterable[H], rows: Sequence[int]) -> dict[H, list[int]]:
    found = defaultdict(list)
    for key, row in zip(keys, rows, strict=True):
        found[key].append(row)
    return found


def _at(items: Sequence[T], rows: Sequence[int]) -> Sequence[T]:
    return items if len(rows) == len(items) else [items[row] for row in rows]


def _records(value: Value, numbers: Sequence[float], places: Places) -> Sequence[Samples | Summary]:
    """NaN is a gap: it gives no record, but keeps its row's place."""
    metric, (rounds, iterations) = value.measure.metric, places
    if isnan(sum(numbers)):
        kept = [not isnan(number) for number in numbers]
        numbers, iterations = list(compress(numbers, kept)), list(compress(iterations, kept))
        rounds = rounds if isinstance(rounds, int) else list(compress(rounds, kept))
    if value.statistic:
        return [Summary(metric, value.statistic, number) for number in numbers]
    return [Samples(metric, numbers, rounds, iterations)] if numbers else []


def _run(group: _Group, wide: str | None, header: str | None, records: list[Samples | Summary]) -> Run:
    params = {**group.labels, wide: _label(wide, header)} if wide and header else dict(group.labels)
    key = to_json(params) if header else group.key
    columns: dict[str, Any] = {name: params.pop(name) for name in RUN_COLUMNS if name in params}
    return Run(
        **columns,
        params=params,
        samples=[record for record in records if isinstance(record, Samples)],
        summaries=[record for record in records if isinstance(record, Summary)],
        key=key,
    )
