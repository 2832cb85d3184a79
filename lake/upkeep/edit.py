"""Relabelling and removing runs, and compacting files."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from benchlake.errors import DamagedFile, UsageError
from benchlake.lake.change import change
from benchlake.lake.journal import LogNote, undoable
from benchlake.lake.labels import RELABELLED_COLUMNS, device_name, param_value, relabel, storable
from benchlake.lake.manifest import DATA
from benchlake.lake.records import Param
from benchlake.lake.removal import remove_for_good
from benchlake.lake.schema import TABLES
from benchlake.lake.secrets import masked_value
from benchlake.lake.stored import files
from benchlake.lake.upkeep.undo import LoggedChange, logged_changes
from benchlake.lake.views import RUN_COLUMNS

_PREFIX = "params."


def parse_changes(pairs: Mapping[str, str]) -> dict[str, Param | None]:
    """`K=V` as typed, for `relabel_runs`. A name that is no column is a parameter, and an empty value unsets."""
    changes: dict[str, Param | None] = {}
    for typed, text in pairs.items():
        name, value = storable(typed.strip()), storable(text.strip())
        column = name.lower()
        if column == "experiment" and not value:
            raise UsageError("Every run belongs to an experiment.", "Give it another name, as in experiment=old.")
        if column in RELABELLED_COLUMNS:
            changes[column] = (device_name(value) if column == "device" else value) or None
        elif column in (*RUN_COLUMNS, "status", "error") or column.startswith("env.") or column in ("", _PREFIX):
            raise UsageError(
                f"'{name}' cannot be set.",
                f"Set {', '.join(RELABELLED_COLUMNS)}, or a parameter, as in params.threads=4.",
            )
        else:
            changes[_PREFIX + name.removeprefix(_PREFIX)] = param_value(value) if value else None
    return changes


def relabel_runs(folder: Path, run_ids: Collection[int], changes: Mapping[str, Param | None]) -> int:
    """Set or unset labels, which then outlast a new reading of the source. Returns how many runs there were."""
    shown = {name: "" if value is None else value for name, value in masked_value(changes).items()}
    words = ", ".join(f"{name.removeprefix(_PREFIX)}={value}" for name, value in shown.items())
    with change(folder) as lake, undoable(lake, "relabel", LogNote(words)):
        runs = lake.rows("runs", "run_id", run_ids)
        lake.put("runs", [relabel(run, changes) for run in runs])
    return len(runs)


def remove(folder: Path, run_ids: Collection[int]) -> int:
    """Remove runs, so that neither `ingest` nor `merge` brings them back unasked. Returns how many there were."""
    with change(folder) as lake, undoable(lake, "remove"):
        return remove_for_good(lake, run_ids)


def remove_sources(folder: Path, source_ids: Collection[int]) -> int:
    """Remove sources with whatever runs they have, even none. Returns how many sources there were."""
    with change(folder) as lake, undoable(lake, "remove"):
        count = len(lake.rows("sources", "source_id", source_ids))
        remove_for_good(lake, (), source_ids)
    return count


@dataclass(frozen=True)
class Compacted:
    """The numbers of live files. After a purge, also the changes that can no longer be undone, and the space freed."""

    files_before: int
    files_after: int
    lost: Sequence[LoggedChange]
    freed_bytes: int


def compact(folder: Path, purge: bool = False) -> Compacted:
    """Rewrite each table's short files as few.

    With `purge`, delete at once all that is kept for undoing changes, and for readers that have an older state open.
    """
    with change(folder) as lake:
        manifest, lost = lake.manifest, []
        before, size = len(manifest.files), _size(folder)
        if purge:
            with suppress(DamagedFile):  # a purge is also the way to be rid of a damaged log
                lost = logged_changes(lake.read("changes"))
            for path in [*manifest.tables["changes"], *manifest.tables["undo"]]:
                lake.retire(files.table_of(path), path)
            manifest.oldest_change_at = None
        for table in TABLES:
            for paths in lake.small_files(table, scale=5):
                lake.merge_files(table, paths)
        if purge and manifest.retired:
            manifest.retired, lake.changed = dict.fromkeys(manifest.retired, 0.0), True
    return Compacted(before, len(manifest.files), lost, max(size - _size(folder), 0))


def _size(folder: Path) -> int:
    size = 0
    for path in (folder / DATA).iterdir():
        with suppress(FileNotFoundError):  # another writer's draft
            size += path.stat().st_size
    return size
