"""The tables of a JSON document, or of JSON Lines."""

import json
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from benchlake.ingest.columnar import Block
from benchlake.ingest.log import Log
from benchlake.ingest.readers.table.finding import nested
from benchlake.ingest.readers.table.finding.nested import Row
from benchlake.ingest.readers.table.finding.tables import BLOCK_CELLS, MAX_COLUMNS, Table


def document_tables(log: Log) -> Iterator[Table]:
    """A row's number stands for its line."""
    document = log.json()
    listed = isinstance(document, list) and len(document) > 1
    return _Tables(nested=not listed).of(enumerate(nested.rows(document), 1), {})


def line_tables(log: Log) -> Iterator[Table]:
    """Keys are columns from the line where they first appear."""
    return _line_tables(log, _Tables(nested=not log.name.endswith((".jsonl", ".ndjson"))))


def _line_tables(log: Log, tables: "_Tables") -> Iterator[Table]:
    for first, lines in log.blocks():
        bad: dict[int, str] = {}
        objects = _objects(lines, first, bad)
        for table in tables.of(((line, row) for line, item in objects for row in nested.rows(item)), bad):
            table.further = partial(_line_tables, log, tables)
            yield table


def _objects(lines: list[str], first: int, bad: dict[int, str]) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(lines, first):
        if line := line.strip():
            try:
                item = json.loads(line)
            except ValueError:
                item = None
            if isinstance(item, dict):
                yield number, item
            else:
                bad[number] = "it is not a whole JSON object"


class _Tables:
    """Rows at one path of keys are one table."""

    def __init__(self, nested: bool) -> None:
        self._nested = nested
        self._numbers: dict[tuple[str, ...], int] = {}
        self._names: dict[tuple[str, ...], dict[str, str]] = {}

    def of(self, rows: Iterable[tuple[int, Row]], bad: dict[int, str]) -> Iterator[Table]:
        waiting: dict[tuple[str, ...], list[tuple[int, dict[str, str]]]] = {}
        for line, (path, cells) in rows:
            self._names.setdefault(path, {}).update(cells)
            waiting.setdefault(path, []).append((line, cells))
            if len(waiting[path]) * len(self._names[path]) > BLOCK_CELLS or len(self._names[path]) > MAX_COLUMNS:
                yield self._table(path, waiting.pop(path), {})
        for place, (path, held) in enumerate(waiting.items()):
            yield self._table(path, held, {} if place else bad)
        if bad and not waiting and self._numbers:
            yield self._table(next(iter(self._numbers)), [], bad)

    def _table(self, path: tuple[str, ...], rows: list[tuple[int, dict[str, str]]], bad: dict[int, str]) -> Table:
        header = list(self._names[path])
        columns = [[cells.get(name, "") for _, cells in rows] for name in header]
        block = Block(header, [line for line, _ in rows], columns, bad)
        return Table(self._numbers.setdefault(path, len(self._numbers)), 0, block, nested=self._nested)
