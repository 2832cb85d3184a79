"""A Parquet file's name ends in the start of its SHA-256, because Parquet reads a flipped bit as another number."""

import hashlib
import os
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchlake.errors import DamagedFile
from benchlake.lake.manifest import Manifest
from benchlake.processes import usable_cores

_TRUSTED_FOR_S = 60  # a disk's own decay changes no date of a file
_THREADS_FROM_BYTES = 8 * 2**20


def ending(content: bytes) -> str:
    return _ending(hashlib.sha256(content).hexdigest())


def verified(folder: Path, path: str) -> bytes:
    """The file's bytes, if they are those that were written."""
    try:
        content = (folder / path).read_bytes()
    except OSError as error:
        raise _unreadable(folder / path, error) from error
    if not path.endswith(ending(content)):
        raise DamagedFile(folder / path, "damaged")
    return content


def check_sizes(folder: Path, manifest: Manifest) -> None:
    """What can be seen without reading: that every live file is there, and whole."""
    for path, facts in manifest.files.items():
        if _stat(folder / path).st_size != facts.bytes:
            verified(folder, path)


class Verifier:
    """Verifies files that DuckDB is about to read. One answer makes many scans, so a sound file is trusted a while."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._sound: dict[str, tuple[int, float]] = {}  # when each had last changed, and until when it is trusted

    def verify(self, paths: Iterable[str]) -> None:
        now, due = time.monotonic(), {}
        for path in paths:
            facts = _stat(self._folder / path)
            changed, trusted_until = self._sound.get(path, (0, 0.0))
            if changed != facts.st_ctime_ns or trusted_until < now:
                due[path] = facts
        if sum(facts.st_size for facts in due.values()) < _THREADS_FROM_BYTES:
            list(map(self._verify, due))
        else:
            with ThreadPoolExecutor(min(usable_cores(), 8)) as pool:
                list(pool.map(self._verify, due))
        self._sound |= {path: (facts.st_ctime_ns, now + _TRUSTED_FOR_S) for path, facts in due.items()}

    def _verify(self, path: str) -> None:
        try:
            with open(self._folder / path, "rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise _unreadable(self._folder / path, error) from error
        if not path.endswith(_ending(digest)):
            raise DamagedFile(self._folder / path, "damaged")


def _ending(digest: str) -> str:
    return f"-{digest[:16]}.parquet"


def _stat(file: Path) -> os.stat_result:
    try:
        return file.stat()
    except OSError as error:
        raise _unreadable(file, error) from error


def _unreadable(path: Path, error: OSError) -> DamagedFile:
    return DamagedFile(path, "missing" if isinstance(error, FileNotFoundError) else f"unreadable ({error.strerror})")
