"""Numbers and units as logs spell them."""

import math
import re
from dataclasses import dataclass

from benchlake.errors import UsageError

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"

# How many of each unit make a second. Dividing keeps 12.5 ms at the double nearest to 0.0125.
PER_SECOND = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e3, "us": 1e6, "µs": 1e6, "μs": 1e6, "ns": 1e9}

# By the end of a metric's name, what to multiply and to divide each unit by. `_per_s` must come before `_s`.
_UNITS: dict[str, dict[str, tuple[float, float]]] = {
    "_per_s": {"per_s": (1, 1), "fps": (1, 1)},
    "_s": {unit: (1, count) for unit, count in PER_SECOND.items() if unit.isascii()},
    "_j": {"j": (1, 1), "mj": (1, 1e3), "uj": (1, 1e6)},
    "_bytes": {"bytes": (1, 1)}
    | {f"{prefix}b": (1000**power, 1) for power, prefix in enumerate("kmg", 1)}
    | {f"{prefix}ib": (1024**power, 1) for power, prefix in enumerate("kmg", 1)},
    "_pct": {"pct": (1, 1)},
    "_w": {"w": (1, 1), "mw": (1, 1e3)},
    "_c": {"c": (1, 1)},
    "_hz": {"hz": (1, 1), "khz": (1e3, 1), "mhz": (1e6, 1), "ghz": (1e9, 1)},
}
_RESPELT = {"µ": "u", "μ": "u", "%": "_pct", "/s": "_per_s"}


@dataclass(frozen=True)
class Measure:
    """A metric, and how to bring a value into its stored unit."""

    metric: str
    times: float = 1
    over: float = 1

    def stored(self, value: float) -> float:
        return value * self.times / self.over


def normalised(name: str) -> str:
    """`Latency (ms)`, `time [µs]` and `img/s` as `latency_ms`, `time_us` and `img_per_s`."""
    name = name.lower()
    for written, plain in _RESPELT.items():
        name = name.replace(written, plain)
    return re.sub(r"[\W_]+", "_", name).strip("_")


def measure_in(metric: str, unit: str) -> Measure | None:
    """None unless this normalised unit is one of the metric's."""
    factors = _units(metric).get("per_s" if f"_{unit}".endswith(("_per_s", "_per_sec")) else unit)
    return factors and Measure(metric, *factors)


def measure(text: str) -> Measure:
    """What a user means by `METRIC:UNIT`, such as `latency_s:ms`. A bare `METRIC` is stored as it is."""
    metric, colon, unit = (part.strip() for part in text.partition(":"))
    if not metric:
        raise UsageError(f"'{text}' names no metric. Write METRIC:UNIT, such as latency_s:ms.")
    if found := measure_in(metric, normalised(unit)) if colon else Measure(metric):
        return found
    if units := _units(metric):
        raise UsageError(f"In '{text}', '{unit}' is not a unit of {metric}. Choose from: {', '.join(units)}.")
    raise UsageError(
        f"In '{text}', there is no unit to convert to. End the metric's name in its stored unit "
        f"({', '.join(_UNITS)}), as in latency_s:ms, or leave out :{unit} to store the values as they are."
    )


def number(text: str, decimal: str | None = None) -> float:
    """A finite number, or ValueError. Once `decimal` names the decimal mark, the other mark groups thousands."""
    plain = text if decimal is None else _ungrouped(text.strip(), decimal)
    try:
        value = float(plain)
    except ValueError:
        value = math.nan
    if not math.isfinite(value) or "_" in plain:
        raise ValueError(f"'{text[:40]}' is not a finite number")
    return value


def integer(text: str) -> int:
    """A whole number, spelt `8`, `8.0` or `8e0`, or ValueError."""
    value = number(text)
    if not value.is_integer() or abs(value) >= 2**53:
        raise ValueError(f"'{text[:40]}' is not a whole number")
    return int(value)


def seconds(value: float, unit: str) -> float:
    if unit.lower() not in PER_SECOND:
        raise ValueError(f"'{unit[:40]}' is not a unit of time")
    return value / PER_SECOND[unit.lower()]


def _ungrouped(text: str, decimal: str) -> str:
    whole, mark, fraction = text.partition(decimal)
    first, *groups = whole.split("," if decimal == "." else ".")
    if groups and not (0 < len(first.lstrip("+-0")) <= 3 and all(len(g) == 3 and g.isdigit() for g in groups)):
        raise ValueError(f"'{text[:40]}' is not a number whose decimal mark is '{decimal}'")
    return "".join([first, *groups, "." if mark else "", fraction])


def _units(metric: str) -> dict[str, tuple[float, float]]:
    return next((units for suffix, units in _UNITS.items() if metric.endswith(suffix)), {})
