"""The levels of one series: optimal partitioning, at a cost that comes from the series' own noise."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from benchlake.analysis.history.noise import Floats, Noise, Places
from benchlake.analysis.history.reach import SHORTEST

_SPELL = 24  # a level that is left again sooner than this may be a slow spell of the machine
_EDGE = 8  # the same for the first and the last level
_SPELL_PENALTY = 8.0  # for each change that such a level makes
_PENALTY = 7.0  # for a change, beyond the logarithm of the number of places where it might be
_WINDOW = 13
_MOST_LEVELS = 96
_BLOCK = 256


@dataclass(frozen=True)
class Segments:
    """`values` as `levels` that begin at `starts`, the first at 0. Each value's noise is `spread` times `noise`."""

    values: Floats
    spread: Floats
    noise: Noise
    starts: Places
    levels: Floats

    @property
    def ends(self) -> Places:
        return np.append(self.starts[1:], len(self.values))

    @property
    def line(self) -> Floats:
        return np.repeat(self.levels, self.ends - self.starts)

    def costs(self, levels: Floats, start: int, end: int) -> Floats:
        """Of some values, with a row for each of these levels."""
        return self.noise.cost((self.values[start:end] - levels[:, None]) / self.spread[start:end])

    def joined(self, first: int, last: int) -> Segments:
        """With one level in place of those from `first` to `last`."""
        start, end = self.starts[first], self.ends[last]
        grid = _grid(self.values[start:end], self.noise.width)
        levels, gone = self.levels.copy(), slice(first + 1, last + 1)
        levels[first] = grid[self.costs(grid, start, end).sum(axis=1).argmin()]
        return replace(self, starts=np.delete(self.starts, gone), levels=np.delete(levels, gone))

    def chances(self, level: int) -> tuple[Places, Floats]:
        """The places where a level may have begun, and how likely each is."""
        start, end = self.starts[level - 1], self.ends[level]
        before, after = self.costs(self.levels[level - 1 : level + 1], start, end)
        return np.arange(start + 1, end), softmin(np.cumsum(before - after)[:-1])


def softmin(costs: Floats) -> Floats:
    likelihoods = np.exp(costs.min() - costs)
    return np.asarray(likelihoods / likelihoods.sum())


def segment(
    values: Floats,
    finest: float,
    discount: Floats | float = 0,
    spread: Floats | None = None,
    guess: Segments | None = None,
    edge: int = _EDGE,
) -> Segments:
    """The levels with the least cost. A change before a value costs a penalty, less that value's `discount`.

    A first or last level of fewer than `edge` values must be very clear.

    The noise is learnt from what the levels leave, and they from it, so without a `guess` this is done twice.
    """
    guess = guess or roughly(values, finest, discount, spread, None, edge)
    return roughly(values, finest, discount, spread, guess, edge)


def roughly(
    values: Floats,
    finest: float,
    discount: Floats | float = 0,
    spread: Floats | None = None,
    guess: Segments | None = None,
    edge: int = _EDGE,
) -> Segments:
    """One pass of `segment`, with the noise that is left by a `guess`, else by a running median."""
    count = len(values)
    spread = np.ones(count) if spread is None else spread
    penalties = np.maximum(np.full(count, np.log(count) + _PENALTY) - discount, 0)
    line, levels = (guess.line, len(guess.levels)) if guess else (_running_median(values), 1)
    noise = Noise.of((values - line) / spread, finest, levels)
    grid = _grid(values, noise.width)
    sums = np.zeros((len(grid), count + 1))
    np.cumsum(noise.cost((values - grid[:, None]) / spread), axis=1, out=sums[:, 1:])
    starts = _without_spells(_partition(sums, penalties), sums, penalties, edge)
    return Segments(values, spread, noise, starts, grid[np.diff(sums[:, [*starts, count]]).argmin(axis=0)])


def _running_median(values: Floats) -> Floats:
    return np.asarray(ndimage.median_filter(values, min(_WINDOW, len(values) // 4 * 2 + 3), mode="mirror"))


def _grid(values: Floats, width: float) -> Floats:
    """The levels to try: values that the series stays near, a fraction of its noise apart."""
    smooth, spacing = np.sort(ndimage.median_filter(values, 3, mode="mirror")), width / 4
    while len(firsts := np.unique(smooth // spacing, return_index=True)[1]) > _MOST_LEVELS:
        spacing *= 1.5
    return np.asarray(smooth[(firsts + np.append(firsts[1:], len(smooth))) // 2])


def _partition(sums: Floats, penalties: Floats) -> list[int]:
    """Where each segment starts, given the running sums of the values' costs at each level.

    `best[end]` is the least cost of the values before `end`. Each pass over a block allows one more change in it. That
    can be vectorised, as a pass over single values cannot.
    """
    count = len(penalties)
    shortest, opening = min(SHORTEST, max(count // 2, 2), count), np.append(0, penalties[1:])
    best, carried = np.append(0, np.full(count, np.inf)), np.full((len(sums), 1), np.inf)
    for first in range(0, count - shortest + 1, _BLOCK):
        starts = slice(first, min(first + _BLOCK, count - shortest + 1))
        ends = slice(starts.start + shortest, starts.stop + shortest)
        while True:
            opened = np.minimum(np.minimum.accumulate(best[starts] + opening[starts] - sums[:, starts], 1), carried)
            least = (opened + sums[:, ends]).min(axis=0)
            if np.array_equal(least, best[ends]):
                break
            best[ends] = least
        carried = opened[:, -1:]
    found = [count]
    while end := found[-1]:
        found.append(_last_start(sums, best, opening, end, end - shortest + 1))
    return found[:0:-1]


def _last_start(sums: Floats, best: Floats, opening: Floats, end: int, stop: int) -> int:
    """The start, before `stop`, that gave `best[end]`. It is looked for nearby first, to keep the work linear."""
    while True:
        starts = slice(max(stop - _BLOCK, 0), stop)
        totals = (best[starts] + opening[starts] - sums[:, starts] + sums[:, end, None]).min(axis=0)
        if totals.min() <= best[end]:
            return int(starts.start + totals.argmin())
        stop = starts.start


def _without_spells(starts: list[int], sums: Floats, penalties: Floats, edge: int) -> Places:
    """Drop each brief level unless it is very clear. One at either end of the series has one change, and not two."""
    edges, place = [*starts, len(penalties)], 0
    while place < len(edges) - 1 and len(edges) > 2:
        around = edges[max(place - 1, 0) : place + 3]
        changes = around[1:-1]
        apart = np.diff(sums[:, around]).min(axis=0).sum() + (penalties[changes] + _SPELL_PENALTY).sum()
        is_brief = edges[place + 1] - edges[place] < (min(edge, len(penalties) / 4) if len(changes) == 1 else _SPELL)
        if is_brief and (sums[:, around[-1]] - sums[:, around[0]]).min() < apart:
            edges = [at for at in edges if at not in changes]
        else:
            place += 1
    return np.array(edges[:-1])
