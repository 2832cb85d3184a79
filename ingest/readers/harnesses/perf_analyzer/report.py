"""The CSV of perf_analyzer -f. It names neither the model nor the batch size.

Concurrency,Inferences/Second,Client Send,Server Queue,Server Compute Infer,Client Recv,p50 latency,p99 latency
2,410.5,12,350,4100,3,4800,6100
"""

import re
from collections.abc import Iterator

from benchlake.ingest import delimited
from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.figures import once, percentile
from benchlake.ingest.readers.harnesses.markers import CONSOLE_EXTENSIONS, may_be_output, same_stem
from benchlake.ingest.readers.harnesses.perf_analyzer.gpus import MEMORY, POWER, UTILISATION, gpu_samples
from benchlake.ingest.readers.harnesses.rows import NamedRow, named_rows
from benchlake.ingest.readers.labels import numbered, saved_as
from benchlake.ingest.spelling import normalised, number, seconds
from benchlake.lake.labels import param_value
from benchlake.lake.records import Run, Summary

_LOADS = ("concurrency", "request rate")
_RATES = {"throughput_per_s": "inferences/second", "responses_per_s": "response throughput"}
_MEANS = {"avg latency": "latency_s", "avg first token latency": "ttft_s", "avg token-to-token latency": "itl_s"}
_PART = re.compile(r"(?:client|server|network\+server) .+|request/response|response wait")
_PERCENTILE = re.compile(r"p(\d+) latency")


def recognise(log: Log) -> bool:
    return _header(log) is not None and may_be_output(log)


def read(log: Log) -> Iterator[Run]:
    return numbered([_level(log, row) for row in named_rows(log, _header(log), _is_figure)])


def _header(log: Log) -> delimited.Header | None:
    def fits(cells: list[str]) -> bool:
        columns = {cell.lower() for cell in cells}
        return "inferences/second" in columns and "client send" in columns and not columns.isdisjoint(_LOADS)

    return delimited.find_header(log.head, fits) if "inferences/second" in log.head[:1024].lower() else None


def _is_figure(column: str) -> bool:
    named = column in _LOADS or column in _RATES.values() or column in _MEANS
    return named or bool(_PART.fullmatch(column) or _PERCENTILE.fullmatch(column))


def _level(log: Log, row: NamedRow) -> Run:
    summaries = []
    for column, value in row.numbers.items():
        if rank := _PERCENTILE.fullmatch(column):
            summaries.append(Summary("latency_s", percentile(rank[1]), seconds(value, "us")))
        elif column in _MEANS or _PART.fullmatch(column):
            summaries.append(Summary(_MEANS.get(column, f"{normalised(column)}_s"), "mean", seconds(value, "us")))
    # A cell is `GPU-1a:0.45;GPU-2b:0.40;`, and utilisation is a fraction.
    cards = {
        label: [number(value) * scale for value in re.findall(r":([^;:]+);", row.cells.get(label, ""))]
        for label, scale in ((UTILISATION, 100), (POWER, 1), (MEMORY, 1))
    }
    # A script that gathers many reports adds labels of its own.
    added = row.added_labels(log, lambda column: _is_figure(column) or " gpu " in column)
    added |= {normalised(load): repr(row.numbers[load]) for load in _LOADS if load in row.numbers}
    return Run(
        tool="perf_analyzer",
        model=added.pop("model", None),
        params=saved_as(log) | {key: param_value(cell) for key, cell in added.items()},
        samples=once(**{metric: row.numbers.get(column) for metric, column in _RATES.items()}) + gpu_samples(cards),
        summaries=summaries,
    )


READER = Reader(
    "perf_analyzer_csv",
    "The CSV of Triton's perf_analyzer",
    recognise,
    read,
    lambda name: same_stem(name, "perf_analyzer", *CONSOLE_EXTENSIONS),
    marks=("Inferences/Second",),
)
