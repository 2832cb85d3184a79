"""One file, or the beginning of one, turned into rows."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import msgspec
import polars as pl

from benchlake.ingest import formats
from benchlake.ingest.log import Log
from benchlake.ingest.options import Hints, Labels, Options
from benchlake.ingest.outcome import Fate, Outcome
from benchlake.ingest.reader import Reader
from benchlake.ingest.sources.content import FileContent, copy_of
from benchlake.ingest.sources.finding import InputFile
from benchlake.ingest.sources.folder_names import device_of_folder
from benchlake.ingest.sources.index import SourceDetails
from benchlake.ingest.sources.path_labels import PathLabels
from benchlake.lake.given import Given, flattened
from benchlake.lake.records import Param, Run
from benchlake.lake.rows import Rows, value_frames
from benchlake.lake.store import without_failed
from benchlake.lake.values import Frames, RunValues


@dataclass(frozen=True, slots=True)
class Recipe:
    """All that a reading depends on, other than the bytes, the path and the files beside them.

    `folder_device` and `path_labels` are settled when a file is first read, and hold wherever it then lies.
    """

    labels: Labels
    hints: Hints
    direct: bool
    named: bool
    growing: bool
    folder_device: str | None = None
    path_labels: PathLabels = field(default_factory=PathLabels)

    @classmethod
    def of_call(cls, file: InputFile, options: Options) -> Self:
        device = None if options.labels.device else device_of_folder(file)
        spelt = PathLabels.of(file, options.labels)
        return cls(options.labels, options.hints, file.direct, file.is_meant, options.growing, device, spelt)

    @classmethod
    def stored(cls, details: SourceDetails) -> Self:
        labels, hints = Labels().over(details.labels), Hints().over(details.hints)
        spelt = PathLabels(Labels().over(details.path_labels))
        return cls(labels, hints, details.direct, details.named, details.held_back, details.folder_device, spelt)

    @classmethod
    def again(cls, file: InputFile, options: Options, details: SourceDetails) -> Self:
        """The call's labels and options over those that a source was last read with."""
        recipe = cls.stored(details).with_labels(file, options.labels).with_hints(file, options)
        if options.replace and recipe.folder_device:  # it may have been moved to mend that
            recipe = replace(recipe, folder_device=cls.of_call(file, options).folder_device)
        if options.replace:
            recipe = replace(recipe, path_labels=PathLabels.of(file, recipe.labels))
        return replace(recipe, growing=options.growing, named=recipe.named or file.is_meant)

    def with_labels(self, file: InputFile, labels: Labels) -> Self:
        direct = file.direct if labels.model or labels.device else self.direct
        return replace(self, labels=labels.over(self.labels.given()), direct=direct)

    def with_hints(self, file: InputFile, options: Options) -> Self:
        """Given for a folder, a format or an encoding is meant for the files that could not be read without it."""
        if options.replace and options.hints.given():
            return replace(self, hints=options.hints)
        hints = options.hints if file.is_meant else options.hints.for_tables()
        return replace(self, hints=hints.over(self.hints.given()))

    @property
    def given(self) -> Given:
        return flattened(self.labels.given())

    def open(self, path: str, top: str) -> Log:
        return Log(
            path,
            self.labels,
            self.hints,
            direct=self.direct,
            growing=self.growing,
            top=top,
            named=self.named,
            folder_device=self.folder_device,
        )


class FileReading:
    """A file's rows. Two readings have one `fingerprint` when they give the very same records.

    That depends on the readers' version, so it only ever spares work, or compares two readings of today.
    """

    def __init__(
        self, log: Log, reader: Reader, recipe: Recipe, fill: Labels | None = None, added: Iterable[Run] | None = None
    ) -> None:
        """With `added`, it holds only those pieces of runs."""
        self.log, self.reader, self.recipe = log, reader, recipe
        self.count, self._has_layers = 0, False
        digest = hashlib.sha256(ascii((fill or recipe.labels).experiment).encode())
        runs = formats.read(reader, log) if added is None else added
        runs = map(fill.fill, runs) if fill else runs
        self.path_labels: dict[str, Param] = {}  # those of the recipe that its runs took
        if reader.name == "table":
            runs = self._labelled(runs, fill or recipe.labels)
        self.rows = Rows(self._noted(runs, digest.update))
        self.fingerprint = digest.hexdigest()

    @cached_property
    def values(self) -> RunValues:
        """A run's id is its place in `rows`, from 1."""
        runs = [run | {"run_id": place, "source_id": 0} for place, run in enumerate(self.rows.runs, 1)]
        failed = [run["run_id"] for run in runs if run["status"] == "failed"]

        def frames() -> Frames:
            parts = [(self.rows, range(1, len(runs) + 1))]
            return ((table, without_failed(table, frame, failed)) for table, frame in value_frames(parts))

        if self.rows.on_disk:
            return RunValues(runs, frames)
        return RunValues(runs, list(frames()).copy)

    def outcome(self, file: InputFile) -> Outcome:
        log = self.log
        return Outcome(
            file.name,
            Fate.READ,
            named=file.named,
            format=self.reader.name,
            runs=len(self.rows.runs),
            failed_runs=[row["status"] for row in self.rows.runs].count("failed"),
            skipped_lines=log.skipped,
            problems=log.problems,
            messages=log.messages,
            companions=tuple(log.companions),
            decisions=log.decisions,
            metrics=log.metrics,
            has_layers=self._has_layers,
            path_labels=self.path_labels,
        )

    def _labelled(self, runs: Iterable[Run], given: Labels) -> Iterator[Run]:
        for run in runs:
            if run.model == given.model and (own := self.recipe.path_labels.lacked_by(run, given)):
                self.path_labels |= flattened(own.given())
                run = own.fill(run)
            yield run

    def _noted(self, runs: Iterable[Run], digest: Callable[[bytes], None]) -> Iterator[Run]:
        for run in runs:
            try:
                digest(_ENCODER.encode(run))
            except (UnicodeError, OverflowError):  # half a character, or a huge whole number
                digest(ascii(run).encode())
            self.count += sum(len(series.values) for series in run.samples) + len(run.summaries) + len(run.layers)
            self.count += sum(len(series.values) for series in run.readings)
            self.count += 0 if run.trials is None else run.trials.height
            self._has_layers |= bool(run.layers)
            yield run


def read_copy(
    file: InputFile,
    content: FileContent,
    recipe: Recipe,
    *,
    name: str,
    companions: Iterable[str],
    reader: Reader | None = None,
    fill: Labels | None = None,
) -> FileReading:
    """Read exactly this content from the file's beginning, as if the file were called `name`."""
    if file.top and name == file.name:
        name = os.path.relpath(file.path, file.top)
    with copy_of(file.path, content, name.replace(f".zip{os.sep}", os.sep), companions) as (path, top):
        log = recipe.open(path, top)
        return FileReading(log, reader or formats.recognise(log), recipe, fill)


def _encodable(item: object) -> object:
    if isinstance(item, pl.DataFrame):
        return item.hash_rows().sum()
    return list(item) if isinstance(item, Iterable) and not isinstance(item, range) else repr(item)


_ENCODER = msgspec.msgpack.Encoder(enc_hook=_encodable, order="deterministic")
