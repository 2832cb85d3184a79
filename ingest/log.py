"""A file as a reader sees it: decompressed, decoded and cleaned, with a place to report bad lines."""

from __future__ import annotations

import gzip
import hashlib
import io
import json
import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any, cast

import msgspec

from benchlake.ingest import text
from benchlake.ingest.decisions import TableDecisions
from benchlake.ingest.options import Hints, Labels
from benchlake.ingest.refusals import BadFile
from benchlake.lake.records import Run

HEAD_BYTES = 8192
MAX_FILE_BYTES = 16 * 2**30
MAX_UNZIPPED_BYTES = 2**30  # or, if that is more, MAX_GZIP_RATIO times the file
MAX_GZIP_RATIO = 100
MAX_WHOLE_BYTES = 128 * 2**20
MAX_TRACE_BYTES = 2**30
MAX_JSON_PARTS = 5_000_000  # an empty one takes 3 bytes in a file, and over 60 in memory
MAX_PROBLEMS = 20
_GZIP = b"\x1f\x8b"
_GZIP_BEST_RATIO = 1032
_TOP_BYTES = 2**20
_HELD_BYTES = 3 * HEAD_BYTES  # a shorter file is opened only once
_ROWS_ABOVE = 50
_CUT_SHORT = "its last number is cut short, to judge by the rows above. If it is whole, add a line end after it"
_BINARY = os.O_RDONLY | getattr(os, "O_BINARY", 0)

Stamp = tuple[str, int]


def plain_name(path: str) -> str:
    """A file's name in lower case, without `.gz`."""
    return path.rpartition(os.sep)[2].lower().removesuffix(".gz")


def digest(path: str, size: int = sys.maxsize) -> Stamp:
    """The SHA-256 and the length of a file's bytes as stored, or of the first `size` of them."""
    total, seen, file = hashlib.sha256(), 0, os.open(path, _BINARY)
    try:
        while chunk := os.read(file, min(2**16, size - seen)):
            total.update(chunk)
            seen += len(chunk)
    finally:
        os.close(file)
    return total.hexdigest(), seen


def first_bytes(path: str, size: int) -> bytes:
    """With the system's own calls, which take half the time of `open`. Most files are read no further."""
    head, file = b"", os.open(path, _BINARY)
    try:
        # A network drive may give less than was asked for, and a short head is taken for the whole file.
        while len(head) < size and (chunk := os.read(file, size - len(head))):
            head += chunk
    finally:
        os.close(file)
    return head


