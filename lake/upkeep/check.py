"""Finding what is missing or damaged in a lake, and saving the rest to a new one. The lake itself is only read."""

from __future__ import annotations

import socket
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from benchlake.errors import DamagedFile
from benchlake.lake import manifest as manifests
from benchlake.lake.manifest import DATA, Manifest
from benchlake.lake.schema import TABLES, VALUE_TABLES, conform
from benchlake.lake.store import put_rows
from benchlake.lake.stored import files
from benchlake.lake.stored.lineage import Lineage
from benchlake.lake.upkeep import queries
from benchlake.lake.upkeep.copying import copy_values, leaving_out, new_lake
from benchlake.metrics import Direction

RECOVERED = "recovered"
_PARTIAL = "Some of its values may have been lost with a damaged file."
_UNLABELLED = "Its labels were lost with a damaged file."

Counts = Counter[tuple[int, str]]  # of values, by run and table


@dataclass(frozen=True)
class Findings:
    """`runs` has all that are known, and a `fate` for each: `whole`, `partial`, `unlabelled` or `lost`."""

    folder: Path
    faults: Sequence[DamagedFile]
    sound: Mapping[str, Sequence[str]]  # the live files that are as they were written, by table
    sources: pl.DataFrame
    runs: pl.DataFrame
    directions: Mapping[str, Direction]

    def count(self, fate: str) -> int:
        return self.runs.filter(fate=fate).height


def check(folder: Path, progress: Callable[[int, int], None] = lambda done, total: None) -> Findings:
    """Read every live file."""
    manifest, faults = _manifest(folder)
    live = [path for paths in manifest.tables.values() for path in paths] if manifest else _live_by_footers(folder)[0]
    sound: dict[str, list[str]] = {table: [] for table in TABLES}
    small = {table: pl.DataFrame(schema=TABLES[table]) for table in TABLES if table not in VALUE_TABLES}
    found: Counts = Counter()
    for done, path in enumerate(live):
        progress(done, len(live))
        table = files.table_of(path)
        try:
            frame = files.read(folder, path)
        except DamagedFile as fault:
            faults.append(fault)
            continue
        sound[table].append(path)
        if manifest and manifest.files[path] != files.facts(table, frame, (folder / path).stat().st_size):
            faults.append(DamagedFile(folder / manifests.NAME, f"wrong about {path}"))
        if table in small:
            small[table].vstack(frame, in_place=True)
        else:
            found.update({(run_id, table): count for run_id, count in frame["run_id"].value_counts().iter_rows()})
    runs = _judge(small["runs"], small["contents"], found, _maybe_hit(folder, manifest, faults))
    sources = small["sources"].unique("source_id", keep="last", maintain_order=True)
    return Findings(folder, faults, sound, sources, runs, manifest.directions if manifest else {})


def save(findings: Findings, destination: Path) -> None:
    """Start a lake with every run that is not lost. Those that are not whole say so in their notes."""
    fate = pl.col("fate")
    runs, lost = findings.runs.filter(fate != "lost"), findings.runs.filter(fate == "lost")
    caveat = fate.replace_strict({"partial": _PARTIAL, "unlabelled": _UNLABELLED}, default=None, return_dtype=pl.String)
    runs = runs.with_columns(
        note=pl.concat_str("note", caveat, separator=" ", ignore_nulls=True).replace("", None),
        version=pl.when(fate == "whole").then("version").otherwise(pl.lit("")),  # so `merge` prefers any other copy
    )
    sources = [*leaving_out(findings.sources, runs, lost), *_stand_ins(findings)]
    highest = max([0, *findings.runs["run_id"], *(source["source_id"] for source in sources)])
    with new_lake(destination, findings.folder, highest + 1) as lake:
        lake.set_directions(findings.directions)
        put_rows(lake, "sources", sources)
        lake.append("runs", runs.drop("fate"))
        copy_values(lake, findings.folder, findings.sound, {run_id: run_id for run_id in runs["run_id"]})
    queries.carry(destination, queries.saved(findings.folder))


