"""The profile of each configuration: the mean of its runs, on one clock."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import fmean
from typing import Any

import polars as pl

from benchlake.analysis.groups import Groups, split
from benchlake.analysis.naming import shorten
from benchlake.analysis.scope import Scope
from benchlake.lake.profiles import ProfileFacts

CLOCKS = ("device", "launched", "host")
# A device's time is the one that a model waits for. Only `launched` knows the operators of a torch table's kernels.
_PREFERRED = {"layer": ("device", "launched", "host", ""), "operator": ("launched", "device", "host", "")}
_MEASURED = ("latency_s", "step_time_s")
_WHOLE = 0.995

_ROWS = """SELECT group_id, run_id, coalesce(clock, '') AS clock, coalesce(layer, '') AS layer, operator, position,
                  time_s, calls, row_number() OVER (PARTITION BY run_id, clock, layer ORDER BY position) AS turn
           FROM grouped WHERE isfinite(time_s) ORDER BY run_id, position"""
_SUMS = """SELECT run_id, coalesce(clock, '') AS clock, sum(time_s) AS time_s
           FROM stored.layers SEMI JOIN chosen USING (run_id) WHERE isfinite(time_s) GROUP BY ALL"""
_CALLS = f"""SELECT run_id, metric, coalesce(mean, median) AS time_s FROM results SEMI JOIN chosen USING (run_id)
             WHERE metric IN {("gpu_compute_s", *_MEASURED)!r} AND coalesce(mean, median) > 0"""


@dataclass(frozen=True)
class MeanProfile:
    """`rows` has the layers that ran and meet the conditions, and their `turn` among the layers of one name.

    `layers_s` is the time of all stored layers, and `total_s` that of the pass, where it is known. `others` has the
    layers' time on each other clock. `runs` has the runs that were taken. The stored times were divided by `passes`,
    unless that is not known. `on` gives the same profile on one of the other clocks.
    """

    label: str
    keys: dict[str, Any]
    runs: pl.DataFrame
    clock: str
    rows: pl.DataFrame
    layers_s: float
    total_s: float | None
    others: dict[str, float]
    passes: float | None
    partial: bool
    cold: bool
    warm_ups: int
    on: Callable[[str], MeanProfile] = field(repr=False, compare=False)

    def as_stored(self) -> MeanProfile:
        """With the times of all its passes again."""
        if (passes := self.passes or 1) == 1:
            return self
        return replace(
            self,
            rows=self.rows.with_columns(pl.col("time_s") * passes),
            layers_s=self.layers_s * passes,
            total_s=self.total_s and self.total_s * passes,
            others={clock: time_s * passes for clock, time_s in self.others.items()},
            passes=None,
        )

    @property
    def whole_s(self) -> float:
        """What shares are of: all the layers, with those that the tool did not list."""
        return self.total_s if self.partial and self.total_s else self.layers_s

    @property
    def unaccounted_s(self) -> float | None:
        """Below 0 where layers overlap, or were slowed by their profiling."""
        return None if self.total_s is None else self.total_s - self.layers_s


def profile_groups(scope: Scope, repeats: bool = False) -> Groups:
    """A group for each configuration. Most profiles name no model, and those go by their file."""
    groups = split(scope, always=["model"], repeats=repeats)
    number = pl.col("params").str.json_path_match("$.profile").first()
    files = groups.members.group_by("group_id").agg(pl.col("path").unique().sort().alias("files"), number=number)
    table = groups.table.select("group_id", "model", "label").join(files, "group_id", maintain_order="left")
    rows = table.drop("group_id").rows()
    places = [os.path.dirname(paths[0]) if paths[1:] else paths[0] for _, _, paths, _ in rows]
    wanted = [
        label if model or not place else f"{place}, profile {number}" if number else place
        for (model, label, _, number), place in zip(rows, shorten(places), strict=True)
    ]
    counts = Counter(wanted)
    names = [name if counts[name] == 1 else f"{name}, {row[1]}" for name, row in zip(wanted, rows, strict=True)]
    return replace(groups, table=groups.table.with_columns(label=pl.Series(names, dtype=pl.String)))


def clocks(scope: Scope) -> list[str]:
    """Those that the scope's runs have layers on."""
    held = scope.lake.frame(_SUMS, chosen=scope.runs.select("run_id"))["clock"]
    return [name for name in CLOCKS if name in held]


