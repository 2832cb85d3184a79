"""One configuration's rows as samples and summaries, numbered by round and iteration."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import compress
from math import isnan
from typing import Any, Self, TypeVar

from benchlake.ingest.columnar import Block, Numbers
from benchlake.ingest.decisions import Side
from benchlake.ingest.readers.table.deciding.layout import Layout
from benchlake.ingest.readers.table.labels import label
from benchlake.ingest.readers.table.metric_names import measure_of
from benchlake.ingest.readers.table.roles import RUN_COLUMNS
from benchlake.ingest.readers.table.values import ColumnValues
from benchlake.lake.labels import param_value, to_json
from benchlake.lake.records import Param, Run, Samples, Summary

T = TypeVar("T")
Record = Samples | Summary


@dataclass(slots=True)
class RowFacts:
    """What a block's rows say of all their values: the round's name, the time, and how many values a mean is of.

    Each `series` of a long table counts its rows apart. If they are `summarised`, each row is a round.
    """

    series: Hashable
    summarised: bool
    rounds: Sequence[Hashable] | None = None
    times: Sequence[float] | None = None
    counts: Sequence[int | None] | None = None

    @classmethod
    def of(cls, block: Block, layout: Layout, numbers: Numbers, series: Hashable) -> Self:
        rows = cls(series, layout.summarised)
        if names := [_parsed(block.columns[column.place]) for column in layout.rounds]:
            rows.rounds = list(zip(*names, strict=True)) if len(names) > 1 else names[0]
        if layout.clock:
            rows.times = numbers.at_once(block.columns[layout.clock.place], measure_of(layout.clock.name))
        if layout.count:
            rows.counts = [n if type(n) is int and n > 0 else None for n in _parsed(block.columns[layout.count.place])]
        return rows


@dataclass(slots=True, eq=False)
class Configuration:
    """The rows of one configuration so far. Its `key` is its `identity`, then a `suffix` for its table and its day."""

    labels: dict[str, Param]
    env: dict[str, Any]
    identity: dict[str, Param]
    suffix: str
    key: str
    started_at: datetime | None = None
    failures: int = 0
    _rounds: dict[Hashable, int] = field(default_factory=dict)
    _counts: dict[Hashable, list[int]] = field(default_factory=dict)  # of rows a round, for each series
    _sides: dict[Side, "Configuration"] = field(default_factory=dict)

    @property
    def round_count(self) -> int:
        return len(self._rounds)

    def beside(self, side: Side | None) -> "Configuration":
        """The configuration of one of a wide table's columns."""
        if side is None or side.role == "round":
            return self
        if side not in self._sides:
            own = {side.role: label(side.role, side.label)}
            identity = self.identity | own
            key = to_json(identity) + self.suffix
            self._sides[side] = Configuration(self.labels | own, self.env, identity, self.suffix, key, self.started_at)
        return self._sides[side]

    def place(
        self, size: int, names: Sequence[Hashable] | None, series: Hashable
    ) -> tuple[list[int] | None, Sequence[int]]:
        """Number the next rows: their rounds, if they name any, and their places in those."""
        counts = self._counts.setdefault(series, [0])
        if names is None:
            counts[0] += size
            return None, range(counts[0] - size, counts[0])
        numbers = [self._rounds.setdefault(name, len(self._rounds)) for name in names]
        counts += [0] * (len(self._rounds) - len(counts))
        iterations = []
        for number in numbers:
            iterations.append(counts[number])
            counts[number] += 1
        return numbers, iterations

    def run(self, made: Sequence[Record], error: str | None = None) -> Run:
        params = dict(self.labels)
        columns: dict[str, Any] = {name: params.pop(name) for name in RUN_COLUMNS if name in params}
        return Run(
            **columns,
            params=params,
            env=self.env,
            started_at=self.started_at,
            error=error,
            samples=[record for record in made if isinstance(record, Samples)],
            summaries=[record for record in made if isinstance(record, Summary)],
            key=f"{self.key} failure {self.failures}" if error else self.key,
        )


def records(
    target: Configuration,
    own: Sequence[ColumnValues],
    common: Sequence[ColumnValues],
    shared: RowFacts,
    rows: Sequence[int],
) -> list[Record]:
    """Nothing, unless one of a side's `own` columns has a value. A row with a statistic or an array is a round."""
    names, side = shared.rounds and at(shared.rounds, rows), own[0].column.side
    if side and side.role == "round":
        names = [(name, side.label) for name in names or [None] * len(rows)]
    rounds, iterations = target.place(len(rows), names, (shared.series, side))
    made: list[Record] = []
    for place, values in enumerate((*own, *common)):
        if place == len(own) and not made:
            break
        if values.column.name.statistic or values.spreads or values.arrays:
            made += _of_rounds(values, rows, rounds or iterations, shared.counts)
        elif shared.summarised and rounds is None:
            made += _samples(values, rows, iterations, 0, shared.times)
        else:
            made += _samples(values, rows, rounds or 0, iterations, shared.times)
    return made


def _samples(
    values: ColumnValues,
    rows: Sequence[int],
    rounds: int | Sequence[int],
    iterations: int | Sequence[int],
    times: Sequence[float] | None,
) -> list[Samples]:
    """NaN is a gap: it gives no record, but keeps its row's place."""
    assert values.column.measure
    numbers, times = at(values.numbers, rows), times and at(times, rows)
    if isnan(sum(numbers)):
        kept = [not isnan(number) for number in numbers]
        numbers, times = list(compress(numbers, kept)), times and list(compress(times, kept))
        rounds, iterations = (n if isinstance(n, int) else list(compress(n, kept)) for n in (rounds, iterations))
    return [Samples(values.column.measure.metric, numbers, rounds, iterations, times)] if numbers else []


def _of_rounds(
    values: ColumnValues, rows: Sequence[int], rounds: Sequence[int], counts: Sequence[int | None] | None
) -> list[Record]:
    assert values.column.measure
    metric, name = values.column.measure.metric, values.column.name
    statistic = name.statistic or ("mean" if values.spreads and name.second in (None, "std") else None)
    second = name.second or ("std" if statistic == "mean" else None)
    made: list[Record] = []
    for row, number in zip(rows, rounds, strict=True):
        value, count = values.numbers[row], counts[row] if counts else None
        if array := values.arrays.get(row):
            made.append(Samples(metric, array, number, range(len(array))))
        elif isnan(value):
            continue
        elif statistic:
            made.append(Summary(metric, statistic, value, count, number))
        else:
            made.append(Samples(metric, [value], number, 0))
        if second and row in values.spreads:
            made.append(Summary(metric, second, values.spreads[row], count, number))
    return made


def at(items: Sequence[T], rows: Sequence[int]) -> Sequence[T]:
    return items if len(rows) == len(items) else [items[row] for row in rows]


def _parsed(cells: Sequence[str]) -> list[Param]:
    return list(map({cell: param_value(cell) for cell in set(cells)}.__getitem__, cells))
