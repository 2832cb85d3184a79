"""Whether a sweep's noise is the same at every size, or in proportion to the value.

The evidence is the logarithm of how much likelier the second makes the points.
"""

from dataclasses import dataclass

import numpy as np

from benchlake.analysis.fitting.search import Cells
from benchlake.analysis.fitting.solving import DependentError, solve
from benchlake.analysis.fitting.terms import Array

# Plain least squares is what people expect, so it takes good evidence to leave it. The spread of two rounds is one
# difference, which a single hiccup decides.
_CLEAR, _CLEAR_FROM_PAIRS = 2.0, 10.0


@dataclass(frozen=True)
class Spread:
    """`grows` says that proportional noise is the likelier, and `clearly` that repeated rounds show it well."""

    grows: bool = False
    clearly: bool = False


def spread_of(matrix: Array, values: Array, data: Cells) -> Spread:
    """From the rounds at each size or, where those are not repeated, from what the law leaves over."""
    counts = np.bincount(data.of)
    if data.means.min() <= 0:
        return Spread()
    if (counts > 1).sum() < 2:
        return Spread(grows=_from_residuals(matrix, values, data.means[data.of]) > 0)
    off, free = values - data.means[data.of], counts - 1
    with np.errstate(all="ignore"):
        closer = np.log(np.linalg.norm(off) / np.linalg.norm(off / data.means[data.of]))
    evidence = float(free.sum() * closer - free @ np.log(data.means))
    return Spread(evidence > 0, evidence > (_CLEAR if np.median(counts) > 2 else _CLEAR_FROM_PAIRS))


def _from_residuals(matrix: Array, values: Array, sizes: Array) -> float:
    def likelihood(scale: Array) -> float:
        """The restricted one, which does not count what the terms have fitted."""
        found = solve(matrix / scale[:, None], values / scale)
        spare = len(values) - len(found.estimates)
        return float(np.linalg.slogdet(found.root).logabsdet - spare * np.log(found.sigma) - np.log(scale).sum())

    try:
        with np.errstate(all="ignore"):
            return likelihood(sizes) - likelihood(np.ones_like(sizes))
    except DependentError:
        return 0.0
