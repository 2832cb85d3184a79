"""A watcher's short way for a long log: only the lines that it has gained are parsed.

The reader goes on from where it stopped, so the values are those of a reading of the whole file. The earlier bytes are
still checked at each look, by a checksum. Anything but good lines after unchanged bytes, of a source that the lake has
as it was left, goes the general way of `job`.
"""

from __future__ import annotations

import codecs
import hashlib
import os
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

from msgspec import structs
from xxhash import xxh3_64

from benchlake.ingest import formats, text
from benchlake.ingest.log import MAX_FILE_BYTES
from benchlake.ingest.outcome import Fate, Outcome
from benchlake.ingest.sources.committing import Committer, Pending
from benchlake.ingest.sources.content import FileContent, more_lettering
from benchlake.ingest.sources.finding import InputFile
from benchlake.ingest.sources.index import SourceIndex, StoredSource
from benchlake.ingest.sources.labelling import RunPlanner
from benchlake.ingest.sources.parsing import FileReading
from benchlake.lake import manifest as manifests
from benchlake.lake.journal import LogNote
from benchlake.lake.store import Entry, PlannedRuns
from benchlake.lake.values import sent_to

_BUFFER_BYTES = 2**18  # it stays in the processor's cache


class Follower:
    """`name` is for `Entry.writer`."""

    def __init__(self, folder: Path) -> None:
        self.name = os.urandom(8).hex()
        self._folder = folder.absolute()
        self._tails: dict[str, _LogTail] = {}

    def note(self, file: InputFile, content: FileContent, reading: FileReading) -> None:
        """Keep the end of a reading of the whole file. A short one is read again in no time."""
        log = reading.log
        is_plain = not (log.gzipped or log.companions or log.hints.encoding or "\0" in log.head)
        if log.sequel and is_plain and reading.recipe.growing and content.size > text.CHUNK_BYTES:
            with suppress(OSError, ValueError):
                self._tails[file.path] = _LogTail(file, content, reading)

    def keep_only(self, paths: Container[str]) -> None:
        self._tails = {path: tail for path, tail in self._tails.items() if path in paths}

    def read_on(self, files: Sequence[InputFile]) -> dict[str, Outcome]:
        """Store what these files have gained, where the short way is open, and give those files' outcomes."""
        tails = {file.path: self._tails.pop(file.path) for file in files if file.path in self._tails}
        if not tails or not (manifest := manifests.read(self._folder)):
            return {}
        index = SourceIndex(self._folder, manifest)
        committer, outcomes = Committer(self._folder, index, LogNote(), dry_run=False), {}
        for path, tail in tails.items():
            source = tail.source_in(index)
            if source is None or (added := tail.added()) is None:
                continue
            if b"\n" not in added:
                outcomes[path] = Outcome(tail.file.name, Fate.UNCHANGED, named=tail.file.named)
            elif entry := tail.entry(added, source, index):
                committer.add(Pending(tail.file, tail.content, source, replace(entry, writer=self.name)), 0)
                outcomes[path] = tail.outcome
        committer.commit()
        for file in committer.overtaken:
            del outcomes[file.path]
        self._tails |= {path: tails[path] for path in outcomes}
        return outcomes


