"""Keeping `data/` to the files that the manifest knows. Call these only with the lake's lock held.

A file that the manifest does not know may be left from a killed writer, but it may also be newer than a manifest that
was restored from a backup, and then it is the only copy. So it is set aside, never deleted.
"""

from __future__ import annotations

import os
import re
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from benchlake.errors import DamagedFile
from benchlake.lake.columns import COLUMNS
from benchlake.lake.manifest import DATA, Manifest

SET_ASIDE = "set-aside"
RETIRED_FOR_S = 600
_DRAFT = re.compile(rf"{DATA}/(?:manifest|catalog)-[0-9a-f]+\.tmp")
_OF_A_TABLE = re.compile(rf"{DATA}/(?:{'|'.join(COLUMNS)})-.*\.parquet")


def prepare(folder: Path, manifest: Manifest) -> None:
    """Before a change: see that every live file is there, free what has expired, and set unknown files aside."""
    for path in sorted(manifest.files.keys() - _listing(folder)):
        if not (aside := find_set_aside(folder, path)):
            raise DamagedFile(folder / path, "missing")
        os.rename(aside, folder / path)  # the manifest that knows it has been put back
    clear_up(folder, manifest)
    present = _listing(folder)
    # A retired file stays on the list until it is really gone, so that it never becomes an unknown one.
    manifest.retired = {path: at for path, at in manifest.retired.items() if path in present}
    if unknown := unknown_files(folder, manifest):
        # Each find gets a folder, because ids that were used after a backup are used again once it is restored.
        home = folder / SET_ASIDE / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{os.urandom(2).hex()}"
        (home / DATA).mkdir(parents=True)
        for path in unknown:
            os.rename(folder / path, home / path)


def clear_up(folder: Path, manifest: Manifest, written: Collection[str] = ()) -> None:
    """Delete drafts, files that were retired long ago, and those that this writer has `written` to no end."""
    since = time.time() - RETIRED_FOR_S
    expired = {path for path, at in manifest.retired.items() if at <= since}
    for path in _listing(folder) - manifest.files.keys():
        if path in expired or path in written or _DRAFT.fullmatch(path):
            with suppress(OSError):
                os.unlink(folder / path)


def unknown_files(folder: Path, manifest: Manifest) -> list[str]:
    """Those in `data/` that are named as a table's. Any other file is the user's own, and stays where it is."""
    return sorted(filter(_OF_A_TABLE.fullmatch, _listing(folder) - manifest.files.keys() - manifest.retired.keys()))


def set_aside_folders(folder: Path) -> list[Path]:
    """The oldest first. Each has a `data/` of its own."""
    return sorted(data.parent for data in (folder / SET_ASIDE).glob(f"*/{DATA}"))


def find_set_aside(folder: Path, path: str) -> Path | None:
    return next((home / path for home in set_aside_folders(folder) if (home / path).exists()), None)


def _listing(folder: Path) -> set[str]:
    return {f"{DATA}/{name}" for name in os.listdir(folder / DATA)} if (folder / DATA).is_dir() else set()
