"""Putting sources and their runs into a lake, and taking them out."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from typing import Any

import polars as pl

from benchlake.lake.change import Change
from benchlake.lake.labels import relabel_again, storable, to_json
from benchlake.lake.records import Source
from benchlake.lake.rows import Rows, value_frames
from benchlake.lake.schema import RUN_TABLES, TABLES, conform, id_column
from benchlake.lake.stored.lineage import Lineage

Row = dict[str, Any]


@dataclass(frozen=True)
class Entry:
    """A source's rows, ready to commit.

    With `replaces`, that source's rows go. With `extends`, they stay, and a run whose key is already there is
    continued. Either way the source and its runs keep their ids, and what `lake relabel` set, other than `labelled`.
    Runs that `lake remove` took out of a file stay out as it grows, unless the user asked to read it `afresh`.
    """

    source: Source
    rows: Rows
    replaces: int | None = None
    extends: int | None = None
    labelled: Collection[str] = ()
    afresh: bool = False


def store(lake: Change, entries: Sequence[Entry]) -> list[int]:
    """Add the entries to the change, and return their source ids."""
    again = [source_id for entry in entries if (source_id := entry.replaces or entry.extends)]
    earlier_sources = {row["source_id"]: row for row in rows_of(lake, "sources", again)}
    earlier_runs = {(row["source_id"], row["mark"]): row for row in rows_of(lake, "runs", again)}
    replaced = {entry.replaces for entry in entries}
    remove_runs(lake, [row["run_id"] for row in earlier_runs.values() if row["source_id"] in replaced])
    now = datetime.now(UTC).replace(tzinfo=None)
    sources: list[Row] = []
    runs: list[Row] = []
    parts = []
    for entry in entries:
        source_id = entry.replaces or entry.extends or lake.allot(1)[0]
        lineage = _lineage(entry, earlier_sources.get(source_id))
        source = _source_row(entry.source) | lineage.columns() | {"source_id": source_id, "ingested_at": now}
        shared = {name: source[name] for name in ("source_id", "path", "experiment")} | {"version": lineage.current}
        own = {
            row["mark"]: _run_row(lake, row | shared, earlier_runs.get((source_id, row["mark"])), entry)
            for row in entry.rows.runs
            if row["mark"] not in lineage.absent
        }
        parts.append((entry.rows, [own.get(row["mark"], {}).get("run_id") for row in entry.rows.runs]))
        sources.append(source)
        runs += own.values()
    put_rows(lake, "sources", sources)
    put_rows(lake, "runs", runs)
    failed = pl.col("run_id").is_in([run["run_id"] for run in runs if run["status"] == "failed"])
    for table, frame in value_frames(parts):
        # A run that came in pieces may have failed only in its last.
        append_values(lake, table, frame.remove(failed) if table in ("samples", "summaries") else frame)
    return [source["source_id"] for source in sources]


def rows_of(lake: Change, table: str, source_ids: Collection[int]) -> list[Row]:
    """These sources' rows of `sources` or `runs`."""
    return lake.read(table).filter(pl.col("source_id").is_in(list(source_ids))).to_dicts() if source_ids else []


def put_rows(lake: Change, table: str, rows: Sequence[Row]) -> None:
    """Write rows of `sources` or `runs`, in place of any that have their ids."""
    lake.delete(table, [row[id_column(table)] for row in rows])
    lake.append(table, pl.DataFrame(rows, schema=TABLES[table]))


def append_values(lake: Change, table: str, frame: pl.DataFrame) -> None:
    """Append to a table of values, and keep `contents` in step."""
    lake.append(table, frame)
    counts = frame.group_by(pl.selectors.by_name("run_id", "metric", require_all=False)).len("count")
    lake.append("contents", conform("contents", counts.with_columns(view=pl.lit(table))))


def remove_runs(lake: Change, run_ids: Collection[int]) -> None:
    for table in RUN_TABLES:
        lake.delete(table, run_ids)


def remove_sources(lake: Change, source_ids: Collection[int]) -> None:
    remove_runs(lake, [row["run_id"] for row in rows_of(lake, "runs", source_ids)])
    lake.delete("sources", source_ids)


def _lineage(entry: Entry, earlier: Row | None) -> Lineage:
    """A source goes on being itself as it grows or is read again. With other content it starts anew."""
    new = entry.source
    fingerprint = new.details.get("fingerprint")
    if earlier is None:
        return Lineage().then(fingerprint)
    before = Lineage.of(earlier)
    if entry.extends:
        measured = {row["mark"] for row in entry.rows.runs}
        return Lineage(before.versions, {m: r for m, r in before.absent.items() if m not in measured}).then(None)
    same_bytes = new.sha256 is not None and new.sha256 == earlier["sha256"]
    grown = not entry.afresh and (new.bytes or 0) > (earlier["bytes"] or 0)
    if not (same_bytes or grown):
        return Lineage().then(fingerprint)
    return Lineage(before.versions, {} if entry.afresh else dict.fromkeys(before.removed, True)).then(fingerprint)


def _source_row(source: Source) -> Row:
    row = {field.name: getattr(source, field.name) for field in fields(source)}
    texts = {"path": storable(source.path), "experiment": storable(source.experiment)}
    return row | texts | {"details": to_json(source.details)}


def _run_row(lake: Change, row: Row, earlier: Row | None, entry: Entry) -> Row:
    if earlier is None:
        return row | {"run_id": lake.allot(1)[0]}
    row["run_id"] = earlier["run_id"]
    if entry.extends:
        row["started_at"] = earlier["started_at"] or row["started_at"]
    return relabel_again(row, earlier, but=entry.labelled)
