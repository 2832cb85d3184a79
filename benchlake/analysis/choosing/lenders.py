"""The runs that could lend a metric to a configuration that lacks it, and which of them fit one."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from benchlake.analysis.choosing.arithmetic import (
    ARITHMETIC,
    QUANTIZATION,
    Labels,
    as_it_came,
    clashes,
    plain_if_unset,
)
from benchlake.analysis.choosing.labelling import RUN, labels_by_run
from benchlake.analysis.groups import Groups
from benchlake.analysis.scope import Scope
from benchlake.metrics import Metric, Quantity

BATCH = "batch_size"

_WHERE_RUN = ("host", "tool")  # accuracy is often measured elsewhere, so these count only where both sides use a value
_IN_USE = re.compile(r"mem|rss|(?<![a-z])v?ram|alloc|heap")  # memory, as against the size of a model's file
_TRAINING = "SELECT DISTINCT run_id FROM stored.contents WHERE metric IN ('step_time_s', 'epoch_time_s')"


def is_of_the_weights(metric: Metric) -> bool:
    """Whether it is an accuracy or a file's size, which quantising changes and a batch size or a device does not."""
    return metric.is_quality or (metric.quantity is Quantity.MEMORY and not _IN_USE.search(metric.name.lower()))


@dataclass(frozen=True, eq=False)
class Lender:
    """A run that has the metric. It is matched by the labels `shared`, and is `chosen` if it meets the conditions.

    `arithmetic` is what its labels name, or else what it is taken to be of.
    """

    run_id: int
    experiment: str
    labels: Labels
    arithmetic: Labels
    shared: tuple[str, ...]
    chosen: bool

    def common(self, labels: Labels) -> list[str]:
        """The labels in which it is known to be as a run that it fits."""
        return [n for n in (*self.shared, *ARITHMETIC) if n in self.labels and self.labels[n] == labels.get(n)]