def _manifest(folder: Path) -> tuple[Manifest | None, list[DamagedFile]]:
    """The manifest, unless the files themselves know better."""
    try:
        manifest = manifests.require(folder)
    except DamagedFile as fault:
        return None, [fault]
    missing = {path for path in manifest.files if not (folder / path).exists()}
    if missing and missing & _live_by_footers(folder)[1]:
        return None, [DamagedFile(folder / manifests.NAME, "older than the files beside it")]
    return manifest, []


def _live_by_footers(folder: Path) -> tuple[list[str], set[str]]:
    """The files that no other has taken over from, the oldest first, and those that one has."""
    present = sorted((folder / DATA).glob("*-*.parquet"), key=lambda file: file.lstat().st_mtime_ns)
    paths = [f"{DATA}/{file.name}" for file in present if files.table_of(file.name) in TABLES]
    superseded: set[str] = set()
    for path in paths:
        with suppress(DamagedFile):
            superseded.update(files.superseded(folder, path))
    return [path for path in paths if path not in superseded], superseded


def _maybe_hit(folder: Path, manifest: Manifest | None, faults: Iterable[DamagedFile]) -> list[range]:
    """The run ids that damaged files of values may have held, when `contents` is not there to say."""
    paths = [fault.path.relative_to(folder).as_posix() for fault in faults]
    if not any(files.table_of(path) == "contents" for path in paths):
        return []
    facts = [manifest and manifest.files[path] for path in paths if files.table_of(path) in VALUE_TABLES]
    return [range(fact.min_id, fact.max_id + 1) if fact else range(2**63) for fact in facts]


def _judge(runs: pl.DataFrame, contents: pl.DataFrame, found: Counts, maybe_hit: Sequence[range]) -> pl.DataFrame:
    """Give each run its fate, by setting the values that were found against those that `contents` lists."""
    listed = contents.group_by("run_id", "view").agg(pl.sum("count")).iter_rows()
    short = {run_id for run_id, table, count in listed if found[run_id, table] != count}
    with_values = {run_id for run_id, _ in found}

    def fate(run_id: int) -> str:
        if run_id not in short and not any(run_id in ids for ids in maybe_hit):
            return "whole"
        return "partial" if run_id in with_values else "lost"

    runs = runs.unique("run_id", keep="last", maintain_order=True)
    runs = runs.with_columns(fate=pl.Series([fate(run_id) for run_id in runs["run_id"]], dtype=pl.String))
    return pl.concat([runs, _unlabelled(sorted(with_values - set(runs["run_id"])))])


def _unlabelled(run_ids: Sequence[int]) -> pl.DataFrame:
    """Runs of which only the values are left. Each gets a source and a path of its own, so that they never pool."""
    texts = {"experiment": RECOVERED, "params": "{}", "env": "{}", "status": "ok", "key": "", "mark": ""}
    runs = pl.DataFrame({"run_id": run_ids}, schema={"run_id": pl.Int64}).with_columns(
        source_id="run_id",
        path=pl.format(f"{RECOVERED}/{{}}", "run_id"),
        **{name: pl.lit(text) for name, text in texts.items()},
    )
    return conform("runs", runs).with_columns(fate=pl.lit("unlabelled"))


def _stand_ins(findings: Findings) -> list[dict[str, object]]:
    """Sources for the runs that have lost theirs. No file matches one, so `ingest` asks before it adds a second."""
    orphans = findings.runs.filter(pl.col("fate") != "lost").join(findings.sources, on="source_id", how="anti")
    unknown = {"format": RECOVERED, "sha256": "", "bytes": 0, "skipped_lines": 0, "kind": "file", "details": "{}"}
    return [
        row | unknown | {"machine": socket.gethostname()} | Lineage().then(None).columns()
        for row in orphans.unique("source_id").select("source_id", "path", "experiment").iter_rows(named=True)
    ]
