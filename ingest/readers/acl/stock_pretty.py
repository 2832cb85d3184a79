"""The console output of stock ACL's `benchmark_graph_*` programs: statistics, not samples.

Iterations = 11
Running [0] 'Examples/benchmark_graph_tiny'
Target : Neon
  Wall clock/Wall clock time:    AVG=41.2500 ms, STDDEV=4.00 %, MIN=39.1000 ms, MAX=45.0200 ms, MEDIAN=40.9000 ms
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.acl.stock import NO_OPENCL, WALL_CLOCK, labelled_run, say_untimed
from benchlake.ingest.spelling import NUMBER, integer, number, seconds
from benchlake.lake.records import Run, Summary

_RUNNING = re.compile(r"^[ \t]*Running \[\d+\] '(.+)'", re.MULTILINE)
_HEAD = re.compile(r"(iterations|threads)\s*=\s*(\S+)", re.IGNORECASE)
_SETTING = re.compile(r"(target|threads)\s*:\s*(\S+)", re.IGNORECASE)
_STATISTIC = re.compile(rf"(\w+)=\s*({NUMBER})\s*([^\s,]+)")
_NAMES = {"AVG": "mean", "MIN": "min", "MAX": "max", "MEDIAN": "median"}
_ENDS_A_TEST = ("Running [", "Executed ", "Version =", "CommandLine =")
_OPENCL_IS_MISSING = re.compile(r"Couldn't find any OpenCL library|CL_DEVICE_VERSION *= *Unavailable")


@dataclass
class _AclTest:
    name: str
    iterations: int | None
    threads: int | None
    target: str | None = None
    error: str | None = None
    statistics: dict[str, float] = field(default_factory=dict)

    def note(self, line: str) -> None:
        label, _, rest = line.partition(":")
        if line.startswith("ERROR: "):
            self.error = self.error or rest.strip()
        elif WALL_CLOCK.fullmatch(label):
            if self.statistics:
                raise ValueError("this time's \"Running [0] 'name'\" line is missing or damaged")
            self.statistics = _statistics(rest)
        elif (setting := _SETTING.fullmatch(line)) and not self.statistics:
            if setting[1].lower() == "target":
                self.target = setting[2]
            else:
                self.threads = integer(setting[2])

    def run(self, has_opencl: bool) -> Run:
        run = labelled_run(self.name, self.target, self.threads)
        if self.error or (run.device == "GPU" and not has_opencl):
            return replace(run, error=self.error or NO_OPENCL)
        # With more than one iteration, the first call is not timed.
        count = None if self.iterations is None else max(self.iterations - 1, 1)
        return replace(run, summaries=[Summary("latency_s", *item, count) for item in self.statistics.items()])


def recognise(log: Log) -> bool:
    return "[" in log.head and "'" in log.head and "Running [" in log.head and _RUNNING.search(log.head) is not None


def read(log: Log) -> Iterator[Run]:
    head: dict[str, int] = {}
    test, has_opencl = None, True
    for line_number, line in log.lines():
        if test and line.startswith(_ENDS_A_TEST):
            if not (test.statistics or test.error):
                say_untimed(log)
            yield test.run(has_opencl)
            test = None
        has_opencl = has_opencl and not _OPENCL_IS_MISSING.search(line)
        try:
            if running := _RUNNING.match(line):
                test = _AclTest(running[1], head.get("iterations"), head.get("threads"))
            elif setting := _HEAD.fullmatch(line):
                head.pop(setting[1].lower(), None)
                head[setting[1].lower()] = integer(setting[2])
            elif test:
                test.note(line)
        except ValueError as error:
            log.skip(line_number, str(error))
    if test:
        test.error = test.error or (None if test.statistics else "the log ends before this test's time")
        yield test.run(has_opencl)


def _statistics(text: str) -> dict[str, float]:
    """By key, since their order varies. A figure counts only with its unit, so a cut one never does."""
    found = {key.upper(): (number(value), unit) for key, value, unit in _STATISTIC.findall(text)}
    if "AVG" not in found:
        raise ValueError("this wall-clock line has no AVG with its unit")
    statistics = {name: seconds(*found[key]) for key, name in _NAMES.items() if key in found}
    if "STDDEV" in found:
        spread, unit = found["STDDEV"]
        statistics["std"] = spread / 100 * statistics["mean"] if unit == "%" else seconds(spread, unit)
    return statistics


READER = Reader(
    "acl_pretty", "Arm Compute Library benchmark_graph_* console output", recognise, read, marks=("Running [",)
)
