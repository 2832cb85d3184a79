"""The files that a lake has read, to be looked up by their place or by their content."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, replace
from datetime import datetime
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import polars as pl

from benchlake.ingest.sources.content import FileContent
from benchlake.lake.change import read_table
from benchlake.lake.given import flattened
from benchlake.lake.labels import to_json
from benchlake.lake.lost import LostRun
from benchlake.lake.manifest import Manifest
from benchlake.lake.records import Source
from benchlake.lake.schema import SOURCE_TABLES, VALUE_TABLES, Row
from benchlake.lake.secrets import masked_value
from benchlake.lake.stored import files
from benchlake.lake.values import Frames, RunValues, Tombstone, among

_ROTATION = re.compile(r"\.gz$|[\W_\d]+")
_CACHED_FILES = 4


class Location(NamedTuple):
    """An upload has no machine, and its name for a path."""

    machine: str | None
    path: str


class SourceDetails(msgspec.Struct, omit_defaults=True, gc=False):
    """What is kept with a source, to read it again in the same way. `labels` and `hints` are their `given()`."""

    fingerprint: str = ""  # of the records of its last reading
    values: int = 0  # how many that gave
    lettering: int | None = None  # by which it is known when it is saved in another form
    in_steps: bool = False  # it has grown, so what is stored comes from several readings
    direct: bool = False
    named: bool = True
    held_back: bool = False  # its last line had no end, and was left for later
    unended: bool = False  # its last line had no end, and was read
    folder_device: str | None = None  # that a folder named when it was first read
    path_labels: dict[str, Any] = {}  # that its path spelt out then
    labels: dict[str, Any] = {}
    hints: dict[str, Any] = {}
    companions: dict[str, str | None] = {}
    problems: list[str] = []
    call: str = ""  # a digest of the call that last read it
    overruled: int = 0  # how often it was read again with labels for all its values
    location: Location | None = None  # where it was last seen, if it has moved
    family: str = ""  # shared by a file and the copies of it that have grown on their own
    base: FileContent | None = None  # in such a copy, the beginning whose values the original holds
    opening: int | None = None  # a checksum of its first lines
    snapshots: list[FileContent] = []  # shorter copies of it that came later
    lost: list[LostRun] = []
    same_as: str = ""  # the files that hold its results, if that is why it has no runs

    def as_mapping(self) -> Mapping[str, Any]:
        mapping: dict[str, Any] = msgspec.to_builtins(self)
        return mapping


class StoredSource(msgspec.Struct, gc=False, eq=False):
    """A row of `sources` or of `removed_sources`."""

    source_id: int
    path: str
    format: str
    sha256: str
    bytes: int
    ingested_at: datetime
    skipped_lines: int
    experiment: str
    kind: str
    machine: str | None
    versions: str
    absent: str
    unpacked_sha256: str | None
    unpacked_bytes: int | None
    removed: bool
    details: SourceDetails

    @property
    def content(self) -> FileContent:
        """Format 1 knew a gzipped file only by its packed bytes."""
        return FileContent(self.unpacked_sha256 or self.sha256, self.unpacked_bytes or self.bytes)

    @property
    def location(self) -> Location:
        return self.details.location or Location(self.machine, self.path)

    @property
    def family(self) -> str:
        return self.details.family or self.versions.rpartition(" ")[2]

    @property
    def gaps(self) -> set[str]:
        """The marks of its runs that this lake lacks, wholly or in part, though they were not removed here."""
        return {mark for mark, stays_out in msgspec.json.decode(self.absent).items() if not stays_out}

    def record(self, details: SourceDetails, experiment: str | None) -> Source:
        """For storing it again with other details, and perhaps in another experiment."""
        same = Source(**{field.name: getattr(self, field.name) for field in fields(Source)})
        return replace(same, details=details.as_mapping(), experiment=experiment or self.experiment)


class SourceIndex:
    """Every list of sources in it has the one that was last read first."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.manifest = manifest
        self._read = partial(read_table, folder, manifest)
        self._read_file = lru_cache(_CACHED_FILES)(partial(files.read, folder))
        tables = [self._read(table).with_columns(removed=table != "sources") for table in SOURCE_TABLES]
        rows = pl.concat(tables).remove(kind="capture").sort("ingested_at", "source_id", descending=True)
        decode = msgspec.json.Decoder(SourceDetails).decode
        self.by_id = {
            row[0]: StoredSource(*row, details=decode(details))  # type: ignore[misc]
            for *row, details in rows.select(StoredSource.__struct_fields__).iter_rows()
        }
        self.by_path: dict[str, list[StoredSource]] = defaultdict(list)
        for source in self.by_id.values():
            self.by_path[source.location.path].append(source)
            if source.details.labels and not source.details.call:  # format 1 kept secrets, and a call's are masked
                source.details.labels = masked_value(source.details.labels)

    def at(self, location: Location) -> list[StoredSource]:
        return [source for source in self.by_path.get(location.path, ()) if source.location == location]

    def relocate(self, source: StoredSource, location: Location) -> None:
        self.by_path[source.location.path].remove(source)
        self.by_path[location.path].insert(0, source)
        source.details.location = location

    @cached_property
    def by_digest(self) -> dict[str, list[StoredSource]]:
        """The sources that have, or once had, each content."""
        found: dict[str, dict[StoredSource, None]] = defaultdict(dict)
        for source in self.by_id.values():
            for content in self.contents(source):
                found[content.sha256][source] = None
        return {digest: list(sources) for digest, sources in found.items()}

    @cached_property
    def sizes(self) -> list[int]:
        return sorted({c.size for source in self.by_id.values() for c in self.contents(source) if c.size})

    @cached_property
    def by_stem(self) -> dict[str, StoredSource]:
        return {stem(os.path.basename(source.path)): source for source in self.by_id.values()}

    @cached_property
    def by_folder(self) -> dict[str, list[StoredSource]]:
        return self._grouped(lambda source: source.location.path.rpartition(os.sep)[0])

    @cached_property
    def by_opening(self) -> dict[str, list[StoredSource]]:
        return self._grouped(lambda source: str(source.details.opening))

    @cached_property
    def by_family(self) -> dict[str, list[StoredSource]]:
        return self._grouped(lambda source: source.family)

    @cached_property
    def by_experiment(self) -> dict[str, list[StoredSource]]:
        return self._grouped(lambda source: source.experiment)

    @cached_property
    def by_dated_run(self) -> dict[tuple[str, datetime], StoredSource]:
        """By the mark and the time of each run that has one."""
        runs = self.all_runs.select("mark", "started_at", "source_id").drop_nulls().iter_rows()
        return {(mark, started_at): self.by_id[i] for mark, started_at, i in runs if i in self.by_id}

    def contents(self, source: StoredSource) -> list[FileContent]:
        return [source.content, *self._earlier_contents.get(source.source_id, ()), *source.details.snapshots]

    def runs(self, source: StoredSource) -> list[Row]:
        """The oldest first. Those of format 1 are told what they were given."""
        given = to_json(flattened(source.details.labels))
        start, length = self._run_spans.get(source.source_id, (0, 0))
        return [
            run | {"given": run["given"] or given} for run in self.all_runs.slice(start, length).iter_rows(named=True)
        ]

    def tombstones(self, source: StoredSource) -> list[Tombstone]:
        """Under the source id 0, as `values` gives its runs."""
        return self._tombstones.get(source.source_id, [])

    def values(self, *sources: StoredSource) -> RunValues:
        """Under the source id 0, which is that of a file's values before they are stored."""
        runs = [run | {"source_id": 0} for source in sources for run in self.runs(source)]
        return RunValues(runs, partial(self.frames, [run["run_id"] for run in runs]))

    def frames(self, run_ids: Iterable[int]) -> Frames:
        """The values of these runs, table by table."""
        ids = sorted(run_ids)
        paths = [(table, path) for table in VALUE_TABLES for path in self.manifest.files_holding(table, ids)]
        return ((table, self._read_file(path).filter(among("run_id", ids))) for table, path in paths)

    def _grouped(self, key: Callable[[StoredSource], str]) -> dict[str, list[StoredSource]]:
        groups = defaultdict(list)
        for source in self.by_id.values():
            groups[key(source)].append(source)
        return dict(groups)

    @cached_property
    def _earlier_contents(self) -> dict[int, list[FileContent]]:
        contents = defaultdict(list)
        for source_id, *content in self._read("versions").drop("version").drop_nulls().unique().iter_rows():
            contents[source_id].append(FileContent(*content))
        return contents

    @cached_property
    def all_runs(self) -> pl.DataFrame:
        return self._read("runs").sort("source_id", "run_id")

    @cached_property
    def _run_spans(self) -> dict[int, tuple[int, int]]:
        spans = self.all_runs.with_row_index().group_by("source_id").agg(pl.min("index"), pl.len())
        return {source_id: (start, length) for source_id, start, length in spans.iter_rows()}

    @cached_property
    def _tombstones(self) -> dict[int, list[Tombstone]]:
        tombstones = defaultdict(list)
        for source_id, *rest in self._read("tombstones").iter_rows():
            tombstones[source_id].append(Tombstone(0, *rest))
        return tombstones


def stem(path: str) -> str:
    """What is left of a path when a log is rotated, numbered, dated or gzipped."""
    return _ROTATION.sub("", path)
