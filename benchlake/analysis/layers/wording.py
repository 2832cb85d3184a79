"""What is said with a breakdown: its sum, the time outside it, and where it may mislead."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from benchlake.analysis.layers.breakdown import Breakdown, Breakdowns
from benchlake.analysis.layers.profiles import MeanProfile
from benchlake.analysis.units import digits, readable
from benchlake.notices import Notice, Option, Phrase, counted, gathered

_ROUNDING = 0.002
_OTHER_CLOCKS = {"host": "The host's own work", "device": "The kernels", "launched": "The kernels"}


def time(seconds: float | None, signed: bool = False) -> str:
    text = (seconds is not None and readable("time_s", abs(seconds))) or ""
    return ("−" if seconds < 0 else "+" * signed) + text if seconds else text


def summary(part: Breakdown) -> str:
    """The sum of the layers, and what they leave of the pass."""
    new, base = part.new, part.base
    if base is None:
        on = {"host": " on the host", "": ""}.get(new.clock, " on the device")
        return f"The layers take {time(new.layers_s)}{on}. {_rest(new)}"
    before, after = part.sums
    what = "layers" if not part.is_cut else "whole" if base.total_s and new.total_s else f"{part.by}s that are compared"
    ratio = f", {digits(after / before)}×" if before else ""
    said = f"The {what} went from {time(before)} to {time(after)} ({time(round(after - before, 12), True)}{ratio}). "
    if base.unaccounted_s is None or new.unaccounted_s is None:
        return said + "The time of a whole pass is not known for both."
    if part.is_cut:
        return said + f"Of that, {time(base.unaccounted_s)} and {time(new.unaccounted_s)} are in no listed layer."
    rest = f"The time that no layer accounts for went from {time(base.unaccounted_s)} to {time(new.unaccounted_s)}"
    overlap = " Below 0, layers overlap, or profiling slowed them." * (min(base.unaccounted_s, new.unaccounted_s) < 0)
    return f"{said}{rest}, and the whole from {time(base.total_s)} to {time(new.total_s)}.{overlap}"


def _rest(profile: MeanProfile) -> str:
    rest, total = profile.unaccounted_s, profile.total_s
    if rest is None or not total:
        return "The profile does not say how long a whole pass took."
    if abs(rest) < _ROUNDING * total:
        return "They account for the whole."
    if rest < 0:
        return f"That is {time(-rest)} more than the whole, {time(total)}: they overlap, or profiling slowed them."
    share = f"{time(rest)} of the whole {time(total)} ({100 * rest / total:.0f}%)"
    return f"No {'listed ' * profile.partial}layer accounts for the other {share}."


def caveats(part: Breakdown) -> list[Notice]:
    found = [
        replace(notice, subjects=(profile.label,)) if part.base else notice
        for profile in part.profiles
        for notice in _of_profile(profile, part)
    ]
    if part.base and part.by == "layer" and 2 * part.table["change"].count() > part.table.height:
        remedy = Phrase("They compare better with {}.", Option("by", "operator"))
        found.append(Notice("few_pairs", "Most layers are on one side only.", remedy, level="info"))
    return gathered(found)


def _of_profile(profile: MeanProfile, part: Breakdown) -> Iterator[Notice]:
    if profile.cold:
        yield Notice("cold", "The profile is of a first pass, which is a warm-up.", "Profile several passes.")
    if profile.warm_ups:
        yield Notice("warm_up", f"{counted(profile.warm_ups, 'first step')} left out as a warm-up.", level="info")
    if profile.partial:
        yield Notice("cut_profile", "The tool listed only some of the layers.", "Have it print them all.")
    if profile.passes is None:
        message = "The times add up all that was profiled, since the number of passes is not known."
        yield Notice("no_steps", message, level="info")
    for clock, time_s in profile.others.items():
        if "host" in (clock, profile.clock) and not (clock == "launched" and "device" in profile.others):
            message = f"{_OTHER_CLOCKS[clock]} took {time(time_s)}, which these times do not include."
            yield Notice("other_clock", message, Phrase("{} shows it.", Option("clock", clock)), level="info")
    if part.by == "operator" and profile.rows["operator"].null_count():
        yield Notice(
            "no_operators", "Where the profile names no operator, it is inferred from the layer's name.", level="info"
        )
    if part.by == "layer" and part.base and (repeated := profile.rows.filter(pl.col("turn") > 1).height):
        message = f"A shared name left {counted(repeated, 'layer')} to be matched by position."
        yield Notice("repeated_names", message)


def notices(found: Breakdowns) -> list[Notice]:
    """Of a whole answer. Where it has several parts, each notice names its own."""
    own = []
    for part in found.parts:
        for notice in [Notice("accounted", summary(part), level="info"), *caveats(part)]:
            own.append(replace(notice, subjects=(part.label,)) if len(found.parts) > 1 else notice)
    return [*gathered(own), *found.notices]
