"""Many series of values that lie in one array, and their sums and quantiles, with no loop over the short ones."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from benchlake.processes import usable_cores

T = TypeVar("T")
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

_BLOCK = 2**17  # values that are worked on together, so that they stay in the processor's cache
_THREADS_FROM_BLOCKS = 8
_LONG_STRETCH = 50  # from this length, a slice is quicker than a list of places
_LONGEST_IN_TURN = 40
_LONGEST_SORTED = 4096  # of more values, selecting a few ranks is quicker than sorting
_GLANCE, _BINS = 256, 4096


def gathered(values: Floats, starts: Integers, counts: Integers) -> Floats:
    """Stretches of the values, one after another. If they lie so already, it is no copy."""
    if not len(starts):
        return values[:0]
    ends = starts + counts
    gaps = np.flatnonzero(starts[1:] != ends[:-1])
    if not len(gaps):
        return values[starts[0] : ends[-1]]
    if counts.sum() < _LONG_STRETCH * len(gaps):
        places: Integers = np.arange(counts.sum()) + (ends - counts.cumsum()).repeat(counts)
        return values[places]
    joined = zip([starts[0], *starts[gaps + 1].tolist()], [*ends[gaps].tolist(), ends[-1]], strict=True)
    return np.concatenate([values[start:end] for start, end in joined])


def sums(values: Floats, starts: Integers, counts: Integers) -> Floats:
    """Of stretches that are not empty, where they lie.

    A few values are added in turn, as SQL adds them. Their mean may end in 5, and should round alike in both.
    """
    found, few = np.empty(len(starts)), counts <= _LONGEST_IN_TURN
    if few.any():
        found[few] = np.bincount(np.arange(few.sum()).repeat(counts[few]), gathered(values, starts[few], counts[few]))
    if len(long := np.flatnonzero(~few)):
        long = long[starts[long].argsort()]  # the gaps are added up too, and so only once
        last = starts[long] + counts[long] - 1  # an edge cannot lie past the values
        edges = np.column_stack([starts[long], last]).ravel()
        found[long] = np.add.reduceat(values[: last.max() + 1], edges)[::2] + values[last]
    return found


def _selected(values: Floats, ranks: Integers) -> Floats:
    """The values at these ranks. Counting them into bins shows which few need an order."""
    low, high = np.sort(values[:: len(values) // _GLANCE])[[1, -2]]
    scale = (_BINS - 1) / (high - low) if high > low else 0.0
    if not 0 < scale < np.inf:
        return np.partition(values, ranks)[ranks]
    parts = [values[start : start + _BLOCK] for start in range(0, len(values), _BLOCK)]
    bins = [((part.clip(low, high) - low) * scale).astype(np.uint16) for part in parts]
    counts = np.sum([np.bincount(own, minlength=_BINS) for own in bins], axis=0)
    holding, is_kept = counts.cumsum().searchsorted(ranks, "right"), np.zeros(_BINS, bool)
    is_kept[holding] = True
    kept = np.concatenate([part[is_kept.take(own)] for part, own in zip(parts, bins, strict=True)])
    places = ranks - (counts * ~is_kept).cumsum()[holding]
    found: Floats = np.partition(kept, places)[places]
    return found


@dataclass(frozen=True)
class SampleBlock:
    """The `values` of some pools, one pool after another. None of their `counts` is 0."""

    values: Floats
    counts: Integers

    @cached_property
    def starts(self) -> Integers:
        return np.asarray(self.counts.cumsum() - self.counts)

    def each(self, of_pools: NDArray[Any]) -> NDArray[Any]:
        """For each value, its pool's item."""
        return of_pools if len(of_pools) == 1 else of_pools.repeat(self.counts)

    def reduce(self, how: np.ufunc, of_values: NDArray[Any]) -> NDArray[Any]:
        return how.reduceat(of_values, self.starts)

    def means(self, harmonic: NDArray[np.bool_]) -> Floats:
        added = np.where(self.each(harmonic), 1 / self.values, self.values) if harmonic.any() else self.values
        means: Floats = sums(added, self.starts, self.counts) / self.counts
        means[harmonic] = 1 / means[harmonic]
        return means

    def ranked(self, ranks: Integers) -> Floats:
        """Each pool's values at its row of ranks, which count from 0."""
        found = np.empty(ranks.shape)
        for count in set(self.counts.tolist()):
            own = self.counts == count
            rows = gathered(self.values, self.starts[own], self.counts[own]).reshape(-1, count)
            wanted = ranks[own]
            if count > _LONGEST_SORTED:
                found[own] = list(map(_selected, rows, wanted))
                continue
            if (least := wanted.min()) > 0.8 * count:  # of a tail, only the largest values need an order
                rows, wanted = np.partition(rows, least)[:, least:], wanted - least
            found[own] = np.take_along_axis(np.sort(rows), wanted, 1)
        return found

    def quantiles(self, shares: Sequence[float]) -> Floats:
        """A row a share. They are exact, and lie between their two nearest values as NumPy's and DuckDB's do."""
        places = np.outer(self.counts - 1, shares)
        low, high = np.hsplit(self.ranked(np.hstack([np.floor(places), np.ceil(places)]).astype(np.int64)), 2)
        found: Floats = low + places % 1 * (high - low)
        return found.T


