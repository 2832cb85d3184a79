"""How a runner meters a stretch of its work. The sweep's process reads the sensors, so they cost the worker nothing."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from multiprocessing.connection import Connection

from benchlake.lake.records import Param


class WindowEdge(Enum):
    BEGIN = "begin"
    END = "end"


@dataclass(frozen=True)
class MeterInfo:
    """What the cell's energy meter covers, None without one, and the shortest window that it can resolve."""

    domain: str | None = None
    window_s: float = 0.0
    may_poll: bool = True  # whether anything may be read while the work is timed


@dataclass(frozen=True)
class WindowReading:
    """None wherever nothing could be read."""

    joules: float | None = None
    gpu_util_pct: float | None = None


@dataclass(frozen=True)
class MeterLink:
    pipe: Connection
    info: MeterInfo

    @property
    def params(self) -> dict[str, Param]:
        """The parameter that goes with any energy."""
        return {"energy_domain": self.info.domain} if self.info.domain else {}

    def begin(self) -> None:
        self.pipe.send(WindowEdge.BEGIN)
        self.pipe.recv()

    def end(self) -> WindowReading:
        self.pipe.send(WindowEdge.END)
        metered: WindowReading = self.pipe.recv()
        return metered

    def joules_per_call(self, work: Callable[[], object], calls: int = 1) -> float | None:
        """Repeat `work`, which makes that many calls, until the meter can resolve it. Without a meter, do nothing."""
        if not self.info.domain:
            return None
        self.begin()
        until, made = time.monotonic() + self.info.window_s, 0
        while not made or time.monotonic() < until:
            work()
            made += calls
        joules = self.end().joules
        return joules and joules / made
