"""What hyperfine prints, in version 1 and then in version 2.

Benchmark 1: make
  Time (mean ± σ):      11.3 ms ±   0.2 ms    [User: 1.2 ms, System: 0.4 ms]
  Range (min … max):    11.1 ms …  11.4 ms    10 runs

Benchmark 1: make (10 runs)
  Wall Time     11.3 ms  ±     0.2 ms      11.1 ms  …    11.4 ms
"""

import re
from collections.abc import Iterator

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.figures import ENDS_EARLY
from benchlake.ingest.readers.harnesses.hyperfine.results import METRICS, Timing, measure_of, runs
from benchlake.ingest.readers.harnesses.markers import is_console_with, same_stem
from benchlake.ingest.readers.harnesses.values import statistics
from benchlake.ingest.readers.tools.console import Passage
from benchlake.lake.records import Run, Summary

_START = r"\bBenchmark #?\d+: "
_FIGURE = re.compile(r"(?<![\d.])(\d+\.\d+)(?: ([A-Za-zµμ]+)|(?= |$))")
_VERSION_2 = re.compile(r" \(\d+ runs?\)\s+(?:mean +±|Value\b)")
_ROW = re.compile(rf"(?im)^ *({'|'.join(METRICS)})  +(\d.*)")
_FAILURE = r"((?:Command terminated|The process has been terminated|Ignoring non-zero exit code)[^.\n]*)"


def recognise(log: Log) -> bool:
    if is_console_with(log, "±", "Time (mean ±"):  # which also heads people's own tables
        return is_console_with(log, "σ", "Time (mean ± σ):") or is_console_with(log, "R", "Range (min")
    if is_console_with(log, "≡", "Time (abs ≡"):
        return True
    return is_console_with(log, "B", "Benchmark 1: ") and _VERSION_2.search(log.head) is not None


def read(log: Log) -> Iterator[Run]:
    return runs(log, [_timing(passage) for passage in Passage.whole(log).runs(_START)])


def _timing(passage: Passage) -> Timing:
    title = passage.word(rf"{_START}(.*)") or ""
    if counted := re.fullmatch(r"(.*) \((\d+) runs?\)", title):
        command, summaries = counted[1], list(_version_2(passage.text, int(counted[2])))
    else:
        command, summaries = title, list(_version_1(passage))
    if failure := passage.word(_FAILURE):
        return Timing(command, error=failure.replace("Ignoring", "the command gave a", 1))
    return Timing(command, summaries=summaries, error=None if summaries else ENDS_EARLY)


def _version_1(passage: Passage) -> Iterator[Summary]:
    time, spread = passage.within(r"Time \((?:mean|abs) .*"), passage.within(r"Range \(min .*")
    count = 1 if "(abs " in time.text else spread.count(r"s  +", " runs")
    figures = zip(("mean", "std"), _values("total_time_s", time.before(r"\[").text), strict=False)
    extremes = zip(("min", "max"), _values("total_time_s", spread.text), strict=False)
    yield from statistics("total_time_s", dict([*figures, *extremes]), count)
    for key, value in zip(("user", "system"), _values("total_time_s", time.within(r"\[.*").text), strict=False):
        yield Summary(f"{key}_time_s", "mean", value, count)


def _version_2(text: str, count: int) -> Iterator[Summary]:
    for label, row in _ROW.findall(text):
        metric = METRICS[label.lower()]
        names = ("mean", "std", "min", "max") if count > 1 else ("mean",)
        yield from statistics(metric, dict(zip(names, _values(metric, row), strict=False)), count)


def _values(metric: str, text: str) -> Iterator[float]:
    return (measure_of(metric, unit).stored(float(value)) for value, unit in _FIGURE.findall(text))


READER = Reader(
    "hyperfine_console",
    "hyperfine's console output",
    recognise,
    read,
    lambda name: same_stem(name, "hyperfine", ".json"),
    marks=("Time (mean ", "Time (abs ", "Benchmark 1: "),
)
