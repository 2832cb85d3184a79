"""Changes that anyone would see: jumps far beyond a calm series' noise, however briefly their levels last.

Noise that is learnt from a series takes such a level for one of its own habits, and then expects the like of it.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from benchlake.analysis.history.noise import Floats, Noise, Places
from benchlake.analysis.history.reach import SHORTEST
from benchlake.analysis.history.segments import Segments, roughly

_PLAIN = 15  # times the calm noise
_APART = 5
_BEYOND_SPIKES = 2


def calm_noise(values: Floats, finest: float) -> float:
    """The standard deviation that most neighbours show. Steps, spikes and a drift add nothing to it."""
    moves = np.diff(values)
    return max(float(np.quantile(np.abs(moves - np.median(moves)), 0.7)) / 1.47, finest)


def with_plain(segments: Segments, measured: Floats, finest: float) -> Segments:
    """With each change that is plain in their values, or in those as `measured`."""
    for values, spread in ((segments.values, segments.spread), (measured, np.ones(len(measured)))):
        cuts = np.fromiter(_cuts(values, finest), np.intp)
        if not np.isin(cuts, segments.starts).all():
            guess = _cut_at(replace(segments, values=values, spread=spread), cuts, finest)
            discount = np.where(np.isin(np.arange(len(values)), cuts), np.inf, 0)
            segments = _cut_at(roughly(values, finest, discount, spread, guess), cuts, finest)
    return segments


def _cut_at(segments: Segments, cuts: Places, finest: float) -> Segments:
    clear = np.abs(segments.starts - cuts[:, None]).min(axis=0) >= SHORTEST
    starts = np.unique([0, *segments.starts[clear], *cuts])
    levels = np.array([np.median(part) for part in np.split(segments.values, starts[1:])])
    segments = replace(segments, starts=starts, levels=levels)
    return replace(segments, noise=Noise.of((segments.values - segments.line) / segments.spread, finest, len(levels)))


def _cuts(values: Floats, finest: float) -> Iterator[int]:
    """The plain jumps part the values into runs. A brief run is a spike, unless it leads from one level to another."""
    if len(values) <= SHORTEST:
        return
    noise, moves = calm_noise(values, finest), np.diff(values)
    edges = np.array([0, *np.flatnonzero(np.abs(moves) > _PLAIN * noise) + 1, len(values)])
    jumps, lasting = moves[edges[1:-1] - 1], [int(run) for run in np.flatnonzero(np.diff(edges) >= SHORTEST)]
    if not (len(jumps) and lasting):
        return
    between = [slice(*pair) for pair in pairwise(lasting)]
    stairs = [own for own in between if _is_one_way(jumps[own])]
    if lasting[0] == 1 and edges[1] > 1:  # a first value alone may be a cold start
        stairs.append(slice(0, 1))
    newest = slice(lasting[-1], len(jumps))
    off = np.cumsum(jumps[newest])
    stays_off = _is_one_way(off) and len(values) - edges[lasting[-1] + 1] < SHORTEST
    is_news = len(off) > 1 and np.abs(off).min() > _APART * noise and (stays_off or _is_one_way(jumps[newest]))
    if is_news:
        stairs.append(newest)
    second, largest = _spikes(moves, np.concatenate([edges[:0], *(edges[1:][own] for own in stairs)]))
    for own in stairs:
        if np.abs(np.cumsum(jumps[own])).max() > _BEYOND_SPIKES * (largest if own is newest else second):
            yield from edges[1:][own]


def _spikes(moves: Floats, cuts: Places) -> tuple[float, float]:
    """The second largest spike and the largest, from the moves that make no cut. A spike has two: off, and back."""
    others = np.sort(np.append(np.zeros(3), np.abs(np.delete(moves, cuts - 1))))
    return float(others[-3]), float(others[-1])


def _is_one_way(moves: Floats) -> bool:
    return bool((moves > 0).all() or (moves < 0).all())
