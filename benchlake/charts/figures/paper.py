"""What a paper's bars and its table share: their sides, their names and their caveats."""

import re
from collections.abc import Iterator
from itertools import islice

import polars as pl

from benchlake.analysis.folders import ELSEWHERE
from benchlake.analysis.scope import Scope
from benchlake.analysis.scoreboard import Scoreboard
from benchlake.analysis.statistics.curves import FINAL
from benchlake.analysis.statistics.statistic import MEAN
from benchlake.charts.figure import Choices, figure_name
from benchlake.charts.figures.sides import Sides, advised, chosen_sides, short_names
from benchlake.notices import Notice, counted, gathered, some

_UNASKED_METRICS = 3
_FOR_THE_AUTHOR = ("sides_differ", "lost_rounds", "pooled_experiments", "joined_experiments")
# A paper has a baseline and variants, where a gate has a base and a new side.
_PAPERS_WORDS = {"The new side": "A variant", "On the new side": "In a variant", "the new side": "a variant"}
_PAPERS_WORDS |= {"the base": "the baseline", "The base": "The baseline"}
_GATES_WORDS = re.compile(rf"\b(?:{'|'.join(_PAPERS_WORDS)})\b")


def chosen(scope: Scope, choices: Choices, unasked: bool) -> Iterator[Sides]:
    return islice(chosen_sides(scope, choices, many=True, unasked=unasked), _UNASKED_METRICS if unasked else None)


def name_of(kind: str, sides: Sides) -> str:
    return sides.named(figure_name(kind, sides.values.metric, sides.dimension.name))


def other_statistics(board: Scoreboard) -> Iterator[str]:
    others = board.cells.filter(pl.col("statistic") != (board.statistic or MEAN))
    for (statistic,), own in others.group_by("statistic", maintain_order=True):
        names = own["benchmark"].unique(maintain_order=True).to_list()
        cause = "a curve's mean misleads, its end" if statistic == FINAL else f"a run printed no mean, the {statistic}"
        yield f"Where {cause} stands in: {some(names)}."


def caveats(sides: Sides) -> list[str]:
    """What a paper's reader must know. Advice to the author is left to the chart of ratios."""
    board = sides.board
    found = board.against(board.base)
    notices = [n for n in (*found.losses, *found.caveats, *found.uncompared) if n.code not in _FOR_THE_AUTHOR]
    if any(notice.code == "pooled_experiments" for notice in found.caveats):
        notices.append(Notice("pooled_experiments", "Experiments that agree are pooled."))
    if alone := board.unrivalled:
        notices.append(
            Notice("unrivalled", f"Left out, because only one variant was measured on it: {some(alone, 1)}.")
        )
    if board.also_differing:
        notices.append(Notice("sides_differ", f"The variants also differ in {some(board.also_differing)}."))
    if (cut := found.table.filter(pl.col("reason").str.contains("differ in length|stops after"))).height:
        notices += [
            Notice("reason", reason, subjects=(label,)) for label, reason in cut.select("label", "reason").rows()
        ]
    if never := _never_ran(sides):
        notices.append(Notice("never_ran", f"Every run failed for {some(never)}."))
    notices += _unchosen(sides)
    said = (notice.text if notice.level == "error" else notice.cause for notice in gathered(advised(notices)))
    return [_GATES_WORDS.sub(lambda words: _PAPERS_WORDS[words[0]], text) for text in said]


def _unchosen(sides: Sides) -> Iterator[Notice]:
    """Every side that has no column or bar, except the other commits of a history."""
    dimension = sides.dimension
    names = dict(zip(dimension.values, short_names(dimension, list(dimension.values)), strict=True))
    unchosen = [side for side in dimension.others(sides.base) if side not in sides.news and side in dimension.held]
    if rivals := [names[side] for side in unchosen if dimension.in_common(sides.base, side)]:
        yield Notice("unchosen", f"Also measured, and left out here: {some(rivals)}.")
    if apart := [names[side] for side in unchosen if not dimension.in_common(sides.base, side)]:
        yield Notice("unchosen", f"Left out, for want of a benchmark in common with the baseline: {some(apart)}.")
    if dimension.held and (bare := dimension.added_to(sides.values.runs)[dimension.name].null_count()):
        yield Notice("unchosen", f"Left out: {counted(bare, 'run')} with no {dimension.name}.")


def _never_ran(sides: Sides) -> list[str]:
    """The variants and models that have no cell to say `failed` in, because not one of their runs gave a value."""
    runs, failed = map(sides.dimension.added_to, (sides.values.runs, sides.values.failed_runs))
    beside = ELSEWHERE if sides.dimension.level else "experiment"
    failed = failed.join(runs, beside, how="semi", maintain_order="left").drop_nulls(sides.dimension.name)
    lost = (failed.join(runs, key, how="anti", maintain_order="left")[key] for key in (sides.dimension.name, "model"))
    return list(dict.fromkeys(str(value) for values in lost for value in values.drop_nulls()))


def subject(sides: Sides) -> str:
    board = sides.board
    return board.metric.title + (f" ({board.statistic})" if board.statistic not in (None, MEAN) else "")


def noun(sides: Sides) -> str:
    """What a side is. That it was a folder means nothing to a reader."""
    return "variant" if sides.dimension.level else sides.dimension.name


def spelt(sides: Sides, name: str) -> str:
    """A number or a truth says nothing without its setting's name."""
    return name if isinstance(sides.dimension.values[sides.base], str) else f"{sides.dimension.name}={name}"
