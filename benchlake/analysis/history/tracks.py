"""Each series' value at each of its commits, and the steps in those values."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from benchlake.analysis.groups import Groups
from benchlake.analysis.history.detector import detect
from benchlake.analysis.history.noise import Floats, Places
from benchlake.analysis.history.reach import SHORTEST
from benchlake.analysis.history.steps import Detected
from benchlake.analysis.history.timeline import Timeline
from benchlake.analysis.statistics.values import Values, round_means

# Series that differ in one of these ran in different jobs.
OF_A_MACHINE = ("host", "machine", "runner", "os", "platform", "arch", "suite", "environment", "experiment")
_SPARSEST = 0.1  # series that share fewer of their commits than this have little to say of each other


@dataclass(frozen=True)
class Track:
    """A series' `values` at the `places` of a timeline. `offset` is its first row in `measured`."""

    group_id: int
    machine: int
    offset: int
    places: Places
    values: Floats

    @property
    def size(self) -> float | None:
        """Values are judged by their logarithms or, where one is 0 or less, as fractions of this."""
        if self.values.min() > 0:
            return None
        return float(np.median(np.abs(self.values[self.values != 0]))) if self.values.any() else 1.0

    @property
    def scaled(self) -> Floats:
        return self.values / size if (size := self.size) else np.log(self.values)

    def unscaled(self, scaled: Floats) -> Floats:
        if not (size := self.size):
            return np.exp(scaled)
        return np.where(np.abs(scaled) < 1e-3, 0, scaled * size)


def measured(groups: Groups, line: Timeline, warmup: int) -> pl.DataFrame:
    """A row for each `group_id` and `place`, in order: the median of its rounds' means as `value`, and `run_ids`."""
    rounds = round_means(Values(groups, warmup)).join(line.runs, "run_id")
    rows = rounds.group_by("group_id", "place").agg(value=pl.median("mean"), run_ids=pl.col("run_id").unique().sort())
    return rows.filter(pl.col("value").is_finite()).sort("group_id", "place")


def tracks_of(groups: Groups, line: Timeline, rows: pl.DataFrame) -> list[Track]:
    keys = [key for key in groups.keys if key.lower() in OF_A_MACHINE]
    series = rows.with_row_index("offset").group_by("group_id", maintain_order=True)
    each = series.agg(pl.first("offset"), pl.len(), dated=pl.first("place") >= line.points["commit"].count())
    names = groups.table.select("group_id", machine=pl.struct(*keys, "mixed").rank("dense"))
    each = each.join(names, "group_id", maintain_order="left")
    places, values = rows["place"].to_numpy(), rows["value"].to_numpy()
    return [
        Track(group_id, 2 * machine + dated, first, places[first : first + count], values[first : first + count])
        for group_id, first, count, dated, machine in each.rows()
    ]


def detected(tracks: Sequence[Track], threshold: float, tests: int) -> dict[int, Detected]:
    """By `group_id`, for the series that are long enough to have a step."""
    found: dict[int, Detected] = {}
    for together in _measured_together([track for track in tracks if len(track.places) >= SHORTEST]):
        columns = np.unique(np.concatenate([track.places for track in together]))
        values = np.full((len(together), len(columns)), math.nan)
        for row, track in zip(values, together, strict=True):
            row[np.searchsorted(columns, track.places)] = track.scaled
        found |= dict(zip((track.group_id for track in together), detect(values, threshold, tests), strict=True))
    return found


def _measured_together(tracks: Sequence[Track]) -> Iterator[list[Track]]:
    machines: dict[int, list[Track]] = {}
    for track in tracks:
        machines.setdefault(track.machine, []).append(track)
    for own in machines.values():
        places = np.concatenate([track.places for track in own])
        is_dense = len(places) >= _SPARSEST * len(own) * len(np.unique(places))
        yield from [own] if is_dense else ([track] for track in own)
