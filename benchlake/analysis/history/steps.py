"""From a series' segments to the steps worth telling: how large each is, and how sure its size and place are."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from benchlake.analysis.history.noise import Floats, Places
from benchlake.analysis.history.reach import SHORTEST
from benchlake.analysis.history.segments import Segments, softmin

_SURE = 0.95
_SHOWN = 0.5
_ODDS = 20  # for a place that segments were too short to take
_TRIED = np.linspace(-6, 6, 49)  # levels, in standard errors
_OVERFIT = 1.1  # the noise's density was learnt from the values that it judges


@dataclass(frozen=True)
class LevelStep:
    """The value at `place` is the first of the level `after`. It may instead be any from `earliest` to `latest`.

    `margin` is half the width of the 95% interval of the `jump`.
    """

    place: int
    earliest: int
    latest: int
    before: float
    after: float
    margin: float
    provisional: bool = False
    gradual: bool = False  # it grew from `earliest` to `latest`
    of_all: int | None = None  # the column at which nearly all series have such a step

    @property
    def jump(self) -> float:
        return self.after - self.before


@dataclass(frozen=True)
class Detected:
    """Of one series' values, without its gaps: its `steps`, its `first` level, and them less the runner's share."""

    steps: list[LevelStep]
    first: float
    adjusted: Floats

    @property
    def levels(self) -> Floats:
        """The level at each value."""
        lengths = np.diff([0, *(step.place for step in self.steps), len(self.adjusted)])
        line = np.repeat([self.first, *(step.after for step in self.steps)], lengths)
        for step in (step for step in self.steps if step.gradual):
            count = step.latest - step.earliest + 1
            line[step.earliest : step.latest + 1] = np.linspace(step.before, step.after, count + 1)[1:]
        return line

    def ending_at(self, place: int, level: float) -> Detected:
        """Without the steps after `place`, and with this as the last level."""
        steps = [step for step in self.steps if step.place <= place]
        if not steps:
            return replace(self, steps=[], first=level)
        return replace(self, steps=[*steps[:-1], replace(steps[-1], after=level)])


def settled(
    segments: Segments, measured: Floats, least: float, shared: dict[int, LevelStep]
) -> tuple[Segments, list[LevelStep]]:
    """Keep the steps that are larger than `least` and than their own margin, and that show in the values as `measured`.

    One that appears only when the runner's share is taken out may come from a wrong estimate of that share.
    A step at one of the places `shared` has been proved by all series together. It need only resemble that one.
    """
    while True:
        levels, errors = np.array([_level(segments, level) for level in range(len(segments.starts))]).T
        segments = replace(segments, levels=levels)
        jumps, starts = np.diff(levels), segments.starts[1:]
        freedom = max(len(segments.values) - len(levels), 1) / 2
        margins = special.stdtrit(freedom, (1 + _SURE) / 2) * np.hypot(errors[1:], errors[:-1])
        alike = [at in shared and jump / shared[at].jump > 0.5 for at, jump in zip(starts, jumps, strict=True)]
        shortfall = np.maximum(least, np.where(alike, 0, margins)) / np.maximum(np.abs(jumps), 1e-300)
        shown = np.diff([np.median(part) for part in np.split(measured, starts)]) * np.sign(jumps)
        shortfall = np.maximum(shortfall, 1 + _SHOWN - shown / np.maximum(np.abs(jumps), 1e-300))
        weak = [n for n in range(len(jumps)) if shortfall[n] >= max(1, shortfall[max(n - 1, 0) : n + 2].max())]
        if not weak:
            return segments, [_step(segments, measured, n + 1, margin, shared) for n, margin in enumerate(margins)]
        for n in reversed(weak):
            segments = segments.joined(n, n + 1)


def without_spikes(segments: Segments) -> Segments:
    """A segment that had to borrow its neighbours' values to be long enough is no level, unless it is the first."""
    for level in range(1, len(segments.starts)):
        places, chances = segments.chances(level)
        chances = chances * _plain_chances(segments.values, segments, level)
        best = chances.argmax()
        too_short = min(best + 1, len(places) - best) < SHORTEST
        if too_short and chances[best] > _ODDS * chances[segments.starts[level] - places[0]]:
            starts = segments.starts.copy()
            starts[level] = places[best]
            segments = replace(segments, starts=starts)
    for level in range(len(segments.starts) - 1, 0, -1):
        if segments.ends[level] - segments.starts[level] < SHORTEST:
            segments = replace(
                segments, starts=np.delete(segments.starts, level), levels=np.delete(segments.levels, level)
            )
    return segments


def _level(segments: Segments, level: int) -> tuple[float, float]:
    """A level and its standard error, from the likelihood of the levels around it."""
    start, end, noise = segments.starts[level], segments.ends[level], segments.noise
    usual = noise.width / np.sqrt((end - start) * noise.worth)
    tried = segments.levels[level] + _TRIED * max(usual, noise.width / 16)
    chances = softmin(segments.costs(tried, start, end).sum(axis=1))
    mean = float(chances @ tried)
    return mean, _OVERFIT * float(np.sqrt(chances @ (tried - mean) ** 2 + (tried[1] - tried[0]) ** 2 / 12))


def _step(segments: Segments, measured: Floats, level: int, margin: float, shared: dict[int, LevelStep]) -> LevelStep:
    place, before, after = int(segments.starts[level]), *map(float, segments.levels[level - 1 : level + 1])
    places, chances = segments.chances(level)
    earliest, latest = _likely(places, chances)
    first, last = _likely(places, _plain_chances(measured, segments, level))
    if first <= place <= last:
        earliest, latest = max(earliest, first), min(latest, last)
    if common := shared.get(place):
        margin = np.hypot(margin, common.margin)
        if latest - earliest > common.latest - common.earliest:
            earliest, latest = common.earliest, common.latest
    provisional = len(measured) - place < SHORTEST
    return LevelStep(place, min(earliest, place), max(latest, place), before, after, float(margin), provisional)


def _likely(places: Places, chances: Floats) -> tuple[int, int]:
    earliest, latest = places[np.searchsorted(np.cumsum(chances), [(1 - _SURE) / 2, (1 + _SURE) / 2])]
    return int(earliest), int(latest)


def _plain_chances(values: Floats, segments: Segments, level: int) -> Floats:
    """As `Segments.chances`, but with no learnt noise, which may have learnt a misplaced value as one of its own."""
    start = segments.starts[level]
    before, after = values[segments.starts[level - 1] : start], values[start : segments.ends[level]]
    off_old, off_new = (np.abs(np.append(before, after) - np.median(part)) for part in (before, after))
    usual = np.append(off_old[: len(before)], off_new[len(before) :]).mean() + 1e-9
    return softmin(np.cumsum(off_old - off_new)[:-1] / usual)
