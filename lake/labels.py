"""Parameters and labels as users type them, and as the lake stores them."""

import json
import math
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from benchlake.errors import UsageError
from benchlake.lake.records import Param
from benchlake.lake.secrets import masked_value
from benchlake.notices import Option, Phrase

RELABELLED_COLUMNS = ("experiment", "host", "tool", "model", "device", "note")

_DEVICES = {"CPU", "GPU", "CPU+GPU", "TPU", "MYRIAD"}
_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
# A version whose last 0 counts, or a short commit hash that looks like a power of ten.
_SPELT = re.compile(r"[0-9]+\.[0-9]*[1-9]0+|(?=.{7,}$)[0-9]+e[0-9]+")
_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False, default=str)


def device_name(text: str) -> str:
    """The usual devices in upper case, and any other as it was spelt."""
    return text.upper() if text.upper() in _DEVICES else text


def param_value(text: str) -> Param:
    """`8`, `8.0` and `8e0` are the integer 8. Text that a number would damage, such as `007` or `2.10`, stays text."""
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if _NUMBER.fullmatch(text) and not _SPELT.fullmatch(text):
        number = float(text)
        if math.isfinite(number) and abs(number) < 2**53:
            return int(number) if number.is_integer() else number
    return text


def pairs(option: Option | str, texts: Iterable[str]) -> dict[str, str]:
    """The `K=V` values of a repeated option."""
    found = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if not (equals and key.strip()):
            raise UsageError(Phrase("{} takes NAME=VALUE, not '{}'.", option, text))
        found[key.strip()] = value.strip()
    return found


def storable(text: str) -> str:
    """File names and JSON escapes can hold halves of characters, which Parquet cannot."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def to_json(value: Mapping[str, Any]) -> str:
    """One spelling for equal objects, so that equal parameters are equal text."""
    text = _ENCODER.encode(value) if value else "{}"
    return text if text.isascii() and "NaN" not in text and "Infinity" not in text else _ENCODER.encode(_sound(value))


def _sound(item: Any) -> Any:
    """Half a character or a NaN in one run's JSON would make every query of `runs` fail."""
    if isinstance(item, Mapping):
        return {_sound(name): _sound(value) for name, value in item.items()}
    if isinstance(item, list | tuple):
        return [_sound(value) for value in item]
    if item is None or isinstance(item, int) or (isinstance(item, float) and math.isfinite(item)):
        return item
    return storable(str(item))


def relabel(row: Mapping[str, Any], changes: Mapping[str, Param | None]) -> dict[str, Any]:
    """A row of `runs` with columns and `params.K` set, or unset by None. The row remembers the changes."""
    changed, params, changes = dict(row), json.loads(row["params"]), masked_value(changes)
    for name, value in changes.items():
        if name in RELABELLED_COLUMNS:
            changed[name] = value
        else:
            params[name.removeprefix("params.")] = value
    changed["params"] = to_json({name: value for name, value in params.items() if value is not None})
    changed["relabelled"] = to_json({**json.loads(row["relabelled"] or "{}"), **changes})
    return changed


def relabel_again(row: Mapping[str, Any], earlier: Mapping[str, Any], but: Collection[str] = ()) -> dict[str, Any]:
    """A run's new row, with what `lake relabel` set on its earlier one."""
    changes = {name: value for name, value in json.loads(earlier["relabelled"] or "{}").items() if name not in but}
    return relabel(row, changes) if changes else dict(row)
