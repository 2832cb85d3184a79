"""Undoing one commit, from what `journal` kept of it, without touching what has been stored since."""

from __future__ import annotations

import io
import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

import polars as pl

from benchlake.lake.change import Change
from benchlake.lake.given import labels_of, last_given, relabels_of, remembering, with_labels
from benchlake.lake.journal import ADDED, CAME, DIRECTIONS, WENT
from benchlake.lake.labels import RELABELLED_COLUMNS, to_json
from benchlake.lake.schema import SOURCE_TABLES, TABLES, VALUE_TABLES, Row, conform
from benchlake.lake.store import append_values
from benchlake.lake.stored import files
from benchlake.lake.stored.lineage import absent_marks
from benchlake.lake.values import Frames, among

_LABEL_COLUMNS = (*RELABELLED_COLUMNS, "params", "relabelled", "given")


class Reversal:
    """A run or a source that has another version than the commit left has been added to since."""

    def __init__(self, lake: Change, change_id: int) -> None:
        self._lake, self._change_id = lake, change_id
        self._parts = defaultdict(list)
        for path in lake.manifest.files_holding("undo", [change_id]):
            for _, part, rows in files.read(lake.folder, path).filter(change_id=change_id).iter_rows():
                self._parts[part].append(rows)

    def apply(self) -> None:
        written = self._runs(with_values=self._values())
        gone_on = self._sources(written)
        self._rows("tombstones", ())
        self._rows("versions", gone_on)
        for went in self._frames(WENT.format("versions")):
            self._lake.append("versions", went)
        came = {row for frame in self._frames(DIRECTIONS) for row in frame.rows()}
        self._lake.set_directions(dict(item for item in self._lake.manifest.directions.items() if item not in came))

    def _values(self) -> set[int]:
        """Put back the values that went, ahead of any that came later. Returns those runs that now have values."""
        lake = self._lake
        spans = [span for frame in self._frames(ADDED) for span in frame.to_dicts()]
        restored = {i for table in VALUE_TABLES for f in self._frames(WENT.format(table)) for i in f["run_id"].unique()}
        staying: list[tuple[str, pl.DataFrame]] = []
        trim = _Trimmer(spans)
        lake.on_delete = lambda table, frame: staying.append((table, trim(table, frame)))
        touched = restored | {span["run_id"] for span in spans}
        for table in VALUE_TABLES:
            lake.delete(table, touched)
        lake.on_delete = None
        lake.delete("contents", touched)
        went: Frames = ((table, frame) for table in VALUE_TABLES for frame in self._frames(WENT.format(table)))
        for frames in (went, staying):
            for table, frame in frames:
                append_values(lake, table, frame)
        return restored | {run_id for _, frame in staying for run_id in frame["run_id"].unique()}

    def _runs(self, with_values: set[int]) -> list[Row]:
        """Returns the runs that the commit wrote."""
        went, came = (self._by_id(side.format("runs"), "run_id") for side in (WENT, CAME))
        now = {r["run_id"]: r for r in self._lake.rows("runs", "source_id", {r["source_id"] for r in came.values()})}
        rows = {i: run for i, run in went.items() if i in now or i in with_values or i not in came}
        for run_id in came.keys() & went.keys() & now.keys():
            if now[run_id]["version"] != came[run_id]["version"]:
                rows[run_id] = now[run_id] | {name: went[run_id][name] for name in _LABEL_COLUMNS}
        parents = {(came[i]["source_id"], came[i]["mark"]): i for i in sorted(came.keys() & went.keys())}
        for run_id, run in now.items():
            is_later = run_id > self._change_id and run_id not in came
            if is_later and (parent := parents.get((run["source_id"], run["mark"]))):
                rows[run_id] = _without_inherited(run, went[parent], came[parent])
        self._lake.delete("runs", came.keys() - went.keys() - with_values)
        self._lake.put("runs", list(rows.values()))
        return list(came.values())

    def _sources(self, written: Sequence[Row]) -> set[int]:
        """Returns the sources that have gone on since. They stay as they are, but lack what the commit brought."""
        lake = self._lake
        went, came = (
            {i: (t, row) for t in SOURCE_TABLES for i, row in self._by_id(side.format(t), "source_id").items()}
            for side in (WENT, CAME)
        )
        ids = went.keys() | came.keys()
        now = {row["source_id"]: row for table in SOURCE_TABLES for row in lake.rows(table, "source_id", ids)}
        with_runs = {run["source_id"] for run in lake.rows("runs", "source_id", ids)}
        gone_on = {i for i in came.keys() & now.keys() if now[i]["versions"] != came[i][1]["versions"]}
        gone_on -= came.keys() - went.keys() - with_runs
        lacking: dict[int, dict[str, bool]] = defaultdict(dict)
        for run in written:
            lacking[run["source_id"]][run["mark"]] = False
        rows, replaced = dict(went), {_place(row): row for _, row in went.values()}
        for i in gone_on:
            table = "sources" if i in with_runs or i not in went else went[i][0]
            row = now[i] | {"absent": to_json(lacking[i] | absent_marks(now[i]))}
            before = went[i][1] if i in went else replaced.get(_place(came[i][1]))
            rows[i] = (table, _without_given(row, before, came[i][1]) if before else row)
        for table in SOURCE_TABLES:
            lake.delete(table, ids)
            lake.put(table, [row for home, row in rows.values() if home == table])
        for table in ("versions", "tombstones"):
            lake.delete(table, ids - rows.keys())
        return gone_on

    def _rows(self, table: str, spared: Collection[int]) -> None:
        """Take out the rows that came, other than those of the `spared` sources."""
        for came in self._frames(CAME.format(table)):
            came = came.remove(among("source_id", spared))
            ids = came["source_id"].unique().to_list()
            rest = self._lake.read(table).filter(among("source_id", ids))
            self._lake.delete(table, ids)
            self._lake.append(table, rest.join(came, came.columns, "anti", nulls_equal=True, maintain_order="left"))

    def _frames(self, part: str) -> Iterator[pl.DataFrame]:
        return (pl.read_parquet(io.BytesIO(rows)) for rows in self._parts[part])

    def _by_id(self, part: str, column: str) -> dict[int, Row]:
        return {row[column]: row for frame in self._frames(part) for row in frame.to_dicts()}


