"""A lake to hand on: chosen runs, with no home folders and no secrets."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

import polars as pl

from benchlake.lake.change import read_table
from benchlake.lake.manifest import Manifest
from benchlake.lake.schema import TABLES
from benchlake.lake.secrets import frame_without_secrets
from benchlake.lake.upkeep import queries
from benchlake.lake.upkeep.copying import copy_values, lacking, new_lake
from benchlake.lake.upkeep.homes import frame_without_homes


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
    sources = pl.DataFrame(lacking(sources, left_out), schema=TABLES["sources"])
    with new_lake(destination, folder, manifest.next_id) as lake:
        lake.set_directions(manifest.directions)
        lake.append("sources", _for_others(sources))
        lake.append("runs", _for_others(runs))
        lake.append("versions", versions.join(sources, on="source_id", how="semi", maintain_order="left"))
        copy_values(lake, folder, manifest.tables, {run_id: run_id for run_id in runs["run_id"]}, _for_others)
    queries.carry(destination, {name: queries.as_exported(sql) for name, sql in queries.saved(folder).items()})
    return runs.height


def _for_others(frame: pl.DataFrame) -> pl.DataFrame:
    """An older lake may hold secrets, which were not masked when it was written."""
    return frame_without_secrets(frame_without_homes(frame))
