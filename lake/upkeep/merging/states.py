"""A lake's sources, each with all that the lake knows of it."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import polars as pl

from benchlake.lake.change import read_table
from benchlake.lake.given import with_given
from benchlake.lake.manifest import Manifest
from benchlake.lake.removal import stored_values
from benchlake.lake.schema import SOURCE_TABLES, Row
from benchlake.lake.secrets import frame_without_secrets
from benchlake.lake.stored import files
from benchlake.lake.stored.lineage import Lineage, Version, absent_marks, versions_in
from benchlake.lake.values import RunValues, Tombstone


@dataclass(eq=False)
class SourceState:
    """A source as one lake has it. Its current version is the last of `versions`."""

    row: Row
    removed: bool
    versions: list[Version] = field(default_factory=list)
    runs: list[Row] = field(default_factory=list)
    tombstones: list[Tombstone] = field(default_factory=list)

    @property
    def source_id(self) -> int:
        return int(self.row["source_id"])

    @property
    def current(self) -> Version:
        return self.versions[-1]

    @property
    def place(self) -> tuple[str | None, str]:
        return self.row["machine"], self.row["path"]

    @cached_property
    def details(self) -> dict[str, Any]:
        return dict(json.loads(self.row["details"]))

    @property
    def family(self) -> str:
        """Shared by a file and the copies of it that have grown on their own."""
        return str(self.details.get("family") or self.current.name)

    @cached_property
    def names(self) -> Lineage:
        return Lineage(version.name for version in self.versions)

    @cached_property
    def digests(self) -> set[str]:
        return {version.sha256 for version in self.versions if version.sha256}

    @cached_property
    def absent(self) -> dict[str, bool]:
        return absent_marks(self.row)

    @cached_property
    def incomplete(self) -> set[str]:
        """The marks of the runs that the source has, and this lake lacks wholly or in part."""
        return self.absent.keys() | {tombstone.mark for tombstone in self.tombstones}


@dataclass(frozen=True)
class LakeState:
    """A lake as a manifest has it."""

    folder: Path
    manifest: Manifest

    @cached_property
    def sources(self) -> list[SourceState]:
        """The oldest first, with those that were removed. An older lake's secrets are masked, so that none travels."""

        def read(table: str) -> pl.DataFrame:
            return frame_without_secrets(read_table(self.folder, self.manifest, table))

        states = {
            row["source_id"]: SourceState(row, removed=table != "sources")
            for table in reversed(SOURCE_TABLES)
            for row in read(table).iter_rows(named=True)
        }
        nobody = SourceState({"details": "{}"}, True)  # among files that were set aside, a row may lack its source
        for source_id, *version in read("versions").iter_rows():
            states.get(source_id, nobody).versions.append(Version(*version))
        for tombstone in map(Tombstone._make, read("tombstones").iter_rows()):
            states.get(tombstone.source_id, nobody).tombstones.append(tombstone)
        for run in read("runs").sort("run_id").iter_rows(named=True):
            state = states.get(run["source_id"], nobody)
            state.runs.append(with_given(run, state.row))
        for state in states.values():
            state.versions += versions_in(state.row)
        return [states[source_id] for source_id in sorted(states)]

    def relatives(self, source: SourceState) -> list[SourceState]:
        return [other for other in self._families[source.family] if other is not source]

    @cached_property
    def _families(self) -> dict[str, list[SourceState]]:
        families = defaultdict(list)
        for source in self.sources:
            if not source.removed:
                families[source.family].append(source)
        return families

    def values(self, sources: Iterable[tuple[SourceState, int]]) -> RunValues:
        """The values of these sources, each under the id beside it, so that two lakes' can be matched."""
        runs = [run | {"source_id": source_id} for source, source_id in sources for run in source.runs]
        return stored_values(partial(files.read, self.folder), self.manifest, runs)
