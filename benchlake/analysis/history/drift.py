"""A level that creeps from commit to commit, and that steps would describe badly or not at all."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy import ndimage

from benchlake.analysis.history.noise import Floats
from benchlake.analysis.history.plain import calm_noise
from benchlake.analysis.history.steps import Detected, LevelStep

_SHORTEST = 6  # commits that it takes
_CLEAR = 10  # times the noise that it leaves
_BETTER = 1.4  # than the steps, by the mean distance of the values
_ABRUPT = 6  # times the calm noise
_KNOTS = 32
_MEAN_DISTANCE = 0.8  # of normal noise, in standard deviations


def with_drifts(found: Detected, measured: Floats, least: float, finest: float) -> Detected:
    """Between two abrupt steps, one drift may take the place of all the others."""
    if len(measured) <= _SHORTEST:
        return found
    noise, moves, line = calm_noise(measured, finest), np.diff(measured), found.levels
    moves = np.abs(moves - np.median(moves))
    abrupt = [s.place for s in found.steps if moves[s.place - 1] > min(_ABRUPT * noise, 0.75 * abs(s.jump))]
    for start, end in pairwise([0, *abrupt, len(measured)]):
        values = measured[start:end]
        residuals = values - line[start:end]
        off = float(np.abs(residuals - np.median(residuals)).mean())
        is_rough = end - start > _SHORTEST and off > _BETTER * _MEAN_DISTANCE * noise
        if is_rough and (drift := _drift(values, start, off, noise)) and abs(drift.jump) > least:
            earlier = found.ending_at(start, drift.before)
            later = [replace(s, before=drift.after) if s.place == end else s for s in found.steps if s.place >= end]
            found = replace(earlier, steps=[*earlier.steps, drift, *later])
    return found


def _drift(values: Floats, start: int, off: float, noise: float) -> LevelStep | None:
    """The straight rise or fall between two levels that fits best. Steps leave the values a mean distance `off`."""
    count, smooth = len(values), ndimage.median_filter(values, 3, mode="nearest")
    if np.ptp(smooth) < _CLEAR * noise:
        return None
    knots = np.unique(np.linspace(0, count - 1, _KNOTS).round().astype(int))
    firsts, lasts = (knots[ends] for ends in np.triu_indices(len(knots), 1))
    every = -(-count // (4 * _KNOTS))
    shapes = np.clip((np.arange(0, count, every) - firsts[:, None]) / (lasts - firsts)[:, None], 0, 1)
    shapes -= shapes.mean(axis=1, keepdims=True)
    best = ((shapes * smooth[::every]).sum(axis=1) ** 2 / ((shapes**2).sum(axis=1) + 1e-9)).argmax()
    first, last = int(firsts[best]), int(lasts[best])
    shape = np.clip((np.arange(count) - first) / (last - first), 0, 1)
    rise, before = map(float, np.polyfit(shape, smooth, 1))
    left = float(np.abs(values - before - rise * shape).mean())
    noise = max(noise, left / _MEAN_DISTANCE)
    if last - first < _SHORTEST or _BETTER * left > off or abs(rise) < _CLEAR * noise:
        return None
    margin = 3 * noise / float(shape.std() * np.sqrt(count))  # 3 and not 2, as its ends were fitted too
    return LevelStep(start + first + 1, start + first + 1, start + last, before, before + rise, margin, gradual=True)
