"""Reading a file again whose values were given different labels as it grew. Each value keeps its own."""

from __future__ import annotations

import json
from collections.abc import Sequence

import polars as pl

from benchlake.ingest.sources.labelling import RunPlanner
from benchlake.ingest.sources.parsing import FileReading
from benchlake.lake.given import Given
from benchlake.lake.labels import to_json
from benchlake.lake.lost import LostRun
from benchlake.lake.store import PlannedRuns
from benchlake.lake.values import EXACTLY, IS_VALUE, Matching, RunValues, Tombstone, find_removed, without


def is_correction(stored: RunValues, reading: FileReading) -> bool:
    """Whether other bytes mend the old results, and are no other measurement: most rows are as they were."""
    old = stored.keys.filter(IS_VALUE)
    changed = Matching(old, reading.values.keys).by(*EXACTLY).by("series", "place", "value").old
    return changed.n_unique(["run_id", "place"]) * 2 <= old.n_unique(["run_id", "place"]) > 0


def plan(
    reading: FileReading,
    keys: pl.DataFrame,
    stored: RunValues,
    tombstones: Sequence[Tombstone],
    lost: Sequence[LostRun],
    planner: RunPlanner,
    over: Given,
) -> PlannedRuns:
    """The reading's values that have these `keys`, under the labels of the old ones that they are, and `over` those.

    A value that was corrected is known by its place, and one that was not read before by the others of its row. Any
    other is given what the reading was.
    """
    matching = Matching(stored.keys, keys).by(*EXACTLY)
    givens = {row: stone.given for stone, rows in find_removed(matching.new, tombstones).items() for row in rows}
    for run in lost:
        givens |= dict.fromkeys(_lost_from(run, without(matching.new, givens), stored), run.given)
    matching.new = without(matching.new, givens)
    matching.by("mark", "series", "value").by("series", "value").by("mark", "series", "place")
    givens |= {row: stored.runs[run_id]["given"] for row, run_id in matching.pairs.select("row", "run_id_old").rows()}
    given = pl.col("row").replace_strict(givens, default=None, return_dtype=pl.String)
    keys = keys.with_columns(given=given).with_columns(
        given=pl.coalesce(
            "given", pl.col("given").drop_nulls().first().over("run_id", "place"), pl.lit(to_json(reading.recipe.given))
        )
    )
    places: dict[tuple[int, str], int] = {}
    chosen = []
    for (read_id, old), rows in keys.group_by("run_id", "given", maintain_order=True):
        labels = json.loads(old) | dict(over)
        if (slice_ := (read_id, to_json(labels))) not in places:
            places[slice_] = planner.again(read_id, labels, old)
        chosen.append(rows.select("row", target=pl.lit(places[slice_], pl.Int64)))
    return PlannedRuns(planner.runs, reading.values.take(pl.concat(chosen)) if chosen else ())


def _lost_from(run: LostRun, keys: pl.DataFrame, stored: RunValues) -> list[int]:
    """The rows of `keys` that a run has lost. Series grow at their end, so the oldest run's come first."""
    keys, saved = keys.filter(mark=run.mark).sort("run_id", "row"), stored.keys.filter(run_id=run.run_id)
    rows: list[int] = []
    for name, count in run.counts.items():
        is_counted = (pl.col("series") + " ").str.starts_with(f"{name} ")
        rows += keys.filter(is_counted)["row"].head(max(count - saved.filter(is_counted).height, 0)).to_list()
    return rows if run.counts else keys["row"].to_list()
