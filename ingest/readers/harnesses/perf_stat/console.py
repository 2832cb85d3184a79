"""What `perf stat` prints for people. Its numbers follow the locale.

Performance counter stats for 'make' (5 runs):
         1,204.50 msec task-clock        #    0.981 CPUs utilized    ( +-  0.40% )
          1.22781 +- 0.00310 seconds time elapsed  ( +-  0.25% )
"""

import math
import re
from collections.abc import Iterator

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.harnesses.markers import is_console_with
from benchlake.ingest.readers.harnesses.perf_stat.reports import PLACE, Count, Report, runs, start_time
from benchlake.lake.records import Run

_TITLE = re.compile(r"Performance counter stats for (?:(?:process|thread) id )?'(.*)'(?: \((\d+) runs\))?:")
_INTERVALS = re.compile(r"# +time .*counts +(?:unit +)?events")
_COUNT = re.compile(
    rf"(?:(?P<time>\d+\.\d{{9}}) +)??(?:(?P<place>{PLACE}) +)?"
    r"(?P<value>\d+(?:[.,'’]\d+|[ \u202f]\d{3}(?!\d))*) +"
    r"(?:(?P<unit>msec|[mun]s|Joules|[KMG]i?B|[Bb]ytes) +)?(?P<event>[A-Za-z]\S*)(?: \((?P<old_unit>msec)\))?"
    r"(?: +(?P<cgroup>[\w/]\S*))?(?: +[#(\[].*)?"
)
_DECIMAL = r"(\d+(?:[.,]\d+)?)"
_TIME = re.compile(rf"{_DECIMAL}(?: \+- {_DECIMAL})? +seconds (time elapsed|user|sys)(?: +\( *\+- *{_DECIMAL}% *\))?")
_ONE_TIME = re.compile(rf"{_DECIMAL} \([-+]{_DECIMAL}\) #*")
_TIMERS = {"time elapsed": "duration_time", "user": "user_time", "sys": "system_time"}
# Ctrl-C and SIGTERM are how a measurement of a server is ended, so they are no failure.
_CRASH = re.compile(r"\S+: (Segmentation fault|Aborted|Killed|Bus error|Illegal instruction|Floating point exception)")


def recognise(log: Log) -> bool:
    return is_console_with(log, "'", "Performance counter stats for ") or " counts unit events" in log.head[:256]


def read(log: Log) -> Iterator[Run]:
    reports: list[Report] = []
    started_at, crash, counting = None, None, False
    for line_number, line in log.lines():
        title = _TITLE.match(line, max(line.find("Performance counter"), 0))
        in_intervals = counting and bool(reports[-1].counts) and reports[-1].counts[-1].time_s is not None
        if title or _INTERVALS.match(line):
            if not in_intervals:  # whose header recurs, and whose totals may follow
                reports.append(Report(started_at=started_at, error=crash and f"the command ended with: {crash[1]}"))
            if title:
                repeats = int(title[2] or 1)
                reports[-1].command, reports[-1].averaged, reports[-1].repeats = title[1], repeats > 1, repeats
            started_at, counting = None, True
        elif line.startswith("# started on"):
            started_at, counting = start_time(line), False
        elif reports and (time := _TIME.fullmatch(line)):
            _add_time(reports[-1], time)
            counting = False
        elif counting and (one := _ONE_TIME.fullmatch(line)):
            reports[-1].times.append(_decimal(one[1]))
        elif counting and (count := _COUNT.fullmatch(line)):
            reports[-1].counts.append(_count(count))
        elif counting and line[0].isdigit() and "<not " not in line and not in_intervals:
            log.skip(line_number, "it is not a counter's line")
        crash = _CRASH.fullmatch(line)
    return runs(log, reports)


def _add_time(report: Report, line: re.Match[str]) -> None:
    value, error, timer, error_pct = line.groups()
    report.counts.append(Count(_TIMERS[timer], "s", _decimal(value)))
    if timer == "time elapsed" and (error or error_pct):
        # What follows +- is the standard error of the mean.
        standard_error = _decimal(error) if error else _decimal(value) * _decimal(error_pct) / 100
        report.time_std = standard_error * math.sqrt(report.repeats or 1)


def _count(line: re.Match[str]) -> Count:
    """A counter has no decimals, or 2 or 6, so 3 digits after the last mark are thousands in every locale."""
    *groups, last = re.split(r"\D", line["value"])
    value = float("".join([*groups, "." if groups and len(last) != 3 else "", last]))
    place = line["place"] and line["place"].split()[0]
    time_s = float(line["time"]) if line["time"] else None
    return Count(line["event"], line["unit"] or line["old_unit"] or "", value, time_s, place, line["cgroup"])


def _decimal(text: str) -> float:
    return float(text.replace(",", "."))


# It may wrap a program whose own output another reader knows, which then says more.
READER = Reader(
    "perf_stat",
    "perf stat's report",
    recognise,
    read,
    last_resort=True,
    marks=("Performance counter stats", " counts unit events"),
)
