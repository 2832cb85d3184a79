"""Named queries, kept in a lake as `queries/<name>.sql`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from benchlake.errors import LakeError, UsageError, unknown
from benchlake.lake import manifest as manifests
from benchlake.lake.labels import storable
from benchlake.lake.secrets import masked
from benchlake.lake.upkeep.homes import without_homes

FOLDER = "queries"
# A name is a file name on any system that the lake is copied to.
_NAME = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))\w(?:[\w .-]{0,58}\w)?", re.IGNORECASE)


def saved(folder: Path) -> dict[str, str]:
    """Each query by name. A link is passed over: in a lake from someone else, it could lead to any file."""
    home = folder / FOLDER
    files = [] if home.is_symlink() else sorted(home.glob("*.sql"), key=lambda path: path.stem.casefold())
    return {
        path.stem: path.read_text("utf-8-sig", errors="replace")
        for path in files
        if _NAME.fullmatch(path.stem) and path.is_file() and not path.is_symlink()
    }


def save(folder: Path, name: str, sql: str) -> None:
    """Keep a query, in place of any of that name."""
    if not sql.strip():
        raise UsageError("The query is empty, so it was not saved.")
    with _changing(folder, name) as path:
        path.parent.mkdir(exist_ok=True)
        draft = path.with_name(f".{os.urandom(8).hex()}.tmp")
        try:
            draft.write_text(storable(sql), "utf-8")
            os.replace(draft, path)
        finally:
            draft.unlink(missing_ok=True)


def delete(folder: Path, name: str) -> None:
    with _changing(folder, name) as path:
        if name not in (names := saved(folder)):
            raise unknown("saved query", name, names)
        path.unlink()


def carry(folder: Path, queries: dict[str, str]) -> list[str]:
    """Save those that the lake lacks, and return their names. One whose name is taken becomes `name-2`."""
    own, added = saved(folder), []
    for name, sql in queries.items():
        for number in count(1):
            candidate = name if number == 1 else f"{name[:55]}-{number}"
            rivals = [text for other, text in own.items() if other.casefold() == candidate.casefold()]
            if as_exported(sql) in map(as_exported, rivals) or not sql.strip():
                break
            if not rivals:
                save(folder, candidate, sql)
                own[candidate] = sql
                added.append(candidate)
                break
    return added


def as_exported(sql: str) -> str:
    return masked(without_homes(sql))


@contextmanager
def _changing(folder: Path, name: str) -> Iterator[Path]:
    if not _NAME.fullmatch(name):
        raise UsageError(
            f"'{name}' cannot name a query.", "Use up to 60 letters and digits, with spaces, _ - or . between them."
        )
    manifests.require(folder)
    if (folder / FOLDER).is_symlink():
        raise LakeError(f"{folder / FOLDER} is a link.", "Replace it with a folder.")
    try:
        yield folder / FOLDER / f"{name}.sql"
    except OSError as error:
        raise LakeError(
            f"Cannot change the queries of {folder}: {error.strerror}.", "Free some disk space or make it writable."
        ) from error
