"""JSON as rows: a list of records, one record, columns as arrays, or objects within objects.

    {"device": "npu", "resnet": {"latency": {"mean": 3.4, "p99": 4.7}}, "vgg": {"latency": {"mean": 9.1, "p99": 9.9}}}

A key that names a quantity, a statistic or a phase becomes part of a column's name. Any other key above measurements
is a label, as `resnet` is here. What stands beside such keys, like `device`, holds for all the rows below.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from benchlake.ingest.readers.table import names
from benchlake.ingest.readers.table.deciding import wide
from benchlake.ingest.readers.table.finding import keys

_DEEPEST = 8

Row = tuple[tuple[str, ...], dict[str, str]]  # its path of keys, and its cells


@dataclass(frozen=True)
class _Place:
    """Where an object lies: its `path` of keys, the words before its columns' names, and the labels from above.

    One that `failed` has no results, and belongs among the rows of its rivals, however deep those lie.
    """

    path: tuple[str, ...] = ()
    prefix: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)
    failed: bool = False

    @property
    def subject(self) -> str:
        """The prefix, if it says what was measured. Only that is handed on to rows of their own."""
        return self.prefix if keys.says_what(self.prefix) else ""

    def below(self, key: str) -> "_Place":
        words = [word for word in key.split("_") if word.lower() not in keys.WRAPPERS]
        return replace(self, path=(*self.path, key), prefix=self.name("_".join(words)) if words else self.prefix)

    def name(self, key: str) -> str:
        return f"{self.prefix}.{key}" if self.prefix and key else key or self.prefix


_TOP = _Place()
_Below = list[tuple[Any, _Place]]


def rows(item: Any, place: _Place = _TOP) -> Iterator[Row]:
    if isinstance(item, list) and item and _are_scalars(item):
        yield place.path, {**place.labels, place.prefix or "value": _cell(item)}
    elif isinstance(item, list):
        for record in _headed(item[0], item[1:]) if item and isinstance(item[0], list) else item:
            yield from rows(record, place) if isinstance(record, dict) else ()
    elif isinstance(item, dict) and not place.prefix and _are_scalars(item.values()):
        yield place.path, {**place.labels, **{key: _cell(value) for key, value in item.items()}}
    elif isinstance(item, dict):
        yield from _object_rows(item, place)


def _object_rows(item: dict[str, Any], place: _Place) -> Iterator[Row]:
    cells: dict[str, str] = {}
    below: _Below = []
    _flatten(item, place, cells, below)
    if not below:
        yield place.path, {**place.labels, **cells}
        return
    results = {name for name, cell in cells.items() if keys.is_result(name, cell)}
    labels = {**place.labels, **{n: cell for n, cell in cells.items() if n not in results and not _is_data(n, cell)}}
    # The speedup of one row below over another is no result of its own.
    if own := {name: cells[name] for name in cells if name in results and not (len(below) > 1 and "speedup" in name)}:
        yield place.path, labels | own
    paths: dict[tuple[str, ...], tuple[str, ...]] = {}
    for child, where in sorted(below, key=lambda entry: entry[1].failed):
        for path, row in rows(child, replace(where, labels={**labels, **where.labels})):
            first = paths.setdefault(where.path, path)
            yield first if where.failed else path, row


def _is_data(name: str, cell: str) -> bool:
    """Numbers in an object of unknown purpose say nothing of the rows beside it."""
    return "." in name and cell.lstrip("[")[:1].isdigit() and not keys.is_setting(name)


def _flatten(item: dict[str, Any], place: _Place, cells: dict[str, str], below: _Below) -> None:
    """Put an object's own cells in `cells`, and what gives rows of its own in `below`."""
    if len(place.path) > _DEEPEST:
        return
    records, item = _columns(item)
    if records:
        below.append((records, _Place((*place.path, "[]"), place.subject)))
    labels = _labels(item, place)
    unit = item.get("unit") if place.prefix and isinstance(item.get("unit"), str) else None
    for key, value in item.items():
        holds_objects = isinstance(value, list) and not _are_scalars(value)
        if key in labels and keys.has_failed(key, value) and not _holds_results(value, place.subject):
            cause = value if isinstance(value, dict) else {"error": value}
            below.append((cause, _Place((*place.path, "*"), "", labels[key], failed=True)))
        elif key in labels:
            inner = value if isinstance(value, dict) or holds_objects else {"": value}
            below.append((inner, _Place((*place.path, "*"), place.subject, labels[key])))
        elif isinstance(value, dict):
            _flatten(value, place.below(key), cells, below)
        elif holds_objects and key not in place.path:  # a tree is no table
            below.append((value, _Place((*place.path, key), place.below(key).subject)))
        elif not holds_objects and not (unit and key == "unit"):
            is_own = place.prefix and (key == "value" or (key in ("values", "samples") and isinstance(value, list)))
            name = place.prefix if is_own else place.name(key)
            name = f"{name} ({unit})" if unit and not isinstance(value, str) and key not in ("count", "n") else name
            cells[".".join((*place.path, key)) if name in cells else name] = _cell(value)


