"""A law for each group of runs: what `benchlake fit` prints and the scaling page draws."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from benchlake.analysis.fitting import places
from benchlake.analysis.fitting.law import Law, Laws, find_law
from benchlake.analysis.fitting.series import series
from benchlake.analysis.fitting.swept import parameter
from benchlake.analysis.fitting.terms import Array, Term, columns_of, parse
from benchlake.analysis.groups import Groups
from benchlake.analysis.scope import Scope, no_runs
from benchlake.analysis.statistics.flags import as_text
from benchlake.analysis.statistics.flags import column as flag_column
from benchlake.analysis.statistics.left_out import not_finite, nothing_left
from benchlake.analysis.statistics.values import Values, round_means
from benchlake.errors import UsageError
from benchlake.notices import Notice, Option, Phrase, counted, gathered, joined

WEIGHTS = ("auto", "none", "relative")
_SCHEMA = pl.Schema(
    {"group_id": pl.Int32, "term": pl.String}
    | dict.fromkeys(("estimate", "std_error", "ci_low", "ci_high", "r2"), pl.Float64)
    | {"points": pl.Int64, "cv_error": pl.Float64, "poor": pl.Boolean, "reason": pl.String}
    | {"weights": pl.String}
)


@dataclass(frozen=True)
class Fits:
    """`measured` has a row a point: `group_id`, `run_id`, `round`, the `parameters` and `value`, a round's mean.

    `weights` are those that were asked for. `place` has the value of each parameter at which the user asked for a
    prediction, if they did.
    """

    groups: Groups
    parameters: list[str]
    measured: pl.DataFrame
    laws: Mapping[int, Law]
    weights: str
    caveats: Sequence[Notice] = ()
    place: Mapping[str, float] = field(default_factory=dict)

    def predicting(self, place: str | Mapping[str, float]) -> "Fits":
        """The same fits, asked for their value at a place such as `n=80, i=30`."""
        return replace(self, place=places.read(self.groups.scope, place, self.parameters))

    def only(self, group_id: int) -> "Fits":
        """One group's fit, which spares the others' laws the search."""
        groups, measured = self.groups.only([group_id]), self.measured.filter(group_id=group_id)
        return replace(self, groups=groups, measured=measured, laws=Laws([group_id], self.laws.__getitem__))

    @property
    def public_table(self) -> pl.DataFrame:
        return as_text(self.table.drop("group_id", "label"))

    @property
    def notices(self) -> list[Notice]:
        if not self.laws:
            return [no_runs(self.groups.scope)]
        labelled = self.groups.table.select("group_id", "label").rows()
        found = gathered(replace(n, subjects=(label,)) for i, label in labelled for n in self.warnings(i))
        found += gathered(replace(n, subjects=(label,)) for i, label in labelled for n in self.about_weights(i))
        found += [*self.caveats, *self.groups.notices]
        if unfitted := sum(law.solution is None for law in self.laws.values()):
            message = f"There is no fit for {unfitted:,} of {counted(len(self.laws), 'group')}."
            # An exception holds only this, so it has the cause too.
            causes = {law.reason for law in self.laws.values() if law.solution is None}
            if len(causes) == 1 and unfitted == len(self.laws):
                found = [notice for notice in found if notice.code != "reason"]
                message = joined(["There is no fit.", causes.pop() or ""])
            found.append(Notice("unfitted", message, level="error"))
        return found

    @cached_property
    def table(self) -> pl.DataFrame:
        """A row a group and term, with the group's prediction if there is a `place`."""
        rows = [(group_id, *row) for group_id, law in self.laws.items() for row in _rows(law)]
        found = pl.DataFrame(rows, _SCHEMA, orient="row").fill_nan(None)
        found = found.join(self.groups.table.select("group_id", "mixed"), "group_id", maintain_order="left")
        flags = flag_column(mixed=pl.col("mixed"), poor_fit=pl.col("poor")).alias("flags")
        # A model's weights are a parameter too, and a key keeps its name.
        weights = found["weights"].alias("fit_weights" if "weights" in self.groups.keys else "weights")
        found = found.select(pl.exclude("mixed", "poor", "reason", "weights"), flags, "reason")
        if self.place:
            found = found.join(self.predictions(self.place), "group_id", how="left", maintain_order="left")
        return self.groups.labelled(found.with_columns(weights))

    @cached_property
    def points(self) -> pl.DataFrame:
        """`measured`, with each point's `fitted` value and `residual`."""
        each = self.measured.partition_by("group_id")
        fitted = [self.laws[own["group_id"][0]].predict(_columns(own, self.parameters), own.height)[0] for own in each]
        points = self.measured.with_columns(fitted=pl.Series(np.concatenate([[], *fitted]), nan_to_null=True))
        return points.with_columns(residual=pl.col("value") - pl.col("fitted"))

    def predict(self, group_id: int, at: pl.DataFrame) -> pl.DataFrame:
        """`at`, which has the parameters, with the law's value, its interval for one round, and `extrapolated`."""
        law = self.laws[group_id]
        value, half = law.predict(_columns(at, self.parameters), at.height)
        floor = 0 if self._never_negative else -np.inf
        outside = pl.any_horizontal(False, *(~pl.col(name).is_between(*ends) for name, ends in law.ranges.items()))
        unfounded = (
            at.with_columns(unfounded=outside & bool(law.misses_the_trend))["unfounded"].fill_null(False).to_numpy()
        )
        value = np.where((value < floor) | unfounded | self._past_a_failure(group_id, at), np.nan, value)
        found = {"prediction": value, "prediction_low": (value - half).clip(floor), "prediction_high": value + half}
        return at.with_columns(
            *(pl.Series(name, numbers, nan_to_null=True) for name, numbers in found.items()),
            extrapolated=outside if law.solution else pl.lit(None, pl.Boolean),
        )

    def predictions(self, place: Mapping[str, float]) -> pl.DataFrame:
        """`predict` at one place, with a row for each `group_id`."""
        at = pl.DataFrame([place])
        found = [self.predict(i, at).drop(place).with_columns(group_id=pl.lit(i, pl.Int32)) for i in self.laws]
        return pl.concat(found) if found else self.groups.table.select("group_id")

    def warnings(self, group_id: int) -> Iterator[Notice]:
        """Why a group has no fit, or should not trust the one that it has."""
        law = self.laws[group_id]
        if law.reason:
            yield Notice("reason", law.reason)
        if law.poor:
            message = f"The fit is poor: it typically misses a size left out of it by {law.cv_error:.0%}."
            weighted = Phrase("Try {}, other terms, or a narrower range.", Option("weights", "relative"))
            yield Notice("poor_fit", message, "Try other terms, or a narrower range." if law.relative else weighted)
        if terms := ", ".join(term.text for term in law.unsupported()):
            message = f"The coefficient of {terms} cannot be told from 0."
            yield Notice("unsupported_term", message, "Try a law with fewer terms.")
        if law.points and (lacking := self._lacking.get(group_id)):
            wanted = f"a value, or a number for {' and '.join(self.parameters)}"
            yield Notice("unused_runs", f"The fit leaves out {counted(lacking, 'run')} without {wanted}.")
        if law.solution and self.place:
            yield from self._about_prediction(group_id)

    def about_weights(self, group_id: int) -> Iterator[Notice]:
        """Which were chosen, if that was left to the data."""
        law = self.laws[group_id]
        if self.weights != "auto" or law.solution is None:
            return
        if law.relative:
            message = "The weights are relative, because the noise of the repeated rounds grows with the value."
        elif law.proportional:
            message = (
                "There are no weights, but the noise seems to grow with the value, and predictions allow for that."
            )
        else:
            message = "All points count equally, because no repeated rounds show noise that grows with the value."
        yield Notice("weights", message, level="info")

    def _about_prediction(self, group_id: int) -> Iterator[Notice]:
        ranges = self.laws[group_id].ranges.items()
        beyond = [
            f"{name} from {low:g} to {high:g}" for name, (low, high) in ranges if not low <= self.place[name] <= high
        ]
        at, outside = pl.DataFrame([self.place]), f"outside the measured range ({', '.join(beyond)})"
        if self._past_a_failure(group_id, at).item():
            message = "There is no prediction, because every run failed at that size or a smaller one."
            yield Notice(
                "failed_size", message, "To see the law's value anyway, leave those runs out with a condition."
            )
        elif beyond and self.laws[group_id].misses_the_trend:
            yield Notice("no_prediction", f"The law misses the trend, so there is no prediction {outside}.")
        elif self.predict(group_id, at)["prediction"].item() is None:
            unusable = "below 0, or not finite," if self._never_negative else "not finite"
            yield Notice("no_prediction", f"The law is {unusable} at that point, so there is no prediction.")
        elif beyond:
            yield Notice("extrapolated", f"The prediction is {outside}, where the law may not hold.")

    def _past_a_failure(self, group_id: int, at: pl.DataFrame) -> NDArray[np.bool_]:
        """Work that cannot run has no speed. How much memory it would need is still worth knowing."""
        found, ranges = np.zeros(at.height, bool), self.laws[group_id].ranges
        for size in self._failed_sizes.get(group_id, ()) if ranges else ():
            outermost = any(value > ranges[name][1] for name, value in size.items() if name in ranges)
            tests = (pl.col(name) >= value if outermost else pl.col(name) == value for name, value in size.items())
            found |= at.select(pl.all_horizontal(tests)).to_series().to_numpy()
        return found

    @cached_property
    def _failed_sizes(self) -> dict[int, list[dict[str, float]]]:
        """For each group of a speed, the values of the parameters at which every run failed."""
        groups, failed = self.groups, self.groups.never_ran
        if failed.is_empty() or not self.parameters or not groups.scope.lake.metric(groups.scope.metric or "").is_speed:
            return {}
        alike = list(dict.fromkeys(["model", "device", *(key for key in groups.keys if key in failed.columns)]))
        alike = [key for key in alike if key not in self.parameters]
        failed = failed.join(groups.members.select("group_id", *alike).unique(), alike, nulls_equal=True)
        sizes = failed.select("group_id", *(_number(failed[name]) for name in self.parameters)).drop_nulls().unique()
        sizes = sizes.join(self.measured, ["group_id", *self.parameters], how="anti")
        return {own["group_id"][0]: own.drop("group_id").to_dicts() for own in sizes.partition_by("group_id")}

    @cached_property
    def _never_negative(self) -> bool:
        """A time, a rate or an amount, unless it is one that was measured below 0, as a difference of times may be."""
        scope = self.groups.scope
        return scope.lake.metric(scope.metric or "").should_be_steady and bool((self.measured["value"] >= 0).all())

    @cached_property
    def _lacking(self) -> dict[int, int]:
        unused = self.groups.members.join(self.measured, ["group_id", "run_id"], how="anti")
        return dict(unused["group_id"].value_counts().iter_rows())


