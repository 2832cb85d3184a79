"""The tables of --export-csv and --export-markdown. Neither says whether a command failed.

command,mean,stddev,median,user,system,min,max,parameter_n
command,time_wall_clock_unit,time_wall_clock_mean,time_wall_clock_stddev

| Command | Mean [ms] | Min [ms] | Max [ms] | Relative |
| Command | Mean Wall Time [ms] | Change | Factor |
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from benchlake.ingest import delimited, markdown
from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader, Rival
from benchlake.ingest.readers.harnesses.hyperfine.results import METRICS, STATISTICS, Timing, measure_of, runs
from benchlake.ingest.readers.harnesses.markers import CONSOLE_EXTENSIONS, may_be_output, same_stem
from benchlake.ingest.readers.harnesses.rows import NamedRow, named_rows
from benchlake.ingest.readers.harnesses.values import statistics
from benchlake.ingest.spelling import number
from benchlake.lake.labels import param_value
from benchlake.lake.records import Run, Summary

_VERSION_1 = {"command", "mean", "stddev", "user", "system", "min", "max"}
_FIGURES = {*STATISTICS.values(), "user", "system"}
_FIGURES |= {f"{metric}_{key}" for metric in METRICS for key in STATISTICS.values()}
_PARAMETER = re.compile(r"parameter(?:[_ ](.+))?")
_MARKDOWN = re.compile(r"\| *Command *\| *Mean (?:[\w ]+ )?\[")
_RULE = re.compile(r"\|[-:|+ ]+")
_COLUMN = re.compile(r"(Mean|Min|Max|Min…Max)(?: ([\w ]+?))? \[(\S+)\]")
_STATISTICS_IN = {"Mean": ("mean", "std"), "Min": ("min",), "Max": ("max",), "Min…Max": ("min", "max")}
_COMPARISONS = ("Relative", "Change", "Factor")


def recognise_csv(log: Log) -> bool:
    return _csv_header(log) is not None and may_be_output(log)


def read_csv(log: Log) -> Iterator[Run]:
    timings = []
    for row in named_rows(log, _csv_header(log), _FIGURES.__contains__):
        scanned = {named[1] or key: cell for key, cell in row.cells.items() if (named := _PARAMETER.fullmatch(key))}
        command = row.cells["command"]
        # A spreadsheet may have respelt 8 as 8.0.
        parameters = {
            key: cell if cell in command else str(param_value(cell))
            for key, cell in (scanned | row.added_labels(log, _is_own_column)).items()
            if cell
        }
        timings.append(Timing(command, parameters, list(_csv_figures(row))))
    return runs(log, timings)


def _csv_header(log: Log) -> delimited.Header | None:
    def fits(cells: list[str]) -> bool:
        columns = {cell.lower() for cell in cells}
        return columns >= _VERSION_1 or ("command" in columns and any(f"{key}_unit" in columns for key in METRICS))

    return delimited.find_header(log.head, fits) if "stddev" in log.head[:1024].lower() else None


def _is_own_column(column: str) -> bool:
    named = column == "command" or column in _FIGURES or column.removesuffix("_unit") in METRICS
    return named or bool(_PARAMETER.fullmatch(column))


def _csv_figures(row: NamedRow) -> Iterator[Summary]:
    yield from statistics("total_time_s", {name: row.numbers.get(key) for name, key in STATISTICS.items()})
    for key in ("user", "system"):
        yield from statistics(f"{key}_time_s", {"mean": row.numbers.get(key)})
    for key, metric in METRICS.items():
        figures = {name: row.numbers.get(f"{key}_{word}") for name, word in STATISTICS.items()}
        for figure in statistics(metric, figures):
            yield Summary(metric, figure.statistic, measure_of(metric, row.cells[f"{key}_unit"]).stored(figure.value))


def recognise_markdown(log: Log) -> bool:
    return "|" in log.head and _MARKDOWN.search(log.head) is not None and may_be_output(log)


def read_markdown(log: Log) -> Iterator[Run]:
    """Where the tables lie under several headings, a row's heading is its `section`."""
    found: list[tuple[str, Timing]] = []
    header, section = None, ""
    for line, text in log.lines():
        cells = markdown.cells(text) if "|" in text else []
        if text.startswith("#"):
            header, section = None, markdown.plain(text.strip("# "))
        elif cells[:1] == ["Command"] and any(map(_COLUMN.fullmatch, cells)):
            header = cells
        elif _RULE.fullmatch(text):
            if header is None:
                log.say("it has tables that are not hyperfine's, which are left out. Save those in another file")
        elif header and any(cell[:1].isdigit() for cell in cells[1:]):
            try:
                found.append((section, Timing(cells[0], summaries=list(_markdown_figures(header, cells)))))
            except ValueError as error:
                log.skip(line, str(error))
        else:
            header = None
    several = len({section for section, _ in found}) > 1
    timings = [replace(timing, parameters={"section": section} if several else {}) for section, timing in found]
    return runs(log, timings, scans=False)


def _markdown_figures(header: list[str], cells: list[str]) -> Iterator[Summary]:
    if len(cells) > len(header) or any(column not in _COMPARISONS for column in header[len(cells) :]):
        raise ValueError(f"it has {len(cells)} cells, and the header has {len(header)}")
    for column, cell in zip(header, cells, strict=False):
        if (named := _COLUMN.fullmatch(column)) and (metric := METRICS.get((named[2] or "wall time").lower())):
            measure = measure_of(metric, named[3])
            for statistic, text in zip(_STATISTICS_IN[named[1]], re.split("[±…]", cell), strict=False):
                yield Summary(metric, statistic, measure.stored(number(text, ".")))


def _csv_rivals(name: str) -> list[Rival]:
    """The console has fewer digits than the CSV, but tells of failures."""
    return same_stem(name, "hyperfine", ".json") + same_stem(name, "hyperfine_console", *CONSOLE_EXTENSIONS)


def _markdown_rivals(name: str) -> list[Rival]:
    return _csv_rivals(name) + same_stem(name, "hyperfine_csv", ".csv")


READERS = [
    Reader("hyperfine_csv", "hyperfine's CSV", recognise_csv, read_csv, _csv_rivals, marks=("stddev",)),
    Reader(
        "hyperfine_markdown",
        "hyperfine's Markdown table",
        recognise_markdown,
        read_markdown,
        _markdown_rivals,
        marks=("Command",),
    ),
]
