"""What a series' noise is like, learnt from its own residuals: spikes, two kinds of runner and a coarse timer alike."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Places = NDArray[np.intp]

_MOST_KERNELS = 100
_NEIGHBOURS = 0.2  # the share of the residuals that sets each kernel's width
_WIDTH = 0.7
_STRAYS = 0.02  # the share of values that may lie anywhere
_MOST_CORRELATION = 0.85
_RHO_BIAS = 2.0
_LEAST_WORTH = 5  # of all a series' values together
_FAR = 4
_TAIL = np.geomspace(1, 1e6, 40)


@dataclass(frozen=True)
class Noise:
    """`costs` are the negative logarithms of the density at `residuals`. `width` is that of its main peak.

    Values that resemble their neighbours say less than independent ones: each is worth `worth` of one, and costs less.
    """

    residuals: Floats
    costs: Floats
    width: float
    worth: float

    @classmethod
    def of(cls, residuals: Floats, finest: float, levels: int = 1) -> Noise:
        """From what is left of a series when so many `levels` are taken out. No peak is narrower than `finest`."""
        count = len(residuals)
        ordered = np.sort(residuals)
        centres = ordered[np.linspace(0, count - 1, min(count, _MOST_KERNELS)).round().astype(int)]
        nearest = min(max(round(_NEIGHBOURS * len(centres)), 5), len(centres) - 1)
        reach = np.partition(np.abs(centres - centres[:, None]), nearest)[:, nearest]
        widths = np.maximum(_WIDTH * reach, finest)
        width = max(float(np.median(reach)) * 0.4 * len(centres) / max(nearest, 1) * 1.6, finest)
        span = ordered[-1] - ordered[0] + width
        near = (centres[::4] + widths[::4] * np.array([[-3], [-1.5], [1.5], [3]])).ravel()
        at = np.unique(np.concatenate([centres, near, ordered[0] - width * _TAIL, ordered[-1] + width * _TAIL]))
        kernels = (np.exp(-0.5 * np.minimum(((at[:, None] - centres) / widths) ** 2, 100)) / widths).sum(axis=1)
        stray = max(3 * width, span / 4)
        share = max(_STRAYS, 1 / count)
        density = (1 - share) * kernels / (len(centres) * np.sqrt(2 * np.pi))
        density += share / (np.pi * stray * (1 + (at / stray) ** 2))
        costs, worth = -np.log(density), _worth(residuals, finest, levels)
        # A likeness to its neighbours does not explain a value far beyond all that the noise has done.
        reached = np.interp(max(-ordered[0], ordered[-1], _FAR * width) * np.array([-1, 1]), at, costs).max()
        return cls(at, worth * costs + (1 - worth) * np.maximum(costs - reached, 0), width, worth)

    def cost(self, residuals: Floats) -> Floats:
        return np.asarray(np.interp(residuals, self.residuals, self.costs))


def _worth(residuals: Floats, finest: float, levels: int) -> float:
    """From the correlation of neighbours. Spikes are cut, and taking levels out has made it too small."""
    count = len(residuals)
    ordered = np.sort(residuals)
    cut = np.clip(residuals, ordered[count // 10], ordered[-1 - count // 10])
    cut = cut - cut.mean()
    rho = float(cut[1:] @ cut[:-1] / (cut @ cut + count * finest**2))
    rho = min(max(rho + _RHO_BIAS * levels * (1 + 3 * max(rho, 0)) / count, 0), _MOST_CORRELATION)
    return min(max((1 - rho) / (1 + rho), _LEAST_WORTH / count), 1)
