"""Which runs give each candidate another metric: its own, else those that match it in the labels that both have."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import polars as pl

from benchlake.analysis.choosing.arithmetic import ARITHMETIC, QUANTIZATION, Labels, clashes, in_words
from benchlake.analysis.choosing.lenders import BATCH, Lender, Lenders
from benchlake.analysis.groups import Groups
from benchlake.analysis.scope import Scope
from benchlake.metrics import Metric, Quantity
from benchlake.notices import Notice, Option, Phrase, gathered, some

_IN_USE = re.compile(r"mem|rss|(?<![a-z])v?ram|alloc|heap")  # memory, as against the size of a model's file
_OF_EVALUATION = re.compile(r"(?:eval_|test_)?(?:data_?set|split|subset|task|fold|epoch|step|checkpoint|host|tool)")
_SAY_WHICH = Phrase("Say which in {}, or give the runs the label that they lack.", Option("where"))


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


def joined(candidates: Groups, metric: Metric) -> Joined:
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
        elif guess := _guess(metric, match, differing, silent, lenders.any_batch):
            found.lacks[group_id] = guess[0]
            notices.append(Notice("ambiguous_join", guess[1], _SAY_WHICH, name))
        else:
            for part in _by_setting(match.lenders):
                part_id = first_free + len(found.owners) if differing else group_id
                found.owners.update({part_id: group_id} if differing else {})
                links += [(part_id, lender.run_id) for lender in part]
            notices += _remarks(metric, match, differing, silent, name)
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
    by = {some(in_words(lender.common(labels)), 6) for labels, lender in pairs}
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
    found = [clashes(lender.labels, labels) for labels in match.settings for lender in lenders.alike(labels)]
    return max((names[0] for names in found if names), key=ARITHMETIC.index, default=None)


def _guess(
    metric: Metric, match: _Match, differing: list[str], silent: set[str], any_batch: bool
) -> tuple[str, str] | None:
    """If the join would be a guess, why: for the candidate's row, and for a notice."""
    name = metric.name
    if metric.quantity is Quantity.QUALITY and set(differing) - ({BATCH} if any_batch else set()):
        return f"{name} is ambiguous", f"Several runs with {name} fit, and they differ in {', '.join(differing)}."
    if "model" in silent:
        return f"{name} is ambiguous", f"The runs with {name} name no model, and fit several."
    if not _follows_settings(metric):
        return None
    if any(BATCH not in lender.labels for lender in match.lenders):
        batched = any(labels.get(BATCH, "1") != "1" for labels in match.settings)
        silent = silent | {BATCH} if batched and not any_batch else silent
    if all(lender.experiment in match.experiments for lender in match.lenders):
        silent = {label for label in silent if not label.endswith("_tokens")}  # a test of prefill has no output
    if labels := " or ".join(sorted(silent)):
        return f"no {name} for its {labels}", f"The runs with {name} name no {labels}, on which it may depend."
    return None


def _follows_settings(metric: Metric) -> bool:
    """Whether it is of a run, and not of a model or a device."""
    if metric.quantity is Quantity.MEMORY:
        return bool(_IN_USE.search(metric.name.lower()))
    return metric.should_be_steady


def _remarks(
    metric: Metric, match: _Match, differing: list[str], silent: set[str], name: tuple[str, ...]
) -> Iterator[Notice]:
    for way in sorted(match.by):
        yield Notice("joined", f"{metric.name} comes from other runs, by their {way}.", level="info")
    if differing:
        message = f"Several runs with {metric.name} fit, and they differ in {', '.join(differing)}."
        yield Notice("several_fit", f"{message} The worst is shown, and all must meet a limit.", _SAY_WHICH, name)
    if silent & set(ARITHMETIC):
        label = QUANTIZATION if QUANTIZATION in silent else ARITHMETIC[1]
        message = f"The runs with {metric.name} name no {label}, so one value stands for several."
        yield Notice("one_for_several", message, "Give the runs that label.", name)
