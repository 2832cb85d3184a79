"""`manifest.json`: the only record of which Parquet files are live. Replacing it is the commit."""

from __future__ import annotations

import os
import re
from bisect import bisect_left
from collections.abc import Sequence
from pathlib import Path

import msgspec

from benchlake.errors import DamagedFile, LakeError
from benchlake.lake.columns import COLUMNS
from benchlake.lake.migrations import FORMAT_VERSION, tables_of
from benchlake.metrics import Direction

NAME = "manifest.json"
LOCK = "lake.lock"
DATA = "data"
# What a folder may hold and still become a lake: the traces of a start that was cut short, and of file browsers.
_HARMLESS = {LOCK, DATA, ".DS_Store", "Thumbs.db", "desktop.ini", ".gitkeep", ".gitignore", "lost+found"}


class FileFacts(msgspec.Struct, frozen=True):
    """A live file's size, and the range of its ids, which spares a change from opening most files."""

    rows: int
    bytes: int
    min_id: int
    max_id: int


class Manifest(msgspec.Struct):
    """`tables` has every table of today, even where `format_version` is older."""

    format_version: int
    lake_id: str
    version: int
    next_id: int
    tables: dict[str, list[str]]
    files: dict[str, FileFacts]
    retired: dict[str, float]  # no longer live, but kept a while for readers that still use them
    directions: dict[str, Direction] = {}  # which way is better, for the metrics of which a user has said so
    oldest_change_at: float | None = None  # of those that can be undone, which spares a writer from reading the log
    private_place: str | None = None  # an export's `views.place`, if that is in a home folder

    def rows(self, table: str) -> int:
        return sum(self.files[path].rows for path in self.tables[table])

    def files_holding(self, table: str, sorted_ids: Sequence[int]) -> list[str]:
        """The live files whose range of ids takes in one of these."""

        def may_hold(path: str) -> bool:
            first = bisect_left(sorted_ids, self.files[path].min_id)
            return first < len(sorted_ids) and sorted_ids[first] <= self.files[path].max_id

        return list(filter(may_hold, self.tables[table]))

    def encode(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self), indent=1)


class _Version(msgspec.Struct):
    format_version: int


def empty() -> Manifest:
    return Manifest(FORMAT_VERSION, os.urandom(8).hex(), 0, 1, {table: [] for table in COLUMNS}, {}, {})


def read(folder: Path, remedy: str = "Name a new or empty folder for the lake.") -> Manifest | None:
    """The folder's manifest, or None where a lake could be started. Any other folder is refused."""
    try:
        try:
            return _decode(folder, (folder / NAME).read_bytes())
        except FileNotFoundError:
            obstacle = _obstacle(folder, remedy)
            if obstacle and (folder / NAME).exists():  # another process has just started this lake
                return read(folder)
    except OSError as error:
        raise LakeError(f"Cannot open the lake {folder}: {error.strerror}.", remedy) from error
    if obstacle:
        raise obstacle
    return None


def require(folder: Path) -> Manifest:
    """The manifest of a lake that must be there."""
    manifest = read(folder)
    if manifest is None:
        raise LakeError(
            f"There is no lake at {folder.absolute()}.", "Start one by ingesting or measuring, or name another folder."
        )
    return manifest


def _decode(folder: Path, text: bytes) -> Manifest:
    try:
        version = msgspec.json.decode(text, type=_Version).format_version
        if version > FORMAT_VERSION:
            raise LakeError(
                f"The lake {folder} has format {version}, and this benchlake knows up to {FORMAT_VERSION}. "
                "It was left untouched.",
                "Upgrade benchlake to open it.",
            )
        manifest = msgspec.json.decode(text, type=Manifest)
        _validate(manifest)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise DamagedFile(folder / NAME, f"damaged ({error})") from error
    manifest.tables = {table: manifest.tables.get(table, []) for table in COLUMNS}
    return manifest


def _validate(manifest: Manifest) -> None:
    """A writer sets aside what the manifest leaves out, and a reader may open what it names, so it must add up."""
    if manifest.format_version < 1 or manifest.tables.keys() != tables_of(manifest.format_version):
        raise ValueError("its version or its tables are wrong")
    if sorted(path for paths in manifest.tables.values() for path in paths) != sorted(manifest.files):
        raise ValueError("its tables and its files disagree")
    for table, paths in manifest.tables.items():
        for path in paths:
            if not re.fullmatch(rf"{DATA}/{table}-[0-9a-f-]+\.parquet", path):
                raise ValueError(f"{path} is no file of this lake")
            if manifest.files[path].max_id >= manifest.next_id:
                raise ValueError("its next id is already in use")


def _obstacle(folder: Path, remedy: str) -> LakeError | None:
    """Why a folder without a manifest must be left alone."""
    if not folder.exists():
        return None
    if any(path.name.partition("-")[0] in COLUMNS for path in (folder / DATA).glob("*-*.parquet")):
        return DamagedFile(folder / NAME, "missing")
    others = [entry.name for entry in folder.iterdir() if entry.name not in _HARMLESS]
    others += [f"{DATA}/{entry.name}" for entry in (folder / DATA).glob("*") if entry.suffix != ".tmp"]
    if others:
        return LakeError(
            f"{folder} is not a lake: it has no {NAME}, and holds other things, such as {min(others)}. "
            "It was left untouched.",
            remedy,
        )
    return None
