"""Figures of a choice: what is to be best, against each thing that it is traded for."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import polars as pl

from benchlake.analysis import inventory
from benchlake.analysis.choosing.choice import Choice
from benchlake.analysis.choosing.choose import choose
from benchlake.analysis.choosing.criteria import Criterion
from benchlake.analysis.choosing.front import on_front
from benchlake.analysis.choosing.meeting import NO, UNSURE
from benchlake.analysis.choosing.wording import headline
from benchlake.analysis.scope import Scope
from benchlake.charts import paging
from benchlake.charts.draw import choosing as draw
from benchlake.charts.draw.axes import SCALES, Axis, axis_for
from benchlake.charts.figure import MAX_ROWS, Choices, Figure, figure_name
from benchlake.charts.figures import common
from benchlake.charts.kind import FigureEntry, Kind
from benchlake.metrics import THROUGHPUT

SETTINGS = ("best", "require", "threshold", "warmup", "scale")


def goals(scope: Scope) -> list[str]:
    """The metrics that have a direction, throughput first."""
    names = [name for name in inventory.metrics(scope) if scope.lake.metric(name).better]
    return sorted(names, key=lambda name: name != THROUGHPUT)


def chosen(scope: Scope, choices: Choices) -> Choice:
    """What a page's or a report's choices ask."""
    asked = choices.get("best") or next(iter(goals(scope)), None), tuple(choices.several("require"))
    threshold, warmup = common.threshold(choices), common.warmup(choices)
    key = ("choice", scope.conditions, *asked, threshold, warmup)
    return scope.lake.remember(key, lambda: choose(scope, *asked, threshold=threshold, warmup=warmup))


def choices_figures(scope: Scope, choices: Choices) -> Iterator[FigureEntry]:
    if choices.get("best") or goals(scope):
        yield from _entries(chosen(scope, choices), choices)


def if_asked(scope: Scope, choices: Choices) -> Iterator[FigureEntry]:
    """Nobody but the user knows the budget, or which runs are rivals."""

    def with_answer(entry: FigureEntry) -> Figure:
        return replace(entry.build(), remarks=[headline(chosen(scope, choices))])

    for entry in choices_figures(scope, choices) if choices.get("best") or choices.get("require") else ():
        yield replace(entry, build=partial(with_answer, entry))


def figures_of(found: Choice, choices: Choices) -> Iterator[Figure]:
    return (entry.figure() for entry in _entries(found, choices))


def standings(found: Choice) -> pl.DataFrame:
    """Every configuration, the best first, with its `standing` and its runs."""
    standing = (
        pl.when(rank=1)
        .then(pl.lit("best"))
        .when("tie")
        .then(pl.lit("tie"))
        .otherwise(pl.col("meets").replace_strict({NO: "misses", UNSURE: UNSURE}, default="meets"))
    )
    return common.numbered(common.with_runs(found.table, found.groups).with_columns(standing=standing))


def numbers(found: Choice, table: pl.DataFrame, against: str | None = None) -> pl.DataFrame:
    """What to show of some rows of `standings`. The criterion that they are drawn `against` has its interval too."""
    amounts = {}
    for name, own in found.others.items():
        header = f"{own.statistic or 'mean'}_{own.metric.name}"  # it takes its unit from how its name ends
        amounts[header] = pl.col(name)
        amounts |= {f"{end}_{header}": pl.col(f"{name} {end}") for end in ("low", "high") if name == against}
    shown = table.select("rank", "label", "value", "ci_low", "ci_high", "standing", "meets", "pareto", "tie", **amounts)
    return shown.hstack(table.select(*["front"] * bool(against), "reason", "row", "run_ids"))


def _entries(found: Choice, choices: Choices) -> Iterator[FigureEntry]:
    table = standings(found).filter(~pl.col("failed")).drop_nulls("value")
    # With no budget to show, a trade-off that lacks the winner is no answer.
    drawn = [name for name in found.others if (table if found.requirements else table.head(1))[name].count()]
    for name in drawn:
        other = found.others[name]
        title = f"{_capital(found.best)} against {other.words}"
        yield FigureEntry(
            figure_name("choice", found.best.name, other.name), title, partial(_trade_off, found, table, name, choices)
        )
    if table.height and not drawn:
        yield FigureEntry(
            figure_name("choice", found.best.name), _capital(found.best), partial(_ranking, found, table, choices)
        )


def _ranking(found: Choice, whole: pl.DataFrame, choices: Choices) -> Figure:
    page = paging.in_order(whole, choices, "configurations", "the best first")
    table = common.numbered(page.rows)
    axis = _axis(found.best, table, ("value", "ci_low", "ci_high"), [], choices)
    figure = _figure(found, table, None, choices, [])
    return page.on(replace(figure, subtitle="A line is a 95% interval.", draw=partial(draw.ranking, table, axis)))


def _trade_off(found: Choice, whole: pl.DataFrame, name: str, choices: Choices) -> Figure:
    other, table = found.others[name], whole.drop_nulls(name)
    table = table.with_columns(front=on_front(table, {key: found.higher[key] for key in ("value", name)}))
    telling = table.sort(pl.col("standing") != "best", ~pl.col("front"), maintain_order=True)
    page = paging.in_order(telling, choices, "configurations", "the winner and the front first", MAX_ROWS // 2)
    table = common.numbered(page.rows.sort("row"))
    lacking = whole[name].null_count()
    notes = [f"{lacking:,} of {whole.height:,} configurations have no {other.name}, and are not drawn."] * bool(lacking)
    own = [need for need in found.requirements if need.criterion == other]
    ceilings, floors = ([need.limit for need in own if need.is_ceiling is side] for side in (True, False))
    points = table.select(
        *("row", "label", "standing", "front", "value", "ci_low", "ci_high"),
        x=name,
        x_low=f"{name} low",
        x_high=f"{name} high",
    )
    x = _axis(other, points, ("x", "x_low", "x_high"), [*ceilings, *floors], choices)
    y = _axis(found.best, points, ("value", "ci_low", "ci_high"), [], choices)
    figure = replace(
        _figure(found, table, name, choices, notes),
        subtitle=common.sentences(
            "A point is a configuration, with its 95% intervals. The steps are the Pareto front of these two.",
            "The shaded side misses the budget." if own else "",
        ),
        draw=partial(draw.trade_off, points, x, y, ceilings, floors, found.higher[name]),
    )
    return page.on(figure)


def _axis(
    criterion: Criterion, table: pl.DataFrame, columns: tuple[str, ...], limits: list[float], choices: Choices
) -> Axis:
    """An interval from two rounds can span decades, and would flatten the points, so it runs off the plot."""
    values = [*table[columns[0]], *limits]
    low, high = min(values), max(values)
    reach = (low / 1.5, high * 1.5) if low > 0 else (2 * low - high, 2 * high - low)
    ends = [min(max(end, reach[0]), reach[1]) for name in columns[1:] for end in table[name].drop_nulls()]
    axis = axis_for(criterion.metric.name, [*values, *ends], choices.one_of("scale", SCALES))
    return replace(axis, name=_capital(criterion))


def _capital(criterion: Criterion) -> str:
    return criterion.words if criterion.words[1:2].isdigit() else criterion.words[:1].upper() + criterion.words[1:]


def _figure(found: Choice, table: pl.DataFrame, against: str | None, choices: Choices, notes: list[str]) -> Figure:
    return Figure(
        subtitle="",
        draw=lambda style: None,
        table=numbers(found, table, against),
        sql=common.grouped_sql(found.groups.scope, [*found.groups.keys, "run_id", "round"]),
        choices=choices.keeping(*SETTINGS, best=found.best.name),
        metric=found.best.metric.name,
        notes=[*common.texts(found.notices), *notes],
    )


KINDS = {
    "choice": Kind(choices_figures, SETTINGS, if_asked),
}
