"""Getting runs back from files that the manifest does not know, as after an older manifest was restored."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from benchlake.errors import DamagedFile
from benchlake.lake import manifest as manifests
from benchlake.lake.change import change, read_table
from benchlake.lake.given import Given
from benchlake.lake.journal import LogNote, undoable
from benchlake.lake.manifest import DATA, Manifest
from benchlake.lake.stored import files, sweeping
from benchlake.lake.upkeep.merge import MergePlan
from benchlake.lake.upkeep.merging.states import LakeState


@dataclass(frozen=True)
class UnknownFiles:
    """Files that were found together, and lie in `folder`. `runs` counts those that they would add to the lake.

    `labels` are those of values that have been read again since under others. Only these files still have them.
    """

    folder: Path
    count: int
    runs: int
    labels: Sequence[Given]


def survey(folder: Path, manifest: Manifest, is_sound: bool) -> list[UnknownFiles]:
    """The files that were set aside, and those that the next writer will set aside. Nothing is changed.

    A damaged lake cannot say what it has already, and then all their runs are counted.
    """
    found, lake = [], LakeState(folder, manifest if is_sound else manifests.empty())
    for home, paths in _finds(folder, manifest):
        plan = _plan(lake, home, paths)
        runs = plan.summary.added + plan.summary.updated
        found.append(UnknownFiles(home / DATA, len(paths), runs, plan.labels_left_behind()))
    return found


def restore(folder: Path, into: Path | None = None) -> int:
    """Add what the lake's unknown files hold to the lake, or to another. Returns the runs added or extended."""
    manifests.require(folder)
    if into is None:
        with change(folder):  # sets them aside, so that they lie still from here on
            pass
    runs, note = 0, LogNote("files that were set aside")
    for home, paths in _finds(folder, manifests.require(folder)):
        with change(into or folder) as lake, undoable(lake, "merge", note):
            plan = _plan(LakeState(lake.folder, lake.manifest), home, paths)
            plan.apply(lake)
        runs += plan.summary.added + plan.summary.updated
    return runs


def _finds(folder: Path, manifest: Manifest) -> Iterator[tuple[Path, list[str]]]:
    finds = [(home, files.present(home)) for home in sweeping.set_aside_folders(folder)]
    return ((home, paths) for home, paths in [*finds, (folder, sweeping.unknown_files(folder, manifest))] if paths)


def _plan(lake: LakeState, home: Path, paths: Sequence[str]) -> MergePlan:
    """The files are merged as a lake is. A commit writes its sources last, so one that was cut short offers none."""
    other = LakeState(home, _manifest_of(home, paths))
    with_values = set(read_table(home, other.manifest, "contents")["run_id"])
    for source in other.sources:
        # A file that was rewritten also holds older runs, whose values are in files that the lake still has.
        source.runs = [run for run in source.runs if run["run_id"] in with_values or run["status"] == "failed"]
    return MergePlan(lake, other, [source for source in other.sources if source.runs and not source.removed], True)


def _manifest_of(home: Path, paths: Sequence[str]) -> Manifest:
    manifest, live = manifests.empty(), set(paths) - files.superseded(home, paths)
    for path in filter(live.__contains__, files.present(home)):
        with suppress(DamagedFile):
            table = files.table_of(path)
            manifest.files[path] = files.facts(table, files.read(home, path), (home / path).stat().st_size)
            manifest.tables[table].append(path)
    return manifest
