"""`stats` as a `Result`. Charts take half a second to load, so here and beside it that waits until one is asked for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from benchlake.analysis.scope import metric_names, samples_of
from benchlake.analysis.statistics import stats as describing
from benchlake.api.result import Result
from benchlake.charts.answer_tables import stats_table, survey_table
from benchlake.lake.snapshot import Snapshot

if TYPE_CHECKING:
    from benchlake.charts.figure import Choices, Figure


def stats(lake: Snapshot, metric: str | None, by: Sequence[str] | None, where: str | None, warmup: int) -> Result:
    if metric is None and len(metric_names(lake)) > 1:
        return _survey(describing.survey(lake, where, by, warmup))
    found = describing.stats(samples_of(lake, metric, where), by, warmup)

    def figures(choices: Choices) -> Iterator[Figure]:
        from benchlake.charts.figures.variance import violin_of

        yield violin_of(found, choices)

    return Result(found.public_table, found.notices, stats_table(found), figures)._or_raise(found.table.height > 0)


def _survey(found: describing.Survey) -> Result:
    def figures(choices: Choices) -> Iterator[Figure]:
        from benchlake.charts.figures.variance import violin_of

        return (violin_of(part, choices) for part in found.parts)

    table = found.public_table
    readable = survey_table(found) if table.height else table.select("metric")
    return Result(table, found.notices, readable, figures)._or_raise(table.height > 0)