def fit(
    scope: Scope,
    terms: str | None = None,
    auto: Sequence[str] | None = None,
    by: Sequence[str] | None = None,
    weights: str = "auto",
    warmup: int = 0,
) -> Fits:
    """Fit `terms`, or find a law in the parameters `auto`, for each group."""
    if weights not in WEIGHTS:
        raise UsageError(f"There are no weights '{weights}'.", f"Choose from: {', '.join(WEIGHTS)}.")
    typed, parameters = _asked(scope, terms, auto)
    groups, caveats = series(scope, by, parameters, warmup)
    sizes = groups.members.select("group_id", "run_id", *(_number(groups.members[name]) for name in parameters))
    values = Values(groups, warmup)
    means = round_means(values).rename({"mean": "value"})
    measured = means.join(sizes.drop_nulls(), ["group_id", "run_id"], maintain_order="left")
    measured = measured.select("group_id", "run_id", "round", *parameters, "value")
    emptied = set(groups.table.filter(basis="samples").join(means, "group_id", how="anti")["group_id"])
    each = cache(lambda: measured.partition_by("group_id", as_dict=True))

    def law_of(group_id: int) -> Law:
        own = each().get((group_id,), measured.clear())
        law = find_law(typed, _columns(own, parameters), own["value"].to_numpy(), weights)
        return replace(law, reason=joined(nothing_left(warmup))) if group_id in emptied else law

    laws = Laws(groups.table["group_id"].to_list(), cache(law_of))
    caveats += not_finite(values)
    return Fits(groups, parameters, measured, laws, weights, caveats)