def mean_profiles(groups: Groups, by: str, clock: str | None) -> Iterator[MeanProfile]:
    """Without the groups that have no time on the `clock`, if one is asked for."""
    lake, chosen = groups.scope.lake, groups.members.select("run_id")
    rows = groups.frame(_ROWS).partition_by("group_id", as_dict=True)
    sums: dict[int, dict[str, float]] = {}
    for run_id, name, time_s in lake.frame(_SUMS, chosen=chosen).rows():
        sums.setdefault(run_id, {})[name] = time_s
    measured = {(run_id, metric): time_s for run_id, metric, time_s in lake.frame(_CALLS, chosen=chosen).rows()}
    members = groups.members.partition_by("group_id", as_dict=True)
    for group in groups.table.iter_rows(named=True):
        own = rows.get((group["group_id"],))
        held = set() if own is None else set(own["clock"])
        taken = next((name for name in ([clock] if clock else _PREFERRED[by]) if name in held), None)
        if own is not None and taken is not None:
            keys = {key: group[key] for key in groups.keys}
            yield _mean(group["label"], keys, members[group["group_id"],], own, sums, measured, taken)


def _mean(
    label: str,
    keys: dict[str, Any],
    runs: pl.DataFrame,
    rows: pl.DataFrame,
    sums: dict[int, dict[str, float]],
    measured: dict[tuple[int, str], float],
    clock: str,
) -> MeanProfile:
    on = partial(_mean, label, keys, runs, rows, sums, measured)
    runs, rows = runs.filter(pl.col("run_id").is_in([i for i in sums if clock in sums[i]])), rows.filter(clock=clock)
    every = {run_id: ProfileFacts.stored(env) for run_id, env in runs.select("run_id", "env").rows()}
    facts = {run_id: own for run_id, own in every.items() if not own.cold} or every
    passes = {run_id: max(own.passes or 1, 1) for run_id, own in facts.items()}

    def layers_on(name: str) -> float:
        return fmean(sums[run_id].get(name, 0) / passes[run_id] for run_id in facts)

    def total(run_id: int) -> float | None:
        if stated := facts[run_id].total_s.get(clock):
            return stated / passes[run_id]
        metrics = ("gpu_compute_s", *_MEASURED) if clock == "device" else _MEASURED
        return next((measured[run_id, name] for name in metrics if (run_id, name) in measured), None)

    totals = [time_s for run_id in facts if (time_s := total(run_id)) is not None]
    layers_s, total_s = layers_on(clock), fmean(totals) if len(totals) == len(facts) else None
    weight = pl.col("run_id").replace_strict(passes, return_dtype=pl.Float64) * len(facts)
    means = (
        rows.filter(pl.col("run_id").is_in(list(facts)))
        .group_by("layer", "turn", maintain_order=True)
        .agg(
            pl.col("operator", "position").first(),
            time_s=(pl.col("time_s") / weight).sum(),
            calls=pl.when(pl.col("calls").count() > 0).then(pl.col("calls").sum()),
        )
    )
    return MeanProfile(
        label,
        keys,
        runs.filter(pl.col("run_id").is_in(list(facts))),
        clock,
        means,
        layers_s,
        total_s,
        others={name: layers_on(name) for name in CLOCKS if name != clock and any(name in sums[i] for i in facts)},
        passes=fmean(passes.values()) if all(own.passes for own in facts.values()) else None,
        partial=any(own.partial for own in facts.values()) and (total_s is None or layers_s < _WHOLE * total_s),
        cold=any(own.cold for own in facts.values()),
        warm_ups=len(every) - len(facts),
        on=on,
    )