class _LogTail:
    """A file in UTF-8 whose `content` has been read, but for a last line without its end."""

    def __init__(self, file: InputFile, content: FileContent, reading: FileReading) -> None:
        self.file, self.outcome = file, reading.outcome(file)
        self._log, self._reader, self._recipe = reading.log, reading.reader, reading.recipe
        self._statuses = {run["mark"]: run["status"] for run in reading.rows.runs}
        self._sha256, self._checksum, self._size, self._unended = hashlib.sha256(), xxh3_64(), 0, b""
        decoder = codecs.getincrementaldecoder("utf-8")()
        with open(file.path, "rb") as stream:
            for chunk in map(bytes, _chunks(stream, content.size)):
                decoder.decode(chunk)
                self._take(chunk)
        if self.content != content or b"\r" in self._unended:  # the reader has taken that for a line end
            raise ValueError("it cannot be followed from here")

    @property
    def content(self) -> FileContent:
        return FileContent(self._sha256.hexdigest(), self._size)

    def source_in(self, index: SourceIndex) -> StoredSource | None:
        """Unless another command has read on, given it other options, or met a copy that has gone its own way."""
        source, recipe = next(iter(index.at(self.file.location)), None), self._recipe
        if source is None or source.removed or source.content != self.content or source.gaps:
            return None
        details = source.details
        is_alone = len(index.by_family[source.family]) == 1 and not (details.base or details.unended)
        is_alone &= all(content.size <= self._size for content in index.contents(source))
        is_as_left = (details.labels, details.hints) == (recipe.labels.given(), recipe.hints.given())
        return source if is_alone and is_as_left and details.held_back == self._log.held_back else None

    def added(self) -> bytes | None:
        """The bytes after the content. None if the file no longer begins with that, or has gained very much."""
        checksum, size = xxh3_64(), 0
        with suppress(OSError), open(self.file.path, "rb", buffering=0) as stream:
            for chunk in _chunks(stream, self._size):
                checksum.update(chunk)
                size += len(chunk)
            if (checksum.digest(), size) == (self._checksum.digest(), self._size):
                end = os.fstat(stream.fileno()).st_size
                if size <= end <= min(size + 8 * text.CHUNK_BYTES, MAX_FILE_BYTES):
                    return b"".join(map(bytes, _chunks(stream, end - size)))
        return None

    def entry(self, added: bytes, source: StoredSource, index: SourceIndex) -> Entry | None:
        """What to store. After None this tail is spent, since its reader has moved on."""
        if (reading := self._read(added)) is None:
            return None
        planner = RunPlanner(reading, index.runs(source), source.experiment, earlier=self._statuses)
        places = {
            read_id: planner.joining(read_id, self._recipe.given, self._statuses.keys() & {run["mark"]}, ())
            for read_id, run in reading.values.runs.items()
        }
        runs = PlannedRuns(planner.runs, reading.values.take(sent_to(reading.values.keys, places)))
        self._statuses |= {run["mark"]: run["status"] for run in reading.rows.runs}
        failed = sum(status == "failed" for status in self._statuses.values())
        self.outcome = replace(self.outcome, runs=len(self._statuses), failed_runs=failed)
        old = source.details
        details = structs.replace(
            old,
            fingerprint="",
            values=old.values + reading.count,
            lettering=None if old.lettering is None else more_lettering(added, old.lettering),
            in_steps=True,
            held_back=self._log.held_back,
            family=source.family,
        )
        record = replace(source.record(details, None), sha256=self.content.sha256, bytes=self._size)
        return Entry(record, runs, extends=source.source_id)

    def _read(self, added: bytes) -> FileReading | None:
        log, lines = self._log, (self._unended + added).rpartition(b"\n")[0] + b"\n"
        self._take(added)
        before = (log.skipped, len(log.messages))
        # An open quote is a cell that goes on in a later line.
        if b"\r" in self._unended or (lines.count(b'"') - lines.count(b'\\"')) % 2:
            return None
        try:
            pieces = formats.read_on(self._reader, log, lines.decode())
        except UnicodeError:
            return None
        log.held_back = bool(self._unended.strip())
        if pieces is None or (log.skipped, len(log.messages)) != before:
            return None
        return FileReading(log, self._reader, self._recipe, added=pieces)

    def _take(self, chunk: bytes) -> None:
        self._sha256.update(chunk)
        self._checksum.update(chunk)
        self._size += len(chunk)
        self._unended = chunk.rpartition(b"\n")[2] if b"\n" in chunk else self._unended + chunk


def _chunks(stream: IO[bytes], size: int) -> Iterator[memoryview]:
    """The next `size` bytes, or fewer. Each chunk is overwritten by the next."""
    buffer = memoryview(bytearray(_BUFFER_BYTES))
    while size and (count := stream.readinto(buffer[:size])):  # type: ignore[attr-defined]
        size -= count
        yield buffer[:count]
