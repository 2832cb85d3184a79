"""A file that may be read: its content, the known contents that it begins with, and its readings."""

from __future__ import annotations

import os
import zlib
from dataclasses import dataclass
from functools import cached_property

from benchlake.ingest import formats
from benchlake.ingest.log import Log, check_size, digest
from benchlake.ingest.options import Labels, Options
from benchlake.ingest.reader import Reader
from benchlake.ingest.sources.content import FileContent, lettering, scan
from benchlake.ingest.sources.finding import InputFile
from benchlake.ingest.sources.index import SourceIndex, StoredSource
from benchlake.ingest.sources.parsing import FileReading, Recipe, read_copy
from benchlake.ingest.sources.previews import Opened
from benchlake.ingest.sources.snapshots import first_lines


@dataclass(frozen=True, slots=True)
class Origin:
    """A source, and a content that it has or once had, with which a file begins."""

    source: StoredSource
    content: FileContent

    @property
    def is_current(self) -> bool:
        return self.content == self.source.content


class Candidate:
    """`packed` is the file as it lies and `content` what it unpacks to. They are set, with `origins`, by `identify`.

    `here` has the sources that were last seen at its path, the newest first.
    """

    packed: FileContent
    content: FileContent
    ends_a_line: bool
    origins: list[Origin]

    def __init__(self, file: InputFile, options: Options, index: SourceIndex) -> None:
        self.file, self._index = file, index
        self.recipe = Recipe.of_call(file, options)
        self.here = index.at(file.location) or before_gzip(file, index)
        self.has_taught = False  # a source has just learnt of a snapshot, or in format 1 what its gzipped file holds
        self.companions: dict[str, str | None] = {}  # of the last reading, even one that failed
        self._is_read = False  # `log` has been, and has gathered its problems
        self._last_reading: tuple[tuple[Recipe, str], FileReading] | None = None

    @cached_property
    def log(self) -> Log:
        return self.recipe.open(self.file.path, self.file.top)

    @cached_property
    def reader(self) -> Reader:
        return formats.recognise(self.log)

    @cached_property
    def lettering(self) -> int:
        return lettering(self.log, self.content.size)

    @property
    def opening(self) -> int:
        return zlib.crc32(b"\n".join(first_lines(self.log.head_bytes)))

    def adopt(self, ahead: FileReading | Opened) -> None:
        """Take over what has been done with the file ahead of its turn, with this recipe."""
        self.log = ahead.log
        if ahead.reader:
            self.reader = ahead.reader
        if isinstance(ahead, FileReading):
            self.companions = ahead.log.companions
            self._is_read, self._last_reading = True, ((self.recipe, self.file.name), ahead)

    def identify(self) -> None:
        index = self._index
        if len(self.here) == 1:
            [known] = self.here
            check_size(os.path.getsize(self.file.path))
            self.packed = FileContent(*digest(self.file.path))
            # Most files of most calls: it lies where it lay, as it was.
            if self.packed.sha256 == known.sha256 and not is_packed_only(known):
                self.content, self.origins = known.content, [Origin(known, known.content)]
                self.ends_a_line = not (known.details.held_back or known.details.unended)
                return
        self.log.check_size()
        self.content, beginnings, self.ends_a_line = scan(self.log, index.sizes, index.by_digest)
        self.packed = FileContent(*digest(self.file.path)) if self.log.gzipped else self.content
        for source in index.by_digest.get(self.packed.sha256, ()) if self.log.gzipped else ():
            source.unpacked_sha256, source.unpacked_bytes = self.content
            self.has_taught = True
        holders = {c: index.by_digest.get(c.sha256, []) for c in (*beginnings, self.content)}
        holders[self.content] = holders[self.content] or index.by_digest.get(self.packed.sha256, [])
        self.origins = [Origin(source, content) for content, sources in holders.items() for source in sources]

    def read(self, recipe: Recipe, source: StoredSource | None = None) -> FileReading:
        """The whole content. With a `source`, as if the file still lay where that was read."""
        name = source.path if source else self.file.name
        if self._last_reading is None or self._last_reading[0] != (recipe, name):
            self._last_reading = (recipe, name), self._read(recipe, name, source)
        return self._last_reading[1]

    def read_beginning(
        self, origin: Origin, recipe: Recipe, *, name: str, like: FileReading | None = None, fill: Labels | None = None
    ) -> FileReading:
        """The origin's content alone. With `like`, by the reader that took the whole file, and with its companions."""
        companions = {*origin.source.details.companions, *(like.log.companions if like else ())}
        reader = like.reader if like else None
        return read_copy(self.file, origin.content, recipe, name=name, companions=companions, reader=reader, fill=fill)

    def release(self) -> None:
        """Free what has been read, while the file waits for its turn."""
        self._last_reading = None
        vars(self).pop("log", None)

    def _read(self, recipe: Recipe, name: str, source: StoredSource | None) -> FileReading:
        file, companions = self.file, set(source.details.companions if source else ())
        if name.removesuffix(".gz") == file.name.removesuffix(".gz"):
            is_first = recipe == self.recipe and not self._is_read
            log = self.log if is_first else recipe.open(file.path, file.top)
            self._is_read, self.companions = self._is_read or is_first, log.companions
            reading = FileReading(log, self.reader if is_first else formats.recognise(log), recipe)
            # Had it grown meanwhile, values that its digest does not cover would be taken for new ones next time.
            if os.path.getsize(file.path) == self.packed.size:
                return reading
            companions.update(log.companions)
        return read_copy(file, self.content, recipe, name=name, companions=companions)


def before_gzip(file: InputFile, index: SourceIndex) -> list[StoredSource]:
    """A file that has been gzipped or unpacked in its place is still at a known path."""
    machine, path = file.location
    other = path.removesuffix(".gz") if path.endswith(".gz") else f"{path}.gz"
    if other not in index.by_path or file.top or os.path.exists(other):
        return []
    return [source for source in index.by_path[other] if source.location.machine == machine]


def is_packed_only(source: StoredSource) -> bool:
    """Format 1 kept no digest of what a gzipped file unpacks to."""
    return source.unpacked_sha256 is None and source.path.endswith(".gz") and not source.details.call
