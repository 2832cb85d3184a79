"""Why the first row of a ranking may be no winner: it leads only by how the runs were pooled, picked or started."""

from collections.abc import Callable

import polars as pl

from benchlake.analysis.choosing.choice import Choice, Row
from benchlake.analysis.choosing.meeting import YES
from benchlake.analysis.choosing.work import unlike_inputs
from benchlake.notices import counted, some

_MOST_ANSWERS = 3


def objection(found: Choice, warmed_up: Callable[[], Choice] | None) -> str:
    """What follows "There is no winner, because", if anything. `warmed_up` ranks the rows without their cold calls."""
    if (blends := found.table.filter("blend")).height:
        row = blends.row(0, named=True)
        return f"{row['label']} is a blend of runs that differ in {some(row['varied'])}"
    if (winner := found.winner) is None:
        return ""
    if unlike := unlike_inputs(found, winner):
        return f"the rivals were given different work: {unlike}"
    return _experiments(found, winner) or (_first_calls(found, winner, warmed_up()) if warmed_up else "")


def _experiments(found: Choice, winner: Row) -> str:
    """The winner's configuration must win in each of its experiments, where its rivals from there meet it first."""
    table = found.table.filter(~pl.col("failed")).drop_nulls("value")
    rivals = table.filter(pl.col("whole_id") != winner["whole_id"])
    answers, is_upset = [], False
    for own in table.filter(whole_id=winner["whole_id"]).drop_nulls("apart").iter_rows(named=True):
        beside = pl.col("origins").list.eval(pl.element().is_in(own["origins"])).list.any()
        met = rivals.filter(beside | ~beside.any().over("whole_id")).filter(meets=YES)
        best = own if own["meets"] == YES else None
        for rival in met.head(1).iter_rows(named=True):
            best = rival if best is None or found.beats(rival["value"], best["value"]) else best
        is_upset |= best is not own
        answer = f"{best['configuration']} has the {found.superlative}, {found.amount(best)}" if best else ""
        answers.append(f"in {own['apart']}, {answer or 'nothing is sure to meet the budget'}")
    more = "; and so on" * (len(answers) > _MOST_ANSWERS)
    answers = answers if not more else [*answers[: _MOST_ANSWERS - 1], answers[-1]]
    return f"the experiments disagree: {'; '.join(answers)}{more}" if is_upset else ""


def _first_calls(found: Choice, winner: Row, warm: Choice) -> str:
    """A cold call weighs on a mean by the length of its round, which says nothing of the configuration."""
    own = warm.table.row(by_predicate=pl.col("group_id") == winner["group_id"], named=True)
    if (other := warm.winner) is None or own["tie"]:
        return ""
    if not found.beats(other["value"], winner["value"] if own["value"] is None else own["value"]):
        return ""
    calls = "call" if found.cold_calls == 1 else counted(found.cold_calls, "call")
    without = f"without each round's first {calls}, {other['label']} has the {found.superlative}, {warm.amount(other)}"
    return f"cold calls decide it: {without}; with every call it is {winner['label']}, {found.amount(winner)}"
