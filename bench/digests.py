"""Digests of this machine's files and folders, which tell whether one has changed."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path

MAX_QUICK_BYTES = 64 * 2**20
MAX_FOLDER_FILES = 10_000


def file_digest(path: str) -> str | None:
    """The SHA-256 of a file's bytes. It is asked for after every step, and read again only if it was touched."""
    if not os.path.isfile(path):
        return None
    status = os.stat(path)
    return _sha256(path, status.st_ino, status.st_size, status.st_ctime_ns)


def quick_digest(paths: Sequence[str]) -> str | None:
    """One digest for those of these files and folders that exist and can be read."""
    facts: list[object] = []
    for path in paths:
        with suppress(OSError):
            facts += islice(_facts(path), MAX_FOLDER_FILES)
    return hashlib.sha256(ascii(facts).encode()).hexdigest() if facts else None


@lru_cache(maxsize=4096)
def _sha256(path: str, inode: int, size: int, touched_ns: int) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _facts(path: str) -> Iterator[object]:
    """A large file, and each file in a folder, is known by its size and date: reading a data set would take hours."""
    if os.path.isfile(path):
        yield file_digest(path) if os.path.getsize(path) <= MAX_QUICK_BYTES else _size_and_date(path)
        if Path(path).parent.name == "bin":  # a Python environment's program is only as old as its packages
            yield sorted(found.name for found in Path(path).parents[1].glob("lib/python*/site-packages/*.dist-info"))
    # The working folder holds the lake, and much else that changes.
    elif os.path.isdir(path) and not Path.cwd().is_relative_to(Path(path).resolve()):
        for folder, folders, names in os.walk(path):
            folders[:] = sorted(name for name in folders if not name.startswith((".", "__pycache__")))
            yield folder
            for name in sorted(names):
                with suppress(OSError):
                    yield name, _size_and_date(os.path.join(folder, name))


def _size_and_date(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns
