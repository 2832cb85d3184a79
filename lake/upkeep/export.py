"""A lake to hand on: chosen runs, and no home folders."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

import polars as pl

from benchlake.lake.change import read_table
from benchlake.lake.manifest import Manifest
from benchlake.lake.schema import TABLES
from benchlake.lake.upkeep import queries
from benchlake.lake.upkeep.copying import copy_values, leaving_out, new_lake
from benchlake.lake.upkeep.homes import frame_without_homes, without_homes


def export(folder: Path, manifest: Manifest, destination: Path, run_ids: Collection[int] | None = None) -> int:
    """Start a lake with these runs, or with everything, and the named queries. Returns how many runs it has."""
    sources, all_runs = read_table(folder, manifest, "sources"), read_table(folder, manifest, "runs")
    chosen = pl.lit(True) if run_ids is None else pl.col("run_id").is_in(list(run_ids))
    runs = all_runs.filter(chosen)
    if run_ids is not None:
        sources = sources.join(runs, on="source_id", how="semi")
    sources = pl.DataFrame(leaving_out(sources, runs, all_runs.filter(~chosen)), schema=TABLES["sources"])
    with new_lake(destination, folder, manifest.next_id) as lake:
        lake.set_directions(manifest.directions)
        lake.append("sources", frame_without_homes(sources))
        lake.append("runs", frame_without_homes(runs))
        copy_values(lake, folder, manifest.tables, {run_id: run_id for run_id in runs["run_id"]}, frame_without_homes)
    queries.carry(destination, {name: without_homes(sql) for name, sql in queries.saved(folder).items()})
    return runs.height
