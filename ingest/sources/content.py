"""A file's unpacked bytes: the one thing that it is known by, whatever its name and whichever reader takes it."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import tempfile
import zlib
from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from benchlake.ingest.log import Log
from benchlake.ingest.refusals import BadFile

_CHUNK_BYTES = 2**20
_LINE_ENDS = (b"\n", b"\r")
_OF_THE_FORM = bytes(byte for byte in range(256) if not bytes([byte]).isalnum()) + b"0"


class FileContent(NamedTuple):
    sha256: str
    size: int


class Scan(NamedTuple):
    content: FileContent
    beginnings: list[FileContent]
    ends_a_line: bool


def scan(log: Log, sizes: Sequence[int] = (), known: Container[str] = ()) -> Scan:
    """The file's content, and its shorter beginnings that are `known`. `sizes` has the sizes of those, in order."""
    total, seen, beginnings, ending = hashlib.sha256(), 0, [], b""
    with log.open() as file:
        while chunk := memoryview(file.read(_CHUNK_BYTES)):
            hashed = 0
            for size in sizes[bisect_left(sizes, seen) : bisect_left(sizes, seen + len(chunk))]:
                total.update(chunk[hashed : (hashed := size - seen)])
                if (digest := total.hexdigest()) in known:
                    beginnings.append(FileContent(digest, size))
            total.update(chunk[hashed:])
            seen, ending = seen + len(chunk), bytes(chunk[-2:])
    return Scan(FileContent(total.hexdigest(), seen), beginnings, _ends_a_line(ending))


def lettering(log: Log, size: int) -> int:
    """A checksum of the letters and digits, which other line ends, separators, quotes or padding zeros leave alone."""
    checksum = 0
    with log.open() as file:
        while chunk := file.read(min(size, _CHUNK_BYTES)):
            checksum, size = more_lettering(chunk, checksum), size - len(chunk)
    return checksum


def more_lettering(chunk: bytes, checksum: int) -> int:
    return zlib.crc32(chunk.translate(None, _OF_THE_FORM), checksum)


def begins_with(path: str, content: FileContent) -> bool:
    try:
        whole, beginnings, _ = scan(Log(path), [content.size], [content.sha256])
    except (OSError, BadFile):
        return False
    return whole == content or bool(beginnings)


def is_within_a_line(path: str, offset: int) -> bool:
    """Whether a line of the file goes on across this offset."""
    with Log(path).open() as file:
        file.seek(max(offset - 2, 0))
        before, after = file.read(min(offset, 2)), file.read(2)
    return not (_ends_a_line(before) or after.lstrip(b"\0").startswith(_LINE_ENDS))


def _ends_a_line(last_two: bytes) -> bool:
    """In UTF-16, a line end has a zero byte beside it."""
    return last_two.rstrip(b"\0").endswith(_LINE_ENDS)


@contextmanager
def copy_of(path: str, content: FileContent, name: str, companions: Iterable[str]) -> Iterator[tuple[str, str]]:
    """A temporary file that has this content from the beginning of `path`, and the temporary folder above it.

    It lies at `name` below that folder, because readers take labels from paths, and has its `companions` beside it.
    """
    parts = [part for part in re.split(r"[/\\]", os.path.splitdrive(name)[1]) if part not in ("", ".", "..")]
    with tempfile.TemporaryDirectory() as top:
        copy = os.path.join(top, *parts)
        os.makedirs(os.path.dirname(copy), exist_ok=True)
        for companion in map(os.path.basename, companions):
            if os.path.isfile(beside := os.path.join(os.path.dirname(path), companion)):
                shutil.copyfile(beside, os.path.join(os.path.dirname(copy), companion))
        total, left = hashlib.sha256(), content.size
        with Log(path).open() as original, open(copy, "wb") as file:
            while chunk := original.read(min(left, _CHUNK_BYTES)):
                total.update(chunk)
                left -= file.write(chunk)
        if total.hexdigest() != content.sha256:
            raise BadFile("it was rewritten while it was being read. Try again")
        yield copy, top
