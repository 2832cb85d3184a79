"""One all-or-nothing change to a lake.

    with change(folder) as lake:
        lake.append("runs", frame)

New rows go to new files, which no reader knows until the manifest is replaced.
"""

from __future__ import annotations

import os
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path

import filelock
import polars as pl

from benchlake.errors import LakeError
from benchlake.lake import manifest as manifests
from benchlake.lake import views
from benchlake.lake.manifest import DATA, Manifest
from benchlake.lake.migrations import FORMAT_VERSION, columns_since
from benchlake.lake.schema import TABLES, Row, id_column
from benchlake.lake.stored import files, sweeping
from benchlake.metrics import Direction

FILE_ROWS = 1_000_000
FILE_BYTES = 128 * 2**20  # in memory; it is trials that reach this first
SMALL_ROWS = 100_000
SMALL_BYTES = 2**19  # on disk; a file of long trials may be full with few rows, and must not be merged for ever
MAX_SMALL_FILES = 16
UNDO_DAYS = 7
LOCK_WAIT_S = 600


class Change:
    """A lake while its lock is held."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder = folder
        self.manifest = manifest
        self.changed = False
        self.with_catalog = True
        self.on_delete: Callable[[str, pl.DataFrame], None] | None = None  # is shown the rows that go
        self._pending: dict[str, list[pl.DataFrame]] = {table: [] for table in TABLES}
        self._load: dict[str, Counter[str]] = {table: Counter() for table in TABLES}  # the size of what is pending
        self._written: set[str] = set()
        self._retired: dict[str, list[str]] = {table: [] for table in TABLES}

    def allot(self, count: int) -> range:
        """Ids, for sources, runs and changes alike, that this lake has never used."""
        self.manifest.next_id += count
        return range(self.manifest.next_id - count, self.manifest.next_id)

    def read(self, table: str) -> pl.DataFrame:
        """All of a table, as this change has left it so far. For the small ones: sources, runs and contents."""
        return pl.concat([read_table(self.folder, self.manifest, table), *self._pending[table]])

    def append(self, table: str, frame: pl.DataFrame) -> None:
        if frame.schema != TABLES[table]:
            raise ValueError(f"these are not the columns of {table}: {frame.schema}")
        if frame.is_empty():
            return
        self.changed = True
        self._pending[table].append(frame)
        load = self._load[table]
        load.update(rows=frame.height, bytes=int(frame.estimated_size()))
        if load["rows"] >= FILE_ROWS or load["bytes"] >= FILE_BYTES:
            self._flush(table)

    def delete(self, table: str, ids: Collection[int]) -> None:
        """Drop the rows that have these ids in their first column, by rewriting the files that hold them."""
        if not ids:
            return
        wanted = sorted(ids)
        doomed = pl.col(id_column(table)).is_in(wanted)

        def rest_of(frame: pl.DataFrame) -> pl.DataFrame:
            if self.on_delete:
                self.on_delete(table, frame.filter(doomed))
            return frame.remove(doomed)

        for path in self.manifest.files_holding(table, wanted):
            rest = rest_of(files.read(self.folder, path))
            if rest.height < self.manifest.files[path].rows:
                self._replace(table, path, rest)
        self._pending[table] = [rest_of(frame) for frame in self._pending[table]]

    def put(self, table: str, rows: Sequence[Row]) -> None:
        """Write rows in place of any that have their ids."""
        self.delete(table, [row[id_column(table)] for row in rows])
        self.append(table, pl.DataFrame(rows, schema=TABLES[table]))

    def rows(self, table: str, column: str, ids: Collection[int]) -> list[Row]:
        """The rows of a small table that have one of these ids in `column`."""
        return self.read(table).filter(pl.col(column).is_in(list(ids))).to_dicts() if ids else []

    def forget_changes(self, change_ids: Collection[int]) -> None:
        """Take changes out of the log, with what was kept to undo them."""
        self.delete("changes", change_ids)
        self.delete("undo", change_ids)
        self.manifest.oldest_change_at = min(self.read("changes")["at"], default=None)

    def revive_retired(self) -> None:
        """Say that rows of retired files may be written again, so that a lake without its manifest has them once."""
        for path in self.manifest.retired:
            self._retired[files.table_of(path)].append(path)

    def set_directions(self, directions: Mapping[str, Direction]) -> None:
        """Store which way is better for these metrics, and for no other."""
        self.changed |= directions != self.manifest.directions
        self.manifest.directions = dict(directions)

    def small_files(self, table: str, scale: int = 1) -> list[list[str]]:
        """Each stretch of small files. Only neighbours are merged, because a run's values must keep their order."""

        def is_small(path: str) -> bool:
            facts = self.manifest.files[path]
            return facts.rows < scale * SMALL_ROWS and facts.bytes < scale * SMALL_BYTES

        stretches = [list(paths) for small, paths in groupby(self.manifest.tables[table], is_small) if small]
        return [paths for paths in stretches if len(paths) > 1]

    def merge_files(self, table: str, paths: Sequence[str]) -> None:
        """Rewrite these neighbouring files as few."""
        self._flush(table)
        live = self.manifest.tables[table]
        later = live[live.index(paths[-1]) + 1 :]
        del live[len(live) - len(later) :]
        for path in list(paths):
            frame = files.read(self.folder, path)
            self.retire(table, path)
            self.append(table, frame)
        self._flush(table)
        live += later

    def retire(self, table: str, path: str) -> None:
        self.changed = True
        self.manifest.tables[table].remove(path)
        del self.manifest.files[path]
        if path not in self._written:  # a reader may know it
            self.manifest.retired[path] = time.time()
        self._retired[table].append(path)

    def _replace(self, table: str, path: str, rest: pl.DataFrame) -> None:
        live = self.manifest.tables[table]
        place = live.index(path)
        self.retire(table, path)
        if not rest.is_empty():
            live.insert(place, self._write(table, rest))

    def _flush(self, table: str) -> None:
        if self._pending[table]:
            frame, self._pending[table] = pl.concat(self._pending[table]), []
            self._load[table].clear()
            self.manifest.tables[table] += [self._write(table, part) for part in frame.iter_slices(FILE_ROWS)]

    def _write(self, table: str, frame: pl.DataFrame) -> str:
        path, facts = files.write(self.folder, table, frame, self._retired[table])
        self.manifest.files[path] = facts
        self._written.add(path)
        return path

    def _expire(self) -> None:
        since = undoable_since()
        if (self.manifest.oldest_change_at or since) < since:
            self.forget_changes(self.read("changes").filter(pl.col("at") < since)["change_id"].to_list())

    def _commit(self) -> None:
        manifest = self.manifest
        # The sources come last, so that among the files of a killed writer they vouch for all the others.
        for table in reversed(TABLES):
            self._flush(table)
            if columns_since(manifest.format_version, table) and manifest.tables[table]:
                self.merge_files(table, manifest.tables[table])
            stretches = self.small_files(table)
            if sum(len(paths) - 1 for paths in stretches) >= MAX_SMALL_FILES:
                for paths in stretches:
                    self.merge_files(table, paths)
        manifest.format_version = FORMAT_VERSION
        manifest.version += 1
        wanted = self.with_catalog and views.may_have_catalog(self.folder, manifest)
        catalog = views.write_catalog(self.folder, manifest) if wanted else None
        publish(self.folder, manifest)
        # The change stands from here on. If this step fails, the next command finds lake.duckdb stale and mends it.
        if catalog:
            with suppress(OSError):
                views.install_catalog(self.folder, catalog)


