"""A lake as others may see it, with no home folders and no secrets, but without a copy of its samples.

Runs are cleaned before any question is asked of them. A series' name is made of pieces of paths, and in
`alice/net.onnx` nothing could find the home folder afterwards.
"""

from __future__ import annotations

import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import polars as pl
from msgspec.structs import replace

from benchlake.lake.change import read_table
from benchlake.lake.manifest import DATA
from benchlake.lake.migrations import columns_since
from benchlake.lake.secrets import frame_without_secrets, masked
from benchlake.lake.snapshot import Snapshot
from benchlake.lake.stored import files
from benchlake.lake.upkeep.homes import Aliases, without_homes

_WITH_TEXT = ("trials", "layers")  # beside the runs


@lru_cache(maxsize=4096)
def anonymous(text: str) -> str:
    """Any text without home folders and secrets."""
    return masked(without_homes(text))


def anonymous_frame(frame: pl.DataFrame, aliases: Aliases | None = None) -> pl.DataFrame:
    """An older lake may hold secrets, which were not masked when it was written."""
    return frame_without_secrets((aliases or Aliases(frame)).frame(frame))


class AnonymousLake:
    """`scratch` is a folder for the tables that stand in for the lake's own. The lake itself is only read."""

    def __init__(self, lake: Snapshot, scratch: Path) -> None:
        self._scratch = scratch
        (scratch / DATA).mkdir()
        runs = read_table(lake.folder, lake.manifest, "runs")
        self._aliases = aliases = Aliases(runs)
        stand_ins = {"runs": anonymous_frame(runs, aliases)}
        for table in _WITH_TEXT:
            parts = (files.read(lake.folder, path) for path in lake.manifest.tables[table])
            if not all(part.equals(anonymous_frame(part, aliases)) for part in parts):
                stand_ins[table] = anonymous_frame(read_table(lake.folder, lake.manifest, table), aliases)
        self.whole = self._with(lake, stand_ins)

    def with_metrics(self, names: Collection[str]) -> Snapshot:
        """The same runs, as if they had values of no other metric."""
        contents = read_table(self.whole.folder, self.whole.manifest, "contents")
        others = pl.col("view").is_in(["samples", "summaries"]) & ~pl.col("metric").is_in(list(names))
        return self._with(self.whole, {"contents": contents.remove(others)})

    def label(self, text: str) -> str:
        """What one of the lake's labels is called here. Any other text stays as it is."""
        return self._aliases.known(text)

    def _with(self, lake: Snapshot, stand_ins: Mapping[str, pl.DataFrame]) -> Snapshot:
        new = replace(lake.manifest, tables=dict(lake.manifest.tables), files=dict(lake.manifest.files))
        for table, rows in stand_ins.items():
            name, facts = files.write(self._scratch, table, rows.drop(columns_since(new.format_version, table)), ())
            path = str(self._scratch / name)  # being absolute, it is not sought in the lake's folder
            new.tables[table], new.files[path] = [path], facts
        return Snapshot(lake.folder, new)


@contextmanager
def anonymous_lake(lake: Snapshot) -> Iterator[AnonymousLake]:
    with tempfile.TemporaryDirectory(prefix="benchlake-") as scratch:
        yield AnonymousLake(lake, Path(scratch).absolute())
