"""How each format differs from the one before it.

An older lake is read as it lies: what its files lack is filled in as they are read, so it opens from a read-only
folder too. Its first change writes those files again, in the same commit.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from benchlake.lake.columns import COLUMNS


@dataclass(frozen=True)
class Migration:
    """The tables that a format adds, and by table the columns that it appends, with their value in older rows."""

    tables: tuple[str, ...] = ()
    columns: Mapping[str, Mapping[str, int | None]] = field(default_factory=dict)


MIGRATIONS = {
    2: Migration(
        tables=("layers", "versions", "removed_sources", "tombstones", "changes", "undo"),
        columns={
            "sources": {"unpacked_sha256": None, "unpacked_bytes": None},
            "runs": {"given": None},
            "summaries": {"round": 0},
        },
    )
}
FORMAT_VERSION = max(MIGRATIONS)


def tables_of(version: int) -> set[str]:
    return COLUMNS.keys() - {table for later in _since(version) for table in later.tables}


def columns_since(version: int, table: str) -> dict[str, int | None]:
    """The columns that a table's files of this format lack, with their value."""
    return {name: value for later in _since(version) for name, value in later.columns.get(table, {}).items()}


def _since(version: int) -> list[Migration]:
    return [migration for number, migration in MIGRATIONS.items() if number > version]