@contextmanager
def change(folder: Path) -> Iterator[Change]:
    """Hold the lake's lock, starting the lake if need be, and commit at the end unless there was an error."""
    folder = folder.absolute()
    manifests.read(folder)  # refuses a folder that is no lake, before anything is made in it
    with locked(folder):
        manifest = manifests.read(folder)
        if manifest is None:
            # First of all, so that Parquet files without a manifest always mean damage, and are left alone.
            publish(folder, manifest := manifests.empty())
        sweeping.prepare(folder, manifest)  # first, because a full disk needs the space
        started = Change(folder, manifest)
        try:
            started._expire()
            yield started
            if started.changed:
                started._commit()
        finally:
            with suppress(OSError, LakeError):  # by the manifest on disk: only that says whether the commit was made
                sweeping.clear_up(folder, manifests.require(folder), started._written)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other writers out, and put what goes wrong with the disk into words."""
    try:
        (folder / DATA).mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(folder / manifests.LOCK, timeout=LOCK_WAIT_S):
            yield
    except filelock.Timeout as error:
        raise LakeError(f"Another benchlake has been writing to {folder} for {LOCK_WAIT_S} s.", "Try again.") from error
    except OSError as error:
        raise LakeError(
            f"Cannot write to the lake {folder}: {error.strerror or error}. Nothing was changed.",
            "Free some disk space or make the folder writable, or name another lake.",
        ) from error


def publish(folder: Path, manifest: Manifest) -> None:
    draft = folder / DATA / f"manifest-{os.urandom(8).hex()}.tmp"
    draft.write_bytes(manifest.encode())
    _sync(draft)
    _sync(folder / DATA)
    os.replace(draft, folder / manifests.NAME)
    with suppress(OSError):  # too late to say that nothing was changed
        _sync(folder)


def read_table(folder: Path, manifest: Manifest, table: str) -> pl.DataFrame:
    return pl.concat([pl.DataFrame(schema=TABLES[table]), *(files.read(folder, p) for p in manifest.tables[table])])


def undoable_since() -> float:
    return time.time() - UNDO_DAYS * 86_400


def _sync(path: Path) -> None:
    if os.name == "nt" and path.is_dir():  # Windows cannot open a folder
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
