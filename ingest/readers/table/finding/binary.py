"""Parquet files and Excel's workbooks."""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import ParseError

from benchlake.ingest.columnar import Block
from benchlake.ingest.delimited import Records
from benchlake.ingest.log import MAX_WHOLE_BYTES, Log, check_size
from benchlake.ingest.readers.table.finding import captions, documents, grids, shown
from benchlake.ingest.readers.table.finding.tables import BLOCK_CELLS, Table
from benchlake.ingest.refusals import BadFile

MAX_SHEET_CELLS = 10_000_000
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,7})"[^<>/]*>')


def parquet_header(log: Log) -> list[str]:
    with _parquet(log) as file:
        return list(file.schema.names)


def parquet_tables(log: Log) -> Iterator[Table]:
    """A row's number stands for its line."""
    import pyarrow as pa

    with _parquet(log) as file:
        first, facts = 1, file.metadata
        unpacked = sum(facts.row_group(group).total_byte_size for group in range(facts.num_row_groups))
        check_size(max(unpacked, facts.num_rows * facts.num_columns * 8))
        for batch in file.iter_batches(max(1, BLOCK_CELLS // max(1, facts.num_columns))):
            rows = pa.Table.from_batches([batch]).flatten()
            # A column of durations has its unit in its type.
            names = [f"{f.name} ({f.type.unit})" if pa.types.is_duration(f.type) else f.name for f in rows.schema]
            yield Table(0, 0, Block(names, range(first, first + len(rows)), list(map(_cells, rows.columns))))
            first += len(rows)


@contextmanager
def _parquet(log: Log) -> Iterator[Any]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    try:
        with io.BytesIO(log.bytes()) if log.gzipped else log.open() as source:
            yield ParquetFile(source, buffer_size=2**20, pre_buffer=False)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise BadFile(f"it is not a whole Parquet file ({str(error)[:200].strip()}). Copy it again") from error


def _cells(column: Any) -> list[str]:
    import pyarrow as pa
    import pyarrow.compute as pc

    try:
        cells: list[str] = pc.utf8_trim_whitespace(column.cast(pa.large_string())).fill_null("").to_pylist()
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        cells = ["" if item is None else json.dumps(item, default=str) for item in column.to_pylist()]
    return cells


def workbook_tables(log: Log) -> Iterator[Table]:
    """The tables of each sheet. A row's number stands for its line."""
    import fastexcel

    content, number = log.bytes(), 0
    try:
        _check_sheets(content)
        workbook = fastexcel.read_excel(shown.as_shown(content))
        sheets = [(name, _rows(workbook, name)) for name in workbook.sheet_names]
    except (zipfile.BadZipFile, ParseError, fastexcel.FastExcelError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise BadFile(f"it is not a whole workbook ({cause}). Save it again, without a password") from error
    for name, rows in sheets:
        for table in grids.tables([Records(range(1, len(rows) + 1), rows)], None, number):
            title = " / ".join(filter(None, (captions.tidied(name), table.title)))
            yield replace(table, block=documents.as_laid_out(table.block), title=title, above=(*table.above, name))
            number = table.number + 1


def _check_sheets(content: bytes) -> None:
    """The library lays a sheet out in full, so one stray cell in a far corner would take all the memory."""
    with zipfile.ZipFile(io.BytesIO(content)) as parts:
        sizes = (part.file_size for part in parts.infolist() if part.filename.endswith((".xml", ".rels")))
        if sum(sizes) > MAX_WHOLE_BYTES:
            raise BadFile(f"it unpacks to over {MAX_WHOLE_BYTES >> 20} MiB, the limit for a workbook. Save it as CSV")
        for name in (name for name in parts.namelist() if "worksheets/" in name and name.endswith(".xml")):
            columns, rows = set(), 0
            for cell in _FILLED_CELL.finditer(parts.read(name)):
                columns.add(cell[1])
                rows = max(rows, int(cell[2]))
            width = max((sum((c - 64) * 26**n for n, c in enumerate(reversed(key))) for key in columns), default=0)
            if width * rows > MAX_SHEET_CELLS:
                raise BadFile(f"a sheet spans over {MAX_SHEET_CELLS:,} cells, the limit. Save it as CSV")


def _rows(workbook: Any, name: str) -> list[list[str]]:
    """Read twice, since the library's text for a number has only nine decimals."""
    import pyarrow as pa

    texts, numbers = (
        pa.record_batch(workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind)).columns
        for kind in ("string", "float")
    )
    columns = [list(map(_exact, a.to_pylist(), b.to_pylist())) for a, b in zip(texts, numbers, strict=True)]
    return [list(row) for row in zip(*columns, strict=True)]


def _exact(text: str | None, number: float | None) -> str:
    with suppress(ValueError):
        if text and number is not None and float(text) != number:
            return repr(number)
    return text or ""
