"""A Parquet file's name ends in the start of its SHA-256, because Parquet reads a flipped bit as another number."""

import hashlib
from pathlib import Path

from benchlake.errors import DamagedFile
from benchlake.lake.manifest import Manifest

SPOT_CHECK_BYTES = 16 * 2**20


def ending(content: bytes) -> str:
    return f"-{hashlib.sha256(content).hexdigest()[:16]}.parquet"


def verified(folder: Path, path: str) -> bytes:
    """The file's bytes, if they are those that were written."""
    try:
        content = (folder / path).read_bytes()
    except OSError as error:
        raise _unreadable(folder / path, error) from error
    if not path.endswith(ending(content)):
        raise DamagedFile(folder / path, "damaged")
    return content


def spot_check(folder: Path, manifest: Manifest) -> None:
    """What can be checked in a moment: every live file's size, and the bytes of the smallest."""
    budget = SPOT_CHECK_BYTES
    for path, facts in sorted(manifest.files.items(), key=lambda item: item[1].bytes):
        try:
            resized = (folder / path).stat().st_size != facts.bytes
        except OSError as error:
            raise _unreadable(folder / path, error) from error
        if resized or (budget := budget - facts.bytes) >= 0:
            verified(folder, path)


def _unreadable(path: Path, error: OSError) -> DamagedFile:
    return DamagedFile(path, "missing" if isinstance(error, FileNotFoundError) else f"unreadable ({error.strerror})")
