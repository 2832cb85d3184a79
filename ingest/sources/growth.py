"""The values that a file has gained.

Its old bytes are read again by today's reader, and set against the whole file. So the answer is the same whichever
reader stored them, whatever has been relabelled or removed since, and even where more rows make a reader decide
otherwise. Only a file that is rewritten whole, whose old bytes are gone, is set against what is stored.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import polars as pl

from benchlake.ingest.sources.labelling import RunPlanner
from benchlake.ingest.sources.parsing import FileReading
from benchlake.lake.store import PlannedRuns
from benchlake.lake.values import (
    EXACTLY,
    IS_VALUE,
    Frames,
    Matching,
    RunValues,
    Tombstone,
    among,
    find_removed,
    sent_to,
    without,
)

_IS_LAYER = pl.col("series") == "layers"


@dataclass(frozen=True)
class Growth:
    """`new` has keys of the reading's values, and `pairs` joins its other keys to the `old` ones.

    `revised` has the old keys of values that the file now gives otherwise: those of a line that was cut short, or
    whose rounds are now counted in another way.
    """

    old: pl.DataFrame
    new: pl.DataFrame
    pairs: pl.DataFrame
    revised: pl.DataFrame | None = None

    def less(self, stored: RunValues, files: Mapping[int, int], tombstones: Sequence[Tombstone]) -> Growth:
        """Without the values that came by another way, such as a longer copy of the file.

        `files` tells the copies apart, by run id. Once one has gone another way, its equal values are so by chance.
        """
        own = pl.concat([keys.select(EXACTLY) for keys in (self.old, self.new, self.pairs)]).unique()
        keys = stored.keys.sort("run_id", "row").with_columns(
            file=pl.col("run_id").replace_strict(dict(files), return_dtype=pl.Int64)
        )
        has_parted = among("row", keys.join(own, EXACTLY, "anti")["row"]).cum_max().over("file", "mark", "series")
        rest = Matching(keys.remove(has_parted).drop("file"), self.new).by(*EXACTLY).new
        # A series that was removed may begin among the old values.
        unstored = (
            Matching(stored.keys, self.pairs.select(rest.columns)).by(*EXACTLY).new if tombstones else rest.clear()
        )
        removed = [find_removed(some, tombstones).values() for some in (rest, pl.concat([unstored, rest]))]
        return replace(self, new=without(rest, chain(*chain(*removed))))


def since_beginning(before: RunValues, after: RunValues, cut: bool) -> Growth:
    """`before` was read from the beginning of the file. `cut` says that this ended within a line."""
    failed_since = [run["mark"] for run in after.runs.values() if run["status"] == "failed"]
    old = before.keys
    matching = Matching(old, after.keys).by(*EXACTLY)
    matching.old = matching.old.remove(IS_VALUE & among("mark", failed_since))
    if matching.old.is_empty():
        return Growth(old, matching.new, matching.pairs)
    is_last = among("row", old.filter(IS_VALUE).group_by("mark", "series").agg(pl.max("row"))["row"]) & cut
    renamed = {"old": IS_VALUE & _lacking("series", after), "new": IS_VALUE & _lacking("series", before)}
    matching.by("mark", "series", "place", old=is_last)
    matching.by("mark", "series", "value").by("series", "value", old=IS_VALUE | _lacking("mark", after))
    matching.by("mark", "series", "place", old=IS_VALUE).by("value", **renamed).by("mark", "place", **renamed)
    pairs = matching.pairs
    # A column that was a label and is now a measurement has values in the old rows too, stored as those labels.
    in_old_rows = matching.new.filter(_lacking("mark", before), renamed["new"]).join(pairs, ["run_id", "place"], "semi")
    stays = pl.col("mark") == pl.col("mark_old")
    differs = (pl.col("place") != pl.col("place_old")) | (pl.col("value") != pl.col("value_old"))
    in_place = pairs.filter(stays, differs, pl.col("series") == pl.col("series_old"))["row_old"]
    # Of a cut line's values, one may now belong to another run, or to none. Many that do mean new keys for all.
    strays = pl.concat([matching.old, old.filter(among("row", pairs.remove(stays)["row_old"]))])
    strays = strays.filter(pl.len().over("series") == 1).filter(is_last)
    revised = pl.concat([old.filter(among("row", in_place)), strays])
    return Growth(old, without(matching.new, in_old_rows["row"]), pairs, revised if revised.height else None)


def since_stored(
    stored: RunValues, tombstones: Sequence[Tombstone], after: RunValues, loosely: bool, is_resaved: bool
) -> Growth | None:
    """None unless the file still has all its values, and more or `is_resaved`. Dated runs may have dropped out."""
    growth, lost, removed = _against_stored(stored, tombstones, after, loosely)
    marks = {run["mark"] for run in after.runs.values()}
    dated = [run_id for run_id, run in stored.runs.items() if run["started_at"]]
    lost = lost.filter(IS_VALUE).remove(among("run_id", dated) & ~among("mark", marks))
    if lost.height or any(stone.series and stone.mark in marks and stone not in removed for stone in tombstones):
        return None
    shares_values = growth.pairs.filter(IS_VALUE).height or any(stone.series for stone in removed)
    # Equal values in other bytes may be another run of a steady benchmark, unless their dates say otherwise.
    has_more = growth.new.filter(IS_VALUE).height or loosely or all(run["started_at"] for run in after.runs.values())
    return growth if shares_values and (has_more or is_resaved) else None


def beyond(stored: RunValues, tombstones: Sequence[Tombstone], after: RunValues) -> Growth:
    """For a file that is known to have grown, but whose old bytes cannot be read by themselves."""
    return _against_stored(stored, tombstones, after, loosely=True)[0]


def _against_stored(
    stored: RunValues, tombstones: Sequence[Tombstone], after: RunValues, loosely: bool
) -> tuple[Growth, pl.DataFrame, Collection[Tombstone]]:
    """Also the stored keys that the file lacks, and the tombstones of the removed values that it has.

    `loosely` is for values that another reader may have stored, under other keys and names.
    """
    matching = Matching(stored.keys, after.keys).by(*EXACTLY)
    removed = find_removed(matching.new, tombstones)
    matching.new = without(matching.new, chain(*removed.values()))
    if loosely:
        matching.by("series", "value").by("value")
        in_old_rows = matching.new.filter(_lacking("series", stored)).join(matching.pairs, ["run_id", "place"], "semi")
        matching.new = without(matching.new, in_old_rows["row"])
    return Growth(stored.keys, matching.new, matching.pairs), matching.old, removed


def plan(growth: Growth, reading: FileReading, planner: RunPlanner, stored: RunValues | None) -> PlannedRuns:
    """The new values in their runs. Given the source's `stored` values, they may join its runs, and revise them."""
    forerunners = defaultdict(list)
    for read_id, mark in growth.pairs.select("run_id", "mark_old").unique(maintain_order=True).iter_rows():
        forerunners[read_id].append(mark)
    unfinished, given = set(growth.old.remove(IS_VALUE)["mark"]), reading.recipe.given
    revision = _revise(growth, stored, planner) if stored and growth.revised is not None else _Revision()
    places = {
        read_id: planner.joining(read_id, given, forerunners[read_id], unfinished)
        if stored
        else planner.beside(read_id, given, forerunners[read_id])
        for read_id in growth.new["run_id"].unique().sort()
    }
    # A profile is one whole, so a run of its own gets all of its layers, and not only the last ones.
    apart = [read_id for read_id, place in places.items() if planner.runs[place]["run_id"] is None]
    profiled = growth.new.filter(_IS_LAYER, among("run_id", apart))["run_id"].unique()
    new = pl.concat([growth.new, reading.values.keys.filter(_IS_LAYER, among("run_id", profiled))])
    gained = reading.values.take(pl.concat([*revision.successors, sent_to(new, places)]))
    return PlannedRuns(planner.runs, chain(revision.kept, gained), revision.cleared)