def _on_all_cores(work: Callable[[slice], T], spans: Sequence[slice]) -> list[T]:
    if len(spans) < _THREADS_FROM_BLOCKS:
        return list(map(work, spans))
    with ThreadPoolExecutor(min(usable_cores(), 8)) as threads:
        return list(threads.map(work, spans))


class Pools:
    """Each row of `stretches` is `count` values from `start`. Neighbours that are equal in `by` make one pool.

    `table` has a row a pool, with `by` and its `count`. Without `by`, each stretch is a pool, and keeps its columns.
    """

    def __init__(self, values: Floats, stretches: pl.DataFrame, by: Sequence[str] = ()) -> None:
        self._values = values
        self._starts, self._counts = (stretches[name].cast(pl.Int64).to_numpy() for name in ("start", "count"))
        self.table, sizes = stretches, np.ones(stretches.height, np.int64)
        if by:
            table = stretches.group_by(by, maintain_order=True).agg(pl.sum("count"), stretches=pl.len())
            self.table, sizes = table.drop("stretches"), table["stretches"].cast(pl.Int64).to_numpy()
        self._edges = np.concatenate([[0], sizes.cumsum()])
        self._totals = self.table["count"].cast(pl.Int64).to_numpy()

    def map(self, work: Callable[..., Any], names: Sequence[str], *columns: pl.Series) -> pl.DataFrame:
        """`table` with more columns. `work` gives an array for each, from a `SampleBlock` and its part of `columns`."""
        arrays, spans = [column.to_numpy() for column in columns], self._spans()

        def of_span(span: slice) -> Floats:
            with np.errstate(all="ignore"):
                return np.array(work(self._block(span), *(array[span] for array in arrays)), np.float64)

        whole = np.hstack([np.empty((len(names), 0)), *_on_all_cores(of_span, spans)])
        return self.table.hstack([pl.Series(name, own) for name, own in zip(names, whole, strict=True)])

    def each(self, work: Callable[[Floats, Any], T], items: Sequence[Any]) -> list[T]:
        """What `work` makes of each pool's values and its item."""

        def of_span(span: slice) -> list[T]:
            block = self._block(span)
            return list(map(work, np.split(block.values, block.starts[1:]), items[span]))

        return list(chain.from_iterable(_on_all_cores(of_span, self._spans())))

    def __iter__(self) -> Iterator[Floats]:
        """Each pool's values."""
        for block in map(self._block, self._spans()):
            yield from np.split(block.values, block.starts[1:])

    def _spans(self) -> list[slice]:
        """The pools of each block."""
        firsts = np.flatnonzero(np.diff((self._totals.cumsum() - 1) // _BLOCK, prepend=-1)).tolist()
        return [slice(*ends) for ends in pairwise([*firsts, len(self._totals)])]

    def _block(self, span: slice) -> SampleBlock:
        own = slice(self._edges[span.start], self._edges[span.stop])
        return SampleBlock(gathered(self._values, self._starts[own], self._counts[own]), self._totals[span])
