"""Taking runs and sources out of a lake, so that they stay out."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial

import polars as pl

from benchlake.lake.change import Change
from benchlake.lake.given import with_given
from benchlake.lake.manifest import Manifest
from benchlake.lake.schema import RUN_TABLES, TABLES, VALUE_TABLES, Row
from benchlake.lake.stored import files
from benchlake.lake.values import RunValues, among


def stored_values(read: Callable[[str], pl.DataFrame], manifest: Manifest, runs: Iterable[Row]) -> RunValues:
    """These runs' values, as the manifest has them now. `read` reads one of its files."""
    runs = list(runs)
    ids = sorted(run["run_id"] for run in runs)
    paths = [(table, path) for table in VALUE_TABLES for path in manifest.files_holding(table, ids)]

    def frames() -> Iterator[tuple[str, pl.DataFrame]]:
        return ((table, read(path).filter(among("run_id", ids))) for table, path in paths)

    return RunValues(runs, frames)


def remove_for_good(lake: Change, run_ids: Collection[int], source_ids: Collection[int] = ()) -> int:
    """Remove runs, and sources with all their runs, and leave tombstones. Returns how many runs there were.

    A source also goes with its last run. The runs must not have gained values in this change.
    """
    if not (run_ids or source_ids):
        return 0
    runs = lake.read("runs").filter(among("run_id", run_ids) | among("source_id", source_ids)).to_dicts()
    touched = {*source_ids, *(run["source_id"] for run in runs)}
    sources = {source["source_id"]: source for source in lake.rows("sources", "source_id", touched)}
    runs = [with_given(run, sources[run["source_id"]]) for run in runs]
    tombstones = stored_values(partial(files.read, lake.folder), lake.manifest, runs).tombstones()
    unended = {source_id for source_id, source in sources.items() if json.loads(source["details"]).get("unended")}
    tombstones = [tombstone._replace(may_be_cut=tombstone.source_id in unended) for tombstone in tombstones]
    lake.append("tombstones", pl.DataFrame(tombstones, TABLES["tombstones"], orient="row"))
    remove_runs(lake, [run["run_id"] for run in runs])
    gone = sources.keys() - {run["source_id"] for run in lake.rows("runs", "source_id", touched)}
    lake.delete("sources", gone)
    lake.put("removed_sources", [_remembered(sources[source_id]) for source_id in sorted(gone)])
    return len(runs)


def remove_runs(lake: Change, run_ids: Collection[int]) -> None:
    """Remove runs without a trace."""
    for table in RUN_TABLES:
        lake.delete(table, run_ids)


def _remembered(source: Row) -> Row:
    """A file's details say how to read what it gains. Those of a capture, such as its command line, are of no use."""
    return source | {"details": "{}"} if source["kind"] == "capture" else source
