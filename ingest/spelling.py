"""Numbers and units as logs spell them."""

import math

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"

# How many of each unit make a second. Dividing keeps 12.5 ms at the double nearest to 0.0125.
PER_SECOND = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e3, "us": 1e6, "µs": 1e6, "μs": 1e6, "ns": 1e9}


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
