"""Numbers and units as logs spell them."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

from benchlake import metrics
from benchlake.errors import UsageError
from benchlake.metrics import SECONDS

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"

# How many of each unit make a second.
PER_SECOND = {unit: over / times for unit, (times, over) in SECONDS.spellings.items()} | {"µs": 1e6, "μs": 1e6}

_TYPESET = str.maketrans("０１２３４５６７８９．，－−", "0123456789.,--")
_GROUPED = re.compile(r"^[1-9]\d{0,2}(?:[ '’\u2009\u202f]\d{3})+(?!\d)")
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
        f"({', '.join(known.suffix for known in metrics.UNITS)}), as in latency_s:ms, "
        f"or leave out :{unit} to store the values as they are."
    )


def plain_digits(text: str) -> str:
    """Without full-width digits and a typeset minus, and without the spaces or apostrophes that group thousands."""
    if text.isascii() and " " not in text and "'" not in text:
        return text
    return _GROUPED.sub(lambda found: re.sub(r"\D", "", found[0]), text.translate(_TYPESET), count=1)


def number(text: str, decimal: str | None = None) -> float:
    """A finite number, or ValueError. Once `decimal` names the decimal mark, the other mark groups thousands."""
    plain = text if text.isascii() else plain_digits(text)
    plain = plain if decimal is None else _ungrouped(plain.strip(), decimal)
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


def _units(metric: str) -> Mapping[str, tuple[float, float]]:
    unit = metrics.metric(metric).unit
    return unit.spellings if unit else {}
