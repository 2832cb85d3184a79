"""A lake as it stood at one moment, behind SQL. Readers take no lock and never see half a commit."""

from __future__ import annotations

import glob
import os
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import duckdb
import polars as pl

from lake import guard, views
from lake import manifest as manifests
from lake.errors import LakeError, QueryError
from lake.manifest import Manifest
from lake.quoting import literal

T = TypeVar("T")


@dataclass(frozen=True)
class Limits:
    """What one query may take."""

    seconds: float
    memory_mib: int


@dataclass(frozen=True)
class Answer:
    """The rows of a user's query. `cut` says that there were more."""

    frame: pl.DataFrame
    json_columns: tuple[str, ...]
    cut: bool


class Snapshot:
    """Safe to share between threads: each query has a cursor of its own."""

    def __init__(self, folder: Path, manifest: Manifest, limits: Limits | None = None) -> None:
        self.folder = folder.absolute()
        self.manifest = manifest
        self._limits = limits
        self._remembered: dict[Hashable, Any] = {}
        self._connection = views.connect(temp_directory="")
        files = [os.path.join(self.folder, path) for path in manifest.files]
        allowed = ", ".join(literal(path) for path in {*files, *map(glob.escape, files)})
        settings = [f"allowed_paths = [{allowed}]", "parquet_metadata_cache = true", "enable_external_access = false"]
        if limits:
            settings += [f"memory_limit = '{limits.memory_mib}MiB'", f"max_execution_time = {limits.seconds * 1e3:.0f}"]
        with self._cursor() as cursor:
            cursor.execute(views.definitions(self.folder, manifest))
            cursor.execute("".join(f"SET GLOBAL {setting};" for setting in [*settings, "lock_configuration = true"]))

    def frame(self, query: str, **tables: pl.DataFrame) -> pl.DataFrame:
        """Run one of our own queries, in which each of `tables` can be named.

        A user's text may be in it only through `quoting` or `spell_condition`.
        """
        with self._cursor() as cursor:
            for name, table in tables.items():
                cursor.register(name, table)
            return cursor.sql(query).pl()

    def ask(self, query: str, max_rows: int | None = None, where: str | None = None) -> Answer:
        """Run a user's query behind the guard, keeping the rows of its result that meet the condition `where`."""
        with self._cursor() as cursor:
            guard.check(cursor, query)
            cursor.sql(query).columns  # noqa: B018 - binding it as typed makes an error point into the user's text
            relation = cursor.sql("FROM query(?)", params=[query])
            kinds = [str(kind) for kind in relation.types]
            json_columns = tuple(name for name, kind in zip(relation.columns, kinds, strict=True) if kind == "JSON")
            columns = ", ".join(_portable(place, kind) for place, kind in enumerate(kinds, 1))
            rest = f" WHERE {guard.spell_condition(cursor, guard.parse_condition(cursor, where))}" if where else ""
            rest += "" if max_rows is None else f" LIMIT {max_rows + 1}"
            frame = cursor.sql(f"SELECT {columns} FROM query(?){rest}", params=[query]).pl()
            frame.columns = relation.columns
        return Answer(frame.slice(0, max_rows), json_columns, max_rows is not None and frame.height > max_rows)

    def parse_condition(self, text: str) -> guard.Node:
        with self._cursor() as cursor:
            return guard.parse_condition(cursor, text)

    def spell_condition(self, condition: guard.Node) -> str:
        with self._cursor() as cursor:
            return guard.spell_condition(cursor, condition)

    def remember(self, key: Hashable, work: Callable[[], T]) -> T:
        """Do the work once: a snapshot's answers never change."""
        if key not in self._remembered:
            self._remembered[key] = work()
        result: T = self._remembered[key]
        return result

    @contextmanager
    def _cursor(self) -> Iterator[duckdb.DuckDBPyConnection]:
        try:
            with self._connection.cursor() as cursor:
                yield cursor
        except duckdb.Error as error:
            raise self._explain(error) from error

    def _explain(self, error: duckdb.Error) -> BaseException:
        if isinstance(error, duckdb.InterruptException):
            if self._limits is None:
                return KeyboardInterrupt()
            return QueryError(f"The query was stopped after {self._limits.seconds:g} s. `benchlake sql` has no limit.")
        if isinstance(error, duckdb.OutOfMemoryException):
            return QueryError("The query ran out of memory. Narrow it with a condition, or aggregate sooner.")
        if isinstance(error, duckdb.PermissionException):
            return QueryError("A query reads the lake's views and no other file. Bring a file in with `ingest`.")
        text = str(error)
        if isinstance(error, duckdb.IOException) or any(sign in text for sign in (".parquet", "TProtocol", "ZSTD")):
            return LakeError(
                f"A file of the lake {self.folder} is missing or damaged: {text}\n"
                "If the lake has just been changed, try again. Otherwise `benchlake lake check` says what can be saved."
            )
        return QueryError(text)


def _portable(place: int, kind: str) -> str:
    """A result's column, in a type that Polars can hold."""
    if any(name in kind for name in ("INTERVAL", "UNION", "BIGNUM", "VARIANT", "BLOB")) or kind in ("BIT", "UUID"):
        return f"#{place}::VARCHAR AS c{place}"
    return f"#{place} AS c{place}"


def open_lake(folder: Path, limits: Limits | None = None) -> Snapshot:
    """The lake in a folder, which must be there."""
    folder = folder.absolute()
    manifest = manifests.require(folder)
    views.mend_catalog(folder)
    return Snapshot(folder, manifest, limits)
