"""`compare` as a `Result`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from benchlake.analysis.scope import samples_of
from benchlake.analysis.statistics import compare as comparing
from benchlake.analysis.statistics.gate import gate
from benchlake.api.result import CompareResult
from benchlake.charts.answer_tables import comparison_table
from benchlake.lake.snapshot import Snapshot

if TYPE_CHECKING:
    from benchlake.charts.figure import Choices, Figure


def compare(
    lake: Snapshot,
    metrics: Sequence[str],
    base: str,
    new: Sequence[str],
    by: Sequence[str] | None,
    where: str | None,
    threshold: float | None,
    noise: float,
    higher_is_better: bool | None,
    warmup: int,
    statistic: str | None,
) -> CompareResult:
    scope, *_ = [samples_of(lake, name, where) for name in metrics] or [samples_of(lake, None, where)]
    found = comparing.compare(scope, base, new, by, threshold, noise, higher_is_better, warmup, metrics, statistic)

    def figures(choices: Choices) -> Iterator[Figure]:
        from benchlake.charts.figures.comparisons import ratios_of

        yield ratios_of(found, choices)

    parts = found.public_table, found.notices, comparison_table(found), figures
    result = CompareResult(*parts, headline=found.headline, gate=gate(found), geomeans=found.public_geomeans)
    return result._or_raise(found.answered)
