"""From a monitor's lines to one run, a few MiB at a time, with the times that the lines give or imply."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from benchlake.ingest.log import Log
from benchlake.ingest.readers.monitors.stamps import HOUR, clocks_went_back
from benchlake.ingest.refusals import BadFile
from benchlake.lake.records import Readings, Run
from benchlake.notices import Option, Phrase

MIB, MHZ = 2.0**20, 1e6
INTERVAL = Option("param", {"interval_s": "S"})


class Poll(NamedTuple):
    """One line: its time, if it has one; whose line it is; its values by sensor and metric.

    `place` counts the polls before it, where that is better known than by counting the source's good lines.
    """

    moment: datetime | None
    source: str
    values: dict[tuple[str, str], float]
    place: int | None = None


def interval(log: Log) -> float:
    """The seconds between lines that have no times. The default is that of dmon and tegrastats."""
    seconds = log.labels.params.get("interval_s", 1)
    if isinstance(seconds, str | bool) or seconds <= 0:
        raise BadFile(Phrase("{} must be a number of seconds above 0", Option("param", {"interval_s": str(seconds)})))
    return seconds


def pieces(
    log: Log, run: Run, parse: Callable[[str], Poll | None], interval_s: float | None, *, dated: bool = True
) -> Iterator[Run]:
    """`run` with the readings. `parse` gives None for a header, and raises ValueError for a bad line.

    Without `interval_s`, every line has its time. Unless it is `dated`, only the differences mean anything.
    """
    if interval_s:
        log.say(Phrase("it has no times, so lines are assumed to be {:g} s apart. {} sets that", interval_s, INTERVAL))
        note = f"The log has no times: its lines are assumed to be {interval_s:g} s apart."
        run = replace(run, params={"interval_s": interval_s}, note=note)
    start, previous, seen, repeated = None, datetime.min, Counter[str](), timedelta()
    for first, lines in log.blocks():
        series: dict[tuple[str, str], tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
        for moment, source, values, place in _polls(log, first, lines, parse, timed=not interval_s):
            if interval_s:
                t_s = float(interval_s * (seen[source] if place is None else place))
                seen[source] += 1
            elif moment:
                start = start or moment
                if moment < previous and clocks_went_back(previous, moment):
                    repeated += HOUR
                previous, t_s = moment, (moment - start + repeated).total_seconds()
            for key, value in values.items():
                times, column = series[key]
                times.append(t_s)
                column.append(value)
        if series:
            readings = [Readings(*key, *columns) for key, columns in series.items()]
            yield replace(run, started_at=start if dated else None, readings=readings, key="trace")


def _polls(log: Log, first: int, lines: list[str], parse: Callable[[str], Poll | None], timed: bool) -> Iterator[Poll]:
    for number, line in enumerate(lines, first):
        try:
            poll = parse(line) if line.strip() else None
        except ValueError as error:
            log.skip(number, str(error))
            continue
        if poll and timed and not poll.moment:
            log.skip(number, "it has no time, unlike the other lines")
        elif poll and not math.isfinite(sum(poll.values.values())):
            log.skip(number, "it holds a number that no sensor gives")
        elif poll:
            yield poll
