"""A lake as it stood at one moment, behind SQL. Readers take no lock and never see half a commit."""

from __future__ import annotations

import glob
import json
import os
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import duckdb

from benchlake.errors import DamagedFile, LakeError, QueryError
from benchlake.lake import manifest as manifests
from benchlake.lake import views
from benchlake.lake.manifest import Manifest
from benchlake.lake.query import guard
from benchlake.lake.query.interrupts import interruptible
from benchlake.lake.query.reach import tables_read
from benchlake.lake.query.wrapping import Question, Wrapped, without_wrapper, wrap
from benchlake.lake.quoting import literal
from benchlake.lake.stored import checksums
from benchlake.metrics import Metric, metric
from benchlake.notices import NamedCommand, Phrase

if TYPE_CHECKING:
    import polars as pl

T = TypeVar("T")
Batches = Iterator[dict[str, Any]]  # of rows, with a NumPy array for each column

_BATCH_ROWS = 2**16
# By default DuckDB keeps hundreds of MiB that it has freed, and the rest of a question is worked out in Polars.
_FREEING = dict.fromkeys(("allocator_flush_threshold", "allocator_bulk_deallocation_flush_threshold"), "8MiB")
_MISTAKES = (duckdb.ParserException, duckdb.BinderException, duckdb.CatalogException, duckdb.ConversionException)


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
        self._verifier = checksums.Verifier(self.folder)
        self._connection = views.connect(temp_directory="", **_FREEING)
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
        self._verify(tables_read(query, ours=True))
        with self._cursor() as cursor:
            for name, table in tables.items():
                cursor.register(name, table)
            frame: pl.DataFrame = interruptible(cursor, lambda: cursor.sql(query).pl())
        return frame

    def consume(self, query: str, consumer: Callable[[Batches], T], **tables: pl.DataFrame) -> T:
        """As `frame`, but `consumer` gets the rows as they come. They must be numbers, and none of them NULL."""
        self._verify(tables_read(query, ours=True))

        def batches() -> Batches:
            try:
                for batch in filter(len, cursor.sql(query).to_arrow_reader(_BATCH_ROWS)):
                    yield {name: batch[name].to_numpy() for name in batch.schema.names}
            except OSError as error:  # as which Arrow hands on DuckDB's errors
                raise self._explain(error) from error

        with self._cursor() as cursor:
            for name, table in tables.items():
                cursor.register(name, table)
            return interruptible(cursor, lambda: consumer(batches()))

    def scan(self, table: str, ids: Sequence[int], select: Callable[[pl.LazyFrame], pl.LazyFrame]) -> Batches:
        """What `select` makes of a stored table's rows with these ids, in the lake's order, as for `consume`.

        Polars hands rows over in less than half of DuckDB's time.
        """
        import polars as pl

        from benchlake.lake.schema import id_column

        self._verify([table])
        wanted = pl.col(id_column(table)).is_in(pl.Series(ids, dtype=pl.Int64).implode())

        def read(path: str) -> pl.DataFrame:
            try:
                with open(self.folder / path, "rb") as file:  # by its name, Polars would look for globs and URLs
                    return select(pl.scan_parquet(file).filter(wanted)).collect()
            except (OSError, pl.exceptions.PolarsError) as error:
                raise self._explain(error) from error

        for rows in _one_ahead(read, self.manifest.files_holding(table, sorted(ids))):
            for start, end in pairwise(accumulate(filter(None, rows[:, 0].chunk_lengths()), initial=0)):
                yield {column.name: column.to_numpy() for column in rows[start:end]}

    def ask(
        self, query: str, max_rows: int | None = None, where: str | None = None, run_ids: Collection[int] | None = None
    ) -> Answer:
        """Run a user's query behind the guard, as a `Question`. With limits, it runs in a process of its own."""
        question = Question(query, max_rows, where, run_ids)
        if self._limits is None:
            return self._answer(question)
        from benchlake.lake.query import confined

        work = partial(_answer_afresh, self.folder, self.manifest, self._limits, question)
        try:
            return confined.run(work, self._limits.seconds, self._limits.memory_mib)
        except (TimeoutError, MemoryError) as error:
            raise self._explain(error) from error

    def fetch(self, question: Question, fetcher: Callable[[Wrapped], T]) -> T:
        """What `fetcher` makes of a user's query, which runs behind the guard, in this process."""
        with self._cursor() as cursor:
            # From their trees, in which a name is spelt plainly however it was typed.
            trees = [
                guard.check(cursor, question.query),
                question.where and guard.parse_condition(cursor, question.where),
            ]
            self._verify(tables_read(json.dumps(trees), ours=False))
            wrapped = wrap(cursor, question)
            try:
                return interruptible(cursor, partial(fetcher, wrapped))
            except duckdb.Error as error:
                raise self._explain(error, without_wrapper(str(error))) from error

    def parse_condition(self, text: str) -> guard.Node:
        """A tree of the caller's own, to change."""
        tree: guard.Node = json.loads(self.remember(("parsed", text), lambda: json.dumps(self._parsed(text))))
        return tree

    def spell_condition(self, condition: guard.Node) -> str:
        def work() -> str:
            with self._cursor() as cursor:
                return guard.spell_condition(cursor, condition)

        return self.remember(("spelt", json.dumps(condition)), work)

    def _parsed(self, text: str) -> guard.Node:
        with self._cursor() as cursor:
            return guard.parse_condition(cursor, text)

    def metric(self, name: str) -> Metric:
        """The registry's entry, with the direction that this lake stores."""
        return replace(metric(name), stored_direction=self.manifest.directions.get(name))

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

    def _answer(self, question: Question) -> Answer:
        wrapped, frame = self.fetch(question, lambda wrapped: (wrapped, wrapped.relation.pl()))
        frame.columns, most = wrapped.columns, question.max_rows
        return Answer(frame.slice(0, most), wrapped.json_columns, most is not None and frame.height > most)

    def _explain(self, error: Exception, text: str | None = None) -> BaseException:
        if isinstance(error, duckdb.InterruptException | TimeoutError):
            if self._limits is None:
                return KeyboardInterrupt()
            return QueryError(
                f"The query was stopped after {self._limits.seconds:g} s.",
                "Narrow it with a condition, or aggregate sooner. `benchlake sql` has no limit.",
            )
        if isinstance(error, duckdb.OutOfMemoryException | MemoryError):
            return QueryError("The query ran out of memory.", "Narrow it with a condition, or aggregate sooner.")
        if not isinstance(error, _MISTAKES) and (damage := self._damage()):
            return damage
        if isinstance(error, duckdb.PermissionException):
            return QueryError(
                "A query reads the lake's views and no other file.",
                Phrase("Bring a file in with {}.", NamedCommand("ingest")),
            )
        return QueryError(text or str(error))

    def _verify(self, tables: Iterable[str]) -> None:
        try:
            self._verifier.verify(path for table in tables for path in self.manifest.tables[table])
        except DamagedFile as damage:
            if damage.path.relative_to(self.folder).as_posix() in manifests.require(self.folder).files:
                raise
            raise LakeError("The lake has changed since it was opened.", "Try again.") from None

    def _damage(self) -> LakeError | None:
        """DuckDB has many words for a bad file, so after an error that could mean one, the files are asked."""
        try:
            self._verify(self.manifest.tables)
        except LakeError as damage:
            return damage
        return None


def _one_ahead(read: Callable[[str], T], paths: Iterable[str]) -> Iterator[T]:
    """Each file is read while the caller works on the one before."""
    with ThreadPoolExecutor(1) as thread:
        readings = (thread.submit(read, path) for path in paths)
        for reading, _ in pairwise(chain(readings, [None])):
            assert reading
            yield reading.result()


def _answer_afresh(folder: Path, manifest: Manifest, limits: Limits, question: Question) -> Answer:
    return Snapshot(folder, manifest, limits)._answer(question)


def open_lake(folder: Path, limits: Limits | None = None) -> Snapshot:
    """The lake in a folder, which must be there."""
    folder = folder.absolute()
    manifest = manifests.require(folder)
    checksums.check_sizes(folder, manifest)
    with ThreadPoolExecutor(1) as thread:  # each opens a DuckDB
        mended = thread.submit(views.mend_catalog, folder, manifest)
        snapshot = Snapshot(folder, manifest, limits)
        mended.result()
    return snapshot
