"""The last step before a commit: take out of its entries what other files have given already."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from benchlake.ingest.outcome import Fate, Outcome
from benchlake.ingest.sources.committing import Pending
from benchlake.ingest.sources.duplicates.repeats import find_repeats
from benchlake.ingest.sources.duplicates.results import Overlap, Results, frames_of
from benchlake.ingest.sources.duplicates.twins import find_twins
from benchlake.ingest.sources.index import SourceIndex
from benchlake.lake.labels import storable, to_json
from benchlake.lake.rows import Rows
from benchlake.lake.schema import Row
from benchlake.lake.store import Entry, PlannedRuns, inherit_relabels
from benchlake.notices import Option, Phrase, some


def screen(pending: Sequence[Pending], index: SourceIndex, may_replace: bool) -> tuple[list[Pending], list[Outcome]]:
    """What is left to write, and the new outcomes of the files that lost values."""
    others = [each for each in pending if not (each.entry and each.outcome)]
    compared = [each for each in pending if each.entry and each.outcome]
    if not compared:
        return others, []
    gone = {each.source.source_id for each in pending if each.source and each.logged == "replace"}
    results = Results(index, [_replayable(each.entry) for each in compared if each.entry], gone)
    kept = {~place for place, each in enumerate(compared) if each.is_kept or _revises(results.entries[place])}
    overlaps, displaced = find_twins(results, kept, may_replace)
    if displaced:
        results = Results(index, results.entries, {*gone, *displaced})
    find_repeats(results, overlaps, kept)
    outcomes = []
    for place, (each, entry) in enumerate(zip(compared, results.entries, strict=True)):
        if (overlap := overlaps.get(~place)) and overlap.values:
            each, outcome = _without(each, results, place, overlap)
            outcomes.append(outcome)
            # It has been read again, and is still a duplicate.
            if outcome.fate is Fate.DUPLICATE and entry.replaces and each.source and each.source.details.same_as:
                continue
        elif entry is not each.entry:
            each = replace(each, entry=entry)
        others.append(each)
    first = compared[0]
    others += [Pending(first.file, first.content, index.by_id[file], None, "replace") for file in set(displaced)]
    return others, outcomes


def same_results(holders: str) -> str:
    return f"it holds the same results as {holders}"


def _replayable(entry: Entry) -> Entry:
    rows = entry.rows
    return entry if isinstance(rows, Rows) else replace(entry, rows=replace(rows, values=list(rows.values)))


def _revises(entry: Entry) -> bool:
    """Then its values are not all new: some are stored ones that are written again."""
    return isinstance(entry.rows, PlannedRuns) and bool(entry.rows.cleared)


def _without(each: Pending, results: Results, place: int, overlap: Overlap) -> tuple[Pending, Outcome]:
    entry, ids, outcome = results.entries[place], results.run_ids[place], each.outcome
    assert outcome
    folder = results.folder(~place) + os.sep
    holders = some([results.path(file).removeprefix(folder) for file in dict.fromkeys(overlap.holders)])
    frames = list(_other_values(entry, ids, overlap))
    left = {run_id for _, frame in frames for run_id in frame["run_id"].unique()}
    left |= set(ids) - {run_id for run_id, _ in overlap.values}
    places = {run_id: new_place for new_place, run_id in enumerate(sorted(left, reverse=True))}
    runs = [run for run_id, run in zip(ids, _planned(entry, results.index), strict=True) if run_id in left]
    values = [(t, f.with_columns(pl.col("run_id").replace_strict(places, return_dtype=pl.Int64))) for t, f in frames]
    is_duplicate = not runs and not (entry.extends and each.source and not each.source.removed)
    details = {**entry.source.details, "fingerprint": ""} | ({"same_as": storable(holders)} if is_duplicate else {})
    entry = replace(entry, source=replace(entry.source, details=details), rows=PlannedRuns(runs, values))
    said = f"the values that it shares with {holders} are stored only once" if runs else same_results(holders)
    if overlap.fuller_than:
        said = Phrase("{}. It has more detail: pass {} to store it in their place", said, Option("replace", True))
    if runs:
        failed = sum(run["status"] == "failed" for run in runs)
        outcome = replace(outcome, runs=len(runs), failed_runs=failed, messages=[*outcome.messages, said])
    else:
        outcome = Outcome(outcome.path, Fate.DUPLICATE, said, outcome.named)
    return replace(each, entry=entry), outcome


def _other_values(entry: Entry, ids: range, overlap: Overlap) -> Iterator[tuple[str, pl.DataFrame]]:
    failed = [run_id for run_id, run in zip(ids, entry.rows.runs, strict=True) if run["status"] == "failed"]
    seen = Counter[int]()
    for table, frame in frames_of([entry], [ids], failed):
        stays = []
        for run_id in frame["run_id"].to_list():
            stays.append((run_id, seen[run_id]) not in overlap.values)
            seen[run_id] += 1
        if any(stays):
            yield table, frame.filter(stays)


def _planned(entry: Entry, index: SourceIndex) -> Sequence[Row]:
    """Its runs as `store` would write them."""
    if isinstance(entry.rows, PlannedRuns):
        return entry.rows.runs
    replaced = index.by_id.get(entry.replaces or 0)
    earlier = {run["mark"]: run for run in index.runs(replaced)} if replaced else {}
    labels = {"experiment": storable(entry.source.experiment), "given": to_json(entry.given)}
    runs = [run | labels for run in entry.rows.runs]
    return [inherit_relabels(run, earlier[run["mark"]]) if run["mark"] in earlier else run for run in runs]