def term_parameters(scope: Scope, terms: str) -> list[str]:
    """The columns that typed terms name, in their order."""
    return _asked(scope, terms, None)[1]


def _asked(scope: Scope, terms: str | None, auto: Sequence[str] | None) -> tuple[list[Term] | None, list[str]]:
    if (terms is None) == (auto is None):
        raise UsageError(
            "A law needs either its terms or the parameters to find them in.",
            Phrase("Pass {} or {}.", Option("terms", "n, n*i, 1"), Option("auto", "n,i")),
        )
    if terms is not None:
        typed = parse(terms, partial(parameter, scope))
        return typed, columns_of(typed)
    parameters = list(dict.fromkeys(parameter(scope, name) for name in auto or ()))
    if not 1 <= len(parameters) <= 2:
        raise UsageError(
            Phrase("A law can be found in one parameter or two, as in {}.", Option("auto", "n,i")),
            "For more, name the terms.",
        )
    return None, parameters


def _number(column: pl.Series) -> pl.Series:
    """Text such as `auto` among a parameter's numbers is NULL."""
    if column.dtype.is_integer():
        return column
    numbers = column.cast(pl.Float64, strict=False)
    return numbers.set(~numbers.is_finite().fill_null(False), None)


def _columns(points: pl.DataFrame, parameters: Sequence[str]) -> dict[str, Array]:
    return {name: points[name].cast(pl.Float64).to_numpy() for name in parameters}


def _rows(law: Law) -> Iterator[tuple[Any, ...]]:
    shared = (law.r2, law.points, law.cv_error, law.poor, law.reason, law.weights)
    if law.solution is None:
        for text in [term.text for term in law.terms] or [""]:
            yield (text or None, None, None, None, None, *shared)
        return
    for term, estimate, error in zip(law.terms, law.solution.estimates, law.solution.std_errors, strict=True):
        yield (
            term.text,
            estimate,
            error,
            estimate - law.solution.t * error,
            estimate + law.solution.t * error,
            *shared,
        )
