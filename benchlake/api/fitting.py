"""`fit` as a `Result`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from benchlake.analysis.fitting import fit as fitting
from benchlake.analysis.scope import samples_of
from benchlake.api.result import Result
from benchlake.charts.answer_tables import fits_table
from benchlake.lake.snapshot import Snapshot

if TYPE_CHECKING:
    from benchlake.charts.figure import Choices, Figure


def fit(
    lake: Snapshot,
    metric: str | None,
    terms: str | None,
    auto: Sequence[str] | None,
    by: Sequence[str] | None,
    where: str | None,
    predict: str | Mapping[str, float] | None,
    weights: str,
    warmup: int,
) -> Result:
    fits = fitting.fit(samples_of(lake, metric, where), terms, auto, by, weights, warmup)
    fits = fits if predict is None else fits.predicting(predict)

    def figures(choices: Choices) -> Iterator[Figure]:
        from benchlake.charts.figures.scaling import curves_of

        return curves_of(fits, choices)

    result = Result(fits.public_table, fits.notices, fits_table(fits, auto is not None), figures)
    return result._or_raise(fits.table["estimate"].count() > 0)
