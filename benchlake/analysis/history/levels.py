"""The levels of series that were measured together. Each is segmented with the runner's share taken out."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from benchlake.analysis.history.noise import Floats, Places
from benchlake.analysis.history.runner import RunnerNoise
from benchlake.analysis.history.segments import Segments, roughly, segment

_ROUNDS = 3
_LONG = 300  # commits, from which the noise is so well known that fewer passes will do
_TURNS = 4  # series take turns, or two that mirror each other would both take a step that only one has
_COMMON_PENALTY = 4.0  # a false change in what all series share is a false change in each
_COMMON_EDGE = 20  # a machine that is slow for a while slows all its series
_NEAR = 2


@dataclass(frozen=True)
class Fitted:
    """`segments` of the values at the columns `places`."""

    places: Places
    segments: Segments

    @property
    def changes(self) -> Places:
        return self.places[self.segments.starts[1:]]


def fit_levels(values: Floats, finest: float) -> tuple[list[Fitted], Segments | None]:
    """Each row's levels, and those of what all rows have in common. Every row and every column has a value."""
    rows = [np.flatnonzero(np.isfinite(row)) for row in values]
    is_long = len(values) > 1 and values.shape[1] > _LONG
    first = roughly if is_long else segment
    fits = [Fitted(places, first(row[places], finest)) for row, places in zip(values, rows, strict=True)]
    common = None
    for done in range(_ROUNDS - is_long if len(values) > 1 else 0):
        runner = RunnerNoise.of(values - _lines(values, fits), finest)
        lines = _own_lines(values, fits)
        common = _common(values - lines, finest)
        lines += common.line
        lines += np.nanmedian(values - lines, axis=1, keepdims=True)
        for turn in np.array_split(np.arange(len(values)), min(len(values), _TURNS)):
            expected, spread = runner.expected(values - lines)
            for row in turn:
                places, guess = rows[row], fits[row].segments if done else None
                discount = np.zeros(len(places) + 1)  # a change that all have proved together costs nothing
                discount[np.searchsorted(places, common.starts)] = np.inf
                cleaned = (values[row] - expected[row])[places]
                fits[row] = Fitted(places, segment(cleaned, finest, discount[:-1], spread[row, places], guess))
                lines[row, places] = fits[row].segments.line
    return fits, common


def _common(residuals: Floats, finest: float) -> Segments:
    """The levels of each commit's median residual, with only the changes that most series show."""
    for _ in range(2):
        residuals = residuals - np.nanmedian(residuals - np.nanmedian(residuals, axis=0), axis=1, keepdims=True)
    found = segment(np.nanmedian(residuals, axis=0), finest, -_COMMON_PENALTY, edge=_COMMON_EDGE)
    for level in range(len(found.starts) - 1, 0, -1):
        before, after = (_means(residuals[:, found.starts[n] : found.ends[n]]) for n in (level - 1, level))
        jumps, jump = (after - before)[np.isfinite(after - before)], found.levels[level] - found.levels[level - 1]
        if 2 * np.sum(jumps * jump > jump**2 / 2) <= len(jumps):
            found = found.joined(level - 1, level)
    return found


def _means(rows: Floats) -> Floats:
    counts = np.isfinite(rows).sum(axis=1)
    return np.asarray(np.nansum(rows, axis=1) / np.where(counts, counts, np.nan))


def _lines(values: Floats, fits: list[Fitted]) -> Floats:
    lines = np.full(values.shape, np.nan)
    for line, fit in zip(lines, fits, strict=True):
        line[fit.places] = fit.segments.line
    return lines


def _own_lines(values: Floats, fits: list[Fitted]) -> Floats:
    """The levels without the changes that most series have. Those may be the runner's, and must be proved together."""
    changed = np.zeros(values.shape, bool)
    for row, fit in zip(changed, fits, strict=True):
        row[fit.changes] = True
    near, measured = (ndimage.maximum_filter1d(x, 2 * _NEAR + 1).sum(axis=0) for x in (changed, np.isfinite(values)))
    crowded = near > np.maximum(measured / 2, 1)
    own = []
    for fit in fits:
        jumps = np.diff(fit.segments.levels) * ~crowded[fit.changes]
        own.append(Fitted(fit.places, replace(fit.segments, levels=np.append(0, np.cumsum(jumps)))))
    lines = _lines(values, own)
    return np.asarray(lines + np.nanmedian(values - lines, axis=1, keepdims=True))
