"""Python's objects as a run's labels, and as numbers."""

import math
import numbers
import re
from collections.abc import Mapping
from decimal import Decimal
from enum import Enum
from typing import Any

from benchlake.errors import UsageError
from benchlake.lake.labels import device_name
from benchlake.lake.records import Param, Run

_COLUMNS = ("model", "device", "host", "tool", "note")
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+>")


class NotANumber(UsageError, TypeError):
    """A value cannot be logged."""


def run_labels(param: Mapping[str, object] | None, /, **keywords: object) -> Run:
    """A run with these labels. `param` holds parameters whose names are taken, or are no keywords."""
    columns: dict[str, Any] = {}
    for name in _COLUMNS:
        if (given := keywords.pop(name, None)) is not None:
            columns[name] = given if type(given) is str else str(_label(name, given))
    if "device" in columns:
        columns["device"] = device_name(columns["device"])
    if isinstance(keywords.get("params"), Mapping):
        raise UsageError("The keyword `params` would be one parameter that holds a dictionary.", "Call it `param`.")
    params = {str(name): _label(name, v) for name, v in {**(param or {}), **keywords}.items() if v is not None}
    return Run(**columns, params=params)


def number(name: str, value: object) -> float:
    """A real number of Python, NumPy, torch or any library whose 0-d arrays have `item`."""
    plain = _unwrapped(value)
    if isinstance(plain, numbers.Real | Decimal) and not isinstance(plain, bool) and not _is_time(plain):
        try:
            return float(plain)
        except (OverflowError, ValueError):
            raise NotANumber(f"{name} is too large to store.", "Log it in a larger unit.") from None
    if shape := tuple(getattr(value, "shape", ())):
        raise NotANumber(f"{name} has the shape {shape}, and is not one number.", "Reduce it, as with .mean().")
    remedy = "Pass float(...) of it." if isinstance(plain, bool) else "A label or a setting goes to `record`."
    raise NotANumber(f"{name} is of the type {type(plain).__name__}, and not a real number.", remedy)


def _unwrapped(value: Any) -> object:
    """`item` would make 0 of a masked value."""
    is_scalar = getattr(value, "ndim", None) == 0 and hasattr(value, "item")
    return value.item() if is_scalar and not _is_time(value) and not getattr(value, "mask", False) else value


def _is_time(value: object) -> bool:
    """NumPy's durations and dates pass for integers, in whatever unit they have."""
    return getattr(getattr(value, "dtype", None), "kind", None) in ("m", "M")


def _label(name: object, value: object) -> Param:
    """Text keeps its spelling, and 8.0 is 8, as from any other source. A dtype or a path is stored as it prints."""
    plain = _unwrapped(value.value if isinstance(value, Enum) and isinstance(value.value, str) else value)
    if isinstance(plain, bool):
        return plain
    if isinstance(plain, int | float) and math.isfinite(plain) and abs(plain) < 2**53:
        return int(plain) if plain == int(plain) else float(plain)
    text = str(plain)
    if not isinstance(plain, str) and ("\n" in text or _ADDRESS.search(text)):
        raise UsageError(f"{name} is a {type(plain).__name__}, which has no name to label a run with.", "Pass a name.")
    return text
