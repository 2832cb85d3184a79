"""What goes down the pipe to the writer, and what comes back."""

from dataclasses import dataclass
from typing import Any

from benchlake.errors import BenchlakeError
from benchlake.lake.records import Run

# In the place of a metric's name: the values after it are of the next round.
NEXT_ROUND = None


@dataclass(frozen=True)
class Begin:
    """`run` has the labels. Later messages name it by `token`, and their times count from `clock`."""

    token: str
    experiment: str
    run: Run
    clock: float


@dataclass(frozen=True)
class Logged:
    """`cells` repeats a metric's name, a value and its time. A flat list is the cheapest to append to."""

    token: str
    cells: list[Any]


@dataclass(frozen=True)
class End:
    token: str
    error: str | None


@dataclass(frozen=True)
class Commit:
    """Store all that has come. This alone gets a `Reply`."""


@dataclass(frozen=True)
class Reply:
    error: BenchlakeError | None


Message = Begin | Logged | End | Commit
