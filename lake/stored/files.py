"""Writing and reading one Parquet file of a lake.

A file can be checked and used even when the manifest is lost: its name holds its table and its checksum, and its
footer names the files that it took over from.
"""

from __future__ import annotations

import io
import os
from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import polars as pl

from benchlake.errors import DamagedFile
from benchlake.lake.manifest import DATA, FileFacts
from benchlake.lake.migrations import columns_since
from benchlake.lake.schema import TABLES, id_column
from benchlake.lake.stored import checksums

_SUPERSEDES = "benchlake.supersedes"
_TINY_BYTES = 2**14


def write(folder: Path, table: str, frame: pl.DataFrame, supersedes: Collection[str]) -> tuple[str, FileFacts]:
    """Write a new file, and return its path in the lake."""
    buffer = io.BytesIO()
    footer = {_SUPERSEDES: " ".join(supersedes)}
    frame.write_parquet(buffer, compression="zstd", compression_level=1, row_group_size=125_000, metadata=footer)
    content = buffer.getvalue()
    path = f"{DATA}/{table}-{os.urandom(4).hex()}{checksums.ending(content)}"
    try:
        with open(folder / path, "xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    except OSError:
        (folder / path).unlink(missing_ok=True)  # or the next writer would set half a file aside
        raise
    return path, facts(table, frame, len(content))


def facts(table: str, frame: pl.DataFrame, size: int) -> FileFacts:
    ids = pl.col(id_column(table))
    lowest, highest = frame.select(lowest=ids.min(), highest=ids.max()).row(0)
    return FileFacts(frame.height, size, lowest, highest)


def read(folder: Path, path: str) -> pl.DataFrame:
    """A file's rows with the columns of today, whichever format wrote it."""
    content, table = checksums.verified(folder, path), table_of(path)
    tiny = _tiny_rows(content, table) if len(content) <= _TINY_BYTES else None
    frame = _rows(content, table) if tiny is None else tiny.clone()
    if frame.schema != TABLES[table]:
        raise DamagedFile(folder / path, "damaged (it has other columns than its table)")
    return frame


def _rows(content: bytes, table: str) -> pl.DataFrame:
    frame = pl.read_parquet(content)
    if lacking := {name: value for name, value in columns_since(1, table).items() if name not in frame.columns}:
        frame = frame.with_columns(pl.lit(value, TABLES[table][name]).alias(name) for name, value in lacking.items())
    return frame


@lru_cache(maxsize=64)
def _tiny_rows(content: bytes, table: str) -> pl.DataFrame | None:
    """A sweep or a recording reads the same tiny files at each commit, and opening one costs more than its rows do."""
    frame = _rows(content, table)
    return frame if frame.estimated_size() <= 4 * _TINY_BYTES else None


def superseded(folder: Path, paths: Collection[str]) -> set[str]:
    """The files that these have taken over from. A damaged one names none."""
    names: set[str] = set()
    for path in paths:
        with suppress(DamagedFile):
            footer = pl.read_parquet_metadata(io.BytesIO(checksums.verified(folder, path)))
            names.update(footer.get(_SUPERSEDES, "").split())
    return names


def present(folder: Path) -> list[str]:
    """The files of tables in `data/`, live or not, the oldest first."""
    found = sorted((folder / DATA).glob("*-*.parquet"), key=lambda file: file.lstat().st_mtime_ns)
    return [f"{DATA}/{file.name}" for file in found if table_of(file.name) in TABLES]


def table_of(path: str) -> str:
    return os.path.basename(path).partition("-")[0]
