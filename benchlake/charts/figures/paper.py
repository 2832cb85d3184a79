"""What a paper's bars and its table share: their sides, their names and their caveats."""

from collections.abc import Iterator
from itertools import islice

import polars as pl

from benchlake.analysis.scope import Scope
from benchlake.analysis.scoreboard import Scoreboard
from benchlake.analysis.statistics.statistic import MEAN
from benchlake.charts.figure import Choices, figure_name
from benchlake.charts.figures.sides import Sides, advised, chosen_sides, short_names
from benchlake.notices import Notice, gathered, some

_UNASKED_METRICS = 3
_FOR_THE_AUTHOR = ("sides_differ", "lost_rounds", "pooled_experiments", "joined_experiments")


def chosen(scope: Scope, choices: Choices, unasked: bool) -> Iterator[Sides]:
    return islice(chosen_sides(scope, choices, many=True, unasked=unasked), _UNASKED_METRICS if unasked else None)


def name_of(kind: str, sides: Sides) -> str:
    return sides.named(figure_name(kind, sides.values.metric, sides.dimension.name))


def other_statistics(board: Scoreboard) -> Iterator[str]:
    others = board.cells.filter(pl.col("statistic") != (board.statistic or MEAN))
    for (statistic,), own in others.group_by("statistic", maintain_order=True):
        names = own["benchmark"].unique(maintain_order=True).to_list()
        yield f"Where a run printed no mean, the {statistic} stands in: {some(names)}."


def caveats(sides: Sides) -> list[str]:
    """What a paper's reader must know. Advice to the author is left to the chart of ratios."""
    board = sides.board
    found = board.against(board.base)
    notices = [n for n in (*found.losses, *found.caveats, *found.uncompared) if n.code not in _FOR_THE_AUTHOR]
    if any(notice.code == "pooled_experiments" for notice in found.caveats):
        notices.append(Notice("pooled_experiments", "Experiments that agree are pooled."))
    if alone := board.unrivalled:
        notices.append(Notice("unrivalled", f"Left out, as one variant alone ran it: {some(alone, 1)}."))
    if board.also_differing:
        notices.append(Notice("sides_differ", f"The variants also differ in {some(board.also_differing)}."))
    if (cut := found.table.filter(pl.col("reason").str.contains("differ in length|stops after"))).height:
        notices += [
            Notice("reason", reason, subjects=(label,)) for label, reason in cut.select("label", "reason").rows()
        ]
    if never := _never_ran(sides):
        notices.append(Notice("never_ran", f"Every run failed for {some(never)}."))
    unchosen = [side for side in sides.dimension.others(sides.base) if side not in sides.news]
    rivals = [side for side in unchosen if sides.dimension.in_common(sides.base, side)]
    if rivals:
        notices.append(
            Notice("unchosen", f"Also measured, and left out here: {some(short_names(sides.dimension, rivals))}.")
        )
    return [notice.text if notice.level == "error" else notice.cause for notice in gathered(advised(notices))]


def _never_ran(sides: Sides) -> list[str]:
    """The variants and models that have no cell to say `failed` in, because not one of their runs gave a value."""
    runs = sides.values.runs
    failed = sides.values.failed_runs.join(runs, "experiment", how="semi", maintain_order="left")
    failed = failed.drop_nulls(sides.dimension.name)
    lost = (failed.join(runs, key, how="anti", maintain_order="left")[key] for key in (sides.dimension.name, "model"))
    return list(dict.fromkeys(str(value) for values in lost for value in values.drop_nulls()))


def subject(sides: Sides) -> str:
    board = sides.board
    return board.metric.title + (f" ({board.statistic})" if board.statistic not in (None, MEAN) else "")


def spelt(sides: Sides, name: str) -> str:
    """A number or a truth says nothing without its setting's name."""
    return name if isinstance(sides.dimension.values[sides.base], str) else f"{sides.dimension.name}={name}"
