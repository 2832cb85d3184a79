"""Which profile of one side meets which of the other."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from benchlake.analysis.commits import COMMIT, abbreviated
from benchlake.analysis.groups import CONFIGURATION, Groups
from benchlake.analysis.layers.profiles import MeanProfile, profile_groups
from benchlake.analysis.naming import labels
from benchlake.analysis.scope import Scope
from benchlake.analysis.units import digits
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
            message = f"The base matches {len(ours)} profiles where one is needed: {some([p.label for p in ours])}."
            notices.append(Notice("several_bases", message, Phrase("Narrow {} to one.", Option("base")), level="error"))
        else:
            found += [(ours[0], profile) for profile in theirs]
    if alone:
        message = f"The other side has no profile for {some(alone)}."
        notices.append(Notice("unpaired", message, level="warning" if found else "error"))
    alike = [_alike(*pair) for pair in found]
    notices += [own for own in alike if isinstance(own, Notice)]
    return [_named(own, settings) for own in alike if not isinstance(own, Notice)], notices


def _alike(base: MeanProfile, new: MeanProfile) -> Pair | Notice:
    """The two on one clock and over equally many passes, or why they cannot be."""
    about = (f"{new.label} against {base.label}",)
    if base.clock and new.clock and (base.clock == "host") != (new.clock == "host"):
        if not all("host" in (own.clock, *own.others) for own in (base, new)):
            message = "One side has only the host's times and the other only the device's, so they are not compared."
            return Notice("two_clocks", message, subjects=about, level="error")
        base, new = base.on("host"), new.on("host")
    if base.passes and new.passes:
        return base, new
    # One of two tables may have lost the row that counts its steps.
    base, new = base.as_stored(), new.as_stored()
    if (factor := _call_factor(base, new)) != 1:
        message = (
            f"The new side calls most layers {digits(factor)} times as often, so it seems to cover another number of "
            "passes, and the sums are not compared."
        )
        remedy = "Profile equally many passes on both sides, or have the profiler mark its steps."
        return Notice("unequal_passes", message, remedy, about, level="error")
    return base, new


def _call_factor(base: MeanProfile, new: MeanProfile) -> float:
    """The ratio of calls that over half of the shared layers have, or else 1."""
    shared = base.rows.join(new.rows, ["layer", "turn"]).filter(pl.col("calls") > 0, pl.col("calls_right") > 0)
    factors = shared["calls_right"] / shared["calls"] * (base.runs.height / new.runs.height)
    return next((own for own, count in Counter(factors.round(6)).items() if 2 * count > shared.height), 1.0)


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
