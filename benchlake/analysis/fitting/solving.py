"""Least squares that keeps its digits when the terms differ by many orders of magnitude."""

from dataclasses import dataclass

import numpy as np

from benchlake.analysis.fitting.terms import Array
from benchlake.analysis.statistics import student
from benchlake.errors import BenchlakeError

_SINGULAR = 1e-13


class DependentError(BenchlakeError):
    """Some columns are combinations of one another. `places` says which."""

    def __init__(self, places: list[int]) -> None:
        super().__init__("Some terms cannot be told apart on these points.")
        self.places = places


@dataclass(frozen=True)
class Solution:
    """`root` times its transpose is the inverse of XᵀX. With no spare point, `sigma` and `t` are NaN."""

    estimates: Array
    root: Array
    sigma: float
    t: float

    @property
    def std_errors(self) -> Array:
        errors: Array = self.sigma * _length(self.root.T)
        return errors

    def margin(self, rows: Array, noise: Array | float) -> Array:
        """Half the 95% interval for one new point at each row, whose own noise is `noise` times `sigma`."""
        half: Array = self.t * self.sigma * np.hypot(noise, _length((rows @ self.root).T))
        return half


def solve(matrix: Array, values: Array) -> Solution:
    """There must be at least as many rows as columns."""
    norms = _length(matrix)
    u, s, vt = np.linalg.svd(matrix / np.where(norms > 0, norms, 1), full_matrices=False)
    if (lost := s <= _SINGULAR * s[0]).any():
        raise DependentError(np.flatnonzero(np.abs(vt[lost]).max(axis=0) > 1e-6).tolist())
    root = vt.T / s / norms[:, None]
    estimates = root @ (u.T @ values)
    estimates += root @ (u.T @ (values - matrix @ estimates))
    spare = len(values) - len(estimates)
    sigma = float(_length(values - matrix @ estimates)) / spare**0.5 if spare else np.nan
    return Solution(estimates, root, sigma, float(student.quantile(0.975, spare)))


def under_noise(plain: Solution, matrix: Array, scale: Array, sigma: float) -> Solution:
    """The estimates of an unweighted fit, with the errors that they have if each row's noise is `sigma` × `scale`."""
    _, upper = np.linalg.qr((matrix @ plain.root) * scale[:, None])
    return Solution(plain.estimates, plain.root @ upper.T, sigma, plain.t)


def r_squared(values: Array, fitted: Array, has_constant: bool) -> float:
    """About the mean if the law has a constant, else about 0. It is NaN if there is nothing to explain."""
    if np.ptp(values) == 0 and (has_constant or values[0] == 0):
        return np.nan
    total = _length(values - (values.mean() if has_constant else 0))
    return float(1 - (_length(values - fitted) / total) ** 2)


def _length(columns: Array) -> Array:
    """Each column's norm, which no square can overflow."""
    lengths: Array = np.hypot.reduce(columns, axis=0, initial=0)
    return lengths