@dataclass(frozen=True)
class _Revision:
    """The runs that are written again, the values that they keep, and for `take` those that replace the others."""

    cleared: Collection[int] = ()
    kept: Frames = ()
    successors: Sequence[pl.DataFrame] = ()


def _revise(growth: Growth, stored: RunValues, planner: RunPlanner) -> _Revision:
    """A revised value that is not stored was removed, and its successor stays out with it."""
    assert growth.revised is not None
    found = Matching(growth.revised, stored.keys).by(*EXACTLY)
    found.by("series", "value", new=~among("mark", growth.old["mark"].unique()))
    cleared = found.pairs["run_id"].unique().to_list()
    kept = found.new.filter(among("run_id", cleared))
    places = {run_id: planner.keeping(stored.runs[run_id]) for run_id in kept["run_id"].unique().sort()}
    successors = []
    heirs = found.pairs.select("row_old", owner="run_id").join(growth.pairs, "row_old", maintain_order="right")
    for (owner, read_id, stays), rows in heirs.group_by(
        "owner", "run_id", pl.col("mark") == pl.col("mark_old"), maintain_order=True
    ):
        run = stored.runs[owner]
        place = planner.keeping(run) if stays else planner.joining(read_id, json.loads(run["given"]), (), ())
        successors.append(sent_to(rows, {read_id: place}))
    return _Revision(cleared, stored.take(sent_to(kept, places)), successors)


def _lacking(column: str, other: RunValues) -> pl.Expr:
    return ~among(column, other.keys[column].unique())
