"""The answer of `layers` as a `Result`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from benchlake.analysis.layers import breakdown, wording
from benchlake.analysis.scope import Scope
from benchlake.api.result import LayersResult
from benchlake.charts.layers_table import layers_table
from benchlake.errors import UsageError
from benchlake.lake.snapshot import Snapshot

if TYPE_CHECKING:
    from benchlake.charts.figure import Choices, Figure


def layers(
    lake: Snapshot, by: str, base: str | None, new: str | None, where: str | None, clock: str | None, top: int
) -> LayersResult:
    if top < 1:
        raise UsageError("The number of rows to show is 1 or more.")
    found = breakdown.layers(Scope(lake, "layers", conditions=(where,)), by, base, new, clock)

    def figures(choices: Choices) -> Iterator[Figure]:
        from benchlake.charts.figures.layers import figures_of

        return figures_of(found, top)

    parts = found.public_table, wording.notices(found), layers_table(found, top), figures
    return LayersResult(*parts, totals=found.totals)._or_raise(bool(found.parts))
