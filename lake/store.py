"""Putting sources and their runs into a lake."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from typing import Any

import polars as pl

from benchlake.lake.change import Change
from benchlake.lake.given import Given, with_given
from benchlake.lake.labels import relabel_again, storable, to_json
from benchlake.lake.records import Source
from benchlake.lake.removal import remove_for_good, remove_runs
from benchlake.lake.rows import Rows, value_frames
from benchlake.lake.schema import SOURCE_TABLES, TABLES, Row, conform
from benchlake.lake.stored.lineage import new_version, stretch_and_step, versions_in
from benchlake.lake.values import Frames, among

__all__ = ["Entry", "PlannedRuns", "append_values", "remove_runs", "store"]

_SOURCE_FIELDS = [field.name for field in fields(Source)]


@dataclass(frozen=True)
class PlannedRuns:
    """In place of `Rows`, from a caller that has worked out each run's labels and the stored run that it continues.

    `runs` are rows of `runs`, with no `run_id` where they are new. In `values`, a `run_id` is a place in `runs`.
    The `cleared` runs first lose the values that they have, and go altogether unless they are among `runs`.
    """

    runs: Sequence[Row]
    values: Frames = ()
    cleared: Collection[int] = ()


@dataclass(frozen=True)
class Entry:
    """A source's rows, ready to commit. `given` has the labels that a user gave to all of them.

    With `extends`, that source's rows stay, and a run whose key is there already is continued under the new labels.
    With `replaces`, that source is removed. Either way, what `lake relabel` set on a run holds for the one with its
    key, unless that label is now given another value.

    `rereads` says that the replaced source was the same file, so that `merge` takes this for its next version. The
    runs whose marks are `kept_out` were removed from it, and stay out. A process that extends a source again and
    again gives one random `writer` each time, so that the source's record of its versions does not grow.
    """

    source: Source
    rows: Rows | PlannedRuns
    replaces: int | None = None
    extends: int | None = None
    given: Given = field(default_factory=dict)
    rereads: bool = False
    kept_out: Collection[str] = ()
    writer: str = ""


def store(lake: Change, entries: Sequence[Entry]) -> list[int]:
    """Add the entries to the change, and return their source ids."""
    again = [source_id for entry in entries if (source_id := entry.replaces or entry.extends)]
    before = {row["source_id"]: row for table in SOURCE_TABLES for row in lake.rows(table, "source_id", again)}
    stored = sorted(lake.rows("runs", "source_id", again), key=lambda run: run["run_id"])
    of_format_1 = {run["run_id"] for run in stored if not run["given"]}
    stored = [with_given(run, before[run["source_id"]]) for run in stored]
    latest = {(run["source_id"], run["mark"]): run for run in stored}
    cleared = {run_id for entry in entries if isinstance(entry.rows, PlannedRuns) for run_id in entry.rows.cleared}
    source_ids = [entry.extends or lake.allot(1)[0] for entry in entries]
    _keep_versions(lake, entries, source_ids, before)
    remove_for_good(lake, (), [entry.replaces for entry in entries if entry.replaces])
    remove_runs(lake, cleared)
    extended = {entry.extends for entry in entries if entry.extends}
    lake.delete("removed_sources", extended)

    now = datetime.now(UTC).replace(tzinfo=None)
    # Their source is about to forget what they were given.
    runs = {r["run_id"]: r for r in stored if r["run_id"] in of_format_1 - cleared and r["source_id"] in extended}
    sources, run_ids = [], []
    for entry, source_id in zip(entries, source_ids, strict=True):
        stretch = _stretch(entry)
        version = f"{stretch}.{lake.manifest.version}" if stretch else new_version()
        source = _source_row(entry, before.get(source_id))
        source |= {"source_id": source_id, "ingested_at": now, "versions": version}
        own = list(_run_rows(lake, entry, source, latest))
        sources.append(source)
        run_ids.append([run["run_id"] if run else None for run in own])
        runs.update((run["run_id"], run) for run in own if run)
    lake.put("sources", sources)
    lake.put("runs", list(runs.values()))
    # A run that was read in pieces may have failed only in its last. One that is continued keeps all it measured.
    failed = {run_id for run_id, run in runs.items() if run["status"] == "failed"} - {r["run_id"] for r in stored}
    for table, frame in _values(entries, run_ids):
        append_values(lake, table, without_failed(table, frame, failed))
    return source_ids


def append_values(lake: Change, table: str, frame: pl.DataFrame) -> None:
    """Append to a table of values, and keep `contents` in step."""
    lake.append(table, frame)
    counts = frame.group_by(pl.selectors.by_name("run_id", "metric", require_all=False)).len("count")
    lake.append("contents", conform("contents", counts.with_columns(view=pl.lit(table))))


def without_failed(table: str, frame: pl.DataFrame, failed: Collection[int]) -> pl.DataFrame:
    """A failed run has no samples and no summaries."""
    return frame.remove(among("run_id", failed)) if failed and table in ("samples", "summaries") else frame


def inherit_relabels(run: Row, earlier: Row) -> Row:
    """The run with what `lake relabel` set on an earlier one, other than the labels that it was given anew."""
    before = json.loads(earlier["given"])
    return relabel_again(run, earlier, but=[k for k, v in json.loads(run["given"]).items() if before.get(k) != v])


def _keep_versions(lake: Change, entries: Sequence[Entry], ids: Sequence[int], before: Mapping[int, Row]) -> None:
    """Versions that are no longer current go to a table of their own, so that a source's row does not grow."""
    heirs = {e.replaces: source_id for e, source_id in zip(entries, ids, strict=True) if e.replaces and e.rereads}
    rows: list[tuple[Any, ...]] = [
        tuple((row | {"source_id": heirs[row["source_id"]]}).values())
        for row in lake.rows("versions", "source_id", heirs)
    ]
    lake.delete("versions", heirs)
    for old_id, new_id in (heirs | {entry.extends: entry.extends for entry in entries if entry.extends}).items():
        rows += [(new_id, *version) for version in (versions_in(before[old_id]) if old_id in before else ())]
    going_on = set(map(_stretch, entries))
    rows = [row for row in rows if stretch_and_step(row[1])[0] not in going_on]
    lake.append("versions", pl.DataFrame(rows, TABLES["versions"], orient="row"))


