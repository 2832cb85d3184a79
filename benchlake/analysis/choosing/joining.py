"""Which runs give each candidate another metric: its own, else those that match it in the labels that both have."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from benchlake.analysis.choosing.arithmetic import ARITHMETIC, Labels, in_words
from benchlake.analysis.choosing.lenders import BATCH, Lender, Lenders, is_of_the_weights
from benchlake.analysis.groups import CONFIGURATION, Groups
from benchlake.analysis.saved_as import SAVED_AS
from benchlake.analysis.scope import Scope
from benchlake.analysis.seeds import is_seed
from benchlake.lake.quoting import identifier, literal
from benchlake.metrics import Metric, Quantity
from benchlake.notices import NamedCommand, Notice, Option, Phrase, gathered, some

_CHANGES_WEIGHTS = re.compile(r"prun|spars|distil|quanti[sz]ed|(?:^|_)bits$")
_UNCHANGED = ("none", "no", "false", "off", "0", "dense")
_OF_EVALUATION = re.compile(r"(?:eval_|test_)?(?:data_?set|split|subset|task|fold|epoch|step|checkpoint|host|tool)")
_RELABEL = Phrase("Add that label to them with {}.", NamedCommand("lake relabel"))


@dataclass(frozen=True)
class Joined:
    """`groups` hold the runs of each candidate that has any, and `lacks` says why some others have none.

    A candidate that several settings fit has a group for each. `owners` has its id under each of theirs.
    """

    groups: list[Groups]
    lacks: dict[int, str] = field(default_factory=dict)
    owners: dict[int, int] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)


@dataclass(frozen=True)
class _Match:
    """A candidate's `settings` and `experiments`, and the closest runs to it, with the labels that they go `by`."""

    settings: list[Labels]
    experiments: set[str]
    lenders: list[Lender]
    by: set[str]


def joined(candidates: Groups, metric: Metric, picks: Sequence[str] = ()) -> Joined:
    """`picks` are conditions on labels that no candidate has. They say which of the other runs may be used."""
    if metric.name == candidates.scope.metric:
        return Joined([candidates])
    scope = candidates.scope.of("samples", metric.name)
    own = candidates.members.select("group_id", "run_id").join(scope.runs, "run_id", how="semi")
    found = Joined([_grouped(candidates, scope, own, {})] if own.height else [])
    lacking = candidates.members.filter(~pl.col("failed")).join(own, "group_id", how="anti")
    if lacking.is_empty():
        return found
    # A condition on the batch size or the experiment is about the candidates, and must not hide their accuracy.
    everywhere = Scope(scope.lake, "samples", metric.name)
    everywhere = everywhere.narrowed(
        *(pick for pick in picks if everywhere.narrowed(pick).named_columns <= set(everywhere.runs.columns))
    )
    lenders = Lenders(everywhere, candidates, metric, set(scope.runs["run_id"]))
    matches = {
        i: _match(lenders, runs) for (i,), runs in lacking.sort("group_id").group_by("group_id", maintain_order=True)
    }
    untold = _untold(lenders, candidates, matches)
    names = dict(candidates.table.select("group_id", "label").iter_rows())
    links, notices, first_free = list[tuple[int, int]](), list[Notice](), max(names) + 1
    for group_id, match in matches.items():
        name, silent = (names[group_id],), {label for lender in match.lenders for label in untold[lender]}
        differing = _differing(lender.labels for lender in match.lenders)
        if not match.lenders:
            if unlike := _unlike(lenders, match):
                found.lacks[group_id] = f"no {metric.name} for its {unlike}"
                notices += _unnamed(lenders, match, metric, unlike, name)
            elif not any("model" in labels for labels in match.settings) and everywhere.runs["model"].count():
                message = f"These name no model, so none of the runs with {metric.name} is known to be theirs."
                notices.append(Notice("ambiguous_join", message, _RELABEL, name))
        elif guess := _guess(metric, match, differing, silent, lenders.any_batch):
            found.lacks[group_id] = guess[0]
            notices.append(Notice("ambiguous_join", guess[1], _say_which(everywhere, match), name))
        else:
            for part in _by_setting(match.lenders):
                part_id = first_free + len(found.owners) if differing else group_id
                found.owners.update({part_id: group_id} if differing else {})
                links += [(part_id, lender.run_id) for lender in part]
            notices += _remarks(everywhere, match, differing, name)
    if links:
        frame = pl.DataFrame(links, own.schema, orient="row")
        found.groups.append(_grouped(candidates, everywhere, frame, found.owners))
    return Joined(found.groups, found.lacks, found.owners, gathered(notices))


def _grouped(candidates: Groups, scope: Scope, links: pl.DataFrame, owners: Mapping[int, int]) -> Groups:
    members = links.join(scope.runs, "run_id").sort("run_id", "group_id")
    counts = members.group_by("group_id").agg(pl.col("basis").min(), runs=pl.col("run_id").n_unique())
    counts = counts.with_columns(owner=pl.col("group_id").replace(owners))
    table = counts.join(candidates.table.select("label", "mixed", owner="group_id"), "owner").drop("owner")
    return Groups(scope, [], table.sort("group_id"), members)


