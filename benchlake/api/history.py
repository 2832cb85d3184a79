"""The answer of `history` as a `Result`. It is apart from the other questions, which need not load its methods."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from benchlake.analysis.history import history as tracing
from benchlake.analysis.history.gate import gate
from benchlake.analysis.scope import samples_of
from benchlake.api.result import HistoryResult
from benchlake.charts.history_table import changes_table
from benchlake.errors import UsageError
from benchlake.lake.snapshot import Snapshot

if TYPE_CHECKING:
    from benchlake.charts.figure import Choices, Figure


def history(
    lake: Snapshot,
    metric: str | None,
    repo: Path | None,
    by: Sequence[str] | None,
    where: str | None,
    threshold: float | None,
    higher_is_better: bool | None,
    warmup: int,
    recent: int,
) -> HistoryResult:
    if recent < 1:
        raise UsageError("The number of recent commits is 1 or more.")
    found = tracing.history(samples_of(lake, metric, where), by, repo, threshold, higher_is_better, warmup)

    def figures(choices: Choices) -> Iterator[Figure]:
        from benchlake.charts.figures.history import figures_of

        return figures_of(found, choices)

    parts = found.public_table, found.notices, changes_table(found), figures
    result = HistoryResult(*parts, headline=found.headline, _gate=partial(gate, found, recent))
    return result._or_raise(not found.errors)
