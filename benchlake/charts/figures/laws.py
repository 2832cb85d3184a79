"""The law that a page or a report fits, and the series that get figures. Nothing here seeks a law until it must."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from benchlake.analysis import identity, inventory
from benchlake.analysis.fitting import swept
from benchlake.analysis.fitting.fit import WEIGHTS, Fits, fit, term_parameters
from benchlake.analysis.fitting.search import FEWEST_VALUES
from benchlake.analysis.fitting.terms import columns_of
from benchlake.analysis.scope import Scope
from benchlake.charts.figure import Choices
from benchlake.charts.figures import common
from benchlake.errors import unknown
from benchlake.lake.quoting import identifier

_FEWEST_SIZES = 3  # for a figure that nobody asked for
_MOST_TRIED = 8
LONE = "all runs"  # what a file or a link calls the only series


@dataclass(frozen=True)
class Sweep:
    """The `fits` of one metric, and the `choices` that give them, among which is either `terms` or `auto`."""

    fits: Fits
    choices: Choices

    @cached_property
    def sizes(self) -> pl.DataFrame:
        """Each series' `group_id`, `label`, number of `sizes`, and the `fewest` values that a parameter has in it."""
        names = self.fits.parameters
        counts = self.fits.measured.group_by("group_id").agg(
            sizes=pl.struct(names).n_unique() if names else pl.lit(0),
            fewest=pl.min_horizontal(pl.col(name).n_unique() for name in names) if names else pl.lit(0),
        )
        labels = self.fits.groups.table.select("group_id", "label")
        return labels.join(counts, "group_id", how="left", maintain_order="left").fill_null(0)

    @cached_property
    def fittable(self) -> set[int]:
        """The series with enough sizes for the law."""
        terms = [term for term in (self.choices.get("terms") or "").split(",") if term.strip()]
        enough = pl.col("fewest") >= FEWEST_VALUES if self.choices.get("auto") else pl.col("sizes") >= len(terms)
        return set(self.sizes.filter(enough)["group_id"])

    def find(self, series: str | None) -> int | None:
        """The series with this label, or with this name from a link."""
        labels = self.sizes["label"].to_list()
        if not series:
            return None
        labels = [LONE] if series == LONE and not self.fits.groups.keys else labels
        place = labels.index(series) if series in labels else identity.of_groups(self.fits.groups).find(series)
        return None if place is None else int(self.sizes["group_id"][place])

    def first(self) -> str:
        """The label of the series to open on: one with many sizes, and if possible with a law that fits them."""
        ranked = self.sizes.sort(pl.col("group_id").is_in(self.fittable), "sizes", descending=True, maintain_order=True)
        tried = ranked.head(_MOST_TRIED).select("group_id", "label").rows()
        sound = (label for i, label in tried if self.fits.laws[i].solution and not self.fits.laws[i].poor)
        return str(next(sound, tried[0][1]))


@dataclass(frozen=True)
class LawSubject:
    """One series of a sweep, with the counts of `Sweep.sizes`."""

    sweep: Sweep
    group_id: int
    label: str
    sizes: int
    fewest: int


def sweep(scope: Scope, choices: Choices) -> Sweep:
    """The fits of the scope's metric. If no law is chosen, it is found, unless the sizes are too few for that."""
    if choices.get("auto") or choices.get("terms"):
        return _sweep(scope, choices)
    tried = (_sweep(scope, _with(choices, auto=",".join(names))) for names in swept.candidates(scope))
    found, series = next((each for each in tried if each.fittable), None), choices.get("series")
    if found and (not series or found.find(series) in found.fittable):
        return found
    plain = _sweep(scope, _with(choices, terms=swept.default_terms(scope)))
    return found if found and plain.find(series) is None else plain


def first_metric(scope: Scope) -> str:
    """The metric to open on: the first in which a law can be found, if one of the first few is such."""
    names = swept.metrics(scope)
    findable = (name for name in names[:_MOST_TRIED] if sweep(scope.of("samples", name), Choices()).choices.get("auto"))
    return next(findable, names[0])


def terms_to_edit(scope: Scope, parameters: Sequence[str], series: str | None) -> str:
    """Typed terms start from the law that was found, if it has all the parameters, so that the series stay the same."""
    found = _sweep(scope, Choices({"auto": ",".join(parameters)}))
    terms = () if (group_id := found.find(series)) is None else found.fits.laws[group_id].terms
    whole = columns_of(terms) == list(parameters)
    return ", ".join(term.text for term in terms) if whole else swept.plain_terms(parameters)


def subjects(scope: Scope, choices: Choices) -> Iterator[LawSubject]:
    """The chosen series, or all that have a few sizes."""
    chosen, series = choices.get("metric"), choices.get("series")
    if chosen:
        metrics = choices.each_of("metric", inventory.metrics(scope))
    else:
        main = inventory.main_metrics(scope)
        metrics = [name for name in swept.metrics(scope) if name in main]
    for metric in metrics:
        values = scope.of("samples", metric)
        found = plain = sweep(values, choices)
        rows = found.sizes.filter(pl.col("sizes") >= (1 if series else _FEWEST_SIZES))
        if series:
            if (group_id := found.find(series)) is None and chosen:
                raise unknown("series", series, found.sizes["label"].to_list())
            rows = rows.filter(pl.col("group_id").eq_missing(group_id))
        elif not (choices.get("auto") or choices.get("terms") or found.fittable >= set(rows["group_id"])):
            if found.fits.parameters == swept.usual_parameters(values):  # which give the same series
                plain = _sweep(values, _with(choices, terms=swept.default_terms(values)))
            else:
                rows = rows.filter(pl.col("group_id").is_in(found.fittable))
        for row in rows.iter_rows(named=True):
            yield LawSubject(found if row["group_id"] in found.fittable else plain, **row)


def _with(choices: Choices, **law: str) -> Choices:
    return replace(choices, given={**choices.given, **law})


def _sweep(scope: Scope, choices: Choices) -> Sweep:
    """Only the runs that have the law's parameters take part."""
    auto = [name.strip() for name in (choices.get("auto") or "").split(",") if name.strip()] or None
    terms = None if auto else choices.get("terms")
    weights, warmup = choices.one_of("weights", WEIGHTS), common.warmup(choices)

    def work() -> Fits:
        names = auto or term_parameters(scope, terms or "")
        having = scope.narrowed(*(f"{identifier(swept.parameter(scope, name))} IS NOT NULL" for name in names))
        return fit(having, terms, auto, weights=weights, warmup=warmup)

    key = ("fits", scope.metric, scope.conditions, terms, str(auto), weights, warmup)
    return Sweep(scope.lake.remember(key, work), choices)
