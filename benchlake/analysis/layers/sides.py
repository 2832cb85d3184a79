"""Which profile of one side meets which of the other."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from benchlake.analysis.commits import COMMIT, abbreviated
from benchlake.analysis.groups import CONFIGURATION, Groups
from benchlake.analysis.layers.profiles import MeanProfile, profile_groups
from benchlake.analysis.naming import labels
from benchlake.analysis.scope import Scope
from benchlake.lake.quoting import one_of
from benchlake.notices import Notice, Option, Phrase, some

Pair = tuple[MeanProfile, MeanProfile]


def side_groups(scope: Scope) -> Groups:
    """A side's repeats pool, as in `compare`. Files that name no model are not known to be repeats."""
    return profile_groups(scope, repeats=scope.runs["model"].null_count() == 0)


def _value(profile: MeanProfile, name: str) -> Any:
    """None unless all its runs agree."""
    values: list[Any] = profile.runs[name].unique().to_list() if name in profile.runs.columns else []
    return values[0] if len(values) == 1 else None


def pairs(scope: Scope, base: Sequence[MeanProfile], new: Sequence[MeanProfile]) -> tuple[list[Pair], list[Notice]]:
    """Profiles meet where they agree in each setting that varies, other than those that part the sides."""
    settings = [*CONFIGURATION, *scope.parameters_in_use]
    held = {name: [{_value(profile, name) for profile in side} for side in (base, new)] for name in settings}
    shared = [name for name, (ours, theirs) in held.items() if ours & theirs and len(ours | theirs) > 1]
    met: dict[tuple[Any, ...], tuple[list[MeanProfile], list[MeanProfile]]] = defaultdict(lambda: ([], []))
    for place, side in enumerate((base, new)):
        for profile in side:
            met[tuple(_value(profile, name) for name in shared)][place].append(profile)
    found, alone, notices = [], [], []
    for ours, theirs in met.values():
        if not ours or not theirs:
            alone += [profile.label for profile in ours + theirs]
        elif len(ours) > 1:
            message = f"The base has {len(ours)} profiles for one of the other side: {some([p.label for p in ours])}."
            notices.append(Notice("several_bases", message, Phrase("Narrow {} to one.", Option("base")), level="error"))
        else:
            found += [(ours[0], profile) for profile in theirs]
    if alone:
        message = f"The other side has no profile for {some(alone)}."
        notices.append(Notice("unpaired", message, level="warning" if found else "error"))
    # One of two tables may have lost the row that counts its steps.
    found = [(a, b) if a.passes and b.passes else (a.as_stored(), b.as_stored()) for a, b in found]
    return [_named(pair, settings) for pair in found], notices


def _named(pair: Pair, settings: Sequence[str]) -> Pair:
    """Each side under a name that says how it differs from the other."""
    columns = {name: [_value(side, name) for side in pair] for name in [*settings, COMMIT, "experiment", "path"]}
    columns[COMMIT] = [commit and abbreviated(str(commit)) for commit in columns[COMMIT]]
    differing = {name: [v if v is None else str(v) for v in two] for name, two in columns.items() if two[0] != two[1]}
    if len(differing) > 1 and "model" in differing:  # a digest or a size follows from it
        differing = {name: two for name, two in differing.items() if name in (*CONFIGURATION, COMMIT)}
    if columns["model"] == [None, None] and pair[0].label != pair[1].label and not {COMMIT, "host"} & set(differing):
        return pair
    table = pl.DataFrame(differing, dict.fromkeys(differing, pl.String))
    names = labels(table, list(differing)) if differing else ["base", "new"]
    return replace(pair[0], label=names[0]), replace(pair[1], label=names[1])


def profiled(scope: Scope, run_ids: Collection[int]) -> str | None:
    """A condition for the profiles of some runs: their own, else those of their configuration and experiment."""
    with_layers = scope.of("layers").runs
    own = with_layers.filter(pl.col("run_id").is_in(list(run_ids)))
    if own.is_empty() and with_layers.height:
        runs = scope.of("runs").runs.filter(pl.col("run_id").is_in(list(run_ids))).drop_nulls("model")
        same = ["experiment", *CONFIGURATION, "params", *({COMMIT} & set(runs.columns) & set(with_layers.columns))]
        own = with_layers.join(runs, same, "semi", nulls_equal=True)
    return one_of("run_id", own["run_id"]) if own.height else None


def profiled_sides(scope: Scope, base: Collection[int], new: Collection[int]) -> dict[str, str] | None:
    """`base` and `new` for `layers`, where the runs of both sides have profiles."""
    ours, theirs = profiled(scope, base), profiled(scope, new)
    return {"base": ours, "new": theirs} if ours and theirs and ours != theirs else None
