"""The JSON of --benchmark-json, --benchmark-save and --benchmark-autosave. Times are in seconds.

{"machine_info": {"node": "builder"}, "commit_info": {"id": "5c1d...", "dirty": false}, "benchmarks": [
 {"fullname": "test_a.py::test_sum[10]", "params": {"n": 10}, "stats": {"mean": 2.1e-07, "data": [2e-07]}}]}
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.figures import stated
from benchlake.ingest.readers.harnesses.markers import is_object_with
from benchlake.ingest.readers.harnesses.pytest_benchmark.cases import STATISTICS, case_run
from benchlake.ingest.readers.harnesses.values import calls, numbers, statistics
from benchlake.ingest.readers.labels import Revision, host_name, moment, numbered, saved_as
from benchlake.ingest.spelling import integer
from benchlake.lake.records import Param, Run

_AUTOSAVED = re.compile(r"(\d{4,})_(?:[0-9a-f]{7,64}|unversioned|unknown)_\d{8}_\d{6}(?:_uncommit+ed-changes)?")


def recognise(log: Log) -> bool:
    return is_object_with(log, "machine_info", "python_compiler") or is_object_with(log, "fullname", "stats", "iqr")


def read(log: Log) -> Iterator[Run]:
    saved = log.json()
    machine, info = saved.get("machine_info") or {}, saved.get("commit_info") or {}
    commit = Revision(info.get("id"), moment(info.get("time")), dirty=info.get("dirty"), branch=info.get("branch"))
    params = commit.params | _saved_as(log, commit) | stated(python=_python(machine))
    cpu = machine["cpu"] if isinstance(machine.get("cpu"), dict) else {}
    env = commit.env | stated(
        machine=machine.get("node"),
        os=f"{machine.get('system', '')} {machine.get('release', '')}".strip(),
        arch=machine.get("machine"),
        cpu=cpu.get("brand_raw") or cpu.get("brand"),
        python=machine.get("python_version"),
        pytest_benchmark=saved.get("version"),
    )
    host, started_at = host_name(machine.get("node")), moment(saved.get("datetime"))
    for run in numbered([_measured(benchmark) for benchmark in saved["benchmarks"]]):
        yield replace(run, host=host, started_at=started_at, params={**params, **run.params}, env={**env, **run.env})


def _measured(benchmark: dict[str, Any]) -> Run:
    stats = benchmark["stats"]
    times, count = numbers(stats.get("data") or ()), integer(str(stats.get("rounds", 0)))
    return replace(
        case_run(benchmark.get("fullname") or benchmark["name"], benchmark.get("params")),
        env=stated(
            group=benchmark.get("group"),
            calls_per_value=integer(str(stats.get("iterations", 0))),
            extra_info=benchmark.get("extra_info"),
        ),
        samples=[calls("latency_s", times)] if times else [],
        summaries=statistics("latency_s", {name: stats.get(key) for name, key in STATISTICS.items()}, count),
    )


def _saved_as(log: Log, commit: Revision) -> dict[str, Param]:
    """Files that were saved unnamed at one clean commit are repeats. Otherwise the code may differ between them."""
    label = saved_as(log)
    if autosaved := _AUTOSAVED.fullmatch(str(label.get("saved_as"))):
        return {} if commit.known and not commit.dirty else {"saved_as": autosaved[1]}
    return label


def _python(machine: dict[str, Any]) -> str:
    """As much of the version as pytest-benchmark itself keeps results apart by."""
    version = ".".join(str(machine.get("python_version", "")).split(".")[:2])
    implementation = machine.get("python_implementation", "CPython")
    return version if implementation == "CPython" else f"{implementation} {version}"


READER = Reader("pytest_benchmark", "pytest-benchmark's JSON", recognise, read, marks=('"machine_info"', '"iqr"'))