def _stretch(entry: Entry) -> str | None:
    return f"{entry.writer}-{entry.extends}" if entry.writer and entry.extends else None


def _source_row(entry: Entry, before: Row | None) -> Row:
    source = entry.source
    return {name: getattr(source, name) for name in _SOURCE_FIELDS} | {
        "path": storable(source.path),
        "experiment": storable(source.experiment),
        "details": to_json(source.details),
        "absent": before["absent"] if before else to_json(dict.fromkeys(entry.kept_out, True)),
    }


def _run_rows(lake: Change, entry: Entry, source: Row, latest: Mapping[tuple[int, str], Row]) -> Iterator[Row | None]:
    """A row of `runs` for each of the entry's, or None for one that stays out."""
    place = {"source_id": source["source_id"], "path": source["path"], "version": source["versions"]}
    labels = {"experiment": source["experiment"], "given": to_json(entry.given)}
    for row in entry.rows.runs:
        if row["mark"] in entry.kept_out:
            yield None
            continue
        if isinstance(entry.rows, Rows):
            row = row | labels
            if earlier := latest.get((entry.replaces or entry.extends or 0, row["mark"])):
                row = inherit_relabels(row, earlier)
                if entry.extends:
                    row |= {"run_id": earlier["run_id"], "started_at": earlier["started_at"] or row["started_at"]}
        yield row | place | {"run_id": row.get("run_id") or lake.allot(1)[0]}


def _values(entries: Sequence[Entry], run_ids: Sequence[Sequence[int | None]]) -> Frames:
    pairs = [(entry.rows, ids) for entry, ids in zip(entries, run_ids, strict=True)]
    yield from value_frames([(rows, ids) for rows, ids in pairs if isinstance(rows, Rows)])
    for rows, ids in pairs:
        for table, frame in rows.values if isinstance(rows, PlannedRuns) else ():
            ours = pl.Series(ids, dtype=pl.Int64).gather(frame["run_id"])
            yield table, frame.with_columns(run_id=ours).drop_nulls("run_id")
