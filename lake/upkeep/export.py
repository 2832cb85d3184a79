"""A lake to hand on: chosen runs, with no home folders and no secrets."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

import polars as pl

from benchlake.lake import views
from benchlake.lake.change import read_table
from benchlake.lake.given import last_given, relabels_of, remembering, with_given
from benchlake.lake.labels import to_json
from benchlake.lake.manifest import Manifest
from benchlake.lake.schema import TABLES, Row
from benchlake.lake.upkeep import queries
from benchlake.lake.upkeep.anonymous import anonymous_frame
from benchlake.lake.upkeep.copying import copy_values, lacking, new_lake
from benchlake.lake.upkeep.homes import Aliases, without_homes


def export(folder: Path, manifest: Manifest, destination: Path, run_ids: Collection[int] | None = None) -> int:
    """Start a lake with these runs, or with everything, and the named queries. Returns how many runs it has."""
    sources, all_runs, versions, tombstones = (
        read_table(folder, manifest, table) for table in ("sources", "runs", "versions", "tombstones")
    )
    chosen = pl.lit(True) if run_ids is None else pl.col("run_id").is_in(list(run_ids))
    runs = all_runs.filter(chosen)
    if run_ids is not None:
        sources = sources.join(runs, on="source_id", how="semi")
    left_out = pl.concat([rows.select("source_id", "mark") for rows in (all_runs.remove(chosen), tombstones)])
    sources, runs = _with_present_labels(lacking(sources, left_out), runs)
    aliases = Aliases(all_runs)
    for_others = partial(anonymous_frame, aliases=aliases)
    with new_lake(destination, folder, manifest.next_id) as lake:
        if any(without_homes(path) != path for path in (str(destination.absolute()), str(destination.resolve()))):
            lake.manifest.private_place = views.place(destination)
        lake.set_directions(manifest.directions)
        lake.append("sources", for_others(sources))
        lake.append("runs", for_others(runs))
        lake.append("versions", versions.join(sources, on="source_id", how="semi", maintain_order="left"))
        copy_values(lake, folder, manifest.tables, {run_id: run_id for run_id in runs["run_id"]}, for_others)
    saved = queries.saved(folder).items()
    queries.carry(destination, {name: queries.as_exported(aliases.in_query(sql)) for name, sql in saved})
    return runs.height


def _with_present_labels(sources: Sequence[Row], runs: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Without what the lake remembers of labels that were changed or unset, or whose runs are not among these."""
    by_id = {source["source_id"]: source for source in sources}
    rows = [_run_as_it_is(run, by_id[run["source_id"]]) for run in runs.iter_rows(named=True)]
    own = defaultdict(list)
    for run in sorted(rows, key=lambda run: run["run_id"]):
        own[run["source_id"]].append(with_given(run, by_id[run["source_id"]]))
    sources = [_source_as_it_is(source, own[source["source_id"]]) for source in sources]
    return pl.DataFrame(sources, TABLES["sources"]), pl.DataFrame(rows, TABLES["runs"])


def _run_as_it_is(run: Row, source: Row) -> Row:
    """A key is made of the first labels. A file's runs are known by their marks, so theirs can go."""
    if not (relabels := relabels_of(run)):
        return run
    given = json.loads(with_given(run, source)["given"])
    given = {name: value for name, value in given.items() if relabels.get(name, value) == value}
    return run | {"given": to_json(given), "key": run["key"] if source["kind"] == "capture" else run["mark"]}


def _source_as_it_is(source: Row, runs: Sequence[Row]) -> Row:
    if runs and all(run["experiment"] != source["experiment"] for run in runs):
        source = source | {"experiment": runs[-1]["experiment"]}
    if runs and all(run["given"] != last_given(source) for run in runs):
        source = remembering(source, json.loads(runs[-1]["given"]))
    if source["absent"] != "{}":  # these tell of the runs that are left out too
        details = json.loads(source["details"])
        source = source | {"details": to_json({k: v for k, v in details.items() if k not in ("problems", "lost")})}
    return source