class Log:
    """`path` is absolute. `named` says that the user named this very file, and `direct` it or its folder.

    `head` is the clean text of the first 8 KiB, and is empty when `head_bytes` is not text.
    `first_line` is the head's first line that is not blank, trimmed.
    Folders above `top` are not the user's, and give no labels. `folder_device` is for runs that name none.

    A reader that can go on where the file ended leaves a `sequel`, which reads the lines that `go_on` is given. It
    gives None if only a reading of the whole file can tell what they mean. `last_block` has the lines last read.
    """

    def __init__(
        self,
        path: str,
        labels: Labels = Labels(),  # noqa: B008 - frozen
        hints: Hints = Hints(),  # noqa: B008
        *,
        direct: bool = True,
        growing: bool = False,
        top: str = "",
        named: bool = False,
        folder_device: str | None = None,
    ) -> None:
        self.path, self.labels, self.hints, self.folder_device = path, labels, hints, folder_device
        self.name = plain_name(path)
        self.skipped = 0
        self.decisions: list[TableDecisions] = []
        self.metrics: set[str] = set()
        self.problems: list[str] = []
        self.messages: list[str] = []
        self.companions: dict[str, str | None] = {}
        self.label_folders: set[int] = set()
        self.held_back = self._is_cut = False
        self.sequel: Callable[[], list[Run] | None] | None = None
        self.last_block = range(1, 1)
        self._added: str | None = None
        self.named, self.direct, self._growing, self._above = named, direct, growing, top
        start = first_bytes(path, _HELD_BYTES)
        self.head_bytes, self.gzipped = start[:HEAD_BYTES], start.startswith(_GZIP)
        self._held = start if len(start) < _HELD_BYTES and not self.gzipped else None
        self._small = not self.gzipped and len(start) < HEAD_BYTES  # the head is all of it
        if self.gzipped:
            with self.open() as unzipped:
                self.head_bytes = unzipped.read(HEAD_BYTES)
        try:
            self.head, self.is_text = text.opening(self.head_bytes, hints.encoding), True
        except UnicodeError:
            self.head, self.is_text = "", False
        self.first_line = self.head.lstrip().partition("\n")[0].rstrip()

    @property
    def is_held(self) -> bool:
        """Whether all its bytes were read at the start, so that what happens to the file afterwards does not matter."""
        return self._held is not None

    def stamp(self) -> Stamp:
        return (hashlib.sha256(self.head_bytes).hexdigest(), len(self.head_bytes)) if self._small else digest(self.path)

    def check_size(self) -> None:
        """Refuse a file past the limits before any time goes into reading it."""
        size = os.path.getsize(self.path) if self._held is None else len(self._held)
        check_size(size)
        limit = max(MAX_UNZIPPED_BYTES, size * MAX_GZIP_RATIO)
        if self.gzipped and size * _GZIP_BEST_RATIO > limit:
            with self.open() as file:
                while file.read(2**16):
                    check_size(file.tell())
                    if file.tell() > limit:
                        raise BadFile(
                            f"it unpacks to over {limit >> 20:,} MiB, the limit for its size. Unpack it first"
                        )

    def top(self, count: int) -> str:
        """The first lines, even where they outrun the head."""
        lines = self.head.split("\n", count)
        if len(lines) <= count and len(self.head_bytes) == HEAD_BYTES:
            lines = self.first_mib().split("\n", count)
        return "\n".join(lines[:count])

    def first_mib(self) -> str:
        if self._small and self.is_text:
            return self.head
        if self._held is not None:
            return text.opening(self._held, self.hints.encoding)
        with self.open() as file:
            return text.opening(file.read(_TOP_BYTES), self.hints.encoding)

    def beyond_head(self, size: int, last: bool) -> str:
        """The text of the next `size` bytes after the head, or of the `last` ones, which gzip cannot skip to."""
        if len(self.head_bytes) < HEAD_BYTES or not self.is_text or (last and self.gzipped):
            return ""
        if self._held is not None and len(self._held) <= HEAD_BYTES + size:
            return text.excerpt(self._held[HEAD_BYTES:], self.head_bytes, self.hints.encoding)
        with self.open() as file:
            file.seek(max(HEAD_BYTES, (file.seek(0, os.SEEK_END) - size) & ~3 if last else 0))
            return text.excerpt(file.read(size + 3), self.head_bytes, self.hints.encoding)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The decompressed bytes."""
        if self._held is not None:
            yield io.BytesIO(self._held)
            return
        try:
            with gzip.open(self.path) if self.gzipped else open(self.path, "rb") as file:
                yield cast(IO[bytes], file)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise BadFile(f"the gzip data is cut off or damaged ({error}). Copy the file again") from error

    def bytes(self) -> bytes:
        """All of a file that is read in one piece."""
        with self.open() as file:
            content = file.read(MAX_WHOLE_BYTES + 1)
        _check_whole(len(content))
        return content

    def blocks(self) -> Iterator[tuple[int, list[str]]]:
        """Every line, blank ones too, a few MiB at a time, with the number of each block's first line."""
        above: list[str] = []
        for number, block in self._texts(text.MAX_LINE_BYTES):
            lines = block.split("\n")
            unended = lines.pop()
            above = above[-_ROWS_ABOVE:] + lines[-_ROWS_ABOVE:]
            if unended.strip() and self._growing:
                self.held_back = True
            elif unended and text.is_cut_short(unended, above):
                if not self._is_cut:  # a reader may go through the file twice
                    self.skip(number + len(lines), _CUT_SHORT)
                self._is_cut = True
            elif unended.strip():
                self.say(f"line {number + len(lines)}, the last, has no line end: it may be cut short")
                lines.append(unended)
            self.last_block = range(number, number + len(lines))
            yield number, lines

    def go_on(self, added: str) -> list[Run] | None:
        """The pieces of runs in whole lines that were added since the file was read, if its reader can tell."""
        self._added = text.clean(added)
        try:
            return self.sequel() if self.sequel else None
        finally:
            self._added = None

    def lines(self) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, trimmed, with their numbers from 1."""
        for first, lines in self.blocks():
            for number, line in enumerate(lines, first):
                if line := line.strip():
                    yield number, line

    def text(self) -> str:
        """All the lines of a console log."""
        return self._whole("\n".join(lines) + "\n" for _, lines in self.blocks())

    def json(self) -> Any:
        content = self._whole(block for _, block in self._texts(MAX_WHOLE_BYTES))
        if content.count("[") + content.count("{") > MAX_JSON_PARTS:
            raise BadFile(f"it holds over {MAX_JSON_PARTS:,} JSON arrays and objects, the limit. Split it")
        try:
            return json.loads(content)
        except json.JSONDecodeError as error:
            raise BadFile(f"bad JSON ({error.msg}). If it was cut short, copy it again", error.lineno) from error

    def typed_json(self, kind: Any) -> Any:
        """Only the fields that `kind`, a type of msgspec, names. That takes little memory, so the limit is higher."""
        with self.open() as file:
            content = file.read(MAX_TRACE_BYTES + 1)
        if len(content) > MAX_TRACE_BYTES or content.count(b"{") > MAX_TRACE_BYTES // 50:
            raise BadFile(f"it holds more than {MAX_TRACE_BYTES >> 30} GiB of events, the limit. Profile fewer steps")
        try:
            return msgspec.json.decode(text.opening(content, self.hints.encoding), type=kind, strict=False)
        except msgspec.DecodeError as error:
            raise BadFile(f"bad JSON ({error}). If it was cut short, copy it again") from error

    def skip(self, line: int, cause: str) -> None:
        """Count a bad line, which the reader then leaves out."""
        self.skipped += 1
        if len(self.problems) < MAX_PROBLEMS:
            self.problems.append(f"line {line}: {cause[:300]}".replace("\n", "\\n"))

    def say(self, message: str) -> None:
        """Tell the user something about this file that is no fault."""
        if message not in self.messages:
            self.messages.append(message)

    def folder(self, up: int = 0) -> str:
        """The name of the file's folder, or of the one `up` levels above it; empty where there is none."""
        path = os.path.dirname(self.path)
        for _ in range(up):
            path = os.path.dirname(path)
        return os.path.basename(path) if len(path) > len(self._above) else ""

    def claim_folder(self, up: int = 0) -> None:
        """Say that a folder's name became labels, so that it stays out of the default experiment."""
        self.label_folders.add(up)

    def folder_as(self, label: str | None) -> str | None:
        """The folder's name as a model or device, unless `label` was given for this very file or folder."""
        if label and self.direct:
            return label
        self.claim_folder()
        return self.folder() or None

    def beside(self, name: str) -> Log | None:
        """Another file of this folder, gzipped or not. When it comes, goes or changes, this file is read again."""
        stem, extension = os.path.splitext(name)
        for spelt in dict.fromkeys((name, stem + extension.lower(), stem + extension.upper(), f"{name}.gz")):
            path = os.path.join(os.path.dirname(self.path), spelt)
            self.companions[spelt] = companion_digest(path)
            if self.companions[spelt]:
                other = Log(path, hints=self.hints, growing=self._growing, top=self._above)
                other.check_size()
                return other
        return None

    def _texts(self, max_line: int) -> Iterator[tuple[int, str]]:
        if self._added is not None:
            yield self.last_block.stop, self._added
        elif self._small and self.is_text:
            yield 1, self.head
        else:
            with self.open() as file:
                yield from text.blocks(file, self.hints.encoding, max_line)

    def _whole(self, parts: Iterator[str]) -> str:
        kept, size = [], 0
        for part in parts:
            _check_whole(size := size + len(part))
            kept.append(part)
        return "".join(kept)


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise BadFile(f"it holds over {MAX_FILE_BYTES >> 30} GiB, the limit for one file. Split it")


def _check_whole(size: int) -> None:
    if size > MAX_WHOLE_BYTES:
        raise BadFile(f"it holds over {MAX_WHOLE_BYTES >> 20} MiB, the limit for this format. Split it")


def companion_digest(path: str) -> str | None:
    return digest(path)[0] if os.path.isfile(path) else None
