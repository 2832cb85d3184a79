"""Capability the meters, and reading them while a step is measured."""

from __future__ import annotations

import math
import os
import statistics
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from benchlake.bench.meters import ina3221, nvml, rapl, system
from benchlake.bench.meters.meter import UNREADABLE, Clock, Meter, Unavailable
from benchlake.bench.meters.window import MeterInfo, WindowEdge, WindowReading
from benchlake.lake.records import Readings

KINDS = {"rapl": rapl, "nvml": nvml, "ina3221": ina3221, "system": system}


@dataclass(frozen=True)
class Meters:
    """`absent` says, by kind, why there is none."""

    found: Sequence[Meter]
    absent: dict[str, str]

    def named(self, names: Sequence[str]) -> Meter | None:
        """The one that answers to the earliest of these names."""
        return next((meter for name in names for meter in self.found if name in meter.names), None)


def sysfs_root() -> Path:
    """A container may have its host's sysfs mounted elsewhere."""
    return Path(os.environ.get("BENCHLAKE_SYSFS", "/sys"))


def find_meters(clock: Clock = time.monotonic) -> Meters:
    found, absent = [], {}
    for kind, module in KINDS.items():
        try:
            found += module.find(sysfs_root(), clock)
        except Unavailable as error:
            absent[kind] = str(error)
        except UNREADABLE as error:
            absent[kind] = f"{kind} cannot be read ({error})"
    return Meters(found, absent)


class Monitor:
    """One step's readings: all `meters` every `interval_s`, and `own`, the cell's meter, over the runner's windows.

    `messages` say why a window has no energy.
    """

    def __init__(
        self, meters: Sequence[Meter], own: Meter | None, interval_s: float, clock: Clock = time.monotonic
    ) -> None:
        self._meters, self._own, self._interval_s, self._clock = meters, own, interval_s, clock
        self._start = clock()
        self._due = self._start + interval_s if interval_s and meters else math.inf
        self._series: dict[tuple[str, str], list[tuple[float, float]]] = defaultdict(list)
        self._opened = self._start
        self._counters: Sequence[float] | None = None
        self.messages: list[str] = []

    def info(self) -> MeterInfo:
        domain, window_s = (self._own.domain, self._own.window_s) if self._own else (None, 0.0)
        return MeterInfo(domain, window_s, may_poll=bool(self._interval_s))

    def poll(self) -> float:
        """Read what is due, and give the seconds until more is."""
        if self._clock() >= self._due:
            self._read()
        wait = max(self._due - self._clock(), 0.0)
        if self._own and self._counters:
            self._counters = self._count() and self._counters  # one gap spoils the window
            return min(wait, self._own.poll_s)
        return wait

    def at(self, edge: WindowEdge) -> WindowReading:
        """Open a window, or close it and give what was metered."""
        if edge is WindowEdge.BEGIN:
            self._counters, self._opened = self._count(), self._clock()
            return WindowReading()
        before, self._counters = self._counters, None
        if self._own is None:
            return WindowReading()
        joules = self._joules(self._own, before, self._count()) if self._own.domain else None
        busy = self._series.get((self._own.names[0], "gpu_util_pct"), [])
        inside = [value for at, value in busy if at >= self._opened]
        return WindowReading(joules, statistics.fmean(inside) if inside else None)

    def readings(self, offset_s: float) -> list[Readings]:
        """All that was read, and one last reading. `offset_s` is the time of this step's start within its run."""
        if self._interval_s:
            self._read()
        return [
            Readings(sensor, metric, [at - self._start + offset_s for at, _ in series], [value for _, value in series])
            for (sensor, metric), series in self._series.items()
        ]

    def _read(self) -> None:
        for meter in self._meters:
            with suppress(*UNREADABLE):
                for reading in meter.read():
                    self._series[reading.sensor, reading.metric].append((self._clock(), reading.value))
        self._due = self._clock() + self._interval_s

    def _count(self) -> Sequence[float] | None:
        try:
            return self._own.counters() if self._own and self._own.domain else None
        except UNREADABLE:
            return None

    def _joules(self, meter: Meter, before: Sequence[float] | None, after: Sequence[float] | None) -> float | None:
        if not (before and after):
            cause = "could not be read throughout"
        elif self._clock() - self._opened < meter.window_s:
            cause = f"cannot resolve work that takes under {meter.window_s:g} s"
        elif any(end <= start for start, end in zip(before, after, strict=True)):
            cause = "did not move"
        else:
            return sum(after) - sum(before)
        self.messages.append(f"Some energy is NULL: the meter {meter.domain} {cause}.")
        return None
