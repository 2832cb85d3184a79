"""The units in which metrics are stored, and those that they are converted from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Unit:
    """A stored unit.

    `spellings` has what to multiply and to divide by, to bring a value from a unit that a log names into this one.
    Dividing keeps 12.5 ms at the double nearest to 0.0125. `scales` are the sizes that people read, the least first.
    `noun` names what it measures, for a column that gives the unit alone.
    """

    suffix: str
    symbol: str
    noun: str
    spellings: Mapping[str, tuple[float, float]]
    scales: Mapping[str, float] = field(default_factory=dict)


def _spelt(names: str, times: float = 1, over: float = 1) -> dict[str, tuple[float, float]]:
    return dict.fromkeys(names.split(), (times, over))


PER_SECOND = Unit("_per_s", "1/s", "throughput", _spelt("per_s fps"))
PER_JOULE = Unit("_per_j", "1/J", "efficiency", _spelt("per_j"))
SECONDS = Unit(
    "_s",
    "s",
    "time",
    _spelt("s sec secs second seconds")
    | _spelt("ms msec msecs millis millisec millisecond milliseconds", over=1e3)
    | _spelt("us usec usecs micros microsec microsecond microseconds", over=1e6)
    | _spelt("ns nsec nanos nanosecond nanoseconds", over=1e9)
    | _spelt("min mins minute minutes", 60)
    | _spelt("h hr hrs hour hours", 3600),
    {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1},
)
JOULES = Unit(
    "_j",
    "J",
    "energy",
    {"j": (1, 1), "mj": (1, 1e3), "uj": (1, 1e6), "nj": (1, 1e9), "kj": (1e3, 1), "megajoules": (1e6, 1)}
    | {"joule": (1, 1), "joules": (1, 1), "mwh": (3.6, 1), "wh": (3600, 1), "kwh": (3.6e6, 1)},
    {"µJ": 1e-6, "mJ": 1e-3, "J": 1, "kJ": 1e3},
)
BYTES = Unit(
    "_bytes",
    "bytes",
    "size",
    _spelt("bytes b byte")
    | {f"{prefix}{b}": (1000**power, 1) for power, prefix in enumerate("kmgt", 1) for b in ("b", "bytes")}
    | {f"{prefix}ib": (1024**power, 1) for power, prefix in enumerate("kmgt", 1)},
    {"bytes": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30},
)
PERCENT = Unit("_pct", "%", "value", _spelt("pct percent percentage"))
WATTS = Unit("_w", "W", "power", _spelt("w watt watts") | {"mw": (1, 1e3), "uw": (1, 1e6), "kw": (1e3, 1)})
CELSIUS = Unit("_c", "°C", "temperature", _spelt("c celsius degc"))
HERTZ = Unit(
    "_hz",
    "Hz",
    "frequency",
    {"hz": (1, 1), "khz": (1e3, 1), "mhz": (1e6, 1), "ghz": (1e9, 1)},
    {"Hz": 1, "kHz": 1e3, "MHz": 1e6, "GHz": 1e9},
)
# A name has the first of these that it ends in.
UNITS = (PER_SECOND, PER_JOULE, SECONDS, JOULES, BYTES, PERCENT, WATTS, CELSIUS, HERTZ)
