"""airspeed velocity's results: a file for each machine, commit and environment, in format 2 and then in format 1.

{"commit_hash": "5c1d...", "result_columns": ["result", "params"], "results": {"a.time_sum": [[0.1], [["9"]]]}}
{"commit_hash": "5c1d...", "results": {"a.time_sum": {"result": [0.1, 0.9], "params": [["1", "9"]]}, "a.mem_list": 88}}

Only benchmarks.json, one folder up, has the names of the parameters and the units of `track_` benchmarks.
"""

import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.figures import stated
from benchlake.ingest.readers.harnesses.markers import is_object_with
from benchlake.ingest.readers.harnesses.values import calls, finite, free_measure, numbers, statistics
from benchlake.ingest.readers.labels import PROCESS_MEMORY, Revision, host_name, moment, with_device
from benchlake.ingest.refusals import BadFile, Declined
from benchlake.ingest.spelling import Measure, integer
from benchlake.lake.labels import param_value
from benchlake.lake.records import Param, Run, Samples

_KINDS = {"time": "latency_s", "timeraw": "latency_s", "peakmem": "peak_memory_bytes", "mem": "size_bytes"}
_KIND = re.compile(r"(timeraw|time|peakmem|mem|track)_?(.*)", re.IGNORECASE)
# Each statistic, and asv's name for it. Format 2 kept only the quartiles.
_STATISTICS = {"p25": "q_25", "p75": "q_75", "min": "min", "max": "max", "mean": "mean", "std": "std"}
# In format 1, the results may fill the head before anything else shows.
_OPENS_WITH_BENCHMARK = re.compile(
    r'\s*\{\s*"(?:results|benchmark_version)"\s*:\s*\{\s*"[\w.]*\.(?:time|timeraw|mem|peakmem|track)_\w*"'
)
_FILE_NAME = re.compile(r"[0-9a-f]{8}-.*py.*\.json")
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
_MOST_FAILURES = 10_000


@dataclass(frozen=True)
class _Benchmark:
    """One benchmark's results. Each list has an item for each combination of `params`, or is empty."""

    name: str
    results: Sequence[object]
    params: Sequence[Sequence[str]]
    stats: Mapping[str, Sequence[object]]
    samples: Sequence[Sequence[object] | None]
    started_at: object
    version: str | None


def recognise(log: Log) -> bool:
    if not log.first_line.startswith("{"):
        return False
    if log.name == "benchmarks.json" and is_object_with(log, "code", "name", "param_names"):
        raise Declined("it describes asv's benchmarks, and is used with the results in the folders beside it")
    if log.name == "machine.json" and is_object_with(log, "machine", "version"):
        raise Declined("it describes one of asv's machines, and is used with the results beside it")
    if any(is_object_with(log, "commit_hash", key) for key in ("result_columns", "requirements", "env_name")):
        return is_object_with(log, "params") or _FILE_NAME.fullmatch(log.name) is not None
    if _FILE_NAME.fullmatch(log.name) and ('"results"' in log.head or '"benchmark_version"' in log.head):
        return True
    return _OPENS_WITH_BENCHMARK.match(log.head) is not None


def read(log: Log) -> Iterator[Run]:
    document = log.json()
    machine = document.get("params") or {}
    machine = machine if "machine" in machine else _beside(log, "machine.json") | machine
    described = _beside(log, os.path.join(os.pardir, "benchmarks.json")) if log.folder() else {}
    described = described or _beside(log, "benchmarks.json")
    commit = Revision(document["commit_hash"], moment(document.get("date")))
    facts = {key: machine.get(key) for key in ("machine", "os", "arch", "cpu")}
    common = Run(
        tool="asv",
        host=host_name(machine.get("machine")),
        params=commit.params | stated(environment=_environment(document)),
        env=commit.env | stated(**facts, python=document.get("python"), requirements=document.get("requirements")),
    )
    for benchmark in _format_2(document) if "result_columns" in document else _format_1(document):
        description = described.get(benchmark.name)
        yield from _runs(common, benchmark, description if isinstance(description, dict) else {})


def _beside(log: Log, name: str) -> dict[str, Any]:
    try:
        other = log.beside(name)
        found = other.json() if other else {}
    except BadFile as error:
        raise BadFile(f"{name}, which explains it, cannot be read: {error}") from error
    return found if isinstance(found, dict) else {}


def _environment(document: dict[str, Any]) -> str:
    """asv's name for the Python, requirements and variables. Early files have only the first two."""
    packages = (f"{name}{version or ''}" for name, version in sorted((document.get("requirements") or {}).items()))
    return str(document.get("env_name") or "-".join([f"py{document.get('python', '')}", *packages]))


def _format_2(document: dict[str, Any]) -> Iterator[_Benchmark]:
    for name, cells in document["results"].items():
        row = dict(zip(document["result_columns"], cells, strict=False))
        stats = {key.removeprefix("stats_"): cell or () for key, cell in row.items() if key.startswith("stats_")}
        results, params, samples = (row.get(key) or () for key in ("result", "params", "samples"))
        yield _Benchmark(name, results, params, stats, samples, row.get("started_at"), row.get("version"))


