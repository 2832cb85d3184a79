"""OpenVINO's performance counters: benchmark_app's reports, as CSV or JSON, and what `-pc` prints.

layerName;execStatus;layerType;execType;realTime (ms);cpuTime (ms)
stem;Status.EXECUTED;Convolution;jit_avx2_f32;0.412;0.412

stem    EXECUTED    layerType: Convolution    realTime: 412    cpu: 412    execType: jit_avx2_FP32

Each infer request has a table of its own. `realTime` is taken: `cpuTime` is the same, or the host's part of it.
"""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from benchlake.ingest import delimited
from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader, Rival
from benchlake.ingest.readers.profiles.printed import searched
from benchlake.ingest.readers.profiles.records import LayerTimes, duration, mean_pass, numbered
from benchlake.ingest.refusals import BadFile, Declined
from benchlake.lake.records import Layer, Run

_REAL_TIME = "realtime (ms)"
_NEEDED = {"layername", "execstatus", _REAL_TIME}
_KINDS = ("average_counters", "detailed_counters")
_REPORTS = [f"benchmark_{kind}_report.{form}" for kind in (*_KINDS, "sorted") for form in ("csv", "json")]
# A long name is cut, and may then touch the status. Times without a unit are in µs.
_ROW = re.compile(r"(?:Status\.)?(EXECUTED|NOT_RUN|OPTIMIZED_OUT) +layerType:")
_OPERATOR = re.compile(r" *(.*?) *(?:execType|realTime)")
_TIME = re.compile(r"realTime( \(ms\))?: *(\S+) +cpu")
_KERNEL = re.compile(r"execType: *(\S+)")
_TAG = re.compile(r"\[ INFO \] *")
_WHOLE_MS = "benchmark_app 2022.1 for Python rounds each layer to a whole ms. Profile with another release"
_FIRST_ONLY = "benchmark_app for Python writes only the first layer into this report. Ask for CSV, or detailed_counters"


def _layer(name: str, status: str, operator: str, kernel: str, time_s: float) -> Layer:
    ran = status.upper().endswith("EXECUTED")
    return Layer(name, operator or None, 0, time_s if ran else None, kernel=kernel or None)


def _is_json(log: Log) -> bool:
    return log.first_line.startswith("{")


def recognise_report(log: Log) -> bool:
    if _is_json(log):
        return '_performance"' in log.head[:256] and '"exec_type"' in log.head and '"real_time"' in log.head
    return "execstatus" in log.head[:1024].lower() and _header(log) is not None


def _header(log: Log) -> delimited.Header | None:
    return delimited.find_header(log.head, lambda cells: _NEEDED.issubset(map(str.lower, cells)))


def _requests(log: Log) -> list[list[Layer]]:
    return _json_requests(log) if _is_json(log) else _csv_requests(log)


def _json_requests(log: Log) -> list[list[Layer]]:
    report = log.json()
    average = report.get("avg_performance")
    if average and len(average["nodes"]) == 1 and isinstance(average["nodes"][0]["real_time"], str):
        raise Declined(_FIRST_ONLY)
    tables = [average] if average else report["detailed_performance"]
    return [list(map(_node, table["nodes"])) for table in tables]


def _node(node: dict[str, object]) -> Layer:
    name, status, operator, kernel = (str(node[key]) for key in ("name", "status", "node_type", "exec_type"))
    return _layer(name, status, operator, kernel, duration(node["real_time"], "ms"))


def _csv_requests(log: Log) -> list[list[Layer]]:
    if (header := _header(log)) is None:
        raise BadFile("it lacks the header layerName;execStatus;layerType;execType;realTime (ms)")
    columns = [cell.lower() for cell in header.cells]
    found = ((line, cells) for line, cells in delimited.rows(log, header) if any(cells[1:]))
    rows = [(line, dict(zip(columns, cells, strict=False))) for line, cells in found]
    if any(":" in row.get(_REAL_TIME, "") for _, row in rows[:1]):
        raise Declined(_WHOLE_MS)
    decimal = delimited.decimal_mark(log, header.delimiter, [(line, row.get(_REAL_TIME, "")) for line, row in rows])
    requests: list[list[Layer]] = [[]]
    for line, row in rows:
        name, status = row.get("layername", ""), row.get("execstatus")
        if not status or name.lower() == "layername":  # the total, which ends a request
            requests.append([])
            continue
        try:
            time_s = duration(row.get(_REAL_TIME, ""), "ms", decimal)
            requests[-1].append(_layer(name, status, row.get("layertype", ""), row.get("exectype", ""), time_s))
        except ValueError as error:
            log.skip(line, str(error))
    return [layers for layers in requests if layers]


