"""Quantiles of Student's t, as SciPy's `stdtrit` gives them. Loading SciPy would take a tenth of a question."""

from functools import lru_cache
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from benchlake.analysis.statistics.pools import Floats

# The exp-sinh rule for an integral from 0 to infinity, which suits heavy and light tails alike.
_STEP = 1 / 24
_GRID = np.arange(-4, 4, _STEP)
_NODES = np.exp(np.pi / 2 * np.sinh(_GRID))
_WEIGHTS = _STEP * np.pi / 2 * np.cosh(_GRID) * _NODES
_AS_NORMAL = 1e18
_AT_ONCE = 256


def quantile(share: float, df: ArrayLike) -> Floats:
    """For a share above a half. It is NaN where there is less than one degree of freedom."""
    distinct, places = np.unique(np.minimum(df, _AS_NORMAL), return_inverse=True)
    distinct[distinct < 1 - 1e-9] = np.nan
    parts = (_solved(share, tuple(distinct[start : start + _AT_ONCE])) for start in range(0, len(distinct), _AT_ONCE))
    return np.concatenate([np.empty(0), *parts])[places]


@lru_cache(maxsize=256)
def _solved(share: float, freedoms: tuple[float, ...]) -> Floats:
    """Newton's method on the logarithms of t and of its tail, a concave curve on which it cannot go astray."""
    df = np.array(freedoms)[:, None]

    def density(x: Floats) -> Floats:
        return np.asarray(np.exp(-(df + 1) / 2 * np.log1p(x * x / df)))

    wanted, t = 2 * (1 - share) * density(_NODES) @ _WEIGHTS, np.full(len(df), NormalDist().inv_cdf(share))
    for _ in range(50):
        tail = t * (density(t[:, None] * (1 + _NODES)) @ _WEIGHTS)
        step = np.log(tail / wanted) * tail / (t * density(t[:, None])[:, 0])
        t = t * np.exp(step)
        if not (np.abs(step) > 1e-9).any():
            break
    return t
