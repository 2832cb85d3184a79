"""The history that github-action-benchmark publishes as data.js, or keeps as plain JSON. An entry is one CI job.

window.BENCHMARK_DATA = {"lastUpdate": 1930000000000, "entries": {"Linux": [
 {"commit": {"id": "5c1d..."}, "date": 1930000000000, "benches": [{"name": "sum", "value": 41, "unit": "ns/iter"}]}]}}
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from benchlake.ingest import text
from benchlake.ingest.log import MAX_JSON_PARTS, Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.figures import stated
from benchlake.ingest.readers.harnesses.markers import is_object_with
from benchlake.ingest.readers.harnesses.values import calls, free_measure
from benchlake.ingest.readers.labels import Revision, moment, occurrences
from benchlake.ingest.refusals import BadFile
from benchlake.ingest.spelling import number
from benchlake.lake.records import Run

_SCRIPT = "window.BENCHMARK_DATA"
_AGGREGATE = re.compile(r"(.+)_(mean|median|stddev|cv|BigO|RMS)")


@dataclass(frozen=True)
class _Figure:
    name: str
    value: float
    unit: str


def recognise(log: Log) -> bool:
    return log.first_line.startswith(_SCRIPT) or is_object_with(log, "entries", "commit", "benches")


def read(log: Log) -> Iterator[Run]:
    for suite, entries in _document(log)["entries"].items():
        numbers = occurrences([entry.get("date") for entry in entries])
        for entry, repeat in zip(entries, numbers, strict=True):
            yield from _job(log, suite, entry, f"{suite} {moment(entry.get('date'))} {repeat.get('occurrence', 1)}")


def _document(log: Log) -> Any:
    if log.first_line.startswith("{"):
        return log.json()
    script = text.opening(log.bytes(), log.hints.encoding)
    if script.count("[") + script.count("{") > MAX_JSON_PARTS:
        raise BadFile(f"it holds over {MAX_JSON_PARTS:,} JSON arrays and objects, the limit. Split it")
    try:
        return json.JSONDecoder().raw_decode(script, script.index("{"))[0]
    except json.JSONDecodeError as error:
        raise BadFile(f"bad JSON ({error.msg}). If it was cut short, copy it again", error.lineno) from error


def _job(log: Log, suite: str, entry: dict[str, Any], key: str) -> Iterator[Run]:
    facts = entry["commit"]
    # For a pull request, the action writes the time of the repository's last change.
    time = None if "/pull/" in str(facts.get("url")) else moment(facts.get("timestamp"))
    commit = Revision(facts.get("id"), time, facts.get("message"))
    params, env = {"suite": suite, **commit.params}, commit.env | stated(harness=entry.get("tool"))
    figures = _figures(log, entry)
    # A name that comes again at once was repeated. Further on, it is another package's or test case's.
    benchmarks = [(name, list(own)) for name, own in groupby(figures, lambda figure: figure.name)]
    for (name, own), repeat in zip(benchmarks, occurrences([name for name, _ in benchmarks]), strict=True):
        values = defaultdict(list)
        for figure in own:
            measure = free_measure(figure.unit, "" if figure.unit.lower() in ("%", "percent") else figure.unit)
            values[measure.metric].append(measure.stored(figure.value))
        yield Run(
            tool="github_action_benchmark",
            model=name,
            params={**params, **repeat},
            env=env,
            started_at=moment(entry.get("date")),
            samples=[calls(metric, series) for metric, series in values.items()],
            key=f"{key} {repeat.get('occurrence', 1)} {name}",
        )


def _figures(log: Log, entry: dict[str, Any]) -> list[_Figure]:
    figures = []
    for bench in entry["benches"]:
        try:
            figures.append(_Figure(str(bench["name"]), number(str(bench.get("value"))), str(bench.get("unit") or "")))
        except ValueError:
            log.say("some of its benchmarks have no number for a value, and are left out of those commits")
    if entry.get("tool") == "go":
        return list(_go(figures))
    return list(_without_aggregates(figures)) if entry.get("tool") == "googlecpp" else figures


def _go(figures: list[_Figure]) -> Iterator[_Figure]:
    """Go prints several figures a line. The action leaves the rest of the line in the first one's unit, and later
    versions add each once more, as `BenchmarkSum - B/op`."""
    names = {figure.name for figure in figures}
    for figure in figures:
        unit, *rest = figure.unit.split() or [""]
        if not rest:
            yield _Figure(figure.name.removesuffix(f" - {unit}"), figure.value, unit)
        elif f"{figure.name} - {unit}" not in names:
            yield _Figure(figure.name, figure.value, unit)
            yield from (_Figure(figure.name, number(v), u) for v, u in zip(rest[::2], rest[1::2], strict=False))


def _without_aggregates(figures: list[_Figure]) -> Iterator[_Figure]:
    """Google Benchmark's statistics are no benchmarks. The mean stands for repetitions that were not reported."""
    names = {figure.name for figure in figures}
    for figure in figures:
        found = _AGGREGATE.fullmatch(figure.name)
        if not (found and (found[2] in ("BigO", "RMS") or f"{found[1]}_stddev" in names)):
            yield figure
        elif found[2] == "mean" and found[1] not in names:
            yield _Figure(found[1], figure.value, figure.unit)


READER = Reader(
    "github_action_benchmark", "github-action-benchmark's data.js", recognise, read, marks=(_SCRIPT, '"benches"')
)
