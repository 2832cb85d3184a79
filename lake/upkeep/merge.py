"""Gathering another lake into this one, as often as one likes. Sources are matched by lineage, never by name."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchlake.errors import LakeError
from benchlake.lake import manifest as manifests
from benchlake.lake.change import Change, change, read_table
from benchlake.lake.labels import relabel_again
from benchlake.lake.store import Row, put_rows, remove_runs
from benchlake.lake.stored.lineage import Lineage
from benchlake.lake.upkeep import queries
from benchlake.lake.upkeep.copying import copy_values


@dataclass(frozen=True)
class Merged:
    """Counts of runs. `namesakes` has the paths of sources that were kept beside one with their start or name."""

    added: int
    updated: int
    known: int
    removed_here: int
    namesakes: Sequence[str]
    queries: Sequence[str]


@dataclass(frozen=True)
class _Held:
    """A source as one lake holds it, with its runs by mark."""

    row: Row
    lineage: Lineage
    runs: dict[str, Row]

    @property
    def name(self) -> tuple[str | None, str]:
        return self.row["machine"], self.row["path"]


@dataclass
class _Plan:
    sources: list[Row] = field(default_factory=list)
    runs: list[Row] = field(default_factory=list)
    ids: dict[int, int] = field(default_factory=dict)  # from their run ids to ours
    updated: list[int] = field(default_factory=list)
    obsolete: list[int] = field(default_factory=list)
    removed_here: int = 0


def merge(folder: Path, other: Path) -> Merged:
    """Add what `other` has and this lake lacks, all or nothing. `other` is only read."""
    manifest = manifests.read(other, "Name the folder that holds one.")
    if manifest is None:
        raise LakeError(f"There is no lake at {other.absolute()}. Name the folder that holds {manifests.NAME}.")
    theirs = _held(*(read_table(other, manifest, table).to_dicts() for table in ("sources", "runs")))
    plan, namesakes = _Plan(), []
    with change(folder) as lake:
        ours = _held(lake.read("sources").to_dicts(), lake.read("runs").to_dicts())
        versions = {version for source in ours for version in source.lineage.versions}
        names = {source.name for source in ours}
        for their, our in _pairs(theirs, ours):
            if our is None and (their.name in names or not versions.isdisjoint(their.lineage.versions)):
                namesakes.append(their.row["path"])
            _plan(lake, plan, their, our)
        lake.set_directions(manifest.directions | lake.manifest.directions)
        remove_runs(lake, plan.updated + plan.obsolete)
        put_rows(lake, "sources", plan.sources)
        put_rows(lake, "runs", plan.runs)
        copy_values(lake, other, manifest.tables, plan.ids)
    known = manifest.rows("runs") - len(plan.runs) - plan.removed_here
    carried = queries.carry(folder, queries.saved(other))
    return Merged(len(plan.runs) - len(plan.updated), len(plan.updated), known, plan.removed_here, namesakes, carried)


def _held(sources: list[Row], runs: list[Row]) -> list[_Held]:
    held = {row["source_id"]: _Held(row, Lineage.of(row), {}) for row in sorted(sources, key=lambda r: r["source_id"])}
    for run in sorted(runs, key=lambda row: row["run_id"]):
        held[run["source_id"]].runs[run["mark"]] = run
    return list(held.values())


def _pairs(theirs: list[_Held], ours: list[_Held]) -> Iterator[tuple[_Held, _Held | None]]:
    """Each of their sources with the one of ours that is the same, a later or an earlier state of it, if any."""
    now = {source.lineage.current: source for source in ours}
    once = {version: source for source in ours for version in source.lineage.versions}
    # One of ours is paired only once: first with its like, then with a later state, and last with an earlier one.
    free = {source.row["source_id"] for source in ours}
    for their in sorted(theirs, key=lambda s: (s.lineage.current not in now, s.lineage.current in once)):
        later = once.get(their.lineage.current)
        earlier = [now[version] for version in reversed(their.lineage.versions) if version in now]
        our = next((s for s in [*earlier, later] if s and s.row["source_id"] in free), None)
        if our:
            free.remove(our.row["source_id"])
        if our or not later:
            yield their, our


def _plan(lake: Change, plan: _Plan, their: _Held, our: _Held | None) -> None:
    """The later state of a source says which runs it has, and each run comes from the lake that wrote it last."""
    if our is None:
        our = _Held({**their.row, "source_id": lake.allot(1)[0]}, Lineage(), {})
        ahead = True
    else:
        ahead = their.lineage.is_ahead_of(our.lineage)
    later = their if ahead else our
    marks = later.runs.keys() | later.lineage.absent.keys()
    age = {version: place for place, version in enumerate(later.lineage.versions)}
    place = {name: our.row[name] for name in ("source_id", "path")}  # their path may have lost its home folder
    removed, taken = our.lineage.removed, set()
    for mark, run in their.runs.items():
        own = our.runs.get(mark)
        if mark in removed:
            plan.removed_here += 1
        elif mark in marks and (own is None or age.get(run["version"], -1) > age.get(own["version"], -1)):
            run_id = plan.ids[run["run_id"]] = own["run_id"] if own else lake.allot(1)[0]
            plan.runs.append((relabel_again(run, own) if own else run) | place | {"run_id": run_id})
            plan.updated += [run_id] if own else []
            taken.add(mark)
    plan.obsolete += [run["run_id"] for mark, run in our.runs.items() if mark not in marks]
    if ahead or taken:
        absent = {mark: mark in removed for mark in marks - taken - our.runs.keys()}
        plan.sources.append(later.row | place | Lineage(later.lineage.versions, absent).columns())
