"""From the rows that a profiler printed to runs with layers."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from benchlake.ingest.log import Log
from benchlake.ingest.readers.labels import saved_as
from benchlake.ingest.spelling import number, seconds
from benchlake.lake.profiles import ProfileFacts
from benchlake.lake.records import Layer, Run

_LONGEST_S = 1e9


@dataclass(frozen=True)
class LayerTimes:
    """One profile."""

    layers: Sequence[Layer] = ()
    facts: ProfileFacts = field(default_factory=ProfileFacts)

    def on(self, run: Run) -> Run:
        """The run with these layers, which are numbered here, each clock from 0."""
        if not self.layers:
            return run
        places: Counter[str | None] = Counter()
        layers = []
        for layer in self.layers:
            layers.append(replace(layer, position=places[layer.clock]))
            places[layer.clock] += 1
        return replace(run, layers=layers, env={**run.env, **self.facts.env})


def duration(value: object, unit: str, decimal: str | None = None) -> float:
    """In seconds, or ValueError."""
    time_s = seconds(number(str(value), decimal), unit)
    if not 0 <= time_s < _LONGEST_S:
        raise ValueError(f"'{str(value)[:40]}' is no duration")
    return time_s


def mean_pass(passes: Sequence[Iterable[Layer]]) -> list[Layer]:
    """Each layer's mean over the passes. Layers that share a name are told apart by their order."""
    seen: dict[tuple[str, str | None, int], list[Layer]] = {}
    for layers in passes:
        turns: Counter[tuple[str, str | None]] = Counter()
        for layer in layers:
            turns[layer.name, layer.operator] += 1
            seen.setdefault((layer.name, layer.operator, turns[layer.name, layer.operator]), []).append(layer)
    means = []
    for same in seen.values():
        times = [layer.time_s for layer in same if layer.time_s is not None]
        means.append(replace(same[0], time_s=math.fsum(times) / len(passes) if times else None, calls=len(times)))
    return means


def numbered(log: Log, runs: Iterable[Run]) -> Iterator[Run]:
    """The runs that have layers. A file does not say that its profiles are of one thing, so each gets a `profile`."""
    found = [run for run in runs if run.layers]
    for place, run in enumerate(found, 1):
        yield replace(run, params={**run.params, **saved_as(log), "profile": place}) if len(found) > 1 else run
