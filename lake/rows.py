"""Runs turned into rows, ahead of a commit. Past a size they wait on disk, so that any file can be streamed.

Every run passes through here on its way into a lake, so this is where its secrets are masked.
"""

from __future__ import annotations

import io
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, repeat
from typing import IO, Any

import polars as pl

from benchlake.lake.labels import storable, to_json
from benchlake.lake.records import Layer, Run
from benchlake.lake.schema import TABLES, conform
from benchlake.lake.secrets import frame_without_secrets, masked, masked_output, may_hold_secret, secrets_in
from benchlake.lake.stored.lineage import mark

SPILL_WEIGHT = 500_000
_TRIAL_WEIGHT = 8  # a trial takes about the memory of this many samples in Python lists
_RUN_WEIGHT = 10


class Rows:
    """The rows of one source's runs. Until a commit allots ids, a run is known by its place in `runs`."""

    def __init__(self, runs: Iterable[Run] = ()) -> None:
        self.runs: list[dict[str, Any]] = []
        self.weight = 0  # what is held in memory, in samples
        self._places: dict[str, int] = {}
        self._held: list[tuple[int, Run]] = []
        self._spill: IO[bytes] | None = None
        self._spilled: list[tuple[str, int]] = []
        for run in runs:
            self.add(run)

    def add(self, run: Run) -> None:
        key = f"#{len(self.runs)}" if run.key is None else run.key
        place = self._places.setdefault(key, len(self.runs))
        self.runs[place : place + 1] = [_run_row(run, key)]
        self._held.append((place, run))
        self.weight += _RUN_WEIGHT + sum(len(series.values) for series in run.samples) + len(run.summaries)
        self.weight += sum(len(series.values) for series in run.readings) + len(run.layers)
        self.weight += 0 if run.trials is None else run.trials.height * _TRIAL_WEIGHT
        if self.weight > SPILL_WEIGHT:
            self._put_on_disk()

    @property
    def on_disk(self) -> bool:
        return self._spill is not None

    def _put_on_disk(self) -> None:
        self._spill = self._spill or tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as these rows
        for table, frame in _frames(self._held):
            buffer = io.BytesIO()
            frame.write_ipc(buffer, compression="lz4")
            self._spilled.append((table, self._spill.write(buffer.getbuffer())))
        self._held, self.weight = [], 0

    def _from_disk(self, ids: Sequence[int | None]) -> Iterator[tuple[str, pl.DataFrame]]:
        if self._spill is None:
            return
        self._spill.seek(0)
        for table, size in self._spilled:
            frame = pl.read_ipc(io.BytesIO(self._spill.read(size)))
            run_ids = pl.Series(ids, dtype=pl.Int64).gather(frame["run_id"])
            yield table, frame.with_columns(run_id=run_ids).drop_nulls("run_id")


def value_frames(parts: Sequence[tuple[Rows, Sequence[int | None]]]) -> Iterator[tuple[str, pl.DataFrame]]:
    """The values of many sources, given their runs' ids, or None to leave a run out.

    Small sources share frames: a frame each is slow.
    """
    for rows, ids in parts:
        yield from rows._from_disk(ids)
    yield from _frames([(run_id, run) for rows, ids in parts for place, run in rows._held if (run_id := ids[place])])


def _run_row(run: Run, key: str) -> dict[str, Any]:
    texts = {"host": run.host, "tool": run.tool, "model": run.model, "device": run.device, "note": run.note}
    row = {name: storable(text) if text else None for name, text in texts.items()}
    row |= {"params": to_json(run.params), "env": to_json(run.env), "key": storable(key)}
    if may_hold_secret(" ".join(filter(None, row.values()))):  # one test for the whole row, as there may be millions
        row = {name: text and masked(text) for name, text in row.items()}
    return {
        **row,
        "started_at": run.started_at,
        "status": "ok" if run.error is None else "failed",
        "error": run.error and storable(masked_output(run.error, secrets_in([run.model, run.params, run.env]))),
        "relabelled": None,
        "mark": mark(storable(key)),  # from the key as it was, so that masking makes no two runs one
    }


def _frames(runs: Sequence[tuple[int, Run]]) -> Iterator[tuple[str, pl.DataFrame]]:
    if samples := [(i, s.metric, s.round, s.iteration, s.t_s, s.values) for i, run in runs for s in run.samples]:
        yield "samples", _long("samples", samples)
    if readings := [(i, r.sensor, r.metric, r.t_s, r.values) for i, run in runs for r in run.readings]:
        yield "telemetry", _long("telemetry", readings)
    if summaries := [(i, s.metric, s.statistic, s.value, s.count, s.round) for i, run in runs for s in run.summaries]:
        yield "summaries", pl.DataFrame(summaries, schema=TABLES["summaries"], orient="row")
    if layers := [(i, *_layer_cells(layer)) for i, run in runs for layer in run.layers]:
        yield "layers", frame_without_secrets(pl.DataFrame(layers, schema=TABLES["layers"], orient="row"))
    tuned = [(run_id, run.trials) for run_id, run in runs if run.trials is not None]
    for _, alike in groupby(tuned, key=lambda pair: pair[1].schema):
        ids, frames = zip(*alike, strict=True)
        run_ids = pl.Series(ids, dtype=pl.Int64).gather(_owners([frame.height for frame in frames]))
        yield "trials", frame_without_secrets(conform("trials", pl.concat(frames).with_columns(run_id=run_ids)))


def _layer_cells(layer: Layer) -> tuple[object, ...]:
    name, operator, kernel = (text and storable(text) for text in (layer.name, layer.operator, layer.kernel))
    return name, operator, layer.position, layer.time_s, layer.calls, layer.clock, kernel


def _owners(lengths: Sequence[int]) -> pl.Series:
    """For the rows of parts of these lengths, laid end to end, the place of each one's part."""
    places = pl.int_range(pl.len()).repeat_by("n").explode().drop_nulls()
    return pl.DataFrame({"n": lengths}).select(places).to_series()


def _long(table: str, series: Sequence[tuple[Any, ...]]) -> pl.DataFrame:
    """A row a value, from tuples in the table's column order whose last item is the values."""
    lengths = [len(item[-1]) for item in series]
    owners = _owners(lengths)
    columns = []
    for (name, kind), cells in zip(TABLES[table].items(), zip(*series, strict=True), strict=True):
        if all(_is_single(cell) for cell in cells):
            columns.append(pl.Series(name, cells, dtype=kind).gather(owners))
            continue
        flat: list[Any] = []
        for cell, length in zip(cells, lengths, strict=True):
            if not _is_single(cell) and len(cell) != length:
                raise ValueError(f"{name} has {len(cell)} items for {length} values")
            flat.extend(repeat(cell, length) if _is_single(cell) else cell)
        columns.append(pl.Series(name, flat, dtype=kind))
    return pl.DataFrame(columns)


def _is_single(cell: object) -> bool:
    return cell is None or isinstance(cell, int | float | str)