def _labels(item: dict[str, Any], place: _Place) -> dict[str, dict[str, str]]:
    """The keys that are labels, each with the label that it gives."""
    found = list(item) if _are_keyed_values(item, place) else []
    found = found or [
        key for key, value in item.items() if _holds_results(value, place.subject) and keys.may_be_a_label(key)
    ]
    if found:  # a rival that failed has no results, but says so or has the same keys
        known, first = set(found), item[found[0]]
        lone = len(found) == 1 and keys.only_holds_others(found[0], first)
        alike = first.keys() if isinstance(first, dict) else set()
        found = [
            key
            for key, value in item.items()
            if key in known
            or (isinstance(value, dict) and value and value.keys() <= alike)
            or (not lone and keys.has_failed(key, value))
        ]
    if not found or (len(found) == 1 and keys.only_holds_others(found[0], item[found[0]])):
        return {}
    role = keys.role_of(found, place.prefix.rpartition(".")[2])
    role = f"{role}_{place.path.count('*') + 1}" if role in place.labels or role in item else role
    sides = {key: wide.setting_in(key) for key in found}
    if len({side and side.role for side in sides.values()}) > 1:  # `gpu_bs1` beside `baseline` is a name
        sides = dict.fromkeys(found)
    return {
        key: {side.role: side.label} if side and side.role != "size" else {role: key} for key, side in sides.items()
    }


def _holds_results(item: Any, subject: str, depth: int = 0) -> bool:
    if isinstance(item, list):
        return any(_holds_results(part, subject, depth + 1) for part in item[:3] if isinstance(part, dict))
    if not isinstance(item, dict) or depth > _DEEPEST:
        return False
    return keys.are_rivals(item) or any(
        _holds_results(value, key if keys.says_what(key) else subject, depth + 1)
        if isinstance(value, dict) or (isinstance(value, list) and not _are_scalars(value[:3]))
        else keys.is_result(f"{subject}.{key}", _cell(value[:3] if isinstance(value, list) else value))
        for key, value in item.items()
    )


def _are_keyed_values(item: dict[str, Any], place: _Place) -> bool:
    """`{"resnet": 3.4, "vgg": 9.1}` under `latency_ms`."""
    name = names.parse(place.prefix)
    if len(item) < 2 or not (name.is_speed or name.terms):
        return False
    if any(isinstance(value, dict | str) and not keys.has_failed(key, value) for key, value in item.items()):
        return False
    return not any(map(keys.says_what, item)) and any(map(wide.is_side, item))


def _columns(item: dict[str, Any]) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """The records of an object that holds columns, as pandas writes them or as arrays of one length, and the rest."""
    if isinstance(item.get("columns"), list) and isinstance(item.get("data"), list):
        return _headed(item["columns"], item["data"]), {}
    first = next(iter(item.values()), None)
    indexed = len(item) > 1 and isinstance(first, dict) and "0" in first and _are_scalars(first.values())
    if indexed and first and all(isinstance(other, dict) and other.keys() == first.keys() for other in item.values()):
        return [{name: column[row] for name, column in item.items()} for row in first], {}
    arrays = {key: value for key, value in item.items() if isinstance(value, list) and value and _are_scalars(value)}
    lengths = {len(value) for key, value in arrays.items() if keys.is_result(key, _cell(value[:3]))}
    head = next(
        (key for key, value in arrays.items() if len(value) in lengths and keys.heads_rows(key, value[0])), None
    )
    alike = {key: value for key, value in arrays.items() if head and len(value) == len(arrays[head])}
    if len(alike) < 2:
        return [], item
    header = [key.removesuffix("s") if key == head else key for key in alike]
    rest = {key: value for key, value in item.items() if key not in alike}
    return _headed(header, list(zip(*alike.values(), strict=True))), rest


def _headed(header: list[Any], rows: list[Any]) -> list[dict[str, Any]]:
    if not all(isinstance(name, str) for name in header):
        return []
    return [dict(zip(header, row, strict=False)) for row in rows if isinstance(row, list | tuple)]


def _are_scalars(items: Iterable[Any]) -> bool:
    return not any(isinstance(item, dict | list) for item in items)


def _cell(item: Any) -> str:
    if isinstance(item, str):
        return item.strip()
    if isinstance(item, list):
        numbers = all(isinstance(part, int | float) or part is None for part in item)
        kept = [part for part in item if part is not None and part == part] if numbers else item
        return json.dumps(kept, ensure_ascii=False)
    return "" if item is None else repr(item)
