"""The JSON of --export-json. Version 1 is in seconds, and version 2 names its units.

{"results": [{"command": "make -j 2", "mean": 1.4, "times": [1.4], "exit_codes": [0], "parameters": {"n": "2"}}]}
{"results": [{"command": "make", "measurements": [{"time_wall_clock": {"value": 1.4}, "exit_code": 0}]}]}
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.figures import stated
from benchlake.ingest.readers.harnesses.hyperfine.results import METRICS, STATISTICS, Timing, runs
from benchlake.ingest.readers.harnesses.markers import is_object_with
from benchlake.ingest.readers.harnesses.values import numbers, statistics
from benchlake.ingest.readers.labels import moment
from benchlake.ingest.spelling import integer
from benchlake.lake.records import Run

_RESULTS = re.compile(r'"results"\s*:\s*\[\s*\{')


def recognise(log: Log) -> bool:
    if not (is_object_with(log, "command", "mean", "user", "system") or is_object_with(log, "time_wall_clock")):
        return False
    # Some scripts nest hyperfine's results in a document of their own, which is a table.
    found = _RESULTS.search(log.head)
    return found is not None and log.head.count("{", 0, found.start()) - log.head.count("}", 0, found.start()) == 1


def read(log: Log) -> Iterator[Run]:
    exported = log.json()
    metadata = exported.get("metadata") or {}
    env = stated(hyperfine=metadata.get("hyperfine_version"))
    for run in runs(log, [_timing(result) for result in exported["results"]]):
        yield replace(run, env=env, started_at=moment(metadata.get("start_time")))


def _timing(result: dict[str, Any]) -> Timing:
    # Until 1.11, a scan had one parameter, and its name was not written.
    given = result.get("parameters") or stated(parameter=result.get("parameter"))
    parameters = {name: str(value["value"] if isinstance(value, dict) else value) for name, value in given.items()}
    timing = Timing(str(result.get("name") or result["command"]), parameters)
    return _version_1(timing, result) if "mean" in result else _version_2(timing, result)


def _version_1(timing: Timing, result: dict[str, Any]) -> Timing:
    """`memory_usage_byte` is left out: it is the peak of all commands so far, and not of this one."""
    times = numbers(result.get("times") or ())
    summaries = statistics("total_time_s", {name: result.get(key) for name, key in STATISTICS.items()}, len(times))
    summaries += statistics("user_time_s", {"mean": result.get("user")}, len(times))
    summaries += statistics("system_time_s", {"mean": result.get("system")}, len(times))
    codes = [_exit_code(code) for code in result.get("exit_codes") or ()]
    return replace(timing, summaries=summaries, values={"total_time_s": times}, exit_codes=codes)


def _version_2(timing: Timing, result: dict[str, Any]) -> Timing:
    """Its JSON is always in seconds, bytes and counts."""
    measured, summaries, values = result.get("measurements") or [], [], {}
    for key, metric in METRICS.items():
        own = [(run.get(key) or {}).get("value") for run in measured]
        if None not in own:
            values[metric] = numbers(own)
        figures = (result.get("summary") or {}).get(key) or {}
        count = integer(str(figures.get("count", 0)))
        summaries += statistics(metric, {name: figures.get(word) for name, word in STATISTICS.items()}, count)
    codes = [_exit_code(run.get("exit_code", 0)) for run in measured]
    return replace(timing, summaries=summaries, values=values, exit_codes=codes)


def _exit_code(code: object) -> int | None:
    return None if code is None else integer(str(code))


READER = Reader("hyperfine", "hyperfine's JSON", recognise, read, marks=('"command"', '"time_wall_clock"'))
