"""benchmark_app's benchmark_report.csv, and the Python build's JSON, which has the same labels. Times are in ms.

Execution results
latency (ms);1.25
throughput;790.51
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from benchlake.ingest import delimited
from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader, Rival
from benchlake.ingest.readers.figures import model_name, once, percentile, stated, summaries
from benchlake.ingest.readers.profiles.openvino import reported_beside
from benchlake.ingest.readers.tools.console import filled_rows
from benchlake.ingest.readers.tools.shapes import shape_params
from benchlake.ingest.refusals import BadFile
from benchlake.ingest.spelling import integer, number, seconds
from benchlake.lake.labels import device_name
from benchlake.lake.records import Run

_JSON = re.compile(r'\s*\{\s*"cmd_options"\s*:\s*\{\s*"-')
_MODEL = ("m", "path_to_model")
_SPREAD = {
    "mean": ("avg latency", "average latency (ms)"),
    "min": ("min latency", "min latency (ms)"),
    "max": ("max latency", "max latency (ms)"),
}
_TELLING_LABELS = {*_MODEL, "target device", "total number of iterations", "throughput", "error"}


@dataclass(frozen=True)
class ReportedInputs:
    """What a report says and the log of its run may not."""

    model_path: str | None = None
    data_shape: str = ""


class _BenchmarkAppReport:
    """The first value of each label, with its line. Later ones are those of single shape groups."""

    def __init__(self, log: Log) -> None:
        self._log, self._delimiter = log, ";"
        self.values: dict[str, tuple[int, str]] = {}
        if log.first_line.startswith("{"):
            self._read_json()
        elif header := _first_row(log):
            self._delimiter = header.delimiter
            for line, (label, *cells) in filled_rows(log, delimited.Header(0, header.delimiter, [])):
                self.values.setdefault(_label(label), (line, header.delimiter.join(cells)))

    def _read_json(self) -> None:
        for part in self._log.json().values():
            self.values |= {_label(label): (1, str(value)) for label, value in part.items()}
        if "group" in self.values:  # the last group's figures have overwritten the run's
            for label, _ in _SPREAD.values():
                self.values.pop(label, None)

    def _first(self, labels: tuple[str, ...]) -> tuple[int, str]:
        return next((self.values[label] for label in labels if label in self.values), (0, ""))

    def text(self, *labels: str) -> str:
        return self._first(labels)[1]

    def count(self, *labels: str) -> int | None:
        with suppress(ValueError):  # such as ? for a dynamic batch
            return integer(self.text(*labels).replace(",", "." if self._delimiter == ";" else ","))
        return None

    def number(self, *labels: str) -> float | None:
        line, text = self._first(labels)
        try:
            return number(text, delimited.decimal_mark(self._log, self._delimiter, [(line, text)])) if text else None
        except ValueError as error:
            self._log.skip(line, str(error))
            return None

    def seconds(self, *labels: str) -> float | None:
        value = self.number(*labels)
        return value and seconds(value, "ms")


def recognise(log: Log) -> bool:
    if log.first_line.startswith("{"):
        return _JSON.match(log.head) is not None
    return "command line parameters" in log.head[:256].lower() and _first_row(log) is not None


def read(log: Log) -> Iterator[Run]:
    report = _BenchmarkAppReport(log)
    latencies = {"median": report.seconds("latency (ms)", "median latency (ms)")}
    for label in report.values:
        if match := re.fullmatch(r"latency \((\d+) percentile\) \(ms\)", label):
            latencies[percentile(match[1])] = report.seconds(label)
    latencies |= {name: report.seconds(*labels) for name, labels in _SPREAD.items()}
    run = Run(
        tool="benchmark_app",
        model=model_name(report.text(*_MODEL)),
        device=device_name(report.text("target device")) or None,
        params=stated(
            model_path=report.text(*_MODEL),
            mode=report.text("api").lower(),
            requests=report.count("number of parallel infer requests"),
            streams=report.count(*(label for label in report.values if re.fullmatch(r"number of \S+ streams", label))),
            timed={"true": "call", "false": "copy+call"}.get(report.text("inference_only").lower()),
            threads=report.count("nthreads", "number_threads"),
            **shape_params(re.findall(r"\[[^]]*\]", report.text("data_shape", "shape")), report.count("batch size")),
        ),
        error=(report.text("error") or "the report gives no cause") if "error" in report.values else None,
        samples=once(
            compile_time_s=report.seconds("compile model time (ms)", "load network time (ms)"),
            first_latency_s=report.seconds("first inference time (ms)"),
            throughput_per_s=report.number("throughput"),
        ),
        summaries=summaries("latency_s", latencies, report.count("total number of iterations")),
    )
    if run.error or run.samples or run.summaries:
        if not run.error and "target device" in report.values and "throughput" not in report.values:
            log.say("it ends before the throughput: it may be cut short")
        kind = report.text("report_type").replace("no_counters", "")
        yield reported_beside(log, kind).on(run) if kind or report.text("pcsort") else run


def reports_beside(log: Log) -> dict[float, ReportedInputs]:
    """The reports in a log's folder, by the seconds that their runs took."""
    found = {}
    for name in ("benchmark_report.csv", "benchmark_report.json"):
        # A damaged report is reported when it is read itself, and must not cost the log its runs.
        with suppress(BadFile, OSError, AttributeError, RecursionError):
            if (other := log.beside(name)) and recognise(other):
                report = _BenchmarkAppReport(other)
                if (duration := report.seconds("total execution time (ms)")) and report.text(*_MODEL):
                    found[duration] = ReportedInputs(report.text(*_MODEL), report.text("data_shape"))
    return found


def _label(cell: str) -> str:
    """The C++ build drops the dashes of options."""
    return cell.lower().lstrip("-")


def _first_row(log: Log) -> delimited.Header | None:
    head = log.head.replace('"', "")
    return delimited.find_header(head, lambda cells: len(cells) > 1 and _label(cells[0]) in _TELLING_LABELS)


READER = Reader(
    "benchmark_app_report",
    "OpenVINO benchmark_app's benchmark_report.csv or .json",
    recognise,
    read,
    gives_way_to=lambda name: [Rival("benchmark_app")],
    marks=('"cmd_options"', "command line parameters"),
)
