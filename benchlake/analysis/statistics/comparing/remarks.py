"""The sentences of `compare`: why a row is as it is, and what is to be known about its sides."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import polars as pl

from benchlake.analysis.caveats import caveats
from benchlake.analysis.derived import METRIC, SOURCE
from benchlake.analysis.scope import what_there_is
from benchlake.analysis.statistics.comparing.losses import Loss
from benchlake.analysis.statistics.comparing.pairing import Pairs, differences, unpaired_loads
from benchlake.analysis.statistics.curves import FINAL
from benchlake.analysis.statistics.flags import EXPLANATIONS, has
from benchlake.analysis.statistics.left_out import left_out, nothing_left
from benchlake.analysis.statistics.values import Values, round_means
from benchlake.metrics import Metric
from benchlake.notices import NamedCommand, Notice, Option, Phrase, joined, some

_SAID_BY = {"more_failures": "failed_runs", "void_values": "not_finite"}


def reason() -> pl.Expr:
    """Why a row has no ratio, or what is unusual about the one that it has."""
    base, new = pl.col("base_unit_mean"), pl.col("new_unit_mean")
    reasons = [
        (pl.col("unmatched"), pl.format("A side has only summaries, and no {} among them.", "statistic")),
        (base.is_null() & new.is_null(), pl.lit("Neither side has a value.")),
        (new.is_null(), pl.lit("The new side has no value.")),
        (
            pl.col("base_never_ran"),
            pl.lit("Every run of the base failed, so the new side has nothing to be set against."),
        ),
        (base.is_null(), pl.lit("The base has no value.")),
        (pl.col("sides_overlap"), pl.lit("There is no verdict, because the sides share runs.")),
        (has("mixed"), pl.lit("There is no verdict, because the ratio may come from the mixture of settings.")),
        (
            pl.col("stopped_short"),
            pl.format("The new side stops after {} values, and the base went on improving.", "calls"),
        ),
        (pl.col("ratio").is_null(), pl.format("A {} is 0 or less, so there is no ratio.", "statistic")),
        (pl.col("ci_high").is_null(), pl.lit("The rounds differ too much for an interval.")),
        (pl.col("statistic") == FINAL, pl.lit("The curves are compared where they end, since their means mislead.")),
        (pl.col("stands_in"), pl.format("The {} is compared, because a run printed no mean.", "statistic")),
        (
            pl.col("of_later_calls"),
            pl.format(
                "The rounds differ in length, and their early values mask a change, so values {} to {} are compared.",
                pl.col("calls") // 2 + 1,
                "calls",
            ),
        ),
        (
            pl.col("calls").is_not_null(),
            pl.format("The rounds differ in length, so the first {} values of each are compared.", "calls"),
        ),
        (pl.col("paired"), pl.lit("Rounds with the same number or seed are correlated, so the test is paired.")),
        (pl.col("variance") == 0, pl.lit("The rounds of each side agree exactly, so the interval has no width.")),
    ]
    return pl.coalesce(pl.when(holds).then(text) for holds, text in reasons)


def on_both_sides(pairs: Pairs) -> pl.Series:
    """The `group_id` of the pairs whose sides share values."""
    shared = pairs.base.members.join(pairs.new.members, ["group_id", "run_id"], how="semi")["group_id"]
    return shared if pairs.base.scope.row_condition == pairs.new.scope.row_condition else shared.clear()


def side_notices(pairs: Pairs, warmup: int, losses: Sequence[Loss]) -> Iterator[Notice]:
    """Without what the `losses` say."""
    told = {_SAID_BY.get(loss.flag) for loss in losses}
    base, new = pairs.base, pairs.new
    if differing := differences(pairs):
        yield Notice("sides_differ", f"The sides differ in {', '.join(differing)}.")
    for where, groups in (("In the base", base), ("On the new side", new)):
        own = [*groups.pooling, *groups.failures, *left_out(Values(groups, warmup))]
        yield from (replace(n, message=f"{where}: {n.message}") for n in own if n.code not in told)
    if len(on_both_sides(pairs)):
        message = "Some runs are on both sides, which hides any difference."
        yield Notice("sides_overlap", message, "Make the two conditions exclude each other.")
    about = pl.selectors.by_name("experiment", "model", "note", SOURCE, METRIC, require_all=False)
    yield from caveats(pl.concat(groups.members.select(about) for groups in (base, new)))


def direction_notices(known: Sequence[Metric], directed: Sequence[Metric]) -> Iterator[Notice]:
    """`directed` are the metrics as they are judged, which an option may have changed."""
    if unknown := [metric.name for metric in directed if metric.better is None]:
        remedy = Phrase(
            "Say which way is better with {}.", NamedCommand("lake metric", f"{unknown[0]} --better higher|lower")
        )
        yield Notice("no_direction", f"There is no verdict on {some(unknown)}, as no direction is known.", remedy)
    for before, after in zip(known, directed, strict=True):
        if before.better not in (None, after.better):
            option = Option("higher_is_better", True) if after.better == "higher" else "the given direction"
            message = Phrase(
                "Because of {}, a {} {} counts as better here, which is unusual.", option, after.better, after.name
            )
            yield Notice("reversed_direction", message)


def loss_notices(losses: Iterable[tuple[str, Loss]]) -> Iterator[Notice]:
    """One for each kind of loss. Each loss comes with the name of its new side."""
    subjects: dict[str, dict[str, None]] = defaultdict(dict)
    for variant, loss in losses:
        subjects[loss.flag][f"{variant}, {loss.subject}" if variant else loss.subject] = None
    for flag, own in subjects.items():
        meaning, remedy = EXPLANATIONS[flag]
        yield Notice(flag, f"{meaning.removesuffix('.')}: {some(list(own))}.", remedy)


def why_uncompared(pairs: Pairs, variant: str, warmup: int) -> Notice:
    name, remedy = pairs.base.scope.metric, ""
    sides = {"base": pairs.base, "new": pairs.new}
    if empty := [text for text, groups in sides.items() if groups.table.is_empty()]:
        message = f"No run with {name} meets the condition for the {' or the '.join(empty)} side."
        remedy = what_there_is(sides[empty[0]].scope)
    elif pairs.base.table.join(pairs.new.table, "group_id", how="semi").is_empty():
        message = f"No group of {name} is on both sides when they are paired by {', '.join(pairs.base.keys)}."
        if loads := unpaired_loads(pairs):
            message += f" The sides ran different loads: {', '.join(loads)}."
        remedy = Phrase("Match the sides on fewer columns, with {}.", Option("by"))
    elif bare := [text for text, own in sides.items() if _has_no_value(Values(own, warmup))]:
        cause, remedy = nothing_left(warmup)
        message = f"{name}, on the {' and the '.join(bare)} side: {cause}"
    else:
        message = f"No group has a value of {name} above 0 on both sides."
    return Notice("no_ratio", joined([variant and f"{variant}:", message]), remedy, level="error")


def _has_no_value(values: Values) -> bool:
    return "summary" not in values.groups.members["basis"] and round_means(values).is_empty()
