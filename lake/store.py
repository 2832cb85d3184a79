"""Putting sources and their runs into a lake, and taking them out."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from typing import Any

import polars as pl

from lake.change import Change
from lake.labels import relabel, storable, to_json
from lake.records import Source
from lake.rows import Rows, value_frames
from lake.schema import RUN_TABLES, TABLES, conform


@dataclass(frozen=True)
class Entry:
    """A source's rows, ready to commit.

    With `replaces`, that source's rows go. With `extends`, they stay, and a run whose key is already there is
    continued. Either way the source and its runs keep their ids, and what `lake relabel` set, other than `labelled`.
    """

    source: Source
    rows: Rows
    replaces: int | None = None
    extends: int | None = None
    labelled: Collection[str] = ()


def store(lake: Change, entries: Sequence[Entry]) -> list[int]:
    """Add the entries to the change, and return their source ids."""
    earlier = _earlier_runs(lake, [i for entry in entries if (i := entry.replaces or entry.extends)])
    remove_sources(lake, [entry.replaces for entry in entries if entry.replaces])
    lake.delete("sources", [entry.extends for entry in entries if entry.extends])
    now = datetime.now(UTC).replace(tzinfo=None)
    sources, runs, parts = [], [], []
    for entry in entries:
        source_id = entry.replaces or entry.extends or lake.allot(1)[0]
        sources.append(source := _source_row(entry.source) | {"source_id": source_id, "ingested_at": now})
        shared = {"source_id": source_id, "path": source["path"], "experiment": source["experiment"]}
        own = [_run_row(lake, row | shared, earlier.get((source_id, row["key"])), entry) for row in entry.rows.runs]
        parts.append((entry.rows, [row["run_id"] for row in own]))
        runs += own
    lake.delete("runs", [row["run_id"] for row in runs if (row["source_id"], row["key"]) in earlier])
    lake.append("sources", pl.DataFrame(sources, schema=TABLES["sources"]))
    lake.append("runs", pl.DataFrame(runs, schema=TABLES["runs"]))
    for table, frame in value_frames(parts):
        append_values(lake, table, frame)
    return [source["source_id"] for source in sources]


def append_values(lake: Change, table: str, frame: pl.DataFrame) -> None:
    """Append to a table of values, and keep `contents` in step."""
    lake.append(table, frame)
    counts = frame.group_by(pl.selectors.by_name("run_id", "metric", require_all=False)).len("count")
    lake.append("contents", conform("contents", counts.with_columns(view=pl.lit(table))))


def remove_runs(lake: Change, run_ids: Collection[int]) -> None:
    for table in RUN_TABLES:
        lake.delete(table, run_ids)


def remove_sources(lake: Change, source_ids: Collection[int]) -> None:
    if source_ids:
        remove_runs(lake, lake.read("runs").filter(pl.col("source_id").is_in(list(source_ids)))["run_id"].to_list())
        lake.delete("sources", source_ids)


def _earlier_runs(lake: Change, source_ids: list[int]) -> dict[tuple[int, str], dict[str, Any]]:
    if not source_ids:
        return {}
    rows = lake.read("runs").filter(pl.col("source_id").is_in(source_ids)).iter_rows(named=True)
    return {(row["source_id"], row["key"]): row for row in rows}


def _source_row(source: Source) -> dict[str, Any]:
    row = {field.name: getattr(source, field.name) for field in fields(source)}
    texts = {"path": storable(source.path), "experiment": storable(source.experiment)}
    return row | texts | {"details": to_json(source.details)}


def _run_row(lake: Change, row: dict[str, Any], earlier: dict[str, Any] | None, entry: Entry) -> dict[str, Any]:
    if earlier is None:
        return row | {"run_id": lake.allot(1)[0]}
    row["run_id"] = earlier["run_id"]
    if entry.extends:
        row["started_at"] = earlier["started_at"] or row["started_at"]
    changes = {k: v for k, v in json.loads(earlier["relabelled"] or "{}").items() if k not in entry.labelled}
    return relabel(row, changes) if changes else row