def read_report(log: Log) -> Iterator[Run]:
    return numbered(log, [LayerTimes(mean_pass(_requests(log))).on(Run(tool="benchmark_app"))])


def reported_beside(log: Log, kind: str = "") -> LayerTimes:
    """The counters that benchmark_app left in this folder: those of a `kind`, such as `average_counters`, or any."""
    for name in (name for name in _REPORTS if kind in name):
        # A damaged report must not cost a run its figures.
        with suppress(BadFile, Declined, OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            if (other := log.beside(name)) and recognise_report(other):
                return LayerTimes(mean_pass(_requests(other)))
    return LayerTimes()


def _printed_requests(log: Log, text: str, first_line: int) -> list[list[Layer]]:
    requests: list[list[Layer]] = [[]]
    for number, line in enumerate(text.split("\n"), first_line):
        if "Total time:" in line:
            requests.append([])
        elif "layerType:" in line and (row := _ROW.search(line)):
            rest = " ".join(line[row.end() :].split())
            time, operator, kernel = _TIME.search(rest), _OPERATOR.match(rest), _KERNEL.search(rest)
            try:
                if time is None or operator is None:
                    raise ValueError("the layer has no time")
                name = _TAG.split(line[: row.start()])[-1].strip()
                requests[-1].append(_layer(name, row[1], operator[1], kernel[1] if kernel else "", _printed(time)))
            except ValueError as error:
                log.skip(number, str(error))
    return [layers for layers in requests if layers]


def _printed(time: re.Match[str]) -> float:
    if clock := re.fullmatch(r"(\d+):(\d\d):([\d.]+)", time[2]):  # 2022's Python build prints a timedelta
        return 3600 * int(clock[1]) + 60 * int(clock[2]) + duration(clock[3], "s")
    return duration(time[2], "ms" if time[1] else "us")


def in_console(log: Log, text: str, first_line: int, wrote_reports: bool) -> LayerTimes:
    """The counters of one run in benchmark_app's output. Its report is preferred, in which no name is cut."""
    printed = mean_pass(_printed_requests(log, text, first_line)) if "layerType:" in text else []
    if printed or wrote_reports:
        kind = re.search("|".join(_KINDS), text)
        reported = reported_beside(log, kind[0] if kind else "")
        if reported.layers and (wrote_reports or _same_times(printed, reported.layers)):
            return reported
    return LayerTimes(printed)


def _same_times(ours: Sequence[Layer], theirs: Sequence[Layer]) -> bool:
    a, b = (sorted(layer.time_s for layer in layers if layer.time_s is not None) for layers in (ours, theirs))
    return len(a) == len(b) and all(math.isclose(x, y, abs_tol=1.5e-6) for x, y in zip(a, b, strict=True))


def recognise_console(log: Log) -> bool:
    return "layerType:" in searched(log) and _ROW.search(searched(log)) is not None


def read_console(log: Log) -> Iterator[Run]:
    """A sample or a demo prints a table for each of its models, so only tables of the same layers are requests."""
    networks: dict[tuple[str, ...], list[list[Layer]]] = {}
    for layers in _printed_requests(log, log.text(), 1):
        networks.setdefault(tuple(sorted(layer.name for layer in layers)), []).append(layers)
    return numbered(log, (LayerTimes(mean_pass(same)).on(Run(tool="openvino")) for same in networks.values()))


def _fuller(name: str) -> list[Rival]:
    """The run's own log or report takes the counters from here. The sorted report has one request of another."""
    unsorted = [Rival("openvino_counters", "benchmark_*_counters_report.*", is_part=True)] if "sorted" in name else []
    return [Rival("benchmark_app"), Rival("benchmark_app_report"), *unsorted] if name in _REPORTS else []


READERS = [
    Reader(
        "openvino_counters",
        "OpenVINO benchmark_app's performance counters: benchmark_*_counters_report.csv or .json",
        recognise_report,
        read_report,
        gives_way_to=_fuller,
        marks=('"exec_type"', "execStatus"),
    ),
    Reader(
        "openvino_counters_console",
        "The performance counters that an OpenVINO sample prints",
        recognise_console,
        read_console,
        last_resort=True,
        marks=("layerType:",),
    ),
]
