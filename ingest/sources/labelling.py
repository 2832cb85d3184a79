"""Labels and the runs that a source has: whether a call's labels are new to them, and which run new values join."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from functools import cached_property

from msgspec import structs

from benchlake.ingest.sources.index import SourceIndex, StoredSource
from benchlake.ingest.sources.parsing import FileReading
from benchlake.ingest.sources.rules import LabelChange
from benchlake.lake.given import (
    OF_AN_OCCASION,
    Given,
    flattened,
    labels_of,
    less_relabels,
    relabels_of,
    user_labels,
    with_labels,
)
from benchlake.lake.labels import to_json
from benchlake.lake.lost import LostRun
from benchlake.lake.records import Param
from benchlake.lake.schema import Row
from benchlake.lake.store import inherit_relabels


def was_last_given(labels: Given, source: StoredSource) -> bool:
    return not labels or labels.items() <= flattened(source.details.labels).items()


def new_labels(labels: Given, source: StoredSource, index: SourceIndex) -> dict[str, Param]:
    """Those that no part of the source has been given."""
    if was_last_given(labels, source):
        return {}
    runs = index.runs(source)
    givens = {run["given"] for run in runs} | {tombstone.given for tombstone in index.tombstones(source)}
    had = {item for given in map(json.loads, givens) for item in given.items()}
    had |= flattened(source.details.labels).items() | {item for run in runs for item in relabels_of(run).items()}
    return {name: value for name, value in labels.items() if (name, value) not in had}


def contradicted(labels: Given, source: StoredSource, index: SourceIndex) -> set[str]:
    """The names of the new labels for which a user has given the source another value."""
    if not (news := new_labels(labels, source, index)):
        return set()
    return news.keys() & (flattened(source.details.labels) if source.removed else user_labels(index.runs(source)))


def label_change(labels: Given, source: StoredSource, index: SourceIndex) -> LabelChange:
    if not new_labels(labels, source, index):
        return LabelChange.NONE
    return LabelChange.CONTRADICTS if contradicted(labels, source, index) else LabelChange.ADDS


def filled(run: Row, labels: Given) -> Row:
    """The run with these labels where it has none. An experiment that nobody gave it counts as none."""
    own = labels_of(run)
    unset = {name: value for name, value in labels.items() if name not in own or name == "experiment"}
    relabels = {name: value for name, value in relabels_of(run).items() if name not in unset}
    given = to_json(json.loads(run["given"]) | dict(labels))
    return with_labels(run, unset) | {"given": given, "relabelled": to_json(relabels) if relabels else None}


def less_its_place(run: Row) -> Row:
    """For a file that lies elsewhere to inherit from: without the relabels that say where the run was measured."""
    return less_relabels(run, ("host", "device", *OF_AN_OCCASION))


class RunPlanner:
    """Works out the `runs` of `PlannedRuns`, for the values of a reading whose source has the `stored` runs.

    `earlier` has the marks of the runs before it, if the reading is of a file's last lines alone.
    """

    def __init__(
        self,
        reading: FileReading,
        stored: Sequence[Row],
        experiment: str,
        lost: Sequence[LostRun] = (),
        earlier: Collection[str] = (),
    ) -> None:
        self._earlier = earlier
        self.runs: list[Row] = []
        self._reading, self._stored, self._experiment = reading, stored, experiment
        self._latest = {run["mark"]: run for run in stored}
        self._by_given = {(run["mark"], run["given"]): run for run in (*map(structs.asdict, lost), *stored)}
        self._places: dict[int, int] = {}  # of stored runs, by their ids

    def beside(self, read_id: int, given: Given, forerunners: Collection[str] = ()) -> int:
        """The place of a new run for values of the reading's run, under the labels that they are given."""
        return self._add(self._row(read_id, given, forerunners))

    def again(self, read_id: int, given: Given, given_before: str) -> int:
        """As `beside`, for values that are read again. They follow the run that held them."""
        holder = self._by_given.get((self._reading.values.runs[read_id]["mark"], given_before))
        return self._add(self._row(read_id, given, (), holder))

    def joining(self, read_id: int, given: Given, forerunners: Collection[str], unfinished: Collection[str]) -> int:
        """As `beside`, but the values join the latest stored run of their key if that has the very same labels.

        `forerunners` are the marks under which the run's older values were read. A stored run with one of the
        `unfinished` marks has no values, and takes whatever labels the file now gives it.
        """
        row = self._row(read_id, given, forerunners)
        stored = self._latest.get(row["mark"])
        if forerunners and not stored:
            stored = self._strangers.get(to_json(labels_of(row)))
        if stored and stored["mark"] in unfinished and stored["status"] == "failed":
            return self.keeping(stored, row)
        if stored and labels_of(stored) == labels_of(row):
            news = {name: row[name] for name in ("status", "error", "env", "note")}
            return self.keeping(stored, news | {"started_at": stored["started_at"] or row["started_at"]})
        return self._add(row)

    def keeping(self, stored: Row, changes: Row | None = None) -> int:
        """The place of a stored run that is written again."""
        if stored["run_id"] not in self._places:
            self._places[stored["run_id"]] = self._add(stored)
        place = self._places[stored["run_id"]]
        self.runs[place] = self.runs[place] | (changes or {}) | {"run_id": stored["run_id"]}
        return place

    def _add(self, row: Row) -> int:
        self.runs.append(row)
        return len(self.runs) - 1

    def _row(self, read_id: int, given: Given, forerunners: Collection[str], holder: Row | None = None) -> Row:
        row = self._reading.values.runs[read_id] | {"run_id": None, "given": to_json(given), "experiment": None}
        read_with, own = self._reading.recipe.given, labels_of(row)
        # The reading has filled in its own labels, and these values may be meant to have others.
        open_to = [name for name in {*read_with, *given} if own.get(name) in (None, read_with.get(name))]
        changes = {name: given.get(name) for name in open_to if given.get(name) != own.get(name)}
        row = with_labels(row, changes | {"experiment": given.get("experiment", self._experiment)})
        if holder:
            return inherit_relabels(row, holder)
        # New values follow the latest run of their key.
        earlier = self._latest.get(row["mark"]) if forerunners else self._by_given.get((row["mark"], row["given"]))
        earlier = earlier or next(filter(None, map(self._latest.get, [row["mark"], *forerunners])), None)
        earlier = earlier or (self._common_relabels if forerunners and self._strangers else None)
        if earlier and earlier["given"] != row["given"]:
            earlier = less_relabels(earlier, OF_AN_OCCASION)
        return inherit_relabels(row, earlier) if earlier else row

    @cached_property
    def _strangers(self) -> dict[str, Row]:
        """By their labels, the stored runs whose keys today's reader does not give."""
        marks = {run["mark"] for run in self._reading.rows.runs}.union(self._earlier)
        return {to_json(labels_of(run)): run for run in self._stored if run["mark"] not in marks}

    @cached_property
    def _common_relabels(self) -> Row:
        """Nothing says which of those a run of today was, so it inherits only what all stored runs were set to."""
        common = set.intersection(*(set(relabels_of(run).items()) for run in self._stored))
        return self._stored[-1] | {"relabelled": to_json(dict(common))}
