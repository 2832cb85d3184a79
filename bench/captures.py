"""Cells in the lake. A cell is one source, a *capture*, and its rounds gather in one run.

What has been measured is always worked out from the rows that are there, since users may remove or merge them.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from benchlake.bench.capture_keys import CaptureDetails, CaptureKey
from benchlake.bench.inputs import Conditions
from benchlake.errors import BenchlakeError
from benchlake.lake import manifest as manifests
from benchlake.lake.change import change, read_table
from benchlake.lake.labels import storable, to_json
from benchlake.lake.manifest import Manifest
from benchlake.lake.records import Run, Samples, Source
from benchlake.lake.rows import Rows
from benchlake.lake.secrets import frame_without_secrets
from benchlake.lake.store import Entry, remove_runs, store
from benchlake.lake.stored import files
from benchlake.notices import Phrase

# The keys of a capture's runs. Summaries cannot be appended to, so a round that has only those is a run by itself.
_GATHERED = "rounds"
_ALONE = "round-"
_FAILED = "failed"
_PROFILE = "profile"
PROFILE_STEP = -1  # it comes once, after all the others, and has a run of its own


@dataclass(frozen=True)
class Capture:
    """What the lake has of a cell. `failed_runs` go with its next step."""

    source_id: int
    path: str
    key: CaptureKey
    details: CaptureDetails
    conditions: Conditions
    done: frozenset[int]
    failed_runs: Sequence[int]
    other_keys: frozenset[str]
    started_at: datetime | None
    device: str | None

    @property
    def lost_runs(self) -> bool:
        """Whether the user removed some of the runs that a round fills together, so that no round is whole."""
        return len(self.other_keys) < self.details.other_runs if self.done else bool(self.other_keys)


@dataclass(frozen=True)
class FinishedStep:
    """One step on its way into the lake: the cell's own run, which may have failed, and other tools' runs."""

    key: CaptureKey
    number: int
    run: Run
    others: Sequence[Run]
    details: CaptureDetails
    conditions: Conditions


def read_captures(folder: Path, experiment: str) -> dict[str, Capture]:
    """An experiment's captures, by the text of their keys. Reading starts no lake."""
    manifest = manifests.read(folder)
    return _captures(folder, manifest, experiment) if manifest else {}


def commit(folder: Path, experiment: str, steps: Sequence[FinishedStep]) -> None:
    """Add the steps that are not there yet, so that even two sweeps at once leave each step once."""
    by_key = defaultdict(list)
    for step in steps:
        by_key[step.key.text].append(step)
    with change(folder) as lake:
        captures = _captures(lake.folder, lake.manifest, experiment, by_key)
        entries = []
        for text, own in by_key.items():
            if earlier := captures.get(text):
                _require_same_work(earlier, own[-1])
            if new := [step for step in own if not (earlier and step.number in earlier.done)]:
                remove_runs(lake, earlier.failed_runs if earlier else [])
                path = earlier.path if earlier else _new_path(experiment, new[0].key, lake.read("sources")["path"])
                entries.append(_entry(experiment, path, new, earlier))
        store(lake, entries)


def _require_same_work(earlier: Capture, step: FinishedStep) -> None:
    changed = earlier.conditions.changed(step.conditions) or earlier.details.pins.changed(step.details.pins)
    if earlier.done and changed:
        cause = Phrase("Another sweep is measuring {} in this experiment, and differs in {}.", step.key.name, changed)
        raise BenchlakeError(cause, "Run this one again, and the two are kept apart.")


def _entry(experiment: str, path: str, steps: Sequence[FinishedStep], earlier: Capture | None) -> Entry:
    rows = Rows(run for step in steps for run in _runs(step))
    other_keys = _other_keys(row["key"] for row in rows.runs).union(earlier.other_keys if earlier else ())
    details = asdict(replace(steps[-1].details, other_runs=len(other_keys)))
    source = Source(path, "bench", experiment, "capture", steps[-1].key.host, details=details)
    return Entry(source, rows, extends=earlier.source_id if earlier else None)


def _captures(
    folder: Path, manifest: Manifest, experiment: str, keys: Collection[str] | None = None
) -> dict[str, Capture]:
    """It is the runs' experiment that counts, so that one which was relabelled resumes under its new name."""
    runs = read_table(folder, manifest, "runs").filter(experiment=storable(experiment))
    sources = read_table(folder, manifest, "sources").filter(kind="capture").join(runs, "source_id", "semi")
    sources = frame_without_secrets(sources)  # those of format 1 may have some, and must still be recognised
    sources = sources.with_columns(cell=pl.col("details").str.json_path_match("$.cell")).drop_nulls("cell")
    sources = sources if keys is None else sources.filter(pl.col("cell").is_in(list(keys)))
    runs = runs.join(sources, "source_id", "semi")
    gathered = _steps(folder, manifest, runs.filter(key=_GATHERED)["run_id"])
    runs_of = runs.rows_by_key("source_id", named=True)
    return {row["cell"]: _capture(row, runs_of[row["source_id"]], gathered) for row in sources.iter_rows(named=True)}


def _capture(source: Mapping[str, Any], runs: Sequence[Mapping[str, Any]], gathered: Mapping[int, set[int]]) -> Capture:
    details = msgspec.json.decode(source["details"], type=CaptureDetails)
    done = {step for run in runs for step in gathered.get(run["run_id"], ())}
    done |= {int(run["key"].removeprefix(_ALONE)) for run in runs if run["key"].startswith(_ALONE)}
    done |= {PROFILE_STEP for run in runs if run["key"] == _PROFILE}
    measured = [run for run in runs if run["key"].startswith((_GATHERED, _ALONE))]
    return Capture(
        source["source_id"],
        source["path"],
        key=msgspec.json.decode(details.cell, type=CaptureKey),
        details=details,
        conditions=Conditions.of(json.loads((measured or runs)[-1]["env"])),
        done=frozenset(done),
        failed_runs=[run["run_id"] for run in runs if run["key"] == _FAILED],
        other_keys=_other_keys(run["key"] for run in runs),
        started_at=next((run["started_at"] for run in runs if run["key"] == _GATHERED), None),
        device=(measured or runs)[-1]["device"],
    )


def _other_keys(keys: Iterable[str]) -> frozenset[str]:
    return frozenset(key for key in keys if not key.startswith((_GATHERED, _ALONE, _FAILED, _PROFILE)))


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


def _new_path(experiment: str, key: CaptureKey, taken: pl.Series) -> str:
    path = name = storable(f"bench://{key.host}/{experiment}/{key.tool}/{key.name}")
    count = 1
    while path in taken:  # by a capture that has been relabelled
        path = f"{name} ({(count := count + 1)})"
    return path


def _runs(step: FinishedStep) -> Iterator[Run]:
    run, number = step.run, step.number
    if run.error is not None:
        yield replace(run, key=_FAILED)
        return
    if number == PROFILE_STEP:
        yield replace(run, key=_PROFILE)
        return
    key = _GATHERED if run.samples or run.trials is not None else f"{_ALONE}{number}"
    yield replace(run, key=key, samples=_renumbered(run.samples, number))
    for place, other in enumerate(step.others):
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
