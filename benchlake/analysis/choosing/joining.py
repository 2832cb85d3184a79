"""Which runs give each candidate another metric: its own, else those that match it in the labels that both have."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from benchlake.analysis.groups import CONFIGURATION, Groups
from benchlake.analysis.scope import Scope
from benchlake.analysis.seeds import is_seed
from benchlake.metrics import Metric, Quantity
from benchlake.notices import Notice, Option, Phrase, gathered, some

Labels = Mapping[str, str]

_WHERE_RUN = ("host", "tool")  # accuracy is often measured elsewhere, so these count only where both sides use a value
_RUN = ("run_id", "experiment", *CONFIGURATION, "params")


@dataclass(frozen=True)
class Joined:
    """`groups` have the candidates' ids, and some of `own` and `lent` each. `ambiguous` says why others have none."""

    groups: list[Groups]
    ambiguous: dict[int, str]
    notices: list[Notice]


@dataclass(frozen=True, eq=False)
class _Lender:
    """A run that has the metric. It is matched by the labels `shared`, and is `chosen` if it meets the conditions."""

    run_id: int
    experiment: str
    labels: Labels
    shared: tuple[str, ...]
    chosen: bool


def joined(candidates: Groups, metric: Metric) -> Joined:
    if metric.name == candidates.scope.metric:
        return Joined([candidates], {}, [])
    scope = candidates.scope.of("samples", metric.name)
    own = candidates.members.select("group_id", "run_id").join(scope.runs, "run_id", how="semi")
    found = [_grouped(candidates, scope, own)] if own.height else []
    lacking = candidates.members.filter(~pl.col("failed")).join(own, "group_id", how="anti")
    if lacking.is_empty():
        return Joined(found, {}, [])
    # A condition on the batch size or the experiment is about the candidates, and must not hide their accuracy.
    everywhere = Scope(scope.lake, "samples", metric.name)
    index = _index(everywhere, candidates, metric, set(scope.runs["run_id"]))
    matches = {group_id: _matches(index, runs) for (group_id,), runs in lacking.group_by("group_id")}
    ambiguous = dict(_ambiguous(matches, candidates, metric.name))
    lent = {group_id: lenders for group_id, lenders in matches.items() if lenders and group_id not in ambiguous}
    if lent:
        rows = [(group_id, lender.run_id) for group_id, lenders in lent.items() for lender in lenders]
        links = pl.DataFrame(rows, own.schema, orient="row")
        found.append(_grouped(candidates, everywhere, links))
    names = dict(candidates.table.select("group_id", "label").iter_rows())
    ways = sorted({some(lender.shared, 6) for lenders in lent.values() for lender in lenders})
    notices = [Notice("joined", f"{metric.name} comes from other runs, by their {way}.", level="info") for way in ways]
    remedy = Phrase("Say which in {}, or give the runs the label that they lack.", Option("where"))
    notices += [Notice("ambiguous_join", why, remedy, (names[i],)) for i, why in sorted(ambiguous.items())]
    return Joined(found, ambiguous, gathered(notices))


def _grouped(candidates: Groups, scope: Scope, links: pl.DataFrame) -> Groups:
    members = links.join(scope.runs, "run_id").sort("run_id", "group_id")
    counts = members.group_by("group_id").agg(pl.col("basis").min(), runs=pl.col("run_id").n_unique())
    table = candidates.table.select("group_id", "label", "mixed").join(counts, "group_id", maintain_order="left")
    return Groups(scope, [], table, members)


def _labels(run: Mapping[str, Any]) -> Labels:
    """`INT8` is `int8`, and 8.0 is 8."""
    given = {**json.loads(run["params"]), **{name: run[name] for name in CONFIGURATION}}
    whole = {name: int(v) if isinstance(v, float) and v.is_integer() else v for name, v in given.items()}
    return {name: str(value).casefold() for name, value in whole.items() if value is not None and not is_seed(name)}


_Index = dict[tuple[str, ...], dict[tuple[str | None, ...], list[_Lender]]]


def _index(scope: Scope, candidates: Groups, metric: Metric, chosen: set[int]) -> _Index:
    """The lenders by the labels that their experiment shares with the candidates of their model, and their values."""
    runs = scope.runs.join(scope.failed_runs, "run_id", how="anti")
    if metric.quantity is not Quantity.QUALITY:  # a rival's speed or memory is its own
        runs = runs.join(Scope(scope.lake, "samples", candidates.scope.metric).runs, "run_id", how="anti")
    used: dict[str | None, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for labels in map(_labels, candidates.members.select(*CONFIGURATION, "params").unique().iter_rows(named=True)):
        for name, value in labels.items():
            for model in {labels.get("model"), None}:
                used[model][name].add(value)
    tables: dict[tuple[str, str | None], list[tuple[int, Labels]]] = defaultdict(list)
    for run in runs.select(_RUN).iter_rows(named=True):
        labels = _labels(run)
        tables[run["experiment"], labels.get("model")].append((run["run_id"], labels))
    index: _Index = defaultdict(lambda: defaultdict(list))
    for (experiment, model), own in tables.items():
        shared = _shared([labels for _, labels in own], used[model], lenient=metric.quantity is Quantity.QUALITY)
        for run_id, labels in own if set(shared) - set(_WHERE_RUN) else ():
            lender = _Lender(run_id, experiment, labels, shared, run_id in chosen)
            index[shared][tuple(map(labels.get, shared))].append(lender)
    return index


def _shared(lenders: Iterable[Labels], used: Mapping[str, set[str]], lenient: bool) -> tuple[str, ...]:
    held = {item for labels in lenders for item in labels.items()}
    names = {
        name for name, value in held if name in used and (value in used[name] or not (lenient and name in _WHERE_RUN))
    }
    return tuple(sorted(names, key=lambda name: (name != "model", name)))


def _matches(index: _Index, runs: pl.DataFrame) -> list[_Lender]:
    """The closest: of those that meet the conditions, by the most labels, and then in the candidate's experiment."""
    experiments, found = set(runs["experiment"]), list[_Lender]()

    def closeness(lender: _Lender) -> tuple[int, bool, bool]:
        labels = sum(name in lender.labels and name not in _WHERE_RUN for name in lender.shared)
        return labels, lender.chosen, lender.experiment in experiments

    for labels in map(_labels, runs.select(*CONFIGURATION, "params").unique().iter_rows(named=True)):
        fitting = [lender for shared, own in index.items() for lender in own.get(tuple(map(labels.get, shared)), ())]
        closest = max(map(closeness, fitting), default=None)
        found += [lender for lender in fitting if closeness(lender) == closest]
    return list(dict.fromkeys(found))


def _ambiguous(matches: Mapping[int, list[_Lender]], candidates: Groups, metric: str) -> Iterator[tuple[int, str]]:
    models = dict(candidates.members.group_by("group_id").agg(pl.col("model").unique()).iter_rows())
    served: dict[_Lender, set[str | None]] = defaultdict(set)
    for group_id, lenders in matches.items():
        for lender in lenders:
            served[lender].update(models[group_id] if "model" not in lender.labels else ())
    for group_id, lenders in matches.items():
        names = sorted({name for lender in lenders for name in lender.labels})
        if differing := [name for name in names if len({lender.labels.get(name) for lender in lenders}) > 1]:
            yield group_id, f"Several runs with {metric} fit, and they differ in {', '.join(differing)}."
        elif any(len(served[lender]) > 1 for lender in lenders):
            yield group_id, f"The runs with {metric} name no model, and fit several."
