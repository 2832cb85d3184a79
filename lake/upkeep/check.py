"""Finding what is missing or damaged in a lake, and saving the rest to a new one. The lake itself is only read."""

from __future__ import annotations

import json
import socket
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import polars as pl

from benchlake.errors import DamagedFile
from benchlake.lake import manifest as manifests
from benchlake.lake.given import last_given
from benchlake.lake.labels import to_json
from benchlake.lake.lost import LostRun
from benchlake.lake.manifest import Manifest
from benchlake.lake.schema import TABLES, VALUE_TABLES, Row, conform
from benchlake.lake.stored import files, sweeping
from benchlake.lake.stored.lineage import new_version
from benchlake.lake.upkeep import queries, recovery
from benchlake.lake.upkeep.copying import copy_values, lacking, new_lake
from benchlake.metrics import Direction

RECOVERED = "recovered"
SET_ASIDE = "among the files that were set aside"
_PARTIAL = "Some of its values may have been lost with a damaged file."
_UNLABELLED = "Its labels were lost with a damaged file."
_ABOUT_SOURCES = ("versions", "removed_sources", "tombstones")

Counts = Counter[tuple[int, str]]  # of values, by run and table


@dataclass(frozen=True)
class CheckReport:
    """`runs` has all that are known, and a `fate` for each: `whole`, `partial`, `unlabelled` or `lost`."""

    folder: Path
    faults: Sequence[DamagedFile]
    sound: Mapping[str, Sequence[str]]  # the live files that are as they were written, by table
    sources: pl.DataFrame
    runs: pl.DataFrame
    directions: Mapping[str, Direction]
    unknown: Sequence[recovery.UnknownFiles]

    def count(self, fate: str) -> int:
        return self.runs.filter(fate=fate).height


def check(folder: Path, progress: Callable[[int, int], None] = lambda done, total: None) -> CheckReport:
    """Read every live file."""
    manifest, faults = _manifest(folder)
    live = [path for paths in manifest.tables.values() for path in paths] if manifest else _live_by_footers(folder)[0]
    sound: dict[str, list[str]] = {table: [] for table in TABLES}
    small = {table: pl.DataFrame(schema=TABLES[table]) for table in ("sources", "runs", "contents")}
    found: Counts = Counter()
    for done, path in enumerate(live):
        progress(done, len(live))
        table = files.table_of(path)
        try:
            frame = files.read(folder, path)
        except DamagedFile as fault:
            is_aside = sweeping.find_set_aside(folder, path)
            faults.append(DamagedFile(fault.path, SET_ASIDE) if is_aside else fault)
            continue
        sound[table].append(path)
        if manifest and manifest.files[path] != files.facts(table, frame, (folder / path).stat().st_size):
            faults.append(DamagedFile(folder / manifests.NAME, f"wrong about {path}"))
        if table in small:
            small[table].vstack(frame, in_place=True)
        elif table in VALUE_TABLES:
            found.update({(run_id, table): count for run_id, count in frame["run_id"].value_counts().iter_rows()})
    runs = _judge(small["runs"], small["contents"], found, _maybe_hit(folder, manifest, faults))
    sources = small["sources"].unique("source_id", keep="last", maintain_order=True)
    unknown = recovery.survey(folder, manifest, is_sound=not faults) if manifest else []
    return CheckReport(folder, faults, sound, sources, runs, manifest.directions if manifest else {}, unknown)


def save(report: CheckReport, destination: Path) -> None:
    """Start a lake with every run that is not lost. Those that are not whole say so in their notes."""
    fate = pl.col("fate")
    runs = report.runs.filter(fate != "lost")
    caveat = fate.replace_strict({"partial": _PARTIAL, "unlabelled": _UNLABELLED}, default=None, return_dtype=pl.String)
    runs = runs.with_columns(
        note=pl.concat_str("note", caveat, separator=" ", ignore_nulls=True).replace("", None),
        version=pl.when(fate == "whole").then("version").otherwise(pl.lit("")),  # so `merge` prefers any other copy
    )
    sources = [*_saved_sources(report, set(runs["source_id"])), *_stand_ins(report)]
    about = {table: _read_sound(report, table) for table in _ABOUT_SOURCES}
    about["removed_sources"] = about["removed_sources"].unique("source_id", keep="last").join(runs, "source_id", "anti")
    removed = set(about["removed_sources"]["source_id"])
    ids = [*report.runs["run_id"], *report.sources["source_id"], *removed, *about["tombstones"]["run_id"]]
    with new_lake(destination, report.folder, max([0, *ids, *about["versions"]["source_id"]]) + 1) as lake:
        lake.set_directions(report.directions)
        lake.put("sources", [source for source in sources if source["source_id"] not in removed])
        lake.append("runs", runs.drop("fate"))
        for table, rows in about.items():
            lake.append(table, rows)
        copy_values(lake, report.folder, report.sound, {run_id: run_id for run_id in runs["run_id"]})
    if report.unknown:
        recovery.restore(report.folder, into=destination)
    queries.carry(destination, queries.saved(report.folder))


def _saved_sources(report: CheckReport, with_runs: set[int]) -> Iterator[Row]:
    """One that lost all its runs is forgotten, and its file is a new one, unless labels would go with it."""
    harmed = report.runs.filter(pl.col("fate") != "whole").sort("run_id")
    by_source = harmed.rows_by_key("source_id", named=True)
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for run_id, table, metric, count in _read_sound(report, "contents").join(harmed, "run_id", "semi").iter_rows():
        counts[run_id][f"{table} {metric}" if metric else table] += count
    for source in lacking(report.sources, harmed):
        own = by_source.get(source["source_id"], [])
        lost = [
            LostRun(r["run_id"], r["mark"], r["given"] or last_given(source), r["relabelled"], counts[r["run_id"]])
            for r in own
        ]
        has_runs = source["source_id"] in with_runs
        if lost and source["kind"] != "capture" and (has_runs or any(run.has_labels for run in lost)):
            details = json.loads(source["details"])
            yield source | {"details": to_json(details | {"lost": details.get("lost", []) + msgspec.to_builtins(lost)})}
        elif has_runs or not own:
            yield source


def _read_sound(report: CheckReport, table: str) -> pl.DataFrame:
    return pl.concat([TABLES[table].to_frame(), *(files.read(report.folder, path) for path in report.sound[table])])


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
    paths = files.present(folder)
    superseded = files.superseded(folder, paths)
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


def _stand_ins(report: CheckReport) -> list[Row]:
    """Sources for the runs that have lost theirs. No file matches one, so `ingest` asks before it adds a second."""
    orphans = report.runs.filter(pl.col("fate") != "lost").join(report.sources, on="source_id", how="anti")
    unknown = {"format": RECOVERED, "sha256": "", "bytes": 0, "skipped_lines": 0, "kind": "file", "details": "{}"}
    return [
        row | unknown | {"machine": socket.gethostname(), "versions": new_version(), "absent": "{}"}
        for row in orphans.unique("source_id").select("source_id", "path", "experiment").iter_rows(named=True)
    ]
