"""The results of files, stored or about to be, in one form in which they can be compared."""

from __future__ import annotations

import math
import os
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from benchlake.ingest.sources.index import SourceIndex
from benchlake.lake.labels import to_json
from benchlake.lake.rows import Rows, value_frames
from benchlake.lake.schema import TABLES, Row
from benchlake.lake.store import Entry, without_failed
from benchlake.lake.values import Frames, among

NO_VALUE = "none"  # the metric of the one row that stands for a run without values, such as a failed one

_READ = ("host", "tool", "model", "device", "params", "status", "started_at")
_RUNS = pl.Schema({name: TABLES["runs"][name] for name in (*_READ, "given", "run_id")} | {"file": pl.Int64()})
_ROWS = {"run_id": pl.Int64, "metric": pl.String, "statistic": pl.String, "round": pl.Int64, "value": pl.Float64}
_AS_ROWS = {
    "samples": {"statistic": pl.lit("")},
    "summaries": {},
    "telemetry": {"statistic": pl.col("sensor"), "round": pl.lit(0)},
    "layers": {"metric": pl.lit("layer_s"), "statistic": pl.lit(""), "round": pl.lit(0), "value": pl.col("time_s")},
    "trials": {
        "metric": pl.lit("mean_cost_s"),
        "statistic": pl.col("workload"),
        "round": pl.lit(0),
        "value": pl.col("mean_cost_s"),
    },
}
_SAVED_AS = r'"saved_as": ?"(?:[^"\\]|\\.)*",?'

ValueId = tuple[int, int]  # a run's id, and the value's `turn` among that run's


@dataclass
class Overlap:
    """The values of a new file that the `holders` have too. `fuller_than` has those of them with less detail."""

    values: set[ValueId] = field(default_factory=set)
    holders: list[int] = field(default_factory=list)
    fuller_than: list[int] = field(default_factory=list)


class Results:
    """A stored file is known by its source's id, and `entries[n]` by `~n`. The entries' runs have negative ids too.

    The stored sources that are `gone` with this commit are left out.
    """

    def __init__(self, index: SourceIndex, entries: Sequence[Entry], gone: Collection[int]) -> None:
        self.index, self.entries, self.gone = index, entries, gone
        self.run_ids: list[range] = []
        for entry in entries:
            first = self.run_ids[-1].stop if self.run_ids else -1
            self.run_ids.append(range(first, first - len(entry.rows.runs), -1))

    @cached_property
    def runs(self) -> pl.DataFrame:
        """With a `configuration`, which is equal for runs that differ at most in their file's name and folder."""
        rows: list[Row] = [run for entry in self.entries for run in entry.rows.runs]
        columns = {name: [run[name] for run in rows] for name in _READ}
        givens = [to_json(entry.given) if entry.given else "{}" for entry in self.entries]
        files = [place for place, ids in enumerate(self.run_ids) for _ in ids]
        columns["given"] = [run.get("given") or givens[place] for run, place in zip(rows, files, strict=True)]
        columns |= {"run_id": list(range(-1, ~len(rows), -1)), "file": [~place for place in files]}
        stored = self.index.all_runs.rename({"source_id": "file"}).remove(among("file", self.gone)).select(*_RUNS)
        return pl.concat([stored, pl.DataFrame(columns, _RUNS)]).with_columns(
            configuration=pl.struct(
                *("host", "tool", "model", "device", "started_at"),
                pl.col("params").str.replace(_SAVED_AS, ""),
                pl.col("given").str.json_path_match("$.experiment"),
            ).hash()
        )

    def values(self, runs: pl.DataFrame) -> pl.DataFrame:
        """A row for each value of these of `self.runs`, in order, with its `turn`, `file` and `configuration`."""
        wanted = set(runs["run_id"])
        ids = [[i if i in wanted else None for i in self.run_ids[~file]] for file in new_files(runs)]
        entries = [self.entries[~file] for file in new_files(runs)]
        failed = runs.filter(pl.col("run_id") < 0, status="failed")["run_id"].to_list()
        new = frames_of(entries, ids, failed)
        stored = self.index.frames([i for i in wanted if i > 0])
        parts = [as_rows(table, frame) for frames in (stored, new) for table, frame in frames]
        rows = pl.concat([pl.DataFrame(schema=_ROWS), *parts])
        empty = runs.join(rows, "run_id", "anti").select(
            "run_id", metric=pl.lit(NO_VALUE), statistic="status", round=pl.lit(0, pl.Int64), value=pl.lit(1.0)
        )
        rows = pl.concat([rows, empty]).with_columns(turn=pl.int_range(pl.len()).over("run_id"))
        return rows.join(runs.select("run_id", "file", "configuration"), "run_id", maintain_order="left")

    def path(self, file: int) -> str:
        return self.entries[~file].source.path if file < 0 else self.index.by_id[file].location.path

    def folder(self, file: int) -> str:
        return self.path(file).rpartition(os.sep)[0]

    def is_one_file(self, file: int, other: int) -> bool:
        """What a file has gained is new, even where it equals the file's older values."""
        return file == other or other == self.entries[~file].extends


def new_files(runs: pl.DataFrame) -> list[int]:
    return runs.filter(pl.col("file") < 0)["file"].unique(maintain_order=True).to_list()


def frames_of(entries: Sequence[Entry], ids: Sequence[Sequence[int | None]], failed: Collection[int]) -> Frames:
    """The entries' values under these ids of their runs."""
    pairs = [(entry.rows, own) for entry, own in zip(entries, ids, strict=True)]
    for table, frame in value_frames([(rows, own) for rows, own in pairs if isinstance(rows, Rows)]):
        yield table, without_failed(table, frame, failed)
    for rows, own in pairs:
        for table, frame in () if isinstance(rows, Rows) else rows.values:
            run_ids = pl.Series(own, dtype=pl.Int64).gather(frame["run_id"])
            yield table, frame.with_columns(run_id=run_ids).drop_nulls("run_id")


def as_rows(table: str, frame: pl.DataFrame) -> pl.DataFrame:
    rows = frame.with_columns(**_AS_ROWS[table]).select(*_ROWS).cast(pl.Schema(_ROWS))
    return rows.with_columns(pl.col("value", "round").fill_null(0), pl.col("statistic").fill_null(""))


def last_digit(value: float) -> float:
    """What one step of a number's last digit is worth: 0.01 for 4.25. A change of unit leaves noise past the ninth."""
    if not (value and math.isfinite(value)):
        return math.inf
    digits, _, exponent = f"{abs(value):.8e}".partition("e")
    return 10.0 ** max(int(exponent) - len(digits.rstrip("0")) + 2, sys.float_info.min_10_exp)