class Lenders:
    """Of the metric of `scope`. `rivals` have the candidates' metric, whether or not they meet the conditions."""

    def __init__(self, scope: Scope, candidates: Groups, metric: Metric, chosen: set[int]) -> None:
        lake, goal = scope.lake, candidates.scope.metric or ""
        self.rivals = Scope(lake, "samples", goal).runs.select(RUN)
        runs = scope.runs.join(scope.failed_runs, "run_id", how="anti").select(RUN)
        every = pl.concat([self.rivals, candidates.members.select(RUN), runs]).unique("run_id")
        self._labels = labels_by_run(every)
        is_file = pl.col("path").str.starts_with("bench://") | pl.col("params").str.contains('"model_path":')
        self._files = {labels.get("model") for labels in self._distinct(every.filter(is_file))}
        self._of_rivals = self._plain(self.rivals) if is_of_the_weights(metric) else {}
        self._of_lenders = self._plain(runs) if is_of_the_weights(lake.metric(goal)) else {}
        self._of_quality = metric.quantity is Quantity.QUALITY
        # The batch size of an evaluation leaves its accuracy as it is. That of a training run does not.
        trained = candidates.members.join(lake.frame(_TRAINING), "run_id").height
        self.any_batch = (self._of_quality or lake.metric(goal).quantity is Quantity.QUALITY) and not trained
        self._used: dict[str | None, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for labels in self._distinct(candidates.members):
            for name, value in labels.items():
                for model in {labels.get("model"), None}:
                    self._used[model][name].add(value)
        self._naming = {labels.get("model") for labels in self._distinct(self.rivals) if QUANTIZATION in labels}
        self._index: dict[tuple[str, ...], dict[tuple[str | None, ...], list[Lender]]] = {}
        self._fill(runs, chosen)

    def settings(self, runs: pl.DataFrame) -> list[Labels]:
        """The labels of some rivals."""
        return [plain_if_unset(own) if own.get("model") in self._naming else own for own in self._distinct(runs)]

    def alike(self, labels: Labels) -> list[Lender]:
        """Those that match in all but, perhaps, their arithmetic."""
        return [one for shared, own in self._index.items() for one in own.get(tuple(map(labels.get, shared)), ())]

    def fitting(self, labels: Labels) -> list[Lender]:
        return [lender for lender in self.alike(labels) if not self.clashes(lender, labels)]

    def clashes(self, lender: Lender, labels: Labels) -> list[str]:
        own = labels if QUANTIZATION in labels else self._of_lenders.get(labels.get("model"), {})
        return clashes(lender.arithmetic, own)

    def closest(self, labels: Labels, experiments: set[str]) -> list[Lender]:
        """By the most labels, then by meeting the conditions, by batch size, and by being in these experiments."""

        def closeness(lender: Lender) -> tuple[int, bool, bool, bool]:
            count = sum(name not in _WHERE_RUN for name in lender.common(labels))
            same_batch = BATCH in labels and lender.labels.get(BATCH) == labels[BATCH]
            return count, lender.chosen, same_batch, lender.experiment in experiments

        fitting = self.fitting(labels)
        closest = max(map(closeness, fitting), default=None)
        return [lender for lender in fitting if closeness(lender) == closest]

    def _fill(self, runs: pl.DataFrame, chosen: set[int]) -> None:
        if not self._of_quality:  # a rival's speed or memory is its own
            runs = runs.join(self.rivals, "run_id", how="anti")
        beside: dict[tuple[str, str | None], list[Labels]] = defaultdict(list)
        naming_files, rival_ids = set(), set(self.rivals["run_id"])
        for run in self.rivals.unique(RUN[1:]).iter_rows(named=True):
            beside[run["experiment"], (labels := self._labels[run["run_id"]]).get("model")].append(labels)
            naming_files |= {run["source_id"]} if QUANTIZATION in labels else set()
        tables: dict[tuple[str, str | None], list[tuple[dict[str, Any], Labels]]] = defaultdict(list)
        for run in runs.iter_rows(named=True):
            tables[run["experiment"], (labels := self._labels[run["run_id"]]).get("model")].append((run, labels))
        for (experiment, model), own in tables.items():
            held = [labels for _, labels in own]
            # Among rivals a label that one leaves unset is a difference, as an empty cell of `pruning` is.
            competes = any(run["run_id"] in rival_ids for run, _ in own)
            shared = self._shared([*held, *(beside[experiment, model] if competes else ())], self._used[model])
            naming = any(QUANTIZATION in labels for labels in held)
            if not set(shared) - set(_WHERE_RUN) and not (naming and QUANTIZATION in self._used[model]):
                continue
            naming |= competes and model in self._naming
            for run, labels in own:
                full = plain_if_unset(labels) if naming or run["source_id"] in naming_files else labels
                arithmetic = full if QUANTIZATION in full else self._of_rivals.get(model, {})
                lender = Lender(run["run_id"], experiment, full, arithmetic, shared, run["run_id"] in chosen)
                self._index.setdefault(shared, {}).setdefault(tuple(map(full.get, shared)), []).append(lender)

    def _distinct(self, runs: pl.DataFrame) -> list[Labels]:
        each = (self._labels[run_id] for run_id in runs.unique(RUN[1:], maintain_order=True)["run_id"])
        return list({frozenset(labels.items()): labels for labels in each}.values())

    def _plain(self, runs: pl.DataFrame) -> dict[str | None, Labels]:
        """For each model of these runs, the arithmetic of an accuracy that names none. `None` stands for any model."""
        models: dict[str | None, list[Labels]] = defaultdict(list)
        for labels in self._distinct(runs):
            for model in {labels.get("model"), None}:
                models[model].append(labels)
        return {model: as_it_came(model or "", own, model in self._files) for model, own in models.items()}

    def _shared(self, lenders: Iterable[Labels], used: Mapping[str, set[str]]) -> tuple[str, ...]:
        held = {item for labels in lenders for item in labels.items()}
        lenient = _WHERE_RUN if self._of_quality else ()
        names = {name for name, value in held if name in used and (value in used[name] or name not in lenient)}
        names -= {*ARITHMETIC, *[BATCH] * self.any_batch}
        return tuple(sorted(names, key=lambda name: (name != "model", name)))
