"""The SQL views over a manifest's files, and `lake.duckdb`, which offers them to any DuckDB client."""

from __future__ import annotations

import glob
import hashlib
import os
import shutil
import tempfile
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from benchlake.errors import LakeError
from benchlake.lake import manifest as manifests
from benchlake.lake.columns import BOOKKEEPING, COLUMNS
from benchlake.lake.manifest import DATA, Manifest
from benchlake.lake.migrations import columns_since
from benchlake.lake.quoting import identifier, literal
from benchlake.metrics import BUILT_IN, NAME_RULES, UNITS

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

CATALOG = "lake.duckdb"
VIEWS = ("sources", "runs", "samples", "summaries", "results", "trials", "telemetry", "layers", "metrics")
RUN_COLUMNS = (
    *("run_id", "source_id", "path", "experiment", "host", "tool", "model", "device"),
    *("params", "started_at", "env", "note"),
)
# Old clients can open it, and with the usual blocks it would take 270 kB.
_CATALOG_SETTINGS = {"storage_compatibility_version": "v1.0.0", "default_block_size": "16384", "threads": "1"}
# The stamps of the last catalogs that this process wrote or opened, by their checksums. Opening one takes 30 ms.
_known_stamps: deque[tuple[str, str]] = deque(maxlen=8)


def connect(path: str = ":memory:", **settings: str) -> DuckDBPyConnection:
    """A DuckDB that downloads nothing and sees no Python variable."""
    import duckdb

    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    return duckdb.connect(path, config={**offline, "python_enable_replacements": False, **settings})


def definitions(folder: Path, manifest: Manifest) -> str:
    """The statements that make every view."""
    tables = [table for table in COLUMNS if table not in BOOKKEEPING]
    stored = [f"CREATE VIEW stored.{table} AS {_scan(folder, manifest, table)};" for table in tables]
    public = Path(__file__).with_name("views.sql").read_text()
    return "\n".join(["CREATE SCHEMA stored;", *stored, public, _metrics(manifest)])


def _scan(folder: Path, manifest: Manifest, table: str) -> str:
    if not manifest.tables[table]:
        nulls = (f"NULL::{kind} AS {identifier(name)}" for name, kind in COLUMNS[table].items())
        return f"SELECT {', '.join(nulls)} LIMIT 0"
    # Paths are globs to DuckDB, and a folder named `a=7` would otherwise overwrite a column `a`.
    paths = ", ".join(literal(glob.escape(os.path.join(folder, path))) for path in manifest.tables[table])
    lacking = columns_since(manifest.format_version, table)
    filled = "".join(f", {literal(v)}::{COLUMNS[table][name]} AS {identifier(name)}" for name, v in lacking.items())
    return f"SELECT *{filled} FROM read_parquet([{paths}], hive_partitioning = false)"


def _metrics(manifest: Manifest) -> str:
    """The registry's own rules, in SQL."""
    units = [f"WHEN ends_with(metric, {literal(unit.suffix)}) THEN {literal(unit.symbol)}" for unit in UNITS]
    better = [f"WHEN metric = {literal(name)} THEN {literal(way)}" for name, way in manifest.directions.items()]
    better += [f"WHEN regexp_matches(lower(metric), {literal(r.pattern)}) THEN {literal(r.better)}" for r in NAME_RULES]
    known = ", ".join(f"({literal(name)}, {literal(known.description)})" for name, known in BUILT_IN.items())
    return f"""
        CREATE VIEW metrics AS
        SELECT metric, CASE {" ".join(units)} END AS unit, CASE {" ".join(better)} END AS better, description
        FROM (VALUES {known}) known(metric, description)
        FULL JOIN (SELECT DISTINCT metric FROM stored.contents WHERE metric IS NOT NULL) USING (metric);"""


def place(folder: Path) -> str:
    """A digest of where a folder lies. Its inode is part of it, so that no path can be confirmed by guessing."""
    return _stamp(f"{folder.stat().st_ino} {folder.resolve()}")[:16]


def may_have_catalog(folder: Path, manifest: Manifest) -> bool:
    """Not an export that has yet to leave a home folder, whose name the catalog's paths would give away."""
    return manifest.private_place is None or manifest.private_place != place(folder)


def write_catalog(folder: Path, manifest: Manifest) -> Path:
    """Write the next `lake.duckdb` under a temporary name. Its stamp tells when its absolute paths are stale."""
    import duckdb

    views = definitions(folder, manifest)
    stamp = f"CREATE VIEW stored.stamp AS SELECT {literal(_stamp(views))} AS stamp;"
    with tempfile.TemporaryDirectory() as scratch:  # DuckDB cannot write in a folder that has a `?` in its path
        made = os.path.join(scratch, CATALOG)
        try:
            with connect(made, **_CATALOG_SETTINGS) as connection:
                connection.execute(f"BEGIN; {views} {stamp} COMMIT; CHECKPOINT;")
        except duckdb.Error as error:
            raise LakeError(
                f"Cannot make {folder / CATALOG}: {error}. Nothing was changed.",
                f"Free some disk space in {tempfile.gettempdir()}, or find a damaged file with `benchlake lake check`.",
            ) from error
        _known_stamps.append((_checksum(made), _stamp(views)))
        return shutil.copyfile(made, folder / DATA / f"catalog-{os.urandom(8).hex()}.tmp")


def install_catalog(folder: Path, draft: Path) -> None:
    # A notebook that opened the last one for writing leaves a log, which would make this one unopenable.
    (folder / f"{CATALOG}.wal").unlink(missing_ok=True)
    os.replace(draft, folder / CATALOG)


def mend_catalog(folder: Path, manifest: Manifest) -> None:
    """Rebuild a `lake.duckdb` that is missing, behind or moved, if the lake is writable and nobody is writing."""
    if not (os.access(folder, os.W_OK) and may_have_catalog(folder, manifest)):
        return
    if _stamp_on_disk(folder) == _stamp(definitions(folder, manifest)):
        return
    import filelock

    with suppress(OSError, LakeError), filelock.FileLock(folder / manifests.LOCK, timeout=0):
        install_catalog(folder, write_catalog(folder, manifests.require(folder)))


def _stamp_on_disk(folder: Path) -> str | None:
    import duckdb

    # The file may have come from someone else, so its views must reach nothing outside it.
    settings = {"access_mode": "read_only", "enable_external_access": "false", "threads": "1"}
    with suppress(duckdb.Error, ValueError, OSError):
        checksum = _checksum(folder / CATALOG)
        if not (folder / f"{CATALOG}.wal").exists() and (known := dict(_known_stamps.copy()).get(checksum)):
            return known
        with connect(str(folder / CATALOG), **settings) as connection:
            [(stamp,)] = connection.sql("FROM stored.stamp LIMIT 1").fetchall()
        _known_stamps.append((checksum, str(stamp)))
        return str(stamp)
    return None


def _checksum(path: Path | str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _stamp(views: str) -> str:
    return hashlib.sha256(views.encode(errors="surrogateescape")).hexdigest()