def _format_1(document: dict[str, Any]) -> Iterator[_Benchmark]:
    def listed(value: Any) -> list[Any]:
        return value if isinstance(value, list) else [] if value is None else [value]

    for name, value in document["results"].items():
        row = value if isinstance(value, dict) else {"result": value}
        each = [own or {} for own in listed(row.get("stats"))]
        stats = {key: [own.get(key) for own in each] for key in (*_STATISTICS.values(), "repeat")}
        samples = listed(row.get("samples"))
        samples = [samples] if samples and finite(samples[0]) is not None else samples
        started_at, version = ((document.get(key) or {}).get(name) for key in ("started_at", "benchmark_version"))
        yield _Benchmark(name, listed(row.get("result")), row.get("params") or (), stats, samples, started_at, version)


def _runs(common: Run, benchmark: _Benchmark, description: dict[str, Any]) -> Iterator[Run]:
    measure = _measure(benchmark.name, description)
    names = description.get("param_names") or ()
    if len(names) != len(benchmark.params):
        names = [f"param{place}" for place in range(1, len(benchmark.params) + 1)]
    params = {**common.params, **(PROCESS_MEMORY if measure.metric == "peak_memory_bytes" else {})}
    if benchmark.version and description.get("version", benchmark.version) != benchmark.version:
        params["benchmark_version"] = benchmark.version[:8]  # its code has changed since
    common = replace(common, model=benchmark.name, started_at=moment(benchmark.started_at))
    combinations = math.prod(map(len, benchmark.params))
    if combinations != len(benchmark.results) and (benchmark.results or combinations > _MOST_FAILURES):
        raise ValueError(f"{benchmark.name} has {len(benchmark.results)} results for {combinations} settings")
    for place, setting in enumerate(product(*map(_labels, benchmark.params))):
        run = with_device(replace(common, params={**params, **dict(zip(names, setting, strict=True))}))
        result = _at(benchmark.results, place)
        if result is None:
            yield replace(run, error="the benchmark or the build failed")
        elif (value := finite(result)) is not None:  # NaN is a setting that the benchmark skips
            yield _measured(run, measure, value, benchmark, place, description)


def _measured(run: Run, measure: Measure, value: float, own: _Benchmark, place: int, description: Any) -> Run:
    """A timing's result is the median of its samples. Any other benchmark runs once."""
    if not _is_timing(own.name):
        return replace(run, samples=[Samples(measure.metric, [measure.stored(value)])])
    figures = {"median": value} | {name: _at(own.stats.get(key, ()), place) for name, key in _STATISTICS.items()}
    count = integer(str(_at(own.stats.get("repeat", ()), place) or 0))
    times = numbers(_at(own.samples, place) or ())
    size = _round_size(description, len(times))
    samples = [calls("latency_s", times[at : at + size], at // size) for at in range(0, len(times), size)]
    return replace(run, samples=samples, summaries=statistics("latency_s", figures, count))


def _round_size(description: dict[str, Any], count: int) -> int:
    """The samples of asv's rounds lie end to end. They can be cut apart only if each round took its full number."""
    rounds, repeat = description.get("rounds", description.get("processes", 1)), description.get("repeat", 0)
    most = repeat[1] if isinstance(repeat, list) else repeat or (5 if rounds > 1 else 10)
    return int(most) if count == rounds * most else max(count, 1)


def _kind(name: str) -> tuple[str, str]:
    """`time` and `sum`, of `suite.time_sum`. A benchmark that sets its own name may have neither."""
    found = _KIND.fullmatch(name.rpartition(".")[2])
    return (found[1].lower(), found[2]) if found else ("", "")


def _is_timing(name: str) -> bool:
    return _kind(name)[0] in ("time", "timeraw")


def _measure(name: str, description: dict[str, Any]) -> Measure:
    kind, subject = _kind(name)
    return Measure(_KINDS[kind]) if kind in _KINDS else free_measure(str(description.get("unit", "")), subject)


def _labels(written: Sequence[str]) -> list[Param]:
    """A parameter's values, from their `repr`. They stay as they are if tidying would make two of them one."""
    texts = [str(value) for value in written]
    quoted = (re.fullmatch(r"u?(['\"])(.*)\1", text) for text in texts)
    tidy = [q[2] if q else param_value(_ADDRESS.sub("", text)) for q, text in zip(quoted, texts, strict=True)]
    return tidy if len(set(map(str, tidy))) == len(tidy) else list(texts)


def _at(items: Sequence[Any], place: int) -> Any:
    return items[place] if place < len(items) else None


READER = Reader(
    "asv",
    "The results of airspeed velocity (asv)",
    recognise,
    read,
    marks=("benchmarks.json", "machine.json", '"commit_hash"', '"results"', '"benchmark_version"'),
)
