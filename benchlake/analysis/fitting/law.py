"""One group's law: its terms and their estimates, or the reason why it has none."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from benchlake.analysis.fitting.noise import Spread, spread_of
from benchlake.analysis.fitting.search import FEWEST_VALUES, Cells, cells, cv_error, search
from benchlake.analysis.fitting.solving import DependentError, Solution, r_squared, solve, under_noise
from benchlake.analysis.fitting.terms import CONSTANT, Array, Term, design
from benchlake.errors import BenchlakeError

_LEAST_R2 = 0.9
POOR_FIT = 0.10


class _NoFitError(BenchlakeError):
    """The points cannot settle the terms."""


@dataclass(frozen=True)
class Law:
    """`ranges` has the lowest and highest measured value of each parameter. NaN stands for what is undefined.

    `relative` says which weights the `solution` has. `proportional` has the same estimates, with their errors under
    noise that grows with the value, if predictions are to count on that.
    """

    terms: Sequence[Term]
    points: int
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    solution: Solution | None = None
    relative: bool = False
    proportional: Solution | None = None
    r2: float = np.nan
    cv_error: float = np.nan
    reason: str | None = None

    @property
    def poor(self) -> bool:
        return self.cv_error > POOR_FIT

    @property
    def misses_the_trend(self) -> bool:
        """Noise at the smallest sizes can make a true law poor, but it still explains how the values grow."""
        return self.poor and self.r2 < _LEAST_R2

    @property
    def weights(self) -> str | None:
        return None if self.solution is None else "relative" if self.relative else "none"

    def predict(self, columns: Mapping[str, Array], size: int) -> tuple[Array, Array]:
        """The law's values, and half the 95% interval for one new round."""
        if self.solution is None:
            return np.full(size, np.nan), np.full(size, np.nan)
        rows = design(self.terms, columns, size)
        with np.errstate(all="ignore"):
            values = np.nan_to_num(rows @ self.solution.estimates, nan=np.nan, posinf=np.nan, neginf=np.nan)
            return values, self.proportional.margin(rows, values) if self.proportional else self.solution.margin(
                rows, 1.0
            )

    def unsupported(self) -> list[Term]:
        """The terms, other than the constant, whose interval holds 0."""
        if self.solution is None:
            return []
        doubtful = np.abs(self.solution.estimates) <= self.solution.t * self.solution.std_errors
        return [term for term, doubt in zip(self.terms, doubtful, strict=True) if doubt and term != CONSTANT]


@dataclass(frozen=True, eq=False)
class Laws(Mapping[int, Law]):
    """Each group's law, which is not sought until it is asked for. A page shows one, and a list of figures none."""

    group_ids: Sequence[int]
    find: Callable[[int], Law]

    def __getitem__(self, group_id: int) -> Law:
        return self.find(group_id)

    def __iter__(self) -> Iterator[int]:
        return iter(self.group_ids)

    def __len__(self) -> int:
        return len(self.group_ids)


def find_law(terms: Sequence[Term] | None, columns: Mapping[str, Array], values: Array, weights: str = "auto") -> Law:
    """Fit the terms to points or, without any, the best that a search finds in the parameters of `columns`."""
    try:
        if not len(values):
            raise _NoFitError(f"No run has a value{' with a number for ' if columns else ''}{' and '.join(columns)}.")
        data = cells(columns, values)
        terms = terms or _searched(data)
        matrix = design(terms, columns, len(values))
        solution = _solved(terms, matrix, values, data, weights == "relative")
        spread = spread_of(matrix, values, data) if weights == "auto" else Spread()
        relative = weights == "relative" or spread.clearly
        proportional = _solved(terms, matrix, values, data, True) if relative or spread.grows else None
    except _NoFitError as error:
        return Law(terms or (), len(values), reason=str(error))
    if proportional and relative:
        solution = proportional
    elif proportional:
        proportional = under_noise(solution, matrix, data.means[data.of], proportional.sigma)
    r2 = r_squared(values, matrix @ solution.estimates, CONSTANT in terms)
    reason = None
    if len(values) == len(terms):
        reason = "There are only as many points as terms, so the errors are unknown. Measure more sizes or rounds."
    elif np.isnan(r2):
        reason = "Every point has the same value, so there is nothing for a law to explain."
    ranges = {name: (float(column.min()), float(column.max())) for name, column in columns.items()}
    missed = cv_error(list(terms), data, relative)
    missed = missed if missed < np.inf else np.nan
    return Law(terms, len(values), ranges, solution, relative, proportional, r2, missed, reason)


def _searched(data: Cells) -> list[Term]:
    for name, column in data.columns.items():
        if (count := len(np.unique(column))) < FEWEST_VALUES:
            raise _NoFitError(
                f"Finding a law takes {FEWEST_VALUES} different values of {name}, and the runs have {count}. "
                "Measure more, or name the terms."
            )
    return search(data)


def _solved(terms: Sequence[Term], matrix: Array, values: Array, data: Cells, relative: bool) -> Solution:
    def named(places: Sequence[int]) -> str:
        return ", ".join(terms[place].text for place in places)

    if len(values) < len(terms):
        points = "is 1 point" if len(values) == 1 else f"are {len(values)} points"
        raise _NoFitError(f"There {points} for the terms {named(range(len(terms)))}. Measure more, or drop a term.")
    if undefined := np.flatnonzero(~np.isfinite(matrix).all(axis=0)).tolist():
        raise _NoFitError(f"{named(undefined)} is not finite at some points. Leave those out, or change the terms.")
    if relative and not data.means.all():
        raise _NoFitError("Relative weights divide by the mean at each size, and one is 0. Fit without weights.")
    scale = data.means[data.of] if relative else np.ones_like(values)
    try:
        return solve(matrix / scale[:, None], values / scale)
    except DependentError as error:
        if len(error.places) == 1:
            raise _NoFitError(f"The term {named(error.places)} is 0 at every point. Drop it.") from error
        raise _NoFitError(
            f"The terms {named(error.places)} cannot be told apart on these points. "
            "Vary each parameter on its own, or drop a term."
        ) from error
