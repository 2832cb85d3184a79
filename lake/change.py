"""One all-or-nothing change to a lake.

    with change(folder) as lake:
        lake.append("runs", frame)

New rows go to new files, which no reader knows until the manifest is replaced.
"""

from __future__ import annotations

import os
import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock
import polars as pl

from benchlake.errors import DamagedFile, LakeError
from benchlake.lake import manifest as manifests
from benchlake.lake import views
from benchlake.lake.manifest import DATA, Manifest
from benchlake.lake.migrations import FORMAT_VERSION, columns_since
from benchlake.lake.schema import TABLES, id_column
from benchlake.lake.stored import files
from benchlake.metrics import Direction

FILE_ROWS = 1_000_000
FILE_BYTES = 128 * 2**20  # in memory; it is trials that reach this first
SMALL_ROWS = 100_000
SMALL_BYTES = 2**19  # on disk; a file of long trials may be full with few rows, and must not be merged for ever
MAX_SMALL_FILES = 16
RETIRED_FOR_S = 600
LOCK_WAIT_S = 600


class Change:
    """A lake while its lock is held."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder = folder
        self.manifest = manifest
        self.changed = False
        self.with_catalog = True
        self._pending: dict[str, list[pl.DataFrame]] = {table: [] for table in TABLES}
        self._load: dict[str, Counter[str]] = {table: Counter() for table in TABLES}  # the size of what is pending
        self._written: set[str] = set()
        self._retired: dict[str, list[str]] = {table: [] for table in TABLES}

    def allot(self, count: int) -> range:
        """Ids, for sources and runs alike, that this lake has never used."""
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
        """Drop the rows of these runs (for `sources`, these sources), by rewriting the files that hold them."""
        if not ids:
            return
        wanted = sorted(ids)
        kept = ~pl.col(id_column(table)).is_in(wanted)
        self._pending[table] = [frame.filter(kept) for frame in self._pending[table]]
        for path in list(self.manifest.tables[table]):
            facts = self.manifest.files[path]
            first = bisect_left(wanted, facts.min_id)
            if first < len(wanted) and wanted[first] <= facts.max_id:
                rest = files.read(self.folder, path).filter(kept)
                if rest.height < facts.rows:
                    self._replace(table, path, rest)

    def set_directions(self, directions: Mapping[str, Direction]) -> None:
        """Store which way is better for these metrics, and for no other."""
        self.changed |= directions != self.manifest.directions
        self.manifest.directions = dict(directions)

    def small_files(self, table: str, scale: int = 1) -> list[str]:
        live = {path: self.manifest.files[path] for path in self.manifest.tables[table]}
        return [path for path, f in live.items() if f.rows < scale * SMALL_ROWS and f.bytes < scale * SMALL_BYTES]

    def merge_files(self, table: str, paths: Collection[str]) -> None:
        """Rewrite these files as few."""
        self._flush(table)
        for path in list(paths):
            frame = files.read(self.folder, path)
            self.retire(table, path)
            self.append(table, frame)
        self._flush(table)

    def retire(self, table: str, path: str) -> None:
        self.changed = True
        self.manifest.tables[table].remove(path)
        del self.manifest.files[path]
        if path in self._written:  # no reader has ever known it
            self._written.remove(path)
        else:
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

    def _migrate(self) -> None:
        for table in TABLES:
            if columns_since(self.manifest.format_version, table):
                self.merge_files(table, [path for path in self.manifest.tables[table] if path not in self._written])
        self.manifest.format_version = FORMAT_VERSION

    def _commit(self) -> None:
        manifest = self.manifest
        self._migrate()
        for table in TABLES:
            self._flush(table)
            if len(small := self.small_files(table)) > MAX_SMALL_FILES:
                self.merge_files(table, small)
        manifest.retired = _recently_retired(manifest)
        manifest.version += 1
        catalog = views.write_catalog(self.folder, manifest) if self.with_catalog else None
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
            # First of all, so that Parquet files without a manifest always mean damage, and are never swept away.
            publish(folder, manifest := manifests.empty())
        present = _present(folder)
        # If one is missing, the manifest may be older than the files, and the sweep would delete the only copies.
        if missing := manifest.files.keys() - present:
            raise DamagedFile(folder / min(missing), "missing")
        _sweep(folder, manifest, present)  # first, because a full disk needs the space
        try:
            started = Change(folder, manifest)
            yield started
            if started.changed:
                started._commit()
        finally:
            with suppress(OSError, LakeError):  # by the manifest on disk: only that says whether the commit was made
                _sweep(folder, manifests.require(folder), _present(folder))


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


def _sweep(folder: Path, manifest: Manifest, present: Collection[str]) -> None:
    """Delete the files that were retired long ago, and those of unfinished changes."""
    for path in set(present) - manifest.files.keys() - _recently_retired(manifest).keys():
        if path.endswith(".tmp") or (path.endswith(".parquet") and files.table_of(path) in TABLES):
            with suppress(OSError):
                os.unlink(folder / path)


def _present(folder: Path) -> set[str]:
    return {f"{DATA}/{name}" for name in os.listdir(folder / DATA)}


def _recently_retired(manifest: Manifest) -> dict[str, float]:
    since = time.time() - RETIRED_FOR_S
    return {path: at for path, at in manifest.retired.items() if at > since}


def _sync(path: Path) -> None:
    if os.name == "nt" and path.is_dir():  # Windows cannot open a folder
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