def _match(lenders: Lenders, runs: pl.DataFrame) -> _Match:
    settings, experiments = lenders.settings(runs), set(runs["experiment"])
    each = [(labels, lenders.closest(labels, experiments)) for labels in settings]
    # Where one of the settings that a candidate pools has nothing, the others' values do not speak for it.
    pairs = [(labels, lender) for labels, own in each for lender in own] if all(own for _, own in each) else []
    by = {" and ".join(some(in_words(lender.common(labels)), 6).rsplit(", ", 1)) for labels, lender in pairs}
    return _Match(settings, experiments, list(dict.fromkeys(lender for _, lender in pairs)), by)


def _differing(settings: Iterable[Labels]) -> list[str]:
    settings = list(settings)
    names = sorted({name for labels in settings for name in labels})
    return [name for name in names if len({labels.get(name) for labels in settings}) > 1]


def _by_setting(lenders: list[Lender]) -> Iterable[list[Lender]]:
    parts: dict[frozenset[tuple[str, str]], list[Lender]] = defaultdict(list)
    for lender in lenders:
        parts[frozenset(lender.labels.items())].append(lender)
    return parts.values()


def _untold(lenders: Lenders, candidates: Groups, matches: Mapping[int, _Match]) -> dict[Lender, list[str]]:
    """The labels that each lender lacks, and that tell apart the rivals that it fits."""
    served: dict[Lender, list[Labels]] = {lender: [] for match in matches.values() for lender in match.lenders}
    for labels in lenders.settings(lenders.rivals.join(candidates.members, "experiment", how="semi")):
        for lender in lenders.fitting(labels):
            served.get(lender, []).append(labels)
    evaluated = candidates.scope.lake.metric(candidates.scope.metric or "").quantity is Quantity.QUALITY

    def tells(name: str) -> bool:
        """What a model was evaluated on, and where, leaves its speed as it is."""
        return not (evaluated and (_OF_EVALUATION.fullmatch(name) or (name == BATCH and lenders.any_batch)))

    return {one: [n for n in _differing(own) if n not in one.labels and tells(n)] for one, own in served.items()}


def _unlike(lenders: Lenders, match: _Match) -> str | None:
    found = [lenders.clashes(lender, labels) for labels in match.settings for lender in lenders.alike(labels)]
    return max((names[0] for names in found if names), key=ARITHMETIC.index, default=None)


def _unnamed(lenders: Lenders, match: _Match, metric: Metric, label: str, name: tuple[str, ...]) -> Iterator[Notice]:
    if any(label not in lender.labels for labels in match.settings for lender in lenders.alike(labels)):
        message = f"The runs with {metric.name} name no {label}, so they count only for the original model."
        yield Notice("ambiguous_join", message, _RELABEL, name)


def _say_which(scope: Scope, match: _Match) -> str:
    """A condition that picks among the runs that fit, in their own spelling."""
    if len(match.lenders) == 1:
        return _RELABEL
    runs = scope.runs.filter(pl.col("run_id").is_in([lender.run_id for lender in match.lenders]))
    names = [name for name in (*scope.parameters_in_use, *CONFIGURATION) if not is_seed(name)]
    if (name := next((name for name in names if runs[name].n_unique() > 1), None)) is None:
        return _RELABEL
    column, value = name if name.isidentifier() else identifier(name), runs[name].drop_nulls()[0]
    return Phrase("Select one, as with {}.", Option("where", f"{column} = {literal(value)}"))


def _guess(
    metric: Metric, match: _Match, differing: list[str], silent: set[str], any_batch: bool
) -> tuple[str, str] | None:
    """If the join would be a guess, why: for the candidate's row, and for a notice."""
    name = metric.name
    if metric.quantity is Quantity.QUALITY and set(differing) - ({BATCH} if any_batch else set()):
        return f"{name} is ambiguous", _several(name, differing)
    if "model" in silent:
        return f"{name} is ambiguous", f"The runs with {name} name no model, and fit several."
    if is_of_the_weights(metric):
        changed = {n for labels in match.settings for n, value in labels.items() if value not in _UNCHANGED}
        is_altered = any(_CHANGES_WEIGHTS.search(labels.get(SAVED_AS, "")) for labels in match.settings)
        silent = {n for n in silent & changed if _CHANGES_WEIGHTS.search(n) or (n == SAVED_AS and is_altered)}
    elif not metric.should_be_steady:
        return None
    elif any(BATCH not in lender.labels for lender in match.lenders):
        batched = any(labels.get(BATCH, "1") != "1" for labels in match.settings)
        silent = silent | {BATCH} if batched and not any_batch else silent
    if all(lender.experiment in match.experiments for lender in match.lenders):
        silent = {label for label in silent if not label.endswith("_tokens")}  # a test of prefill has no output
    if labels := " or ".join(sorted(silent)):
        return f"no {name} for its {labels}", f"The runs with {name} name no {labels}, on which it may depend."
    return None


def _several(metric: str | None, differing: list[str]) -> str:
    return f"Several runs could supply {metric}, and they differ in {', '.join(in_words(differing))}."


def _remarks(scope: Scope, match: _Match, differing: list[str], name: tuple[str, ...]) -> Iterator[Notice]:
    for way in sorted(match.by):
        yield Notice("joined", f"{scope.metric} is taken from other runs with the same {way}.", level="info")
    if differing:
        message = f"{_several(scope.metric, differing)} The worst is shown, and each must meet the limit."
        yield Notice("several_fit", message, _say_which(scope, match), name)
