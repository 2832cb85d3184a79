"""Chrome's trace format, which ONNX Runtime, torch and TensorFlow all write: spans in µs, on threads.

A trace may hold millions of events, so only the fields below are ever made into objects.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import msgspec

from benchlake.ingest.log import Log
from benchlake.lake.records import Layer

Id = int | float | str | None
Clock = Literal["host", "device"]
_LONGEST_US = 1e15
_RESOLUTION_US = 0.002  # a time since 1970 with three decimals loses that much in a float


class SpanArguments(msgspec.Struct, gc=False, frozen=True):
    name: Id = None
    op: Id = None
    op_name: Id = None
    provider: Id = None
    parent_name: Id = None
    node_index: Id = None
    correlation: Id = None
    external_id: Id = msgspec.field(default=None, name="External id")
    older_external_id: Id = msgspec.field(default=None, name="external id")


class TraceEvent(msgspec.Struct, gc=False):
    ph: str = ""
    cat: str = ""
    name: str = ""
    pid: Id = None
    tid: Id = None
    ts: float = 0
    dur: float = 0
    args: SpanArguments = SpanArguments()

    @property
    def end(self) -> float:
        return self.ts + self.dur


class _TraceDocument(msgspec.Struct):
    events: list[TraceEvent] = msgspec.field(name="traceEvents")


def events(log: Log) -> list[TraceEvent]:
    found: list[TraceEvent] | _TraceDocument = log.typed_json(list[TraceEvent] | _TraceDocument)
    return found if isinstance(found, list) else found.events


def spans(found: Iterable[TraceEvent]) -> list[TraceEvent]:
    """The complete events, by their starts, and a parent before its children."""
    kept = [event for event in found if event.ph == "X" and 0 <= event.dur < _LONGEST_US and abs(event.ts) < 1e19]
    kept.sort(key=lambda event: (event.ts, -event.dur))
    return kept


def nested(ordered: Sequence[TraceEvent]) -> tuple[list[float], list[int]]:
    """For each span, its own time without its children's, and the place of its parent, or -1."""
    own, parents = [event.dur for event in ordered], [-1] * len(ordered)
    stacks: dict[tuple[Id, Id], list[tuple[int, float]]] = defaultdict(list)
    for place, event in enumerate(ordered):
        stack = stacks[event.pid, event.tid]
        while stack and stack[-1][1] - event.ts <= _RESOLUTION_US:
            stack.pop()
        if stack:
            parents[place], end = stack[-1]
            own[parents[place]] -= event.dur if event.end <= end + _RESOLUTION_US else end - event.ts
        stack.append((place, event.end))
    return own, parents


class PassWindows:
    """The passes of a model that count, each a span. Passes of several threads may overlap."""

    def __init__(self, passes: Sequence[TraceEvent]) -> None:
        self.count = len(passes)
        self.mean_s = sum(window.dur for window in passes) / max(self.count, 1) / 1e6
        self._starts = [window.ts for window in passes]
        self._ends: list[float] = []
        for window in passes:
            self._ends.append(max([window.end, *self._ends[-1:]]))

    def place(self, moment: float) -> int | None:
        """Of the pass in which a moment lies."""
        place = bisect_right(self._starts, moment) - 1
        return place if place >= 0 and moment <= self._ends[place] else None


class LayerSums:
    """Adds up the calls of each layer, in the order in which the layers first ran."""

    def __init__(self) -> None:
        self._sums: dict[tuple[str, str | None, Clock, str | None, Id], list[float]] = {}

    def add(
        self, us: float, name: str, operator: str | None, clock: Clock, kernel: str | None = None, node: Id = None
    ) -> None:
        """`node` tells apart two layers of one name."""
        sums = self._sums.setdefault((name, operator, clock, kernel, node), [0, 0])
        sums[0] += max(us, 0)
        sums[1] += 1

    def layers(self, passes: int) -> Iterator[Layer]:
        for (name, operator, clock, kernel, _), (us, calls) in self._sums.items():
            yield Layer(name, operator, 0, us / passes / 1e6, int(calls), clock, kernel)


def text(value: Id) -> str | None:
    return str(value) if value else None
