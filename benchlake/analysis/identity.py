"""Names that stay as the lake grows, for links. A label says what sets a series apart today, and a place moves.

A run is named by its configuration, experiment and file. A series or a row is named after its earliest run.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import polars as pl

from benchlake.analysis.groups import Groups
from benchlake.lake.snapshot import Snapshot

# Runs that are alike in all of this are numbered in the order of reading, which a further ingest leaves alone.
_NAMES = r"""
SELECT run_id, concat_ws('.', nullif(readable, ''), digest,
                         nullif(row_number() OVER (PARTITION BY digest ORDER BY run_id), 1)) AS name
FROM (SELECT run_id, regexp_replace(left(concat_ws('-', model, device), 40), '[^\w-]+', '_', 'g') AS readable,
             to_json([model, device, host, tool, params::VARCHAR, experiment, parse_filename(path)]) AS setting,
             left(md5(setting), 8) AS digest
      FROM runs)"""
_PART = "~"


@dataclass(frozen=True)
class Named:
    """A name for each of some things, and the runs of each."""

    lake: Snapshot
    names: list[str]
    runs: Sequence[Collection[int]]

    def find(self, name: str) -> int | None:
        """The place of the thing with this name, or of the one that has since taken in its run."""
        if name in self.names:
            return self.names.index(name)
        run, _, part = name.partition(_PART)
        run_id = next((run_id for run_id, own in run_names(self.lake).items() if own == run), None)
        holders = (place for place, runs in enumerate(self.runs) if run_id in runs)
        return next((place for place in holders if self.names[place].partition(_PART)[2] == part), None)

    def current(self, name: str) -> str | None:
        """What the thing that had this name is called now."""
        return None if (place := self.find(name)) is None else self.names[place]


def run_names(lake: Snapshot) -> dict[int, str]:
    return lake.remember("run names", lambda: dict(lake.frame(_NAMES).iter_rows()))


def of_runs(lake: Snapshot, runs: Sequence[Collection[int]], parts: Sequence[str] = ()) -> Named:
    """Name each collection of runs. `parts` tell apart things that have the same runs, such as a profile's layers."""
    known, seen, names = run_names(lake), Counter[str](), []
    for own, part in zip(runs, parts or [""] * len(runs), strict=True):
        name = _PART.join(filter(None, (known.get(min(own)) if own else None, part))) or "row"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}{_PART}{seen[name]}")
    return Named(lake, names, runs)


def of_groups(groups: Groups) -> Named:
    """A name for each row of `groups.table`."""
    members = dict(groups.members.group_by("group_id").agg("run_id").iter_rows())
    own = [key for key in groups.keys if key in groups.scope.own_columns and key not in groups.scope.runs.columns]
    parts = [_spelt(row) for row in groups.table.select(own).rows()] if own else []
    return of_runs(groups.scope.lake, [members[group] for group in groups.table["group_id"]], parts)


def of_rows(lake: Snapshot, table: pl.DataFrame, by: Sequence[str] | None = None) -> Named:
    """Name rows `by` these columns. Without them, by `run_ids` or `run_id`, and by what parts rows of the same runs."""
    runs: list[list[int]] = [[] for _ in range(table.height)]
    if by is not None:
        return of_runs(lake, runs, [_spelt(row) for row in table.select(by).rows()])
    if "run_ids" in table.columns:
        runs = [own or [] for own in table["run_ids"].to_list()]
    elif "run_id" in table.columns:
        runs = [[] if run is None else [run] for run in table["run_id"]]
    if "line" in table.columns and table["line"].count():
        return of_runs(lake, runs, [_spelt([line]) for line in table["line"]])
    alike, parts = defaultdict(list), [""] * table.height
    for place, own in enumerate(runs):
        alike[min(own, default=None)].append(place)
    texts = [column.to_list() for column in table if column.dtype == pl.String]
    for run, places in alike.items():
        if len(places) > 1 or run is None:
            telling = max(texts, key=lambda values: len({values[place] for place in places}), default=None)
            for place in places if telling else ():
                parts[place] = _spelt([telling[place]]) if telling else ""
    return of_runs(lake, runs, parts)


def _spelt(values: Sequence[object]) -> str:
    text = ",".join(str(value) for value in values if value is not None)
    return text if len(text) <= 48 else f"{text[-40:]}.{hashlib.sha256(text.encode()).hexdigest()[:8]}"
