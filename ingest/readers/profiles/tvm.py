"""TVM's two tables: the profiler's report, and the debug executor's. Times are in µs, for all calls of one pass.

Name                          Duration (us)  Percent  Device  Count  Argument Shapes
tvmgen_default_fused_nn_dense      1,412.00    61.00    cpu0      2  float32[1, 64]

Node Name       Ops             Time(us)  Time(%)  Shape    Inputs  Outputs
fused_nn_dense  fused_nn_dense  1412.0    61.0     (1, 64)  2       1
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.figures import summaries
from benchlake.ingest.readers.profiles.printed import cells, searched
from benchlake.ingest.readers.profiles.records import LayerTimes, duration, numbered
from benchlake.ingest.spelling import NUMBER
from benchlake.lake.profiles import ProfileFacts
from benchlake.lake.records import Layer, Run

_REPORT = re.compile(r"Name\s+Duration \(us\)\s+Percent")
_DEBUG = re.compile(r"Node Name\s+Ops\s+Time\(us\)\s+Time\(%\)")
_DEVICE = re.compile(r"([a-z_]+)\d+")
# In the locale of the process, but always with two decimals.
_REPORTED = re.compile(r"(\d[\d.,'’ \u202f]*)[.,](\d\d)")
_COUNT = re.compile(r"\d{1,9}(?:[.,]\d{3}){0,2}")
_DEBUGGED = re.compile(rf"(\S+)\s+(\S+)\s+({NUMBER})\s+(?:{NUMBER}|nan)\s+\(.*\)\s+\d+\s+(\d+)")
# The summary of `benchmark()` or tvmc, which a log often has too. Older releases print seconds, and no median.
_STATISTIC = re.compile(r"(mean|median|max|min|std) \((m?s)\)")
_TIMED = re.compile(r"(mean \(m?s\)(?: +(?:median|max|min|std) \(m?s\)){3,4})((?:\s+\d+\.\d+){4,5})")
_AFFIXES = re.compile(r"^tvmgen_[^_]+_|^(?:vm_mod_)?(?=fused_)|_?\d+$")

Lines = Iterator[tuple[int, str]]


def _operator(function: str) -> str:
    """The fused operators, without the module's name and the number that tells two such functions apart."""
    return _AFFIXES.sub("", function) or function


def recognise(log: Log) -> bool:
    text = searched(log)
    return "(us)" in text and bool(_REPORT.search(text) or _DEBUG.search(text))


def read(log: Log) -> Iterator[Run]:
    runs, timed = list(_runs(log)), _TIMED.findall(log.text())
    if len(runs) == len(timed) == 1:  # of several, nothing says which is whose
        columns = zip(_STATISTIC.findall(timed[0][0]), timed[0][1].split(), strict=False)
        figures = {name: duration(value, unit) for (name, unit), value in columns}
        runs = [replace(runs[0], summaries=summaries("latency_s", figures))]
    elif timed:
        log.say("its Execution time summary is left out: the log does not say which profile goes with which")
    elif "Execution time summary" in log.text():
        log.say("its Execution time summary is left out: no row of figures follows the names")
    return numbered(log, runs)


def _runs(log: Log) -> Iterator[Run]:
    tables: list[list[tuple[int, str]]] = []
    for number, line in log.lines():
        if "(us)" in line and (_REPORT.search(line) or _DEBUG.search(line)):
            tables.append([])
        if tables:
            tables[-1].append((number, line))
    for (_, header), *rows in tables:
        yield (_report if _REPORT.search(header) else _debugged)(log, iter(rows))


def _clock(device: str | None) -> Literal["host", "device"] | None:
    return None if device is None else "host" if device == "cpu" else "device"


def _report(log: Log, lines: Lines) -> Run:
    layers, devices = [], set()
    totals: dict[str, float] = {}
    for number, line in lines:
        name, time, *rest = [*cells(line), ""]
        if name == "Sum" or not name.strip("-"):
            continue
        if (us := _REPORTED.fullmatch(time)) is None:
            if totals or len(rest) < 3:
                break
            log.skip(number, "it is not a function's name and duration")
            continue
        time_s = duration(re.sub(r"\D", "", us[1]) + "." + us[2], "us")
        device = next((found[1] for cell in rest if (found := _DEVICE.fullmatch(cell)) and len(cell) < 16), None)
        if name == "Total":
            totals[_clock(device) or ""] = time_s
        else:
            calls = next((int(re.sub(r"\D", "", cell)) for cell in rest[1:] if _COUNT.fullmatch(cell)), None)
            layers.append(Layer(name, _operator(name), 0, time_s, calls, _clock(device)))
            devices.add(device)
    # Each device's total is the whole call. The host's is not its own time where it waits for another.
    totals = {clock: time_s for clock, time_s in totals.items() if clock != "host" or "device" not in totals}
    device = "CPU" if devices == {"cpu"} else "GPU" if devices & {"cuda", "gpu", "rocm", "metal"} else None
    return LayerTimes(layers, ProfileFacts(totals)).on(Run(tool="tvm", device=device))


def _debugged(log: Log, lines: Lines) -> Run:
    """A node has a row for each of its outputs, each with the node's whole time."""
    layers: list[Layer] = []
    repeats = 0
    for number, line in lines:
        if (row := _DEBUGGED.match(line)) is None:
            if line.startswith("---"):
                continue
            if line.startswith("Total_time") or len(cells(line)) < 4:
                break
            log.skip(number, "it is not a node's name, function and time")
        elif repeats and layers[-1].name == row[1]:
            repeats -= 1
        else:
            layers.append(Layer(row[1], _operator(row[2]), 0, duration(row[3], "us")))
            repeats = max(int(row[4]) - 1, 0)
    return LayerTimes(layers).on(Run(tool="tvm"))


READER = Reader(
    "tvm_profile", "The table of TVM's profiler or debug executor", recognise, read, last_resort=True, marks=("(us)",)
)
