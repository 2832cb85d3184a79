"""Committing what has been read, many files at a time, while other processes may be writing too.

Files are read without the lake's lock. If another writer has been there since, each is checked under the lock, and
one whose source it has touched is handed back to be decided again.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from benchlake.ingest.outcome import Outcome
from benchlake.ingest.sources.content import FileContent
from benchlake.ingest.sources.finding import InputFile
from benchlake.ingest.sources.index import SourceIndex, StoredSource
from benchlake.lake import manifest as manifests
from benchlake.lake.change import Change, change
from benchlake.lake.journal import ChangeKind, LogNote, undoable
from benchlake.lake.labels import to_json
from benchlake.lake.removal import remove_for_good
from benchlake.lake.schema import SOURCE_TABLES
from benchlake.lake.store import Entry, store

COMMIT_WEIGHT = 4_000_000  # samples held in memory before a commit


@dataclass(frozen=True, slots=True)
class Pending:
    """What is to be written for a file: an `entry`, the removal of `source`, or just what is remembered of it.

    An entry with an `outcome` is first compared with other files, and loses what they have unless it `is_kept`.
    """

    file: InputFile
    content: FileContent
    source: StoredSource | None
    entry: Entry | None = None
    logged: ChangeKind | None = None
    outcome: Outcome | None = None
    is_kept: bool = False


@dataclass
class Committer:
    """`screen` has the last word on what is written. `overtaken` gathers the files that have to be decided again."""

    folder: Path
    index: SourceIndex
    note: LogNote
    dry_run: bool
    screen: Callable[[list[Pending], SourceIndex], list[Pending]] | None = None
    overtaken: list[InputFile] = field(default_factory=list)
    _pending: list[Pending] = field(default_factory=list)
    _weight: int = 0
    _commits: int = 0

    def add(self, pending: Pending, weight: int) -> None:
        self._pending.append(pending)
        self._weight += weight
        if self._weight > COMMIT_WEIGHT:
            self.commit()

    def commit(self) -> None:
        pending, self._pending, self._weight = self._pending, [], 0
        if pending and self.screen:
            manifest = manifests.read(self.folder) if self._commits else None
            pending = self.screen(pending, SourceIndex(self.folder, manifest) if manifest else self.index)
        if not pending or self.dry_run:
            return
        with change(self.folder) as lake:
            # After another writer's commit this count stays behind for good, so every later commit looks again.
            if lake.manifest.version != self.index.manifest.version + self._commits:
                pending = self._still_valid(pending, SourceIndex(lake.folder, lake.manifest))
            kinds: tuple[ChangeKind | None, ...] = ("replace", "relabel", None)
            for kind in kinds:
                if some := [each for each in pending if each.logged == kind]:
                    with undoable(lake, kind, self.note) if kind else nullcontext():
                        _write(lake, some)
        self._commits += lake.changed

    def _still_valid(self, pending: list[Pending], now: SourceIndex) -> list[Pending]:
        before = self.index
        touched = {
            i for i, source in now.by_id.items() if i not in before.by_id or source.versions != before.by_id[i].versions
        }

        def is_valid(each: Pending) -> bool:
            related = [*now.at(each.file.location), *now.by_digest.get(each.content.sha256, ())]
            if not touched.isdisjoint(source.source_id for source in related):
                return False
            if each.source is None:
                return True
            source = now.by_id.get(each.source.source_id)
            return bool(
                source
                and source.source_id not in touched
                and _ids_and_labels(now, source) == _ids_and_labels(before, each.source)
            )

        valid = []
        for each in pending:
            valid.append(each) if is_valid(each) else self.overtaken.append(each.file)
        return valid


def _ids_and_labels(index: SourceIndex, source: StoredSource) -> list[tuple[int, str | None]]:
    return [(run["run_id"], run["relabelled"]) for run in index.runs(source)]


def _write(lake: Change, pending: list[Pending]) -> None:
    bare = {each.source.source_id: each for each in pending if each.source and not each.entry}
    remove_for_good(lake, (), [source_id for source_id, each in bare.items() if each.logged])
    for table in SOURCE_TABLES:
        rows = lake.rows(table, "source_id", [source_id for source_id, each in bare.items() if not each.logged])
        lake.put(table, [row | _remembered(bare[row["source_id"]].source) for row in rows])
    if entries := [each.entry for each in pending if each.entry]:
        stored = zip(store(lake, entries), entries, strict=True)
        # A duplicate is remembered as what was removed is, so it stays out whatever becomes of the original.
        remove_for_good(lake, (), [source_id for source_id, entry in stored if entry.source.details.get("same_as")])


def _remembered(source: StoredSource | None) -> dict[str, object]:
    """It is no new version, since no run changes."""
    assert source
    unpacked = {"unpacked_sha256": source.unpacked_sha256, "unpacked_bytes": source.unpacked_bytes}
    return unpacked | {"details": to_json(source.details.as_mapping())}
