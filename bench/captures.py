"""Cells in the lake. A cell is one source, a *capture*, and its rounds gather in one run.

What has been measured is always worked out from the rows that are there, since users may remove or merge them.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import polars as pl

from benchlake.bench.runner import Cell
from benchlake.lake import manifest as manifests
from benchlake.lake.change import change, read_table
from benchlake.lake.labels import storable, to_json
from benchlake.lake.manifest import Manifest
from benchlake.lake.records import Run, Samples, Source
from benchlake.lake.rows import Rows
from benchlake.lake.store import Entry, remove_runs, store
from benchlake.lake.stored import files

# The keys of a capture's runs. Summaries cannot be appended to, so a round that has only those is a run by itself.
_GATHERED = "rounds"
_ALONE = "round-"
_FAILED = "failed"


@dataclass(frozen=True)
class Place:
    """With its cell, this tells a capture from all others."""

    host: str
    experiment: str
    tool: str

    def key(self, cell: Cell) -> str:
        labels = {"host": self.host, "tool": self.tool, "model": cell.model, "device": cell.device}
        return to_json(labels | {"params": dict(cell.params)})


@dataclass(frozen=True)
class Capture:
    """What the lake has of a cell. `stale_runs` go with the next step: a failure, or what outlived removed rounds.

    `details` holds its `cell` key, its `pins`, the `applied` settings and the runner's `memo`.
    """

    source_id: int
    path: str
    host: str
    details: dict[str, Any]
    done: frozenset[int]
    stale_runs: list[int]
    started_at: datetime | None


@dataclass(frozen=True)
class FinishedStep:
    """One step on its way into the lake: the cell's own run, which may have failed, and other tools' runs."""

    cell: Cell
    number: int
    run: Run
    others: Sequence[Run]
    details: Mapping[str, Any]


def read_captures(folder: Path, experiment: str) -> dict[str, Capture]:
    """An experiment's captures by key. Reading starts no lake."""
    manifest = manifests.read(folder)
    return _captures(folder, manifest, experiment) if manifest else {}


def commit(folder: Path, place: Place, pieces: Sequence[FinishedStep]) -> None:
    """Add the steps that are not there yet, so that even two sweeps at once leave each step once."""
    by_cell = defaultdict(list)
    for piece in pieces:
        by_cell[place.key(piece.cell)].append(piece)
    with change(folder) as lake:
        captures = _captures(lake.folder, lake.manifest, place.experiment, by_cell)
        entries = []
        for key, own in by_cell.items():
            earlier = captures.get(key)
            if new := [piece for piece in own if not (earlier and piece.number in earlier.done)]:
                remove_runs(lake, earlier.stale_runs if earlier else [])
                path = earlier.path if earlier else _new_path(place, new[0].cell, lake.read("sources")["path"])
                details = {**new[-1].details, "cell": key}
                source = Source(path, "bench", place.experiment, "capture", place.host, details=details)
                rows = Rows(run for piece in new for run in _runs(piece))
                entries.append(Entry(source, rows, extends=earlier.source_id if earlier else None))
        store(lake, entries)


def _captures(
    folder: Path, manifest: Manifest, experiment: str, keys: Collection[str] | None = None
) -> dict[str, Capture]:
    """It is the runs' experiment that counts, so that one which was relabelled resumes under its new name."""
    runs = read_table(folder, manifest, "runs").filter(experiment=storable(experiment))
    sources = read_table(folder, manifest, "sources").filter(kind="capture").join(runs, "source_id", "semi")
    sources = sources.with_columns(cell=pl.col("details").str.json_path_match("$.cell")).drop_nulls("cell")
    sources = sources if keys is None else sources.filter(pl.col("cell").is_in(list(keys)))
    runs = runs.join(sources, "source_id", "semi")
    gathered = _steps(folder, manifest, runs.filter(key=_GATHERED)["run_id"])
    runs_of = runs.rows_by_key("source_id", named=True)
    captures = {}
    for source in sources.iter_rows(named=True):
        own = runs_of[source["source_id"]]
        done = {step for run in own for step in gathered.get(run["run_id"], ())}
        done |= {int(run["key"].removeprefix(_ALONE)) for run in own if run["key"].startswith(_ALONE)}
        stale = [run["run_id"] for run in own if run["key"] == _FAILED or not done]
        started_at = next((run["started_at"] for run in own if run["key"] == _GATHERED), None)
        details = json.loads(source["details"])
        captures[source["cell"]] = Capture(
            source["source_id"], source["path"], source["machine"], details, frozenset(done), stale, started_at
        )
    return captures


def _steps(folder: Path, manifest: Manifest, run_ids: pl.Series) -> dict[int, set[int]]:
    """The rounds, or trials, that each of these runs has."""
    steps = defaultdict(set)
    for table, column in (("samples", "round"), ("trials", "iteration")):
        for path in manifest.tables[table]:
            if run_ids.is_between(manifest.files[path].min_id, manifest.files[path].max_id).any():
                rows = files.read(folder, path).filter(pl.col("run_id").is_in(run_ids.implode()))
                for run_id, step in rows.select("run_id", column).unique().iter_rows():
                    steps[run_id].add(step)
    return steps


def _new_path(place: Place, cell: Cell, taken: pl.Series) -> str:
    path = name = storable(f"bench://{place.host}/{place.experiment}/{place.tool}/{cell.name}")
    count = 1
    while path in taken:  # by a capture that has been relabelled
        path = f"{name} ({(count := count + 1)})"
    return path


def _runs(piece: FinishedStep) -> Iterator[Run]:
    run, number = piece.run, piece.number
    if run.error is not None:
        yield replace(run, key=_FAILED)
        return
    key = _GATHERED if run.samples or run.trials is not None else f"{_ALONE}{number}"
    yield replace(run, key=key, samples=_renumbered(run.samples, number))
    for place, other in enumerate(piece.others):
        key = to_json({"read": [place, other.tool, other.model, other.device, dict(other.params)]})
        if other.summaries or other.readings or other.trials is not None:
            yield replace(other, key=f"{key} {number}")
        else:
            yield replace(other, key=key, samples=_renumbered(other.samples, number))


def _renumbered(samples: Sequence[Samples], number: int) -> list[Samples]:
    """A program may make several rounds of its own in one of ours."""
    rounds = [[s.round] * len(s.values) if isinstance(s.round, int) else s.round for s in samples]
    first = number * (1 + max((max(own, default=0) for own in rounds), default=0))
    return [replace(s, round=[first + r for r in own]) for s, own in zip(samples, rounds, strict=True)]
