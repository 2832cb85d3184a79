"""The runner's share of the noise. A slow machine slows all the benchmarks of a commit, so the others tell how slow."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from benchlake.analysis.history.noise import Floats

_MOST_FACTORS = 3
_COMMITS_A_FACTOR = 12
_FREEDOM = 4  # of Student's t, for a series' own noise
_STARTING_ROUNDS = 8
_FITTING_ROUNDS = 15
_WEIGHING_ROUNDS = 3
_SPREAD_PRIOR = 6
_LEAST_OWN = 0.002


@dataclass(frozen=True)
class RunnerNoise:
    """A factor model. `loads` say how much each series feels each factor, and `own` is its variance beside them."""

    loads: Floats
    own: Floats

    @classmethod
    def of(cls, residuals: Floats, finest: float) -> RunnerNoise:
        """Fitted to the differences between neighbouring commits, in which a step that was missed counts once."""
        moves = np.diff(residuals) / np.sqrt(2)
        known = np.isfinite(moves)
        moves, counts = np.nan_to_num(moves), np.maximum(known.sum(axis=1, keepdims=True), 1)
        size = np.maximum(np.abs(moves).sum(axis=1, keepdims=True) / counts, finest)
        moves /= size
        moves /= np.sqrt(np.maximum((moves**2).sum(axis=0) / np.maximum(known.sum(axis=0), 1) / 6, 1))
        factors = min(_MOST_FACTORS, max((len(moves) - 1) // 2, 1), moves.shape[1] // _COMMITS_A_FACTOR)
        cut = np.clip(moves, -3, 3)
        loads = _principal(cut, factors) / np.sqrt(counts)
        least = np.maximum((finest / size) ** 2, _LEAST_OWN)
        own = np.maximum((cut**2).sum(axis=1, keepdims=True) / counts - (loads**2).sum(1, keepdims=True), 0.1)
        weights = known * _weights(moves**2 / 4)
        for _ in range(_FITTING_ROUNDS):
            scores, doubts = _scores(loads, weights / own, moves)
            moments = doubts + scores[:, :, None] * scores[:, None, :]
            gram = _product(weights, moments) + np.eye(factors) * own[:, :, None]
            loads = np.linalg.solve(gram, _product(weights * moves, scores)[:, :, None])[:, :, 0]
            errors = (moves - _product(loads, scores.T)) ** 2 + _variances(loads, doubts)
            own = np.maximum(((weights * errors).sum(axis=1, keepdims=True) + own) / (counts + 1), least)
            weights = known * _weights(errors / own)
        return cls(loads * size, own * size**2)

    def expected(self, residuals: Floats) -> tuple[Floats, Floats]:
        """What the other series say of each residual, and how much it then varies, where 1 is as usual."""
        known, values = np.isfinite(residuals), np.nan_to_num(residuals)
        precisions, scores, doubts = self._weighed(residuals)
        variances = _variances(self.loads, doubts)
        others = 1 - precisions * variances  # takes a series' own say out of the scores
        errors, variances = (values - _product(self.loads, scores.T)) / others, self.own + variances / others
        surprises = known * np.minimum(errors**2 / variances, 9)
        usual = surprises.sum() / known.sum() + 1e-9
        unrest = (surprises.sum(0) - surprises + _SPREAD_PRIOR * usual) / (known.sum(0) - known + _SPREAD_PRIOR)
        spread = np.sqrt(unrest * variances)
        return values - errors, spread / ((spread * known).sum(1, keepdims=True) / known.sum(1, keepdims=True))

    def _weighed(self, residuals: Floats) -> tuple[Floats, Floats, Floats]:
        """The factors at each commit, with little weight for a series that has a spike of its own there."""
        known, values, loads = np.isfinite(residuals), np.nan_to_num(residuals), self.loads
        whole = self.own + (loads**2).sum(axis=1, keepdims=True)
        precisions = known * _weights(values**2 / whole) / self.own
        for _ in range(_WEIGHING_ROUNDS):
            scores, doubts = _scores(loads, precisions, values)
            errors = (values - _product(loads, scores.T)) ** 2 + _variances(loads, doubts)
            precisions = known * _weights(errors / self.own) / self.own
        return precisions, *_scores(loads, precisions, values)


def _principal(rows: Floats, count: int) -> Floats:
    """Roughly, each row's load on the first few principal components, by subspace iteration."""
    axes = np.random.default_rng(0).normal(size=(rows.shape[1], count))
    for _ in range(_STARTING_ROUNDS):
        axes = np.linalg.qr(_product(rows.T, _product(rows, axes)))[0]
    return _product(rows, axes)


def _weights(squares: Floats) -> Floats:
    return (_FREEDOM + 1) / (_FREEDOM + squares)


def _scores(loads: Floats, precisions: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Each commit's factors, and their covariance."""
    doubts = np.linalg.inv(np.eye(loads.shape[1]) + _product(precisions.T, loads[:, :, None] * loads[:, None, :]))
    return np.einsum("tij,tj->ti", doubts, _product((precisions * values).T, loads)), doubts


def _variances(loads: Floats, doubts: Floats) -> Floats:
    return np.asarray(np.einsum("sij,tij->st", loads[:, :, None] * loads[:, None, :], doubts))


def _product(left: Floats, right: Floats) -> Floats:
    """Not by BLAS, whose threads would spin between these small products and double the time."""
    flat = np.ascontiguousarray(right.reshape(len(right), math.prod(right.shape[1:])).T)
    return np.asarray(np.einsum("ij,kj->ik", left, flat)).reshape(len(left), *right.shape[1:])
