"""The header and the blocks of a CSV or TSV, a JSON Lines and a Parquet file."""

import io
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from benchlake.ingest import columnar
from benchlake.ingest.columnar import NUMBER_LIKE, Block
from benchlake.ingest.delimited import DELIMITERS, HEADER_LINES, Header
from benchlake.ingest.log import Log, check_size
from benchlake.ingest.reader import BadFile, Declined
from benchlake.ingest.readers.table.layout import Rules, layout, no_value_column
from benchlake.ingest.readers.table.names import TELLTALE

MAX_COLUMNS = 10_000
_BLOCK_CELLS = 1_000_000


@dataclass(frozen=True)
class Table:
    """`delimiter` is None where numbers are stored as such."""

    rules: Rules
    blocks: Callable[[], Iterator[Block]]
    delimiter: str | None = None


@lru_cache(maxsize=1)  # a file is read straight after it is recognised
def open_table(log: Log) -> Table:
    """A file that has a value column, or `Declined`."""
    rules = Rules.of(log.hints)
    if log.name.endswith(".parquet") or log.head_bytes.startswith(b"PAR1"):
        with _parquet(log) as file:
            _require_values(_parquet_names(file), rules)
        return Table(rules, lambda: _parquet_blocks(log))
    top = log.top(HEADER_LINES)
    if log.first_line.startswith("{") and not log.name.endswith((".csv", ".tsv")):
        rows = _objects(enumerate(top.split("\n") + log.head.split("\n")[HEADER_LINES:]), {})
        _require_values(list({name: None for _, row in rows for name in row}), rules)
        return Table(rules, lambda: _json_blocks(log))
    if header := _header(top, rules):
        return Table(rules, lambda: columnar.blocks(log, header), header.delimiter)
    raise Declined(no_value_column([log.first_line]))


def _require_values(header: list[str], rules: Rules) -> None:
    if len(header) > MAX_COLUMNS or not layout(tuple(header), rules).is_table:
        raise Declined(no_value_column(header))


def _header(top: str, rules: Rules) -> Header | None:
    lines, lower = top.split("\n"), top.lower()
    places = range(len(lines)) if rules.values else {lower.count("\n", 0, m.start()) for m in TELLTALE.finditer(lower)}
    best, most = None, 0
    for place in sorted(places):
        if found := _best_split(place + 1, lines[place], rules):
            if "*" in dict(rules.values):
                return found[1]
            if found[0] > most:
                most, best = found
    return best


@lru_cache(maxsize=64)
def _best_split(number: int, line: str, rules: Rules) -> tuple[int, Header] | None:
    """The line as a header, if it can be one, with the number of its cells that count for it."""
    splits = []
    for header in (Header.of(number, line, delimiter) for delimiter in DELIMITERS):
        cells = header.cells
        if "*" in dict(rules.values):
            splits += [(filled, header)] if (filled := sum(map(bool, cells))) > 1 else []
        elif not any(map(NUMBER_LIKE.fullmatch, cells)) and layout(tuple(cells[:MAX_COLUMNS]), rules).is_table:
            splits.append((sum(any(map(str.isalpha, cell)) for cell in cells), header))
    return max(splits, key=lambda split: (split[0], len(split[1].cells) + split[1].spare), default=None)


def _objects(lines: Iterable[tuple[int, str]], bad: dict[int, str]) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in lines:
        if line := line.strip():
            row = None
            with suppress(ValueError):
                row = json.loads(line)
            if isinstance(row, dict):
                yield number, row
            else:
                bad[number] = "it is not a whole JSON object"


def _json_blocks(log: Log) -> Iterator[Block]:
    """Keys are columns from the line where they first appear."""
    keys: dict[str, Any] = {}
    for first, lines in log.blocks():
        bad: dict[int, str] = {}
        rows: dict[int, dict[str, Any]] = {}
        for number, row in _objects(enumerate(lines, first), bad):
            keys.update(row)
            rows[number] = row
            if len(rows) * len(keys) > _BLOCK_CELLS:
                yield _json_block(keys, rows, {})
                rows = {}
        yield _json_block(keys, rows, bad)


def _json_block(keys: Iterable[str], rows: dict[int, dict[str, Any]], bad: dict[int, str]) -> Block:
    return Block(list(keys), list(rows), [[_cell(row.get(key)) for row in rows.values()] for key in keys], bad)


def _cell(item: object) -> str:
    if isinstance(item, str):
        return item.strip()
    if isinstance(item, float | int):
        return repr(item)
    return "" if item is None else json.dumps(item, default=str)


@contextmanager
def _parquet(log: Log) -> Iterator[Any]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    try:
        with io.BytesIO(log.bytes()) if log.gzipped else log.open() as source:
            yield ParquetFile(source, buffer_size=2**20, pre_buffer=False)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise BadFile(f"it is not a whole Parquet file ({str(error)[:200].strip()}). Copy it again") from error


def _parquet_names(file: Any) -> list[str]:
    """A column of durations has its unit in its type."""
    return [f"{f.name} ({f.type.unit})" if str(f.type).startswith("duration") else f.name for f in file.schema_arrow]


def _parquet_blocks(log: Log) -> Iterator[Block]:
    """A row's number stands for its line."""
    with _parquet(log) as file:
        header, first, facts = _parquet_names(file), 1, file.metadata
        unpacked = sum(facts.row_group(group).total_byte_size for group in range(facts.num_row_groups))
        check_size(max(unpacked, facts.num_rows * len(header) * 8))
        for batch in file.iter_batches(max(1, _BLOCK_CELLS // len(header))):
            yield Block(header, range(first, first + len(batch)), [_arrow_cells(column) for column in batch.columns])
            first += len(batch)


def _arrow_cells(column: Any) -> list[str]:
    import pyarrow as pa
    import pyarrow.compute as pc

    try:
        cells: list[str] = pc.utf8_trim_whitespace(column.cast(pa.large_string())).fill_null("").to_pylist()
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        cells = [_cell(item) for item in column.to_pylist()]
    return cells
