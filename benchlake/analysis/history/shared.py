"""Steps that nearly all of a machine's series take at once. They are one change, which may be the machine's."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from benchlake.analysis.history.noise import Places
from benchlake.analysis.history.steps import LevelStep

_NEARLY_ALL = 0.75


def with_shared(series: Sequence[list[LevelStep]], columns: Sequence[Places]) -> list[list[LevelStep]]:
    """Mark such steps, and put them at one commit. `columns` say where each series has its values."""
    series = [list(steps) for steps in series]
    tally = Counter((int(own[s.place]), s.jump > 0) for own, steps in zip(columns, series, strict=True) for s in steps)
    firsts, lasts = (np.array([own[end] for own in columns]) for end in (0, -1))
    for (column, rises), count in tally.most_common():
        measured = np.flatnonzero((firsts < column) & (column <= lasts)).tolist()
        if count < len(measured) / 4:
            continue
        places = {row: int(np.searchsorted(columns[row], column)) for row in measured}
        alike = {row: n for row, place in places.items() if (n := _step_at(series[row], place, rises)) is not None}
        if len(alike) > max(_NEARLY_ALL * len(measured), 1):
            for row, n in alike.items():
                series[row][n] = replace(series[row][n], place=places[row], of_all=column)
    return series


def _step_at(steps: Sequence[LevelStep], place: int, rises: bool) -> int | None:
    """Which of a series' steps may be at this place."""
    for n, step in enumerate(steps):
        in_order = all((other.place - place) * (other.place - step.place) > 0 for other in steps if other is not step)
        if step.earliest <= place <= step.latest and (step.jump > 0) == rises and step.of_all is None and in_order:
            return n
    return None
