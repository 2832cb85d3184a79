"""What `perf stat` writes with -x and with -j: a line for each counter, with no header and no command.

1204.50,msec,task-clock,0.40%,1204501000,100.00,0.981,CPUs utilized
{"counter-value" : "1204.501000", "unit" : "msec", "event" : "task-clock", "variance" : 0.40}

Where the locale has a decimal comma, perf writes it unquoted into both, so neither is safe for a strict parser.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from benchlake.ingest import delimited
from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.harnesses.markers import may_be_output
from benchlake.ingest.readers.harnesses.perf_stat.reports import PLACE, Count, Report, runs, start_time
from benchlake.ingest.spelling import number
from benchlake.lake.records import Run

_SEPARATED = re.compile(
    rf"(?:(?:(?P<time>\d+\.\d{{6,9}})|summary),)??(?:(?P<place>{PLACE}),)?"
    r"(?P<value><not [a-z]+>|\d+(?:[.,]\d+)?),(?P<unit>[A-Za-z]*),(?P<event>[A-Za-z][^,/]*(?:/[^/]*/\w*)?),"
    r"(?:(?P<cgroup>[^\d,][^,]*),)?(?P<noise>\d+[.,]\d+%,)?\d+(?:\.0)?,\d+(?:[.,].*)?"
)
# A row of anyone's table may have a counter's shape, so one of perf's own words must be there too.
_OWN_WORDS = "-clock|cycles|instructions|-misses|-faults|-loads|-switches|/energy-|duration_time|# started on"
_OWN_WORD = re.compile(rf"{_OWN_WORDS}|[,;]100\.00[,;]")
_PAIR = re.compile(r'"([\w-]+)" *: *(?:"([^"]*)"|([\d.]+))')
_FIRST_PAIR = re.compile(r'^\{[^{\n]*"counter-value" *: *"', re.MULTILINE)
_PLACES = ("cpu", "core", "cache", "cluster", "die", "socket", "node", "thread")
_TOP_LINES = 20


@dataclass(frozen=True)
class _Line:
    """`value` is text, since it may be `<not counted>`."""

    event: str
    unit: str
    value: str
    time: str | None
    place: str | None
    cgroup: str | None
    averaged: bool


def recognise_separated(log: Log) -> bool:
    if log.first_line[:1] in "{[" or not _OWN_WORD.search(log.head, 0, 256) or not may_be_output(log):
        return False
    return any(map(_separated, log.head.split("\n", _TOP_LINES)[:_TOP_LINES]))


def recognise_json(log: Log) -> bool:
    return "-" in log.head and '"counter-value"' in log.head[:1024] and _FIRST_PAIR.search(log.head) is not None


def _separated(line: str) -> _Line | None:
    separator = next((mark for mark in "\t;|," if mark in line), None)
    found = separator and _SEPARATED.fullmatch(",".join(delimited.split(line, separator)))
    if not found:
        return None
    place = found["place"] and found["place"].partition(",")[0]
    return _Line(
        found["event"], found["unit"], found["value"], found["time"], place, found["cgroup"], bool(found["noise"])
    )


def _json(line: str) -> _Line | None:
    fields = {key: text or figure for key, text, figure in _PAIR.findall(line)}
    if not ("counter-value" in fields and "event" in fields):
        return None
    place = next((f"{key}{fields[key]}" for key in _PLACES if key in fields), None)
    time = fields.get("interval") or fields.get("timestamp")
    return _Line(
        fields["event"],
        fields.get("unit", ""),
        fields["counter-value"],
        time,
        place,
        fields.get("cgroup"),
        "variance" in fields,
    )


def _read(log: Log, parse: Callable[[str], _Line | None]) -> Iterator[Run]:
    """A report ends at a date, or where its first counter comes again."""
    reports, first = [Report()], None
    for line_number, text in log.lines():
        if text.startswith("# started on"):
            reports.append(Report(started_at=start_time(text)))
            first = None
        elif line := parse(text):
            counter = (line.event, line.time, line.place, line.cgroup)
            if counter == first:
                reports.append(Report())
            first = first or counter
            reports[-1].averaged |= line.averaged
            try:
                if not line.value.startswith("<"):
                    value, time_s = number(line.value.replace(",", ".")), number(line.time) if line.time else None
                    reports[-1].counts.append(Count(line.event, line.unit, value, time_s, line.place, line.cgroup))
            except ValueError as error:
                log.skip(line_number, str(error))
        elif _OWN_WORD.search(text) and text[0].isdigit():
            log.skip(line_number, "it is not a counter's line")
    return runs(log, reports)


READERS = [
    Reader(
        "perf_stat_csv",
        "The output of perf stat -x",
        recognise_separated,
        lambda log: _read(log, _separated),
        marks=(*_OWN_WORDS.split("|"), "100.00"),
    ),
    Reader(
        "perf_stat_json",
        "The output of perf stat -j",
        recognise_json,
        lambda log: _read(log, _json),
        marks=('"counter-value"',),
    ),
]
