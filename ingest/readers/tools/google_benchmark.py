"""The JSON of Google Benchmark. A row is one repetition, and its time a mean over many calls.

{"context": {"host_name": "builder"}, "benchmarks": [
 {"name": "gemm/64", "run_type": "iteration", "real_time": 41.5, "time_unit": "us"}]}
"""

import re
from collections.abc import Iterator
from typing import Any

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.refusals import Declined
from benchlake.ingest.spelling import number, seconds
from benchlake.lake.records import Run, Samples

_AGGREGATE_NAMES = ("_mean", "_median", "_stddev", "_BigO", "_RMS")
_ENV = ("library_version", "library_build_type", "num_cpus", "mhz_per_cpu", "cpu_scaling_enabled")


def recognise(log: Log) -> bool:
    return log.first_line.startswith("{") and '"benchmarks"' in log.head and '"context"' in log.head


def read(log: Log) -> Iterator[Run]:
    result = log.json()
    context = result["context"]
    by_name: dict[str, list[dict[str, Any]]] = {}
    for row in result["benchmarks"]:
        if not _is_aggregate(row):
            by_name.setdefault(str(row["name"]), []).append(row)
    if not by_name:
        raise Declined("it holds no repetition, at most aggregates. Run without --benchmark_report_aggregates_only")
    for name, rows in by_name.items():
        error = next(filter(None, map(_error, rows)), None)
        yield Run(
            tool="google_benchmark",
            model=name,
            host=str(context.get("host_name") or "") or None,
            env={key: context[key] for key in _ENV if key in context},
            error=error,
            samples=[] if error else _means(rows, divided=_divides_by_threads(context)),
        )


def _is_aggregate(row: dict[str, Any]) -> bool:
    return bool(row["run_type"] == "aggregate" if "run_type" in row else row["name"].endswith(_AGGREGATE_NAMES))


def _error(row: dict[str, Any]) -> str | None:
    if row.get("error_occurred"):
        return str(row.get("error_message") or "the benchmark gives no cause")
    return f"skipped: {row.get('skip_message')}" if row.get("skipped") else None


def _divides_by_threads(context: dict[str, Any]) -> bool:
    """Until 1.9.0, a call's time was divided by the threads that made such calls. Files name a version from 1.8.4."""
    version = re.match(r"v?(\d+)\.(\d+)", str(context.get("library_version", "1.0")))
    return version is not None and (1, 0) <= (int(version[1]), int(version[2])) < (1, 9)


def _threads(row: dict[str, Any]) -> float:
    in_name = re.search(r"/threads:(\d+)$", row["name"])
    return number(str(row.get("threads") or (in_name[1] if in_name else 1)))


def _means(rows: list[dict[str, Any]], divided: bool) -> list[Samples]:
    times = (
        seconds(number(str(row["real_time"])), row["time_unit"]) * (_threads(row) if divided else 1) for row in rows
    )
    by_round = {place: time for place, time in enumerate(times) if time > 0}
    return [Samples("mean_latency_s", list(by_round.values()), list(by_round))] if by_round else []


READER = Reader("google_benchmark", "Google Benchmark's JSON", recognise, read, marks=('"benchmarks"',))
