"""From a harness's numbers, and the units that its user typed, to records."""

import re
from collections.abc import Mapping, Sequence

from benchlake import metrics
from benchlake.ingest.spelling import Measure, measure_in, normalised, number
from benchlake.lake.records import Samples, Summary

_PER_CALL = re.compile(r"(.+)/(?:op|iter|iteration|call)s?")
_MULTIPLE = re.compile(r"([kmg]) ?(?:ops?|flops?|bits?|msgs?|rows|(?:elem|ite[mr]|req|tok)\w*)?")
_PREFIXES = {"k": 1e3, "m": 1e6, "g": 1e9}
_RATE = re.compile(r"(.*?) ?(?:/| per )(\w+)")


def finite(value: object) -> float | None:
    """None for what is no number, as tools write null or NaN where they have none."""
    try:
        return number(str(value))
    except ValueError:
        return None


def numbers(values: Sequence[object]) -> list[float]:
    """Raw samples, which must all be numbers."""
    return [number(str(value)) for value in values]


def calls(metric: str, values: Sequence[float], round: int = 0) -> Samples:
    """The values of one process."""
    return Samples(metric, values, round, range(len(values)))


def statistics(metric: str, figures: Mapping[str, object], count: int | None = None) -> list[Summary]:
    """The figures that are numbers. One value has no standard deviation, though tools write 0."""
    count = count if count and 0 < count < 2**53 else None
    found = ((name, finite(figure)) for name, figure in figures.items() if name != "std" or count != 1)
    return [Summary(metric, name, value, count) for name, value in found if value is not None]


def in_unit(metric: str, unit: str) -> Measure | None:
    """None unless the unit, as a tool spells it, is one of the metric's."""
    return measure_in(metric, normalised(unit))


def unitless(name: str) -> Measure:
    """A metric of this name, which must not seem to end in a unit."""
    name = normalised(name) or "value"
    return Measure(f"{name}_value" if metrics.metric(name).unit else name)


def free_measure(unit: str, name: str) -> Measure:
    """The metric for a unit that a user or another tool chose. Where the unit does not settle it, `name` does."""
    unit, name = unit.strip().lower(), normalised(name) or "value"
    per_call, rate = _PER_CALL.fullmatch(unit), _RATE.fullmatch(unit)
    if per_call:
        found = in_unit("latency_s", per_call[1]) or in_unit("allocated_bytes", per_call[1])
        return found or unitless(f"{per_call[1]} per call")
    if rate and (period := in_unit("latency_s", rate[2])):
        if size := in_unit("size_bytes", rate[1]):
            return Measure("throughput_bytes_per_s", size.stored(period.over), period.times)
        multiple = _MULTIPLE.fullmatch(rate[1])
        return Measure("throughput_per_s", period.over * (_PREFIXES[multiple[1]] if multiple else 1), period.times)
    candidates = ("latency_s", "throughput_per_s", "size_bytes", "energy_j", "power_w", f"{name}_pct")
    return next(filter(None, (in_unit(metric, unit) for metric in candidates)), None) or unitless(name)
