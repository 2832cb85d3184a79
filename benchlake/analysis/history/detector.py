"""The steps of series that were measured together, from their values alone."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from benchlake.analysis.history.drift import with_drifts
from benchlake.analysis.history.levels import Fitted, fit_levels
from benchlake.analysis.history.newest import provisional_steps
from benchlake.analysis.history.noise import Floats, Places
from benchlake.analysis.history.plain import with_plain
from benchlake.analysis.history.segments import Segments
from benchlake.analysis.history.shared import with_shared
from benchlake.analysis.history.steps import Detected, LevelStep, settled, without_spikes

_FINEST = 0.003  # noise is taken to be no less than this, or a coarse timer's every tick would be a step
_EXACT = 1e-6


def detect(values: Floats, threshold: float, tests: int | None = None) -> list[Detected]:
    """`values` are logarithms, with a row a series, a column a commit, and NaN for a gap. No row is all gaps.

    `tests` is how many series are judged in all, where these are only some.
    """
    least = math.log1p(threshold)
    finest = min(max(least / 10, _EXACT), _FINEST)
    values = values[:, np.isfinite(values).any(axis=0)]
    fits, common = fit_levels(values, finest)
    common, shared = settled(without_spikes(common), common.values, least / 2, {}) if common else (None, [])
    rows = [row[fit.places] for row, fit in zip(values, fits, strict=True)]
    series = [
        settled(with_plain(without_spikes(fit.segments), row, finest), row, least, _in_series(shared, fit.places))
        for row, fit in zip(rows, fits, strict=True)
    ]
    newest = provisional_steps([segments for segments, _ in series], least, finest, tests or len(values))
    [of_all] = provisional_steps([common], least, finest, tests or len(values)) if common else [None]
    found = []
    for row, fit, (segments, steps), step in zip(rows, fits, series, newest, strict=True):
        own = Detected(steps, float(segments.levels[0]), segments.values)
        if last := _newest(row, fit, segments, step, of_all, least):
            own = own.ending_at(len(row), last.before)
            own = replace(own, steps=[*own.steps, last])
        found.append(with_drifts(own, row, least, finest))
    marked = with_shared([own.steps for own in found], [fit.places for fit in fits])
    return [replace(own, steps=steps) for own, steps in zip(found, marked, strict=True)]


def _in_series(steps: list[LevelStep], places: Places) -> dict[int, LevelStep]:
    """Steps at columns, as they fall among the values of a series that has only these `places`."""
    moved = (_moved(step, places) for step in steps)
    return {step.place: step for step in moved}


def _moved(step: LevelStep, places: Places) -> LevelStep:
    own = np.searchsorted(places, [step.place, step.earliest, step.latest])
    earliest, latest = map(int, np.clip(own[1:], 1, len(places) - 1))
    return replace(step, place=int(own[0]), earliest=earliest, latest=latest)


def _newest(
    values: Floats, fit: Fitted, segments: Segments, own: LevelStep | None, of_all: LevelStep | None, least: float
) -> LevelStep | None:
    """A provisional step must show in the values as measured. One that all series have is no runner's share."""
    for step in filter(None, (of_all and _moved(of_all, fit.places), own)):
        if segments.starts[-1] < step.place < len(values):
            before, after = float(segments.levels[-1]), float(np.median(values[step.place :]))
            usual = float(np.median(segments.values[segments.starts[-1] : step.place]))
            if abs(before - usual) > step.margin / 4:  # the new values have pulled a short level their way
                before = usual
            if abs(after - before) > least and (after - before) / step.jump > 0.5:
                if step is own:
                    return replace(step, before=before)
                margin = math.hypot(step.margin, 2 * segments.noise.width / math.sqrt(len(values) - step.place))
                return replace(step, before=before, after=after, margin=margin)
    return None
