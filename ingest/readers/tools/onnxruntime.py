"""The console output of onnxruntime_perf_test, which mixes s and ms. A file may hold many runs.

Session creation time cost: 0.25 s
Average inference time cost: 4.1 ms
P99 Latency: 0.0052 s
"""

from collections.abc import Iterator

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.figures import ENDS_EARLY, once, summaries
from benchlake.ingest.readers.tools.console import Passage, may_hold
from benchlake.lake.records import Run

_START = "Session creation time cost:"
_LABELS = {
    "mean": "Average inference time cost(?: total)?:",
    "min": "Min Latency:",
    "max": "Max Latency:",
    "median": "P50 Latency:",
    "p90": "P90 Latency:",
    "p95": "P95 Latency:",
    "p99": "P99 Latency:",
    "p99.9": "P999 Latency:",
}


def recognise(log: Log) -> bool:
    return may_hold(log, "S") and _START in log.head


def read(log: Log) -> Iterator[Run]:
    for run in Passage.whole(log).runs(_START):
        latencies = {name: run.seconds(label) for name, label in _LABELS.items()}
        samples = once(
            compile_time_s=run.seconds(_START),
            first_latency_s=run.seconds("First inference time cost:"),
            throughput_per_s=run.number("Number of inferences per second:"),
        )
        figures = summaries("latency_s", latencies, run.count("Total inference requests:"))
        yield Run(
            tool="ort_perf_test", error=None if samples or figures else ENDS_EARLY, samples=samples, summaries=figures
        )


READER = Reader("ort_perf_test", "onnxruntime_perf_test's console output", recognise, read, marks=(_START,))
