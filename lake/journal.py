"""Writing a change to the lake's log, with what it takes to undo it. `upkeep.reversal` reads this back.

    with change(folder) as lake, undoable(lake, "remove"):
        ...

Of the small tables, the rows that went and those that came are kept. Of the values, those that went are kept, and
for those that came it is enough to know their places: a series only ever grows at its end.
"""

from __future__ import annotations

import io
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from benchlake.lake.change import Change
from benchlake.lake.labels import storable
from benchlake.lake.schema import SOURCE_TABLES, TABLES, VALUE_TABLES
from benchlake.lake.secrets import masked
from benchlake.lake.stored.lineage import new_version
from benchlake.lake.values import among
from benchlake.notices import some

ChangeKind = Literal["remove", "replace", "relabel", "merge"]

ROW_TABLES = (*SOURCE_TABLES, "runs", "versions", "tombstones")
WENT, CAME = "went {}", "came {}"
ADDED = "added"  # for each run, view and metric: the places from `start` up to `end` of the values that came
DIRECTIONS = "directions"  # those that came
_SERIES = ["run_id", "view", "metric"]


@dataclass
class LogNote:
    """What the log says of a change. Without a `subject`, it names the paths of the runs."""

    subject: str = ""
    batch: str = field(default_factory=new_version)


@contextmanager
def undoable(lake: Change, kind: ChangeKind, note: LogNote | None = None) -> Iterator[None]:
    """Log what the block does to the lake, if anything."""
    note = note or LogNote()
    change_id = lake.allot(1)[0]
    before = {table: lake.read(table) for table in (*ROW_TABLES, "contents")}
    directions = dict(lake.manifest.directions)
    cleared: set[int] = set()

    def keep(part: str, frame: pl.DataFrame) -> None:
        if frame.height:
            frame.write_parquet(buffer := io.BytesIO(), compression_level=1)
            lake.append("undo", pl.DataFrame([(change_id, part, buffer.getvalue())], TABLES["undo"], orient="row"))

    def keep_values(table: str, frame: pl.DataFrame) -> None:
        if table in VALUE_TABLES:
            cleared.update(frame["run_id"].unique())
            keep(WENT.format(table), frame)

    lake.on_delete = keep_values
    yield
    lake.on_delete = None

    after = {table: lake.read(table) for table in before}
    differences = {}
    for table in ROW_TABLES:
        differences[WENT.format(table)] = _minus(before[table], after[table])
        differences[CAME.format(table)] = _minus(after[table], before[table])
    new_directions = [item for item in lake.manifest.directions.items() if item[0] not in directions]
    differences[DIRECTIONS] = pl.DataFrame(new_directions, ["metric", "better"], orient="row")
    # A merge that only learns of versions changes nothing that a user can see, and there is nothing to take back.
    if not any(frame.height for part, frame in differences.items() if not part.endswith("versions")):
        return
    for part, frame in differences.items():
        keep(part, frame)
    keep(ADDED, _added(before["contents"].remove(among("run_id", cleared)), after["contents"]))
    went, came = differences[WENT.format("runs")], differences[CAME.format("runs")]
    runs = came if kind == "merge" or went.is_empty() else went
    subject = note.subject or _paths([runs, differences[WENT.format("sources")]])
    now = time.time()
    row = (change_id, note.batch, now, kind, runs.height, storable(masked(subject)))
    lake.append("changes", pl.DataFrame([row], TABLES["changes"], orient="row"))
    lake.manifest.oldest_change_at = lake.manifest.oldest_change_at or now


def _minus(rows: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    return rows.join(others, rows.columns, how="anti", nulls_equal=True, maintain_order="left")


def _added(before: pl.DataFrame, after: pl.DataFrame) -> pl.DataFrame:
    starts, ends = before.group_by(_SERIES).agg(start=pl.sum("count")), after.group_by(_SERIES).agg(end=pl.sum("count"))
    spans = ends.join(starts, _SERIES, how="left", nulls_equal=True).with_columns(pl.col("start").fill_null(0))
    return spans.filter(pl.col("end") > pl.col("start"))


def _paths(frames: Iterable[pl.DataFrame]) -> str:
    return some(sorted({path for frame in frames for path in frame["path"].unique()}))
