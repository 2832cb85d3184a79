"""The newest few values, which cannot make a level. They count if they lie further off than any spike has lain."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special

from benchlake.analysis.history.noise import Floats
from benchlake.analysis.history.reach import SHORTEST
from benchlake.analysis.history.segments import Segments
from benchlake.analysis.history.steps import LevelStep

_FEWEST_BEFORE = 3
_FALSE_ALARMS = 0.001  # in either direction and for each length, among all series, if the noise were normal
_SPIKES = 0.005  # the share of past commits at which some series may have had a larger spike
_BEYOND_SPIKES = 2
_LONE = 4  # times as far off as any other value


@dataclass(frozen=True)
class _Tail:
    """`now` and `past` say how far so many values in a row lay on one side of their level, in units of `scale`.

    `past` is as it bears on a fall, and on a rise.
    """

    segments: Segments
    length: int
    level: float
    scale: float
    now: float
    rises: bool
    past: tuple[Floats, Floats]

    @property
    def freedom(self) -> float:
        return (len(self.segments.values) - self.length) * 0.6

    @property
    def level_values(self) -> int:
        return int(len(self.segments.values) - self.length - self.segments.starts[-1])

    def by_chance(self, chance: float) -> float:
        """How far normal noise would take it with this chance."""
        independent = 1 + (self.length - 1) * self.segments.noise.worth
        t = -special.stdtrit(self.freedom, chance ** (1 / independent))
        return float(t * np.sqrt(1 + 1.5 * independent / self.level_values))

    def step(self) -> LevelStep:
        values = self.segments.values
        place, after = len(values) - self.length, float(np.median(values[-self.length :]))
        while place < len(values) - 1 and abs(values[place] - self.level) < abs(values[place] - values[-1]) / 3:
            place, after = place + 1, float(np.median(values[place + 1 :]))
        while place > len(values) - SHORTEST + 1 and abs(values[place - 1] - after) < abs(after - self.level) / 3:
            place -= 1
        error = self.scale * np.sqrt(
            1 / (1 + (len(values) - place - 1) * self.segments.noise.worth) + 1 / self.level_values
        )
        margin = float(special.stdtrit(self.freedom, 0.975) * error)
        return LevelStep(place, place, place, self.level, float(np.median(values[place:])), margin, provisional=True)


def provisional_steps(series: Sequence[Segments], least: float, finest: float, tests: int) -> list[LevelStep | None]:
    """For each series the step that its newest values make, if any. A false alarm's chance is shared by `tests`."""
    found: list[LevelStep | None] = [None] * len(series)
    for length in range(1, SHORTEST):
        tails = {row: tail for row, segments in enumerate(series) if (tail := _tail(segments, length, finest))}
        if not tails:
            break
        pasts = (np.concatenate([tail.past[rises] for tail in tails.values()]) for rises in (False, True))
        spikes = [np.quantile(past, 1 - _SPIKES / tests) for past in pasts]
        for row, tail in tails.items():
            bar = max(_BEYOND_SPIKES * spikes[tail.rises], tail.by_chance(_FALSE_ALARMS / tests))
            if tail.now > bar and abs((step := tail.step()).jump) > least:
                found[row] = step
    return found


def _tail(segments: Segments, length: int, finest: float) -> _Tail | None:
    values, start = segments.values, segments.starts[-1]
    if len(values) - length - start < _FEWEST_BEFORE:
        return None
    level, line = float(np.median(values[start:-length])), segments.line
    line[start:] = level
    residuals = (values - line) / segments.spread
    # The last values may belong to the step, whatever the length, so they are not what it is measured against.
    before = residuals[: max(len(values) - SHORTEST + 1, _FEWEST_BEFORE)]
    rises, sides = bool(residuals[-1] > 0), _without_lone(before, finest)
    scale = max(float(np.quantile(np.abs(sides[rises]), 0.9)) / 1.6, finest)
    now, down, up = (_one_sided(part / scale, length) for part in (residuals[-length:], *sides))
    return _Tail(segments, length, level, scale, float(now[0]), rises, (down, up))


def _without_lone(residuals: Floats, finest: float) -> tuple[Floats, Floats]:
    """Those that bear on a fall, and on a rise. One outlier says nothing of how far values stray the other way."""
    furthest = np.abs(residuals).argmax()
    others = np.delete(residuals, furthest)
    if len(others) < SHORTEST or abs(residuals[furthest]) < _LONE * max(np.abs(others).max(), finest):
        return residuals, residuals
    return (others, residuals) if residuals[furthest] > 0 else (residuals, others)


def _one_sided(residuals: Floats, length: int) -> Floats:
    windows = sliding_window_view(residuals, length)
    return np.asarray(np.maximum(windows.min(axis=1), -windows.max(axis=1)))
