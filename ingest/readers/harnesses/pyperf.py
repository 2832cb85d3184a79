"""pyperf and pyperformance: the JSON, in which a run is a worker process and so a round, and the console's lines.

{"benchmarks": [{"metadata": {"name": "sort"}, "runs": [{"values": [0.021, 0.022], "warmups": [[8, 0.025]]}]}]}

sort: Mean +- std dev: 21.5 ms +- 0.7 ms
"""

import re
from collections.abc import Iterator
from typing import Any

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.figures import stated
from benchlake.ingest.readers.harnesses.markers import is_console_with, is_object_with, same_stem
from benchlake.ingest.readers.harnesses.values import calls, finite, in_unit, numbers
from benchlake.ingest.readers.labels import PROCESS_MEMORY, Revision, host_name, moment, numbered, saved_as
from benchlake.lake.records import Run, Samples, Summary

_METRICS = {"second": "latency_s", "byte": "peak_memory_bytes", "integer": "value"}
# The names that `pyperf timeit` and `pyperf command` give every benchmark, and the metadata that says more.
_UNNAMED = {"timeit": "timeit_stmt", "command": "command"}
_ENV = {"machine": "hostname", "cpu": "cpu_model_name", "os": "platform", "python": "python_version"}
_ENV |= {"python_implementation": "python_implementation", "pyperf": "perf_version"}

_FIGURE = r"(\d+(?:\.\d+)?) ([a-zA-Z]+)"
_MARKER = "Mean +- std dev: "
_MEAN = re.compile(rf"{re.escape(_MARKER)}{_FIGURE} \+- {_FIGURE}")
_TITLE = re.compile(r"### (.+) ###")


def recognise_json(log: Log) -> bool:
    return is_object_with(log, "benchmarks", "runs") and ('"warmups"' in log.head or '"loops"' in log.head)


def read_json(log: Log) -> Iterator[Run]:
    suite = log.json()
    for benchmark in suite["benchmarks"]:
        common = {**(suite.get("metadata") or {}), **benchmark.get("common_metadata", benchmark.get("metadata", {}))}
        # A worker with no values only calibrated. Warm-ups are no part of pyperf's own figures either.
        workers = [
            ({**common, **worker.get("metadata", {})}, values)
            for worker in benchmark["runs"]
            if (values := numbers(worker.get("values") or worker.get("samples") or ()))
        ]
        if workers:
            yield _measured(log, workers)


def _measured(log: Log, workers: list[tuple[dict[str, Any], list[float]]]) -> Run:
    facts = workers[0][0]
    name, unit = str(facts["name"]), facts.get("unit", "second")
    metric = "total_time_s" if "command" in facts and (name, unit) == ("command", "second") else _METRICS[unit]
    samples = [calls(metric, values, place) for place, (_, values) in enumerate(workers)]
    peaks = [finite(own.get("command_max_rss") or own.get("mem_max_rss")) for own, _ in workers]
    if unit != "byte":
        samples += [Samples("peak_memory_bytes", [peak], place) for place, peak in enumerate(peaks) if peak]
    commit = Revision(facts.get("commit_id"), moment(facts.get("commit_date")), branch=facts.get("commit_branch"))
    return Run(
        tool="pyperf",
        model=str(facts.get(_UNNAMED.get(name, "name"), name)).strip("'\""),
        host=host_name(facts.get("hostname")),
        params={**commit.params, **saved_as(log), **PROCESS_MEMORY},
        env=commit.env | stated(**{own: facts.get(key) for own, key in _ENV.items()}),
        started_at=moment(facts.get("date")),
        samples=samples,
    )


def recognise_console(log: Log) -> bool:
    """Not a comparison alone, which only repeats its files: `Mean +- std dev: [old] 4 us +- 1 us -> [new] ...`."""
    return is_console_with(log, "+", _MARKER) and (f"{_MARKER}[" not in log.head or bool(_MEAN.search(log.head)))


def read_console(log: Log) -> Iterator[Run]:
    runs: list[Run] = []
    title, printed = None, set()
    for line, text in log.lines():
        if heading := _TITLE.fullmatch(text):
            title = heading[1]
        elif found := _MEAN.search(text):
            try:
                run = _printed(log, text[: found.start()].rstrip(": ") or title, found)
            except ValueError as error:
                log.skip(line, str(error))
                continue
            # pyperformance ends with a report that repeats each line below its name.
            if not (title and (run.model, found[0]) in printed):
                runs.append(run)
            printed.add((run.model, found[0]))
            title = None
    return numbered(runs)


def _printed(log: Log, name: str | None, figures: re.Match[str]) -> Run:
    time = "total_time_s" if name == "command" else "latency_s"
    summaries = []
    for statistic, value, unit in (("mean", *figures.group(1, 2)), ("std", *figures.group(3, 4))):
        # pyperf's kB and MB have always been powers of 1,024.
        measure = in_unit(time, unit) or in_unit("peak_memory_bytes", re.sub("(?<=^[kM])B", "iB", unit))
        if measure is None:
            raise ValueError(f"'{unit}' is not a unit of time or memory")
        summaries.append(Summary(measure.metric, statistic, measure.stored(float(value))))
    return Run(tool="pyperf", model=name, params=saved_as(log), summaries=summaries)


READERS = [
    Reader("pyperf", "The JSON of pyperf and pyperformance", recognise_json, read_json, marks=('"warmups"', '"loops"')),
    Reader(
        "pyperf_console",
        "The console output of pyperf and pyperformance",
        recognise_console,
        read_console,
        lambda name: same_stem(name, "pyperf", ".json"),
        marks=(_MARKER,),
    ),
]
