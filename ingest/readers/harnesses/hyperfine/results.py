"""What each of hyperfine's outputs says of a command, and the runs that follow from it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from benchlake.ingest.log import Log
from benchlake.ingest.readers.harnesses.values import in_unit
from benchlake.ingest.readers.labels import PROCESS_MEMORY, occurrences, saved_as, with_device
from benchlake.ingest.spelling import Measure
from benchlake.lake.labels import param_value
from benchlake.lake.records import Run, Samples, Summary

# Each statistic, and hyperfine's name for it.
STATISTICS = {"mean": "mean", "std": "stddev", "median": "median", "min": "min", "max": "max"}
# Version 2's names in its JSON and CSV, then those on its console and in its Markdown.
METRICS = {
    **dict.fromkeys(("time_wall_clock", "wall time"), "total_time_s"),
    **dict.fromkeys(("time_cpu", "cpu time"), "cpu_time_s"),
    **dict.fromkeys(("time_user", "user time"), "user_time_s"),
    **dict.fromkeys(("time_system", "system time"), "system_time_s"),
    **dict.fromkeys(("memory_peak_resident", "memory"), "peak_memory_bytes"),
    **dict.fromkeys(("cpu_cycles", "cpu cycles"), "cycles"),
    **dict.fromkeys(("cache_references", "cache references"), "cache_references"),
    **dict.fromkeys(("cache_misses", "cache misses"), "cache_misses"),
    **dict.fromkeys(("branch_misses", "branch misses"), "branch_misses"),
    "instructions": "instructions",
}
_COUNTS = {"": 1, "count": 1, "k": 1e3, "M": 1e6, "B": 1e9}


@dataclass(frozen=True)
class Timing:
    """One command's results. `values` has a value a run for each metric, and `exit_codes` None for a signal."""

    command: str
    parameters: Mapping[str, str] = field(default_factory=dict)
    summaries: Sequence[Summary] = ()
    values: Mapping[str, Sequence[float]] = field(default_factory=dict)
    exit_codes: Sequence[int | None] = ()
    error: str | None = None


def measure_of(metric: str, unit: str) -> Measure:
    if found := in_unit(metric, unit):
        return found
    if unit not in _COUNTS or metric.endswith(("_s", "_bytes")):
        raise ValueError(f"'{unit[:40]}' is not a unit of {metric}")
    return Measure(metric, _COUNTS[unit])


def runs(log: Log, timings: Sequence[Timing], scans: bool = True) -> Iterator[Run]:
    """A run for each command. If only some of its rounds failed, those make a failed run beside it.

    Without `scans`, the parameters are labels that the commands were not made from.
    """
    models = _templates(timings) if scans else [timing.command for timing in timings]
    numbers = occurrences([(model, *timing.parameters.items()) for model, timing in zip(models, timings, strict=True)])
    common = saved_as(log)
    if any(summary.metric == "peak_memory_bytes" for timing in timings for summary in timing.summaries):
        common |= PROCESS_MEMORY
    for timing, model, number in zip(timings, models, numbers, strict=True):
        params = common | {name: param_value(value) for name, value in timing.parameters.items()} | number
        run = with_device(Run(tool="hyperfine", model=model, params=params))
        failed = {place for place, code in enumerate(timing.exit_codes) if code != 0}
        samples = []
        for metric, values in timing.values.items():
            if kept := [place for place in range(len(values)) if place not in failed]:
                samples.append(Samples(metric, [values[place] for place in kept], kept))
        if timing.error is None and (samples or not failed):
            yield replace(run, samples=samples, summaries=() if failed else timing.summaries)
        if timing.error or failed:
            yield replace(run, error=timing.error or _failure(timing.exit_codes))


def _failure(codes: Sequence[int | None]) -> str:
    bad = [code for code in codes if code != 0]
    cause = "was ended by a signal" if bad[0] is None else f"exited with status {bad[0]}"
    return f"the command {cause} in {len(bad):,} of {len(codes):,} runs"


def _templates(timings: Sequence[Timing]) -> list[str]:
    """The commands as they were typed, `make -j {n}`, so that a scan is one model with a parameter.

    hyperfine runs every command at each setting, in the order given.
    """
    scans: dict[int, list[int]] = defaultdict(list)
    seen = Counter[tuple[tuple[str, str], ...]]()
    for place, timing in enumerate(timings):
        if setting := tuple(timing.parameters.items()):
            scans[seen[setting]].append(place)
            seen[setting] += 1
    models = [timing.command for timing in timings]
    for places in scans.values():
        if template := _template([timings[place] for place in places]):
            for place in places:
                models[place] = template
    return models


def _template(scan: Sequence[Timing]) -> str | None:
    """Walk along all the commands at once: each next part is the same in all, or is each one's own value."""
    names = [n for n in scan[0].parameters if len({timing.parameters.get(n) for timing in scan}) > 1]
    parts, offsets = [], [0] * len(scan)
    while any(offset < len(timing.command) for timing, offset in zip(scan, offsets, strict=True)):
        here = list(zip(scan, offsets, strict=True))
        own = (n for n in names if all(t.command.startswith(t.parameters.get(n, "\0"), at) for t, at in here))
        if name := next(own, None):
            parts.append(f"{{{name}}}")
            offsets = [at + len(timing.parameters[name]) for timing, at in here]
        elif len(characters := {timing.command[at : at + 1] for timing, at in here}) == 1:
            parts.append(characters.pop())
            offsets = [at + 1 for at in offsets]
        else:
            return None
    return "".join(parts)
