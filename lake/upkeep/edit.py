"""Relabelling and removing runs, and compacting files."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path

import polars as pl

from benchlake.errors import UsageError
from benchlake.lake import store
from benchlake.lake.change import Change, change
from benchlake.lake.labels import RELABELLED_COLUMNS, device_name, param_value, relabel, storable
from benchlake.lake.records import Param
from benchlake.lake.schema import TABLES
from benchlake.lake.stored.lineage import Lineage
from benchlake.lake.views import RUN_COLUMNS

_PREFIX = "params."


def parse_changes(pairs: Mapping[str, str]) -> dict[str, Param | None]:
    """`K=V` as typed, for `relabel_runs`. A name that is no column is a parameter, and an empty value unsets."""
    changes: dict[str, Param | None] = {}
    for typed, text in pairs.items():
        name, value = storable(typed.strip()), storable(text.strip())
        column = name.lower()
        if column == "experiment" and not value:
            raise UsageError("Every run belongs to an experiment. Give it another name, as in experiment=old.")
        if column in RELABELLED_COLUMNS:
            changes[column] = (device_name(value) if column == "device" else value) or None
        elif column in (*RUN_COLUMNS, "status", "error") or column.startswith("env.") or column in ("", _PREFIX):
            raise UsageError(
                f"'{name}' cannot be set. Set {', '.join(RELABELLED_COLUMNS)}, or a parameter, as in params.threads=4."
            )
        else:
            changes[_PREFIX + name.removeprefix(_PREFIX)] = param_value(value) if value else None
    return changes


def relabel_runs(folder: Path, run_ids: Collection[int], changes: Mapping[str, Param | None]) -> int:
    """Set or unset labels, which then outlast a new reading of the source. Returns how many runs there were."""
    with change(folder) as lake:
        runs = _runs(lake, run_ids)
        store.put_rows(lake, "runs", [relabel(run, changes) for run in runs])
    return len(runs)


def remove(folder: Path, run_ids: Collection[int]) -> int:
    """Remove runs, and return how many there were.

    A source goes with its last run, so its file can be read again. One that stays remembers what it lost, so that
    neither `ingest` nor `merge` brings that back unasked.
    """
    with change(folder) as lake:
        runs = _runs(lake, run_ids)
        marks: dict[int, dict[str, bool]] = defaultdict(dict)
        for run in runs:
            marks[run["source_id"]][run["mark"]] = True
        store.remove_runs(lake, run_ids)
        staying = {run["source_id"] for run in store.rows_of(lake, "runs", marks)}
        lake.delete("sources", marks.keys() - staying)
        sources = store.rows_of(lake, "sources", staying)
        for source in sources:
            source.update(Lineage.of(source).without(marks[source["source_id"]]).columns())
        store.put_rows(lake, "sources", sources)
    return len(runs)


def remove_sources(folder: Path, source_ids: Collection[int]) -> int:
    """Remove sources with whatever runs they have, even none. Returns how many sources there were."""
    with change(folder) as lake:
        count = len(store.rows_of(lake, "sources", source_ids))
        store.remove_sources(lake, source_ids)
    return count


def compact(folder: Path) -> tuple[int, int]:
    """Rewrite each table's short files as few. Returns the number of live files before and after."""
    with change(folder) as lake:
        before = len(lake.manifest.files)
        for table in TABLES:
            if len(short := lake.small_files(table, scale=5)) > 1:
                lake.merge_files(table, short)
    return before, len(lake.manifest.files)


def _runs(lake: Change, run_ids: Collection[int]) -> list[store.Row]:
    return lake.read("runs").filter(pl.col("run_id").is_in(list(run_ids))).to_dicts()
