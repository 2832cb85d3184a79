"""What `merge`, `export` and `check` share: carrying runs from one lake's files into another."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from benchlake.errors import LakeError
from benchlake.lake import manifest as manifests
from benchlake.lake.change import Change, change
from benchlake.lake.labels import to_json
from benchlake.lake.schema import VALUE_TABLES, Row
from benchlake.lake.store import append_values
from benchlake.lake.stored import files
from benchlake.lake.stored.lineage import absent_marks


def copy_values(
    lake: Change,
    origin: Path,
    tables: Mapping[str, Sequence[str]],
    ids: Mapping[int, int],
    edit: Callable[[pl.DataFrame], pl.DataFrame] = lambda frame: frame,
) -> None:
    """Append the values of the runs that `ids` gives an id in `lake`, one of the origin's files at a time."""
    if not ids:
        return
    renumbered = pl.col("run_id").replace_strict(dict(ids), default=None, return_dtype=pl.Int64)
    for table in VALUE_TABLES:
        for path in tables[table]:
            frame = files.read(origin, path).with_columns(renumbered).drop_nulls("run_id")
            append_values(lake, table, edit(frame))


def lacking(sources: pl.DataFrame, runs: pl.DataFrame) -> list[Row]:
    """The sources, each with a note that it lacks some of these runs, which a later `merge` may then bring."""
    marks = dict(runs.group_by("source_id").agg("mark").iter_rows())
    return [
        source | {"absent": to_json(dict.fromkeys(marks.get(source["source_id"], ()), False) | absent_marks(source))}
        for source in sources.iter_rows(named=True)
    ]


@contextmanager
def new_lake(folder: Path, origin: Path, next_id: int) -> Iterator[Change]:
    """A change that starts a lake in which the origin's ids can stay. It has no `lake.duckdb`, which holds paths."""
    if folder.resolve().is_relative_to(origin.resolve()):
        raise LakeError(f"{folder} is inside the lake that is being copied.", "Name a folder outside it.")
    manifest = manifests.read(folder, "Name a new or empty folder.")
    if manifest and manifest.version:
        raise LakeError(f"{folder} is a lake already.", "Name a new folder, or add to this one with `lake merge`.")
    with change(folder) as lake:
        lake.with_catalog = False
        lake.allot(max(next_id - lake.manifest.next_id, 0))
        yield lake
