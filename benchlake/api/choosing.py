"""The answer of `choose` as a `Result`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from benchlake.analysis.choosing import choose as choosing
from benchlake.analysis.choosing.wording import headline
from benchlake.analysis.scope import Scope
from benchlake.api.result import ChooseResult
from benchlake.charts.choice_table import choice_table
from benchlake.lake.snapshot import Snapshot

if TYPE_CHECKING:
    from benchlake.charts.figure import Choices, Figure


def choose(
    lake: Snapshot,
    best: str | None,
    require: Sequence[str],
    by: Sequence[str] | None,
    where: str | None,
    threshold: float | None,
    higher_is_better: bool | None,
    warmup: int,
) -> ChooseResult:
    scope = Scope(lake, "runs", conditions=(where,))
    found = choosing.choose(scope, best, require, by, threshold, higher_is_better, warmup)

    def figures(choices: Choices) -> Iterator[Figure]:
        from benchlake.charts.figures.choosing import figures_of

        return figures_of(found, choices)

    result = ChooseResult(found.public_table, found.notices, choice_table(found), figures, headline=headline(found))
    return result._or_raise(not result.errors)
