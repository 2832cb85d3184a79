"""What another lake has more of the sources that both have: the values that are neither here nor were removed here."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from benchlake.lake.given import OF_AN_OCCASION, labels_of, less_relabels, relabels_of, with_labels
from benchlake.lake.labels import relabel_again, to_json
from benchlake.lake.schema import Row
from benchlake.lake.stored.lineage import Lineage, Version
from benchlake.lake.upkeep.merging.pairing import SourcePair
from benchlake.lake.upkeep.merging.states import LakeState, SourceState
from benchlake.lake.values import EXACTLY, IS_VALUE, Frames, Matching, Tombstone, among, find_removed, sent_to, without

_OUTCOME = ("status", "error", "env", "version")


@dataclass
class Updates:
    """`runs` are rows to write, by the id of their run that each comes from. They have no `run_id` where they are new.

    `values` has their run ids. Our `cleared` runs first lose their values, and go unless they are among `runs`.
    """

    sources: list[Row] = field(default_factory=list)
    versions: list[tuple[int, Version]] = field(default_factory=list)
    runs: dict[int, Row] = field(default_factory=dict)
    cleared: set[int] = field(default_factory=set)
    values: Frames = ()


class Relation:
    """How a source there stands to the same source here. `partly` says that their runs may lack older values."""

    def __init__(self, pair: SourcePair, partly: bool) -> None:
        self.theirs, self.ours, self._partly = pair.theirs, pair.ours, partly
        has_ours, is_known = self.ours.current.name in self.theirs.names, self.theirs.current.name in self.ours.names
        self.is_ahead = has_ours and not is_known and not partly

    @cached_property
    def incoming(self) -> list[Row]:
        """Their runs that may hold something new."""
        if self.ours.removed and self.theirs.current.sha256 in self.ours.digests:
            return []
        had = Lineage(()) if self.is_ahead else _seen_by(self.ours, self.theirs)
        absent = self.ours.absent
        return [run for run in self.theirs.runs if not absent.get(run["mark"], run["version"] in had)]

    @cached_property
    def superseded(self) -> list[Row]:
        """Our runs that they have had and kept whole. A value of these that they now lack was corrected there."""
        seen = _seen_by(self.theirs, self.ours)
        whole = [run for run in self.ours.runs if not self._partly and run["mark"] not in self.theirs.incomplete]
        return [run for run in whole if run["version"] in seen]

    @cached_property
    def overrules(self) -> bool:
        """Whether they have given its stored values other labels. Format 1 did that at every reading."""
        theirs, ours = self.theirs.details, self.ours.details
        return "call" not in theirs or bool(theirs.get("overruled", 0) > ours.get("overruled", 0))

    def trusts(self, tombstone: Tombstone) -> bool:
        """Whether they must have the values that were removed here, but perhaps with the last one completed."""
        has_mark = not self._partly and tombstone.mark not in self.theirs.incomplete
        return tombstone.may_be_cut and has_mark and tombstone.version in self.theirs.names

    def source_row(self) -> Row:
        """Ours, or theirs if it is the later, with the marks of the runs that may yet come from a third lake."""
        ours, theirs = self.ours, self.theirs
        missing = {mark for mark, stays_out in ours.absent.items() if not stays_out}
        if ours.current.name in theirs.names and not self._partly:
            missing &= theirs.incomplete
        if any(version.name not in ours.names for version in theirs.versions):
            missing |= theirs.incomplete
        absent = dict.fromkeys(missing, False) | {mark: True for mark, stays_out in ours.absent.items() if stays_out}
        place = {name: ours.row[name] for name in ("source_id", "path")}  # their path may have lost its home folder
        return (theirs.row if self.is_ahead else ours.row) | place | {"absent": to_json(absent)}

    def new_versions(self) -> list[Version]:
        """For the table `versions`, given that `source_row` is written."""
        theirs = [version for version in self.theirs.versions if version.name not in self.ours.names]
        in_our_row = self.ours.versions[-len(self.ours.row["versions"].split()) :]
        return [*in_our_row, *theirs[:-1]] if self.is_ahead else theirs


def _seen_by(one: SourceState, other: SourceState) -> Lineage:
    """The versions of `other` whose values `one` has been given."""
    shared = [version for version in other.versions if version.sha256 in one.digests]
    # Two readings of one file, each in steps of its own.
    if shared and one.names.steps.keys().isdisjoint(other.names.steps):
        longest = max(version.bytes or 0 for version in shared)
        shared = [version for version in other.versions if (version.bytes or 0) <= longest]
    return Lineage(version.name for version in (*one.versions, *shared))


def updates(relations: Sequence[Relation], other: LakeState, lake: LakeState) -> Updates:
    """Match all the values of the sources that differ at once, and then go through them run by run."""
    relations = [relation for relation in relations if relation.incoming]
    planned = Updates()
    if not relations:
        return planned
    by_id = {relation.ours.source_id: relation for relation in relations}
    ours = lake.values((relation.ours, source_id) for source_id, relation in by_id.items())
    theirs = other.values((relation.theirs, source_id) for source_id, relation in by_id.items())
    # A run whose key they no longer have was read there under another one.
    renamed = [
        run["run_id"] for relation in relations for run in _without_namesake(relation.superseded, relation.theirs)
    ]
    unknown = [
        run["run_id"] for relation in relations for run in _without_namesake(relation.theirs.runs, relation.ours)
    ]
    matching = Matching(ours.keys, theirs.keys).by(*EXACTLY)
    matching.by("series", "value", old=among("run_id", renamed) & IS_VALUE, new=among("run_id", unknown))
    tombstones = [tombstone for relation in relations for tombstone in relation.ours.tombstones]
    removed = find_removed(matching.new, tombstones, lambda tombstone: by_id[tombstone.source_id].trusts(tombstone))
    unseen = without(matching.new, (row for rows in removed.values() for row in rows))
    # A copy of the file that was read here may have gained the very same values.
    copies = lake.values((copy, i) for i, relation in by_id.items() for copy in lake.relatives(relation.ours))
    unseen = Matching(copies.keys, unseen).by(*EXACTLY).new
    overlap = _Overlap(matching, unseen)
    for relation in relations:
        _plan(planned, relation, overlap)
    continued = {run["run_id"]: their_id for their_id, run in planned.runs.items() if run["run_id"]}
    chosen = [sent_to(unseen, {i: i for i in planned.runs}), sent_to(matching.pairs, continued, "run_id_old")]
    planned.values = theirs.take(pl.concat(chosen))
    return planned


def _without_namesake(runs: Sequence[Row], source: SourceState) -> list[Row]:
    marks = {run["mark"] for run in source.runs} | source.incomplete
    return [run for run in runs if run["mark"] not in marks]


class _Overlap:
    """A matching of values, summed up by run."""

    def __init__(self, matching: Matching, unseen: pl.DataFrame) -> None:
        self.gaining = set(unseen["run_id"].unique())  # their runs that have something new
        self.unmatched = set(matching.old["run_id"].unique())  # our runs that have something that they lack
        self.found_in: dict[int, set[int]] = defaultdict(set)  # for each of our runs, theirs that share its values
        for ours, theirs in matching.pairs.select("run_id_old", "run_id").unique().iter_rows():
            self.found_in[ours].add(theirs)


def _plan(planned: Updates, relation: Relation, overlap: _Overlap) -> None:
    marks = {run["mark"] for run in relation.incoming}
    superseded = {run["run_id"] for run in relation.superseded if relation.is_ahead or run["mark"] in marks}
    # One of our runs is continued by one of theirs that holds all of it, or that holds its corrected values.
    within: dict[int, Row] = {}
    outdated: dict[str, Row] = {}
    namesakes = {run["mark"]: run for run in relation.ours.runs}
    for run in relation.ours.runs:
        run_id, holders = run["run_id"], overlap.found_in[run["run_id"]]
        if len(holders) == 1 and (run_id in superseded or run_id not in overlap.unmatched):
            within[min(holders)] = run
        elif not holders and run_id in superseded:
            outdated[run["mark"]] = run
            planned.cleared.add(run_id)
    before = len(planned.runs), len(planned.cleared)
    for their in relation.incoming:
        gains = their["run_id"] in overlap.gaining
        own = within.get(their["run_id"]) or (outdated.pop(their["mark"], None) if gains else None)
        row = own and _continued(own, their, relation)
        if own and row and (gains or own["run_id"] in overlap.unmatched or labels_of(row) != labels_of(own)):
            planned.cleared.add(own["run_id"])
        elif gains:
            row = _new_run(their, namesakes.get(their["mark"]), relation)
        else:
            continue
        assert row
        planned.runs[their["run_id"]] = row | {name: relation.ours.row[name] for name in ("source_id", "path")}
    source = relation.source_row()
    if source != relation.ours.row or before != (len(planned.runs), len(planned.cleared)):
        planned.sources.append(source)
        planned.versions += [(relation.ours.source_id, version) for version in relation.new_versions()]


def _new_run(their: Row, namesake: Row | None, relation: Relation) -> Row:
    """It joins the experiment that its source has here, unless a user gave it another."""
    given = json.loads(their["given"])
    if not relation.is_ahead and "experiment" not in given | relabels_of(their):
        their = their | {"experiment": relation.ours.row["experiment"]}
    if namesake and namesake["given"] != their["given"]:
        namesake = less_relabels(namesake, OF_AN_OCCASION)
    return (relabel_again(their, namesake, but=given) if namesake else their) | {"run_id": None}


def _continued(own: Row, their: Row, relation: Relation) -> Row | None:
    """Our run as theirs continues it, or None if theirs was given labels that our values were not.

    Labels that they gave to the very run that we have, by reading it again, are taken over. Relabels never are.
    """
    given, ours = json.loads(their["given"]), json.loads(own["given"])
    news = {name for name, value in given.items() if ours.get(name) != value}
    descends = own["version"] in relation.theirs.names or not own["version"]
    if not descends or (news & ours.keys() and not relation.overrules):
        return None if news else own | {name: their[name] for name in _OUTCOME}
    if own["mark"] != their["mark"] or not own["version"] or own["status"] == "failed":
        return relabel_again(their, own) | {"run_id": own["run_id"]}
    labels = labels_of(their)
    changes = {name: labels.get(name) for name in news - relabels_of(own).keys() - relabels_of(their).keys()}
    return with_labels(own, changes) | {name: their[name] for name in _OUTCOME} | {"given": to_json(ours | given)}
