"""What a meter is. A module of meters has a function `find(sysfs, clock)`, which may raise `Unavailable`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchlake.errors import BenchlakeError

Clock = Callable[[], float]
# What a sensor raises when it vanishes, sleeps or is caught mid-update.
UNREADABLE = (OSError, ValueError)


class Unavailable(BenchlakeError):
    """A meter cannot be read. The message says why and, where there is a way, how to get it."""


@dataclass(frozen=True)
class SensorReading:
    sensor: str
    metric: str
    value: float


class Meter(ABC):
    """`names` are what users and runners call it; the first is shown.

    One that counts energy has a `domain`, which says of what. It resolves windows of `window_s` and more, provided
    that `counters` is called every `poll_s`.
    """

    names: Sequence[str]
    domain: str | None = None
    window_s = 0.1
    poll_s = 1.0

    @abstractmethod
    def read(self) -> Iterable[SensorReading]:
        """The state now, for `telemetry`."""

    def counters(self) -> Sequence[float]:
        """Joules so far, for each part of the domain."""
        return ()


def number(path: Path) -> int:
    return int(path.read_text())
