"""`best` as a `Result`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from benchlake.analysis.scope import Scope
from benchlake.analysis.tuning import objectives, ranking
from benchlake.api.result import Result
from benchlake.charts.readable import ranked_trials, readable_table
from benchlake.lake.snapshot import Snapshot
from benchlake.notices import Notice

if TYPE_CHECKING:
    from benchlake.charts.figure import Choices, Figure


def best(lake: Snapshot, objective: str, top: int, pareto: bool, where: str | None) -> Result:
    scope, goal = Scope(lake, "trials", conditions=(where,)), objectives.objective(objective)
    found = ranking.pareto(scope) if pareto else ranking.best(scope, goal, top)
    shown, paths, notices = ranked_trials(found.table), found.table["path"].unique(), found.notices
    if paths.len() == 1:
        shown, notices = shown.drop("file"), [Notice("source", f"From {paths[0]}", level="info"), *notices]

    def figures(choices: Choices) -> Iterator[Figure]:
        from benchlake.charts.figures import tuning

        if found.table[objective].count():
            choices = replace(choices, given={**choices.given, "objective": objective})
        return (tuning.pareto if pareto else tuning.progress)(scope, choices)

    return Result(found.table, notices, readable_table(shown), figures)._or_raise(scope.runs.height > 0)
