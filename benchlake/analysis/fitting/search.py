"""Finding a law's terms: the normal form of Extra-P, with a preference for plain laws.

Each candidate is scored by how well it predicts points left out of its fit, plus a price for each term and for each
unusual exponent.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, reduce
from itertools import product
from operator import mul

import numpy as np
from numpy.typing import NDArray

from benchlake.analysis.fitting.terms import CONSTANT, Array, Factor, Term, design

FEWEST_VALUES = 4

_POWERS = "0 1/4 1/3 1/2 2/3 3/4 1 5/4 4/3 3/2 5/3 7/4 2 9/4 7/3 5/2 8/3 11/4 3"
_FALLING = "-1 -1/2"
_TERM_PRICE, _FACTOR_PRICE = 8, 3
_LEAST_ERROR = 1e-9
_BATCH_CELLS = 1_000_000
# The terms that a law may have beside its constant, each as the places of its parameters.
_SHAPES: tuple[tuple[tuple[int, ...], ...], ...] = (
    *((), ((0,),), ((1,),), ((0, 1),)),
    *(((0,), (1,)), ((0,), (0, 1)), ((1,), (0, 1)), ((0,), (1,), (0, 1))),
)


@dataclass(frozen=True)
class Cells:
    """The distinct parameter values of some points, the `means` there, and the cell that each point is `of`."""

    columns: dict[str, Array]
    means: Array
    of: NDArray[np.intp]

    @property
    def scale(self) -> Array:
        """What makes an error relative."""
        return self.means if self.means.min() > 0 else np.full_like(self.means, np.abs(self.means).max() or 1)


def cells(columns: Mapping[str, Array], values: Array) -> Cells:
    distinct, of = np.unique(np.column_stack([np.zeros_like(values), *columns.values()]), axis=0, return_inverse=True)
    return Cells(dict(zip(columns, distinct.T[1:], strict=True)), np.bincount(of, values) / np.bincount(of), of)


def cv_error(terms: list[Term], data: Cells, relative: bool) -> float:
    """The typical relative error at a cell left out of the fit with these weights. Too few cells give no finite one."""
    if len(terms) > len(data.means) - 2:
        return np.nan
    weights = np.sqrt(np.bincount(data.of)) / (np.abs(data.means) if relative else 1)
    return float(_errors(design(terms, data.columns, len(data.means)).T[None], data, weights)[0])


def search(data: Cells) -> list[Term]:
    """The best law in one or two parameters, each of which has `FEWEST_VALUES`."""
    size = len(data.means)
    choices = [_usable(column, data) for column in data.columns]
    best, lowest = [CONSTANT], np.inf
    for shape in _SHAPES:
        used = sorted({place for term in shape for place in term})
        if len(shape) + 1 > size - 2 or any(place >= len(choices) for place in used):
            continue
        for picks in _picks([len(choices[place].terms) for place in used], size):
            picked = dict(zip(used, picks.T, strict=True))
            rows = [reduce(mul, (choices[place].values[picked[place]] for place in term)) for term in shape]
            errors = _errors(np.stack([*rows, np.ones((len(picks), size))], axis=1), data, 1 / data.scale)
            if not shape:
                errors = np.maximum(errors, _error_of_no_growth(data))
            cost = sum(choices[place].costs[picked[place]] for place in used)
            scores = 2 * size * np.log(errors) + _TERM_PRICE * len(shape) + _FACTOR_PRICE * cost
            if scores[winner := scores.argmin()] < lowest:
                terms = [reduce(mul, (choices[place].terms[picked[place][winner]] for place in term)) for term in shape]
                best, lowest = [*terms, CONSTANT], scores[winner]
    return best


def _error_of_no_growth(data: Cells) -> float:
    """A constant that is far too low misses by under 100%, however steeply the values grow. As a factor it does not."""
    if data.means.min() <= 0:
        return 0
    logs = np.log(data.means)
    left_out = (logs - logs.mean()) * len(logs) / (len(logs) - 1)
    return float(np.sqrt(np.mean(np.square(np.expm1(np.abs(left_out))))))


@dataclass(frozen=True)
class _Choices:
    """One parameter's factors that are finite on the data, with a row of values and a cost for each."""

    terms: list[Term]
    values: Array
    costs: Array


def _usable(column: str, data: Cells) -> _Choices:
    terms, costs = zip(*_factors(column), strict=True)
    values = design(terms, data.columns, len(data.means)).T
    finite = np.flatnonzero(np.isfinite(values).all(axis=1))
    return _Choices([terms[place] for place in finite], values[finite], np.array(costs)[finite])


@cache
def _factors(column: str) -> list[tuple[Term, int]]:
    found = []
    for text, logs in [*product(_POWERS.split(), range(3)), *product(_FALLING.split(), [0])]:
        power = Fraction(text)
        exponent = "" if power == 1 else f"^{text}" if power.denominator == 1 else f"^({text})"
        parts = [Term(column + exponent, (Factor(column, float(power)),))] if power else []
        if logs:
            parts.append(Term(f"log2({column})" + ("^2" if logs == 2 else ""), (Factor(column, logs, log=True),)))
        if parts:
            found.append((reduce(mul, parts), logs + min(power.denominator - 1, 2) - (power == 0)))
    return found


def _picks(counts: list[int], size: int) -> Iterator[NDArray[np.intp]]:
    """Every choice of one factor for each parameter, in batches that keep memory bounded."""
    every = np.array(list(product(*map(range, counts))), dtype=np.intp)
    step = max(_BATCH_CELLS // (4 * size), 1)
    for start in range(0, len(every), step):
        yield every[start : start + step]


def _errors(laws: Array, data: Cells, weights: Array) -> Array:
    """The relative leave-one-out error of each law, given as (law, term, cell). It is infinite without a fit."""
    with np.errstate(all="ignore"):
        matrices, target = laws * weights, data.means * weights
        matrices /= np.linalg.norm(matrices, axis=2, keepdims=True)
        q, r = np.linalg.qr(np.nan_to_num(matrices).mT)
        residuals = target - np.einsum("lct,lt->lc", q, target @ q)
        free = 1 - np.einsum("lct,lct->lc", q, q)
        errors = np.sqrt(np.mean(np.square(residuals / free / weights / data.scale), axis=1))
    sound = (np.abs(np.diagonal(r, axis1=1, axis2=2)).min(axis=1) > 1e-13) & (free.min(axis=1) > 1e-14)
    return np.where(sound & np.isfinite(errors), errors.clip(min=_LEAST_ERROR), np.inf)
