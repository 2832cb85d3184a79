"""Gathering another lake into this one, as often as one likes, by the rules that `ingest` has for files."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from benchlake.errors import LakeError
from benchlake.lake import manifest as manifests
from benchlake.lake.change import Change, change
from benchlake.lake.given import Given
from benchlake.lake.journal import LogNote, undoable
from benchlake.lake.labels import to_json
from benchlake.lake.removal import remove_runs
from benchlake.lake.schema import TABLES, Row
from benchlake.lake.secrets import frame_without_secrets
from benchlake.lake.store import append_values
from benchlake.lake.upkeep import queries
from benchlake.lake.upkeep.copying import copy_values
from benchlake.lake.upkeep.merging.pairing import pair
from benchlake.lake.upkeep.merging.states import LakeState, SourceState
from benchlake.lake.upkeep.merging.updates import Relation, updates


@dataclass(frozen=True)
class Merged:
    """Counts of runs. `namesakes` has the paths of sources that were kept beside another one of that path."""

    added: int
    updated: int
    known: int
    removed_here: int
    namesakes: Sequence[str]
    queries: Sequence[str] = ()


def merge(folder: Path, other: Path) -> Merged:
    """Add what `other` has and this lake lacks, all or nothing. `other` is only read."""
    manifest = manifests.read(other, "Name the folder that holds one.")
    if manifest is None:
        raise LakeError(f"There is no lake at {other.absolute()}.", f"Name the folder that holds {manifests.NAME}.")
    theirs = LakeState(other, manifest)
    sources = [source for source in theirs.sources if not source.removed]
    with change(folder) as lake, undoable(lake, "merge", LogNote(str(other.absolute()))):
        plan = MergePlan(LakeState(lake.folder, lake.manifest), theirs, sources)
        plan.apply(lake)
        lake.set_directions(manifest.directions | lake.manifest.directions)
    return replace(plan.summary, queries=queries.carry(folder, queries.saved(other)))


class MergePlan:
    """What taking in these `sources` of the `other` lake would do. With `partly`, its runs may lack older values."""

    def __init__(self, lake: LakeState, other: LakeState, sources: Sequence[SourceState], partly: bool = False) -> None:
        self._other = other
        pairs, self._new = pair(sources, other, lake)
        self._updates = updates([Relation(each, partly) for each in pairs], other, lake)
        self._removed = {each.ours.source_id for each in pairs if each.ours.removed}
        written = self._updates.runs
        updated = sum(bool(run["run_id"]) for run in written.values())
        added = len(written) - updated + sum(len(source.runs) for source in self._new)
        left_out = sum(_removed_here(each.ours, each.theirs, written) for each in pairs)
        known = sum(len(source.runs) for source in sources) - added - updated - left_out
        places = {source.place for source in lake.sources if not source.removed}
        namesakes = [source.row["path"] for source in self._new if source.place in places]
        self.summary = Merged(added, updated, known, left_out, namesakes)
        self._pairs = pairs

    def labels_left_behind(self) -> list[Given]:
        """What their runs were given whose values are here already, but under other labels."""
        found: dict[str, Given] = {}
        for each in self._pairs:
            ours = {run["given"] for run in each.ours.runs} | {tombstone.given for tombstone in each.ours.tombstones}
            theirs = {run["given"] for run in each.theirs.runs if run["run_id"] not in self._updates.runs} - ours
            for text in theirs - {"{}"}:
                given = json.loads(text)
                if not any(given.items() <= json.loads(own).items() for own in ours):
                    found[text] = given
        return [found[text] for text in sorted(found)]

    def apply(self, lake: Change) -> None:
        self._update(lake)
        self._add(lake)

    def _update(self, lake: Change) -> None:
        planned = self._updates
        runs = {theirs: run | {"run_id": run["run_id"] or lake.allot(1)[0]} for theirs, run in planned.runs.items()}
        staying_out = self._removed - {run["source_id"] for run in runs.values()}
        remove_runs(lake, planned.cleared)
        lake.delete("removed_sources", [source["source_id"] for source in planned.sources])
        lake.put("removed_sources", [source for source in planned.sources if source["source_id"] in staying_out])
        lake.put("sources", [source for source in planned.sources if source["source_id"] not in staying_out])
        lake.put("runs", list(runs.values()))
        versions = [(source_id, *version) for source_id, version in planned.versions]
        lake.append("versions", pl.DataFrame(versions, TABLES["versions"], orient="row"))
        ids = {theirs: run["run_id"] for theirs, run in runs.items()}
        for table, frame in planned.values:
            append_values(lake, table, _masked(frame).with_columns(pl.col("run_id").replace_strict(ids)))

    def _add(self, lake: Change) -> None:
        sources, versions = [], []
        runs: dict[int, Row] = {}
        for source in self._new:
            place = {"source_id": (source_id := lake.allot(1)[0])}
            absent = to_json(dict.fromkeys(source.incomplete, False))
            sources.append(source.row | place | {"versions": source.current.name, "absent": absent})
            versions += [(source_id, *version) for version in source.versions[:-1]]
            runs |= {run["run_id"]: run | place | {"run_id": lake.allot(1)[0]} for run in source.runs}
        lake.put("sources", sources)
        lake.put("runs", list(runs.values()))
        lake.append("versions", pl.DataFrame(versions, TABLES["versions"], orient="row"))
        ids = {theirs: run["run_id"] for theirs, run in runs.items()}
        copy_values(lake, self._other.folder, self._other.manifest.tables, ids, _masked)


def _masked(values: pl.DataFrame) -> pl.DataFrame:
    """Of the values, only trials have text in which an older lake may hold a secret."""
    return frame_without_secrets(values) if values.schema == TABLES["trials"] else values


def _removed_here(ours: SourceState, theirs: SourceState, written: Collection[int]) -> int:
    marks = {tombstone.mark for tombstone in ours.tombstones} | {mark for mark, out in ours.absent.items() if out}
    marks -= {run["mark"] for run in ours.runs}
    return sum(run["mark"] in marks and run["run_id"] not in written for run in theirs.runs)