class _Trimmer:
    """Takes the values that a commit added out of their runs' values, as those pass by in their order."""

    def __init__(self, spans: Sequence[Row]) -> None:
        self._spans = {(span["run_id"], span["view"], span["metric"]): span for span in spans}
        self._passed = Counter[tuple[int, str, str | None]]()

    def __call__(self, table: str, frame: pl.DataFrame) -> pl.DataFrame:
        series = conform("contents", frame.select(pl.selectors.by_name("run_id", "metric", require_all=False)))
        doomed: list[int] = []
        for run_id, metric, rows in series.with_row_index().group_by("run_id", "metric").agg("index").iter_rows():
            passed = self._passed[key := (run_id, table, metric)]
            self._passed[key] += len(rows)
            if span := self._spans.get(key):
                doomed += rows[max(span["start"] - passed, 0) : max(span["end"] - passed, 0)]
        return frame.with_row_index().remove(among("index", doomed)).select(TABLES[table].names())


def _place(source: Row) -> tuple[str | None, ...]:
    """Where its file was last seen."""
    return tuple(json.loads(source["details"]).get("location") or (source["machine"], source["path"]))


def _without_given(source: Row, before: Row, after: Row) -> Row:
    """A file remembers its last labels for the values that it gains. It forgets those that are taken back."""
    now, old, new = (json.loads(last_given(row)) for row in (source, before, after))
    names = {name for name, value in new.items() if now.get(name) == value != old.get(name)}
    kept = {name: value for name, value in now.items() if name not in names}
    return remembering(source, kept | {name: old[name] for name in names & old.keys()}) if names else source


def _without_inherited(run: Row, before: Row, after: Row) -> Row:
    """A run that began after its forerunner was relabelled took those labels from it, and loses them with it."""
    old, own = relabels_of(before), relabels_of(run)
    names = [k for k, value in relabels_of(after).items() if own.get(k, ...) == value != old.get(k, ...)]
    labels = labels_of(before) | {"note": before["note"]}
    remembered = {k: v for k, v in own.items() if k not in names} | {k: old[k] for k in names if k in old}
    return with_labels(run, {name: labels.get(name) for name in names}) | {"relabelled": to_json(remembered)}
