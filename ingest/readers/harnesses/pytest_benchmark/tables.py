"""The table that pytest-benchmark prints, and the CSV of `pytest-benchmark compare --csv`, which is in seconds.

Name (time in us)        Min            Mean      Rounds
test_sum[10]          1.2000 (1.0)    1.3100 (1.0)  2227

name,param:n,min,max,mean,stddev,rounds
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from benchlake.ingest import delimited
from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader, Rival
from benchlake.ingest.readers.harnesses.markers import is_console_with, same_stem
from benchlake.ingest.readers.harnesses.pytest_benchmark.cases import STATISTICS, case_run
from benchlake.ingest.readers.harnesses.rows import named_rows
from benchlake.ingest.readers.harnesses.values import statistics
from benchlake.ingest.readers.labels import numbered, saved_as
from benchlake.ingest.spelling import integer, number, seconds
from benchlake.lake.labels import param_value
from benchlake.lake.records import Run

_HEADER = re.compile(r"Name \(time in ([numµμ]?s)\)\s+(.+)")
_RELATIVE = re.compile(r" \((?:>?\d+\.\d+|inf)\)(?= |$)")
_SOURCE = re.compile(r"(.+) \(([^()]+)\)")
_RULE = re.compile(r"-{3,}")
_COLUMNS = {*STATISTICS.values(), "iqr", "outliers", "ops", "rounds", "iterations"}


@dataclass(frozen=True)
class _Heading:
    unit: str
    columns: list[str]


def recognise_console(log: Log) -> bool:
    return is_console_with(log, "-", "Name (time in ") or is_console_with(log, "Q", "1.5 IQR (InterQuartile Range)")


def read_console(log: Log) -> Iterator[Run]:
    runs, heading, has_rows = [], None, False
    for line, text in log.lines():
        if header := _HEADER.search(text):
            columns = re.sub(r" \(\w*ops/s\)|\(\*\)", "", header[2]).lower().split()
            heading, has_rows = _Heading(header[1], columns), False
            if not _COLUMNS.issuperset(columns):
                log.skip(line, "this table's columns are not pytest-benchmark's usual ones, so it is left out")
                heading = None
        elif _RULE.match(text) or text.startswith(("Legend:", "```", "===")):
            heading = None if has_rows else heading
        elif heading:
            has_rows = True
            try:
                runs.append(_printed(log, heading, text))
            except ValueError as error:
                log.skip(line, str(error))
    return numbered(runs)


def _printed(log: Log, heading: _Heading, text: str) -> Run:
    name, *cells = _RELATIVE.sub("", text).rsplit(maxsplit=len(heading.columns))
    if len(cells) < len(heading.columns):
        raise ValueError("it has fewer cells than the table has columns")
    row = dict(zip(heading.columns, cells, strict=True))
    figures = {name: seconds(number(row[key], "."), heading.unit) for name, key in STATISTICS.items() if key in row}
    # Where saved runs are compared, each row names its own: `test_sum (0001_before)`, `test_sum (NOW)`.
    source = _SOURCE.fullmatch(name)
    run = case_run(source[1] if source else name)
    return replace(
        run,
        params={**({"saved_as": source[2]} if source else saved_as(log)), **run.params},
        summaries=statistics("latency_s", figures, integer(row.get("rounds", "0"))),
    )


def recognise_csv(log: Log) -> bool:
    return _csv_header(log) is not None


def read_csv(log: Log) -> Iterator[Run]:
    runs = []
    for row in named_rows(log, _csv_header(log), lambda column: column in (*STATISTICS.values(), "rounds")):
        given = {key.removeprefix("param:"): cell for key, cell in row.cells.items() if key.startswith("param:")}
        run = case_run(row.cells["name"], {name: param_value(cell) for name, cell in given.items() if cell})
        labels = {name: param_value(cell) for name, cell in row.added_labels(log, _is_own_column).items()}
        figures = {name: row.numbers.get(key) for name, key in STATISTICS.items()}
        summaries = statistics("latency_s", figures, int(row.numbers.get("rounds", 0)))
        runs.append(replace(run, params={**saved_as(log), **labels, **run.params}, summaries=summaries))
    return numbered(runs)


def _is_own_column(column: str) -> bool:
    return column == "name" or column in _COLUMNS or column.startswith("param:")


def _csv_header(log: Log) -> delimited.Header | None:
    def fits(cells: list[str]) -> bool:
        columns = {cell.lower() for cell in cells}
        return "name" in columns and len(columns & _COLUMNS) > 1

    return delimited.find_header(log.head, fits) if ":" in log.head and ".py::" in log.head[:1024] else None


def _rivals(name: str) -> list[Rival]:
    return same_stem(name, "pytest_benchmark", ".json")


READERS = [
    Reader(
        "pytest_benchmark_console",
        "The table that pytest-benchmark prints",
        recognise_console,
        read_console,
        _rivals,
        marks=("Name (time in ", "1.5 IQR"),
    ),
    Reader(
        "pytest_benchmark_csv",
        "The CSV of pytest-benchmark compare",
        recognise_csv,
        read_csv,
        _rivals,
        marks=(".py::",),
    ),
]
