"""Short names for series, which say what sets each apart from the others."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl

UNNAMED = "other runs"  # a row that has none of the labels that name the rest

# They say where a run came from, not what was run, so a name holds one only where nothing before it is enough.
_ORIGINS = ("tool", "target", "model_path", "experiment", "path", "run_id", "basis")
_PATHS = ("experiment", "path", "model_path")
# Their values speak for themselves. Any other is spelt `key=value`.
_BARE = ("model", "device", "host", "tool", "target", "basis", "domain", "environment", "layout", "optimizer", "mode")
_MOST_SETTINGS = 4  # with more, a name has only those that are needed


def shorten(names: Sequence[str]) -> list[str]:
    """Paths cut to the part that differs: the fewest last folders that tell each from the others."""
    parts = {name: name.replace("\\", "/").split("/") for name in names}
    depth = dict.fromkeys(parts, 1)
    while True:
        short = {name: "/".join(folders[-depth[name] :]) for name, folders in parts.items()}
        counts = Counter(short.values())
        clashing = [name for name in parts if counts[short[name]] > 1 and depth[name] < len(parts[name])]
        if not clashing:
            return [short[name] for name in names]
        depth.update({name: depth[name] + 1 for name in clashing})


def listed(parts: Sequence[str]) -> str:
    return ", ".join(parts)


def qualified(parts: Sequence[str]) -> str:
    """`CPU (monday)`, which can be the subject of a sentence."""
    return f"{parts[0]} ({listed(parts[1:])})" if parts[1:] else listed(parts)


def labels(table: pl.DataFrame, keys: Sequence[str], form: Callable[[Sequence[str]], str] = listed) -> list[str]:
    """A name for each row, from the keys that vary, else from the first. Rows that differ in a key differ in name."""
    columns, telling = [], _telling(table, keys)
    for place, key in enumerate(telling):
        values = pl.col(key).n_unique()
        needed = (values.over(telling[:place]) if place else values) > 1
        if key not in _ORIGINS:
            needed |= pl.col(key).drop_nulls().n_unique() > 1
        if (shown := table.with_columns(needed.alias(key))[key]).any():
            columns.append([text if wanted else "" for text, wanted in zip(_spelt(table[key]), shown, strict=True)])
    if not columns:
        return [text or "all runs" for text in (_spelt(table[keys[0]], False) if keys else [""] * table.height)]
    names = [form([part for part in parts if part]) or UNNAMED for parts in zip(*columns, strict=True)]
    return _distinct(names, table.select(keys).rows())


def _telling(table: pl.DataFrame, keys: Sequence[str]) -> list[str]:
    """Of many settings, fewer that still tell all rows apart.

    Those with the most values go first: a size in bytes follows from a width and a depth, which people chose.
    """
    counts = {key: table[key].n_unique() for key in keys if key not in (*_ORIGINS, "model", "device", "host")}
    settings = [key for key, count in counts.items() if count > 1]
    if len(settings) <= _MOST_SETTINGS:
        return list(keys)
    hashes = {key: table[key].to_frame().hash_rows(seed).to_numpy() for seed, key in enumerate(keys)}
    whole = np.sum([hashes[key] for key in hashes if key not in _ORIGINS], axis=0)
    distinct = len(np.unique(whole))
    for key in sorted(settings, key=lambda name: counts[name])[::-1]:
        if len(np.unique(whole - hashes[key])) == distinct:
            whole -= hashes.pop(key)
    return list(hashes)


def _spelt(column: pl.Series, varies: bool = True) -> list[str]:
    key, values = column.name, column.to_list()
    if key in _PATHS:
        known = [str(value) for value in dict.fromkeys(values) if value is not None]
        short = dict(zip(known, shorten(known), strict=True))
        return [short.get(str(value), "") for value in values]
    unknown = "no device" if key == "device" and varies else ""
    texts = [str(value).lower() if isinstance(value, bool) else value for value in values]
    return [unknown if text is None else str(text) if key in _BARE else f"{key}={text}" for text in texts]


def _distinct(names: list[str], rows: list[tuple[Any, ...]]) -> list[str]:
    """A model may be named as another row's host is. A chart would draw the two as one."""
    owners: dict[str, dict[tuple[Any, ...], int]] = {}
    numbers = [
        (own := owners.setdefault(n, {})).setdefault(row, len(own) + 1) for n, row in zip(names, rows, strict=True)
    ]
    return [name if number == 1 else f"{name} ({number})" for name, number in zip(names, numbers, strict=True)]
