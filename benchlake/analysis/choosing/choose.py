"""Which configuration is best, of those that meet a budget? The library, the command and the page ask here."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from benchlake.analysis.choosing.candidates import Candidates, candidates
from benchlake.analysis.choosing.choice import Choice
from benchlake.analysis.choosing.criteria import Criterion, criterion
from benchlake.analysis.choosing.evidence import evidence
from benchlake.analysis.choosing.front import on_front
from benchlake.analysis.choosing.lenders import is_of_the_weights
from benchlake.analysis.choosing.meeting import NO, YES, with_meets
from benchlake.analysis.choosing.objections import objection
from benchlake.analysis.choosing.requirements import ONE_SCALE, Requirement, may_be_percent, requirements
from benchlake.analysis.derived import derived_runs
from benchlake.analysis.groups import Groups
from benchlake.analysis.saved_as import SAVED_AS
from benchlake.analysis.scope import Scope, no_runs, samples_of
from benchlake.analysis.statistics.verdicts import (
    NOISE,
    SIDE,
    Tolerances,
    in_percent,
    is_worse,
    judge,
    side,
    threshold_of,
)
from benchlake.errors import UsageError
from benchlake.lake.quoting import literal
from benchlake.metrics import COUNT_BATCHES, DERIVED, THROUGHPUT, Metric, in_order
from benchlake.notices import Notice, Option, Phrase, gathered, some

_OLD = r"(?i)\b(old|prev|earlier|before|stale)[^/]*$"
_PARTS = {"unit_mean": "", "ci_low": " low", "ci_high": " high"}  # how the columns of another criterion end


def choose(
    scope: Scope,
    best: str | None,
    require: Sequence[str] = (),
    by: Sequence[str] | None = None,
    threshold: float | None = None,
    higher_is_better: bool | None = None,
    warmup: int = 0,
) -> Choice:
    """`scope` gives the lake and the conditions. With no requirement, the front is of `best` and its usual price."""
    tolerances, goal = Tolerances(threshold), _goal(scope, best)
    higher = _direction(goal.metric, higher_is_better)
    budget = requirements(scope.lake, require)
    scope = scope.of("samples", goal.metric.name)
    if row_keys := [name for name in by or () if scope.column(name) in scope.own_columns]:
        raise UsageError(f"A configuration is not told by {row_keys[0]}.", "Group by labels and parameters of runs.")

    def among(holding: Criterion) -> tuple[Candidates, Callable[[int], Choice]]:
        own, picks = _without_picks(scope.of("samples", holding.metric.name), [goal, *(n.criterion for n in budget)])
        entrants = candidates(own, by, warmup)
        _require_one_count(entrants.groups, goal)
        return entrants, partial(_ranking, entrants.groups, goal, higher, budget, picks, tolerances)

    entrants, rank = among(goal)
    found = rank(warmup)
    # One accuracy serves each batch size and board, and those are chosen along with the model.
    finer = [own for own in found.finer if not is_of_the_weights(own.metric)]
    if finer and is_of_the_weights(goal.metric) and by is None:
        entrants, rank = among(finer[0])
        entrants = replace(entrants, notices=[*entrants.notices, *_unmeasured(found, finer[0])])
        found = rank(warmup)
    # A user who gave a warm-up has said which calls count.
    if reason := objection(found, partial(rank, found.cold_calls) if found.cold_calls and not warmup else None):
        unranked = found.table.with_columns(rank=pl.lit(None, pl.Int64), tie=False)
        found = replace(found, table=unranked, objection=reason)
    notices = [*entrants.notices, *entrants.groups.pooling, *_remarks(found), *found.notices]
    if not found.table["value"].count():
        notices = [_nothing(scope, goal, found.table), *notices]
    return replace(found, notices=gathered(notices))


def _ranking(
    groups: Groups,
    goal: Criterion,
    higher: bool,
    budget: Sequence[Requirement],
    picks: Sequence[str],
    tolerances: Tolerances,
    warmup: int,
) -> Choice:
    deciding = [goal, *(need.criterion for need in budget)]
    wanted = deciding if budget else [goal, *_price(groups.scope, goal)]
    figures = {own: evidence(groups, own, warmup, picks) for own in dict.fromkeys(wanted)}
    for own in deciding:
        if figures[own].two_scales and may_be_percent(own.metric):
            cause = f"One file has {own.metric.name} above 1 and another has not, so they seem to be on two scales."
            raise UsageError(cause, ONE_SCALE)
    budget = [need.scaled(figures[need.criterion].table["unit_mean"].drop_nulls()) for need in budget]

    taken = {name.lower() for name in (*groups.table.columns, *figures[goal].table.columns, "value", "rank")}
    others = {own.name + ".mean" * (own.name.lower() in taken): own for own in figures if own != goal}
    floors = {need.criterion: not need.is_ceiling for need in budget}
    ups = {name: floors.get(own, own.metric.better == "higher") for name, own in others.items()}
    ups = {"value": higher, **ups}

    table = groups.table.hstack(figures[goal].table.drop("group_id", "label")).with_columns(
        *groups.sources,
        *(figures[own].table[part].alias(name + end) for name, own in others.items() for part, end in _PARTS.items()),
    )
    needs = [(need, figures[need.criterion]) for need in budget]
    table = with_meets(table.with_columns(value="unit_mean"), goal, needs, tolerances.threshold)
    sound = table.with_columns(value=pl.when(~pl.col("failed"), pl.col("not_finite") == 0).then("value"))
    table = _ranked(table.with_columns(pareto=on_front(sound, ups)), ups)
    directed = replace(goal.metric, stored_direction="higher" if higher else "lower")
    threshold = threshold_of(directed, tolerances.threshold)
    table = table.with_columns(tie=_ties(table, goal, higher, replace(tolerances, threshold=threshold)))
    notices = [notice for own in figures.values() for notice in own.notices]
    cold_calls = max(figures[own].cold_calls for own in deciding)
    finer = [own for own in deciding if figures[own].is_finer]
    return Choice(groups, goal, budget, others, ups, table, threshold, notices, cold_calls, finer)


def _unmeasured(found: Choice, criterion: Criterion) -> Iterator[Notice]:
    """The rows that no candidate stands for, once those are the runs of this criterion."""
    lacking = found.table.filter(pl.col("reason").str.contains(f"no {criterion.name}", literal=True))
    if names := tuple(f"{row['label']} ({found.amount(row)})" for row in lacking.iter_rows(named=True)):
        yield Notice("unmeasured", f"Left out, having no {criterion.name}.", subjects=names)


def _without_picks(scope: Scope, criteria: Sequence[Criterion]) -> tuple[Scope, list[str]]:
    """Set apart the conditions on labels that only the runs of another metric have, such as `dataset`."""
    if not scope.named_columns:
        return scope, []

    def labels_of(metric: str | None) -> set[str]:
        return {column.name for column in Scope(scope.lake, "samples", metric).runs if column.count()}

    foreign = {name for own in criteria for name in labels_of(own.metric.name)} - labels_of(scope.metric)
    picks = [sql for sql, names in scope.condition_parts if names and names <= foreign]
    kept = tuple(sql for sql, _ in scope.condition_parts if sql not in picks)
    return replace(scope, conditions=kept) if picks else scope, picks


def _goal(scope: Scope, best: str | None) -> Criterion:
    if best is not None and best.strip():
        return criterion(scope.lake, best)[0]
    try:
        return Criterion(scope.lake.metric(samples_of(scope.lake, None).metric or ""))
    except UsageError as error:
        raise UsageError(Phrase("Say with {} which metric is to be best.", Option("best")), error.remedy) from None


def _require_one_count(groups: Groups, goal: Criterion) -> None:
    """Batches a second would rank the smallest batch first."""
    runs = groups.members
    if goal.metric.name == THROUGHPUT and "batch_size" in runs.columns:
        size = pl.col("batch_size").cast(pl.String)
        counted_at_once = pl.when(pl.col("tool").is_in(COUNT_BATCHES)).then(size).fill_null("1")
        if runs.select(counted_at_once.n_unique()).item() > 1:
            cause = f"The throughput of {some(COUNT_BATCHES)} counts batches, so it cannot be ranked with these rivals."
            raise UsageError(cause, Phrase("Pass {}.", Option("best", "time_per_sample_s")))


def _direction(metric: Metric, higher_is_better: bool | None) -> bool:
    if higher_is_better is None and metric.better is None:
        remedy = Phrase("Pass {} or {}.", Option("higher_is_better", True), Option("higher_is_better", False))
        raise UsageError(f"It is not known whether a higher or a lower {metric.name} is better.", remedy)
    return metric.better == "higher" if higher_is_better is None else higher_is_better


def _price(scope: Scope, goal: Criterion) -> list[Criterion]:
    """What the goal is most likely traded for: of the metrics that say something else, the one that most runs have."""
    lake, runs, own = scope.lake, scope.runs.select("run_id"), goal.metric
    query = """SELECT metric, count(DISTINCT run_id) FROM stored.contents SEMI JOIN chosen USING (run_id)
               WHERE "view" IN ('samples', 'summaries') GROUP BY 1"""
    counts = Counter(dict(lake.frame(query, chosen=runs).iter_rows()))
    counts[THROUGHPUT] += derived_runs(lake, THROUGHPUT).join(runs, "run_id").height

    def differs(other: Metric) -> bool:
        if {own.name, other.name} <= DERIVED.keys() or own.stem.split("_")[0] == other.stem.split("_")[0]:
            return False  # as a decode time is to a decode rate
        return other.quantity is not own.quantity or own.name in DERIVED

    others = [m for m in map(lake.metric, in_order(+counts)) if m.better and not m.secondary and differs(m)]
    return [Criterion(max(others, key=lambda other: counts[other.name]))] if others else []


def _ranked(table: pl.DataFrame, higher: Mapping[str, bool]) -> pl.DataFrame:
    """Equal values go by the other criteria."""
    out = pl.col("failed") | pl.col("value").is_null()
    nearness = pl.when(meets=NO).then("missed_by").otherwise(0)
    best_first = (-pl.col(name) if is_higher else pl.col(name) for name, is_higher in higher.items())
    table = table.sort(out, "place", nearness, *best_first, "group_id", nulls_last=True)
    return table.with_columns(rank=pl.when(meets=YES).then(pl.int_range(1, pl.len() + 1)))


def _ties(table: pl.DataFrame, goal: Criterion, higher: bool, tolerances: Tolerances) -> pl.Series:
    """The rows that meet the budget, and that `compare` would not call worse than the winner."""
    rivals = table.filter(pl.col("rank") > 1)
    if rivals.is_empty():
        return pl.Series([False] * table.height, dtype=pl.Boolean)
    tolerances = replace(tolerances, noise=NOISE if goal.is_noisy else 0)
    pairs = side(rivals, "new", "group_id").join(side(table.head(1).select(SIDE), "base"), how="cross")
    pairs = judge(pairs.with_columns(higher_is_better=higher, is_speed=goal.metric.is_speed), tolerances)
    return table["group_id"].is_in(pairs.filter(~is_worse())["group_id"].implode())


def _remarks(found: Choice) -> Iterator[Notice]:
    leading = found.table.filter(pl.col("tie") | (pl.col("rank") == 1))
    if found.best.is_noisy and leading.height > 1 and "batch" in leading["unit"]:
        message = f"A row with one round is assumed to vary by {in_percent(NOISE)}, so wide gaps count as ties."
        yield Notice("assumed_noise", message, "Measure more rounds to know.", level="info")
    if (apart := found.table.drop_nulls("apart")).height:
        message = "Experiments or files that hold one configuration are not repeats, so each has its own row."
        runs = found.groups.members.join(apart, "group_id", how="semi")
        column = next((n for n in ("experiment", SAVED_AS) if n in runs and runs[n].n_unique() > 1), "path")
        last = runs.sort("started_at", ~pl.col(column).cast(pl.String).str.contains(_OLD), "run_id")
        remedy = Phrase("Select one, as with {}.", Option("where", f"{column} = {literal(last[column][-1])}"))
        yield Notice("experiments_apart", message, remedy)


def _nothing(scope: Scope, goal: Criterion, table: pl.DataFrame) -> Notice:
    if table.is_empty():
        return no_runs(scope)
    remedy = "A tool that prints summaries has only the statistics in the view `summaries`."
    return Notice(
        "no_values", f"No configuration has a value of {goal.name}.", remedy * bool(goal.statistic), level="error"
    )
