"""What each of perf stat's outputs says of its counters, and the runs that follow from it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache

from benchlake.ingest.log import Log
from benchlake.ingest.readers.harnesses.processes import Process, as_rounds
from benchlake.ingest.readers.harnesses.values import in_unit, statistics, unitless
from benchlake.ingest.readers.labels import numbered, saved_as
from benchlake.ingest.spelling import Measure, normalised
from benchlake.lake.records import Readings, Run, Samples

# A processor, a core or socket with its number of processors, or a thread.
PLACE = r"CPU\d+|[SN]\d+(?:-[A-Z]+\d+)*[ ,]+\d+|[^\s,]+-\d+"

_TIMERS = {"duration_time": "total_time_s", "user_time": "user_time_s", "system_time": "system_time_s"}
_CLOCK = re.compile(r"((?:task|cpu)-clock)(?:-msecs)?(:\w+)?")
_STARTED = re.compile(r"# started on (.+\d{4})")


@dataclass(frozen=True)
class Count:
    """One counter's line. With -I it has the `time_s` at its interval's end, and with -A or --per-core a `place`."""

    event: str
    unit: str
    value: float
    time_s: float | None = None
    place: str | None = None
    cgroup: str | None = None


@dataclass
class Report:
    """With -r, `counts` are means, of `repeats` processes if the report says how many. --table adds their `times`."""

    command: str | None = None
    started_at: datetime | None = None
    counts: list[Count] = field(default_factory=list)
    averaged: bool = False
    repeats: int | None = None
    time_std: float | None = None
    times: list[float] = field(default_factory=list)
    error: str | None = None


def start_time(line: str) -> datetime | None:
    """The date that -o writes above a report."""
    if found := _STARTED.match(line):
        with suppress(ValueError):
            return datetime.strptime(found[1], "%a %b %d %H:%M:%S %Y")
    return None


def runs(log: Log, reports: Sequence[Report]) -> Iterator[Run]:
    labels = Run(tool="perf_stat", params=saved_as(log))
    reports = [report for report in reports if report.counts or report.error]
    single = [report for report in reports if report.error or not report.averaged]
    processes = (Process(r.command, _totals(r.counts), r.error, r.started_at, _readings(r.counts)) for r in single)
    yield from as_rounds(labels, processes)
    yield from numbered([_averaged(labels, report) for report in reports if report.averaged and not report.error])


def _averaged(labels: Run, report: Report) -> Run:
    summaries = []
    for metric, mean in _totals(report.counts).items():
        std = report.time_std if metric == "total_time_s" else None
        summaries += statistics(metric, {"mean": mean, "std": std}, report.repeats)
    return Run(
        tool=labels.tool,
        model=report.command,
        params=labels.params,
        started_at=report.started_at,
        samples=[Samples("total_time_s", report.times, range(len(report.times)))] if report.times else [],
        summaries=summaries,
    )


def _by_metric(counts: Sequence[Count]) -> dict[str, dict[tuple[str | None, float | None], float]]:
    """Each metric's values by place and time. An event that is in two groups is printed twice, and counts once."""
    found: dict[str, dict[tuple[str | None, float | None], float]] = defaultdict(dict)
    for count in counts:
        measure = _measure(count.event, count.unit, count.cgroup)
        place = None if measure.metric in _TIMERS.values() else count.place
        found[measure.metric].setdefault((place, count.time_s), measure.stored(count.value))
    return found


def _totals(counts: Sequence[Count]) -> dict[str, float]:
    """Sums over places and intervals. --summary prints its own total after the intervals."""
    totals = {}
    for metric, values in _by_metric(counts).items():
        whole = [value for (_, time_s), value in values.items() if time_s is None]
        totals[metric] = sum(whole or values.values())
    return totals


def _readings(counts: Sequence[Count]) -> list[Readings]:
    series: dict[tuple[str, str], dict[float, float]] = defaultdict(dict)
    for metric, values in _by_metric([count for count in counts if count.time_s is not None]).items():
        for (place, time_s), value in values.items():
            series[place or "perf", metric][time_s or 0] = value
    return [Readings(sensor, metric, list(own), list(own.values())) for (sensor, metric), own in series.items()]


@lru_cache(maxsize=1024)
def _measure(event: str, unit: str, cgroup: str | None) -> Measure:
    """An event's own name, with its modifiers and cgroup: `cycles:u` counts less than `cycles`."""
    if clock := _CLOCK.fullmatch(event.lower()):
        event, unit = clock[1] + (clock[2] or ""), unit or "ms"  # early versions print no unit
    name = normalised(f"{event} {cgroup or ''}")
    candidates = [_TIMERS.get(event.lower().partition(":")[0], f"{name}_s"), f"{name}_j", f"{name}_bytes"]
    return next(filter(None, (in_unit(metric, unit) for metric in candidates)), None) or unitless(name)
