"""The tables of GenAI-Perf and AIPerf: their CSV, the same on the console, and the CSV of a sweep.

Metric,avg,min,max,p99
Request Latency (ms),"1,812.50",901.20,"2,400.00","2,390.10"

Config Name,Concurrency,ISL,Num Prompts,p99 Time To First Token (ms),Request Throughput (requests/sec)
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from benchlake.ingest import delimited, markdown
from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.figures import stated
from benchlake.ingest.readers.llm import genai_perf
from benchlake.ingest.readers.llm.arguments import arguments
from benchlake.ingest.readers.llm.genai_perf import Statistics
from benchlake.ingest.readers.llm.results import ToolResult, amount, skipping, statistic, told_apart
from benchlake.ingest.readers.llm.twins import data_file_of
from benchlake.ingest.readers.tools.console import Passage
from benchlake.ingest.refusals import BadFile
from benchlake.ingest.spelling import normalised, number
from benchlake.lake.records import Run

CONSOLE_HEADER = re.compile(r"[┃|] +(?:Statistic|Metric) +[┃|] +avg +[┃|] +min +[┃|] +max +[┃|] +p99 +[┃|]")
_SWEPT = re.compile(r"(?:(p\d+|avg|min|max|std)\.? )?(.*) \((.*)\)")
_STIMULI = {"isl": "prompt_tokens", "concurrency": "concurrency", "request rate": "request_rate"}
_STIMULI |= {"num prompts": "num_prompts", "num dataset entries": "num_prompts", "batch size": "batch_size"}


def _figure(cell: str, decimal: str) -> float | None:
    """The tools group thousands with commas. A narrow terminal cuts a figure off with an ellipsis."""
    return None if cell.upper() in ("", "N/A", "NAN") or cell.endswith("…") else number(cell, decimal)


def _statistics(row: dict[str, str], decimal: str) -> Statistics:
    name, _, unit = (row.get("metric") or row["statistic"]).partition("(")
    figures = {"avg" if key == "value" else key: cell for key, cell in row.items() if key == "value" or statistic(key)}
    figures_read = {key: _figure(cell, decimal) for key, cell in figures.items()}
    return Statistics(normalised(name), unit.rstrip(") "), figures_read, row.get("gpu") or row.get("gpu_uuid"))


def _rows(log: Log, header: delimited.Header) -> Iterator[tuple[int, dict[str, str]]]:
    """A file has several tables, each below its own header."""
    names: list[str] = []
    for line, cells in delimited.rows(log, delimited.Header(header.line - 1, header.delimiter, [])):
        if (lower := [cell.lower() for cell in cells])[0] in ("metric", "endpoint", "config name"):
            names = lower
        else:
            yield line, dict(zip(names, cells, strict=False))


def _header(log: Log) -> delimited.Header | None:
    def fits(cells: list[str]) -> bool:
        names = [cell.lower() for cell in cells]
        is_sweep = names[0] == "config name" and any("request latency (" in name for name in names)
        return is_sweep or (names[:4] == ["metric", "avg", "min", "max"] and "p99" in names)

    return delimited.find_header(log.head, fits)


def recognise(log: Log) -> bool:
    is_shown = ("q" in log.head and "equest Latency (" in log.head) or (
        "Q" in log.head and "EQUEST LATENCY (" in log.head
    )
    return is_shown and _header(log) is not None


def read(log: Log) -> Iterator[Run]:
    if (header := _header(log)) is None:
        raise BadFile("no line is headed Metric,avg,min,max or Config Name")
    rows = list(_rows(log, header))
    commas = (re.fullmatch(r"[\d.]+,\d\d?", cell) for _, row in rows for cell in row.values())
    decimal = log.hints.decimal or ("," if any(commas) else ".")
    if header.cells[0].lower() == "config name":
        return told_apart(log, _sweep(log, rows, decimal))
    is_aiperf = "aiperf" in log.name or "sum" in map(str.lower, header.cells)
    return told_apart(log, [_result(log, is_aiperf, rows, decimal)])


def _result(log: Log, is_aiperf: bool, rows: Iterable[tuple[int, dict[str, str]]], decimal: str) -> ToolResult:
    found = []
    for line, row in rows:
        with skipping(log, line):
            found.append(_statistics(row, decimal))
    return genai_perf.result(log, "aiperf" if is_aiperf else "genai-perf", found)


def _sweep(log: Log, rows: list[tuple[int, dict[str, str]]], decimal: str) -> Iterator[ToolResult]:
    """A configuration has a row in the table of requests, and one for each card in that of GPUs."""
    by_name = defaultdict(list)
    for line, row in rows:
        by_name[row["config name"]].append((line, row))
    for name, own in by_name.items():
        with skipping(log, own[0][0]):
            figures = [
                Statistics(
                    normalised(column[2]), column[3], {column[1] or "avg": _figure(cell, decimal)}, row.get("gpu")
                )
                for _, row in own
                for key, cell in row.items()
                if (column := _SWEPT.fullmatch(key))
            ]
            result = genai_perf.result(log, "genai-perf", figures)
            swept = {_STIMULI[key]: _figure(cell, decimal) for key, cell in own[0][1].items() if key in _STIMULI}
            load = stated(**{key: amount(value) for key, value in swept.items()})
            run = replace(result.run, model=name.rpartition("_run_config_")[0] or name, params=load)
            yield ToolResult(run, {"config": name})


def console_results(passage: Passage) -> Iterator[ToolResult]:
    headers = list(CONSOLE_HEADER.finditer(passage.text))
    before = passage.text[: headers[0].start()] if headers else ""
    for part in passage.cut(header.start() for header in headers):
        rows = _console_rows(part)
        given = arguments(before.replace(" -m ", " --model "), ("model", "concurrency", "request_rate"))
        title, before = before[-400:], part.text
        # AIPerf has further tables of this shape, for the warm-up and for parts of the traffic.
        if "Warmup" in title or not any("equest Latency" in str(row) or "equest latency" in str(row) for row in rows):
            continue
        with skipping(passage.log, part.line):
            result = _result(passage.log, "metric" in rows[0][1], rows, ".")
            model, load = given.pop("model", result.run.model), {key: amount(text) for key, text in given.items()}
            run = replace(result.run, model=model, params={**result.run.params, **stated(**load)})
            yield replace(result, run=run, lines=range(part.line, rows[-1][0] + 1))


def _console_rows(part: Passage) -> list[tuple[int, dict[str, str]]]:
    """A long name goes on in the lines below its figures."""
    first, *lines = part.text.split("\n")
    names, rows = [cell.lower() for cell in markdown.cells(first)], list[tuple[int, dict[str, str]]]()
    for line, text in enumerate(lines, part.line + 1):
        cells = markdown.cells(text[bar.start() :]) if (bar := re.search("[│|]", text)) else []
        if len(cells) == len(names) and any(cells[1:]):
            rows.append((line, dict(zip(names, cells, strict=True))))
        elif len(cells) == len(names) and rows:
            rows[-1][1][names[0]] += f" {cells[0]}"
        elif rows and text.strip():
            break
    return rows


READER = Reader(
    "genai_perf_csv",
    "The CSV of GenAI-Perf and AIPerf, or of a sweep",
    recognise,
    read,
    data_file_of("genai_perf_json"),
    marks=("Request Latency (",),
)
