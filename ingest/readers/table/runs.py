"""Rows into runs: rows that are equal in run columns and parameters are one run, however far apart they lie."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from benchlake.ingest import dates
from benchlake.ingest.columnar import Block, Numbers
from benchlake.ingest.decisions import Side
from benchlake.ingest.log import Log
from benchlake.ingest.readers.table import totals, values
from benchlake.ingest.readers.table.deciding.columns import Column, Rules
from benchlake.ingest.readers.table.deciding.layout import Layout
from benchlake.ingest.readers.table.labels import Labeller, label
from benchlake.ingest.readers.table.names import SPREAD
from benchlake.ingest.readers.table.records import Configuration, RowFacts, records
from benchlake.ingest.readers.table.values import ColumnValues
from benchlake.ingest.refusals import BadFile
from benchlake.lake.labels import param_value, to_json
from benchlake.lake.records import SPARED, Param, Run
from benchlake.notices import Option, Phrase, counted

MAX_RUNS = 250_000
MAX_ROUNDS = 5_000_000
MAX_LABELS = 2_500_000  # of all runs together; each takes up to about 200 bytes of memory
MAX_FAILURES = 100  # failed runs of one configuration
SECTION = "section"  # what a table's heading or sheet is called, as if it were a column

H = TypeVar("H", bound=Hashable)


@dataclass
class Reading:
    """One table of the file."""

    layout: Layout
    numbers: Numbers
    labellers: list[Labeller]
    title: str
    day_first: bool | None

    @classmethod
    def of(cls, layout: Layout, block: Block, numbers: Numbers, title: str) -> "Reading":
        numbers.settle(block, [column.place for column in layout.values])
        labellers = [Labeller(column, block, numbers) for column in layout.labels]
        date = layout.date
        day_first = dates.day_comes_first(set(block.columns[date.place]), date.target) if date else None
        return cls(layout, numbers, labellers, title, day_first)


class Runs:
    """Turns each block of a file into pieces of runs."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._configurations: dict[str, Configuration] = {}
        self._first_days: dict[str, str] = {}
        self._first_title: str | None = None
        self._title_role = dict(Rules.of(log.hints).columns).get(SECTION, SECTION)
        self._rounds = 0
        self.is_provisional = False  # more rows may show that a total is a name, or that a NaN is a gap

    def pieces(self, block: Block, table: Reading) -> Iterator[Run]:
        layout = table.layout
        if summing := totals.places(block, layout):
            self.is_provisional = True
            lines = ", ".join(str(block.lines[row]) for row in sorted(summing)[:10])
            self._log.say(f"{counted(len(summing), 'row')} of totals or averages left out, at line {lines}")
            block = block.take([row for row in range(len(block.lines)) if row not in summing])
        for series, rows, columns in _series(block, table) if block.lines else ():
            yield from self._pieces(rows, table, columns, series)
        if self._rounds > MAX_ROUNDS:
            cause = "it has over {:,} rounds, the limit. Split it, or ignore that column with {}"
            raise BadFile(Phrase(cause, MAX_ROUNDS, Option("column")))

    def _pieces(self, block: Block, table: Reading, columns: list[ColumnValues], series: Hashable) -> Iterator[Run]:
        layout = table.layout
        failed = _failed_rows(block, layout, columns)
        sides: dict[Side | None, list[ColumnValues]] = defaultdict(list)
        for column in columns:
            sides[column.column.side].append(column)
        # What a wide table says of a whole row, such as a model's size, holds for each of its sides.
        rivals = not layout.rules.wide and any(side and side.role != "round" for side in sides)
        common = [values for values in sides.get(None, ()) if rivals and not values.column.name.is_speed]
        if common:
            sides[None] = [values for values in sides[None] if values.column.name.is_speed]
        shared = RowFacts.of(block, layout, table.numbers, series)
        doubtful = [column for column in columns if column.nans]
        self.is_provisional |= bool(doubtful)
        # A history has to know of a night that gave no value. A file of nothing but bad lines is still refused.
        keeps_blanks = self._is_history(layout) and any(line not in block.bad for line in block.lines)
        for configuration, rows in self._grouped(block, table).items():
            for column in doubtful:
                column.failures |= _divergences(column, rows, shared.rounds)
            for side, own in sides.items():
                target = configuration.beside(side)
                self._rounds -= target.round_count
                made = records(target, own, common if side else [], shared, rows) if own else []
                self._rounds += target.round_count
                failures = list(_failures(own, failed, rows)) if own else []
                if made or (own and keeps_blanks and not failures):
                    yield target.run(made)
                for row, cause in failures:
                    yield from self._failure(target, f"{cause} (line {block.lines[row]})", _spared(own, row))

    def _is_history(self, layout: Layout) -> bool:
        return layout.by_day or "commit" in (*self._log.labels.params, *(column.target for column in layout.labels))

    def _failure(self, configuration: Configuration, error: str, spared: Sequence[str]) -> Iterator[Run]:
        configuration.failures += 1
        if configuration.failures <= MAX_FAILURES:
            run = configuration.run([], error)
            yield replace(run, env={**run.env, SPARED: spared}) if spared else run
        else:
            self._log.say(f"only the first {MAX_FAILURES} failures of a configuration are stored as failed runs")

    def _grouped(self, block: Block, table: Reading) -> dict[Configuration, Sequence[int]]:
        """The places of each configuration's rows."""
        layout, every = table.layout, range(len(block.lines))
        columns = [block.columns[column.place] for column in layout.labels]
        columns += [_other_statuses(block, column) for column in layout.statuses]
        if layout.by_day and layout.date:
            cells = block.columns[layout.date.place]
            columns.append(list(map({cell: dates.day(cell) for cell in set(cells)}.__getitem__, cells)))
        found: dict[tuple[str, ...], Sequence[int]] = {tuple(cells[0] for cells in columns): every}
        if not all(cells[0] == cells[-1] and cells.count(cells[0]) == len(cells) for cells in columns):
            found = dict(rows_by(zip(*columns, strict=True), every))
        groups: dict[Configuration, Sequence[int]] = {}
        for labels, rows in found.items():
            group = self._configuration(labels, table)
            groups[group] = sorted([*groups[group], *rows]) if group in groups else rows  # cpu and CPU, 8 and 8.0
            if layout.date and group.started_at is None:
                self._date(group, block.columns[layout.date.place][rows[0]], table)
        limit = min(MAX_RUNS, MAX_LABELS // max(len(layout.labels), 1))
        if len(self._configurations) * layout.side_count > limit:
            most = max(layout.labels or layout.columns, key=lambda column: len(set(block.columns[column.place])))
            cause = (
                "it has over {:,} runs, the limit for a table of these columns. The column '{}' varies most: "
                "pass {}, or {} if it is a measurement"
            )
            drop = Option("column", {most.key: "ignore"})
            raise BadFile(Phrase(cause, limit, most.written, drop, Option("value")))
        return groups

    def _date(self, group: Configuration, cell: str, table: Reading) -> None:
        group.started_at = dates.moment(cell, table.day_first)
        if group.started_at is None and table.layout.date:
            dates.note_if_unordered(self._log, table.layout.date.key, cell, table.day_first)

    def _configuration(self, cells: Sequence[str], table: Reading) -> Configuration:
        layout = table.layout
        identity: dict[str, Param] = {}
        labels: dict[str, Param] = {}
        env: dict[str, Any] = {}
        for column, labeller, cell in zip(layout.labels, table.labellers, cells, strict=False):
            if (own := labeller.identity(cell)) is not None:
                identity[column.target] = own
                (env if labeller.is_env(cell) else labels)[column.target] = labeller.value(cell, own)
        for column, cell in zip(layout.statuses, cells[len(layout.labels) :], strict=False):
            if cell:
                identity[column.key] = labels[column.key] = param_value(cell)
        # The first title is in no key, since a table may gain it only when others follow.
        self._first_title = table.title if self._first_title is None else self._first_title
        if table.title and self._title_role != "ignore":
            role = "table" if self._title_role in labels else self._title_role
            labels[role] = table.title if role in (SECTION, "table") else label(role, table.title)
        suffix = f" in {table.title}" if table.title != self._first_title else ""
        key = to_json(identity) + suffix
        # Only a later day is in the key, so that rows that are appended leave the keys of the others alone.
        if layout.by_day and self._first_days.setdefault(key, cells[-1]) != cells[-1]:
            key, suffix = f"{key} on {cells[-1]}", f"{suffix} on {cells[-1]}"
        if key not in self._configurations:
            self._configurations[key] = Configuration(labels, env, identity, suffix, key)
        return self._configurations[key]


def _series(block: Block, table: Reading) -> Iterator[tuple[Hashable, Block, list[ColumnValues]]]:
    """The rows with their values. A long table gives the rows of each metric apart, since each is counted apart."""
    layout, numbers = table.layout, table.numbers
    if not ((layout.metric or layout.unit) and any(map(layout.depends_on_row, layout.values))):
        yield None, block, [values.read(block, column, numbers) for column in layout.values]
        return
    blank = [""] * len(block.lines)
    said = zip(
        *(block.columns[column.place] if column else blank for column in (layout.metric, layout.unit)), strict=True
    )
    alike: dict[Hashable, list[tuple[list[Column], list[int]]]] = defaultdict(list)
    for (metric, unit), rows in rows_by(said, range(len(blank))).items():
        columns = [layout.in_row(c, metric, unit) if layout.depends_on_row(c) else c for c in layout.values]
        columns = [column for column in columns if column.name.statistic != SPREAD]
        alike[tuple(column.decision().result for column in columns)].append((columns, rows))
    for series, parts in alike.items():
        rows = sorted(row for _, own in parts for row in own)
        places = {row: place for place, row in enumerate(rows)}
        whole = [ColumnValues(column, [math.nan] * len(rows)) for column in parts[0][0]]
        for columns, own in parts:
            some = block.take(own)
            for merged, column in zip(whole, columns, strict=True):
                merged.put(values.read(some, column, numbers), [places[row] for row in own])
        yield series, block.take(rows), whole


def _failed_rows(block: Block, layout: Layout, columns: Sequence[ColumnValues]) -> dict[int, str]:
    """The rows whose status is a failure, with its cause. Their numbers measure nothing, and are taken out."""
    failed: dict[int, str] = {}
    for column in layout.statuses:
        cells = block.columns[column.place]
        if causes := {cell for cell in set(cells) if values.has_failed(column, cell)}:
            for row in (row for row, cell in enumerate(cells) if cell in causes):
                cause = f"{column.written}: {cells[row][:500]}"
                failed[row] = f"{failed[row]}; {cause}" if row in failed else cause
    for row in failed:
        block.bad.pop(block.lines[row], None)
        for own in columns:
            own.numbers[row] = math.nan
            own.arrays.pop(row, None)
    return failed


def _divergences(column: ColumnValues, rows: Sequence[int], rounds: Sequence[Hashable] | None) -> dict[int, str]:
    """The row where each round's loss turned NaN. If one ever comes back, NaN only means that none was logged."""
    first: dict[Hashable, int] = {}
    measured = False
    for row in rows:
        name = rounds[row] if rounds else None
        if row in column.nans:
            first.setdefault(name, row)
        elif not math.isnan(column.numbers[row]):
            if name in first:
                return {}
            measured = True
    return dict.fromkeys(first.values(), f"{column.column.written} is NaN") if measured else {}


def _other_statuses(block: Block, column: Column) -> list[str]:
    """The cells of a status column that say neither success nor failure, and so are labels."""
    cells = block.columns[column.place]
    kept = {cell: cell if values.has_failed(column, cell) is None else "" for cell in set(cells)}
    return list(map(kept.__getitem__, cells))


def _failures(
    columns: Sequence[ColumnValues], failed: dict[int, str], rows: Sequence[int]
) -> Iterator[tuple[int, str]]:
    found = [failed, *(column.failures for column in columns)]
    for row in rows if any(found) else ():
        if cause := next((causes[row] for causes in found if row in causes), None):
            yield row, cause


def _spared(columns: Sequence[ColumnValues], row: int) -> list[str]:
    """The metrics of which a row has a value, although another of its cells tells of a failure."""
    measured = [(own.column.measure.metric, own) for own in columns if own.column.measure]
    failed = {metric for metric, own in measured if row in own.failures}
    return sorted({metric for metric, own in measured if not math.isnan(own.numbers[row])} - failed)


def rows_by(keys: Iterable[H], rows: Sequence[int]) -> dict[H, list[int]]:
    found = defaultdict(list)
    for key, row in zip(keys, rows, strict=True):
        found[key].append(row)
    return found
