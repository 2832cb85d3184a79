"""Short names for series, which say what sets each apart from the others."""

import re
import textwrap
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import accumulate, takewhile

import numpy as np
import polars as pl

from benchlake.analysis.folders import unsaid

UNNAMED = "other runs"  # a row that has none of the labels that name the rest

# They say where a run came from, not what was run, so a name holds one only where nothing before it is enough.
_ORIGINS = ("tool", "target", "model_path", "experiment", "path", "run_id", "basis")
_PATHS = ("experiment", "path", "model_path")
# Their values speak for themselves. Any other is spelt `key=value`.
_BARE = (
    *("model", "device", "host", "tool", "target", "basis", "domain", "environment", "layout", "optimizer", "mode"),
    "saved_as",
)
_MOST_SETTINGS = 4  # with more, a name has only those that are needed
_HALF_A_FLAG = re.compile("[\U0001f1e6-\U0001f1ff]")


def text_width(text: str) -> int:
    """In letters. A CJK character or an emoji takes two, and a combining mark none."""
    return len(text) if text.isascii() else sum(size for _, size in _characters(text))


def cut(text: str, width: int, head: float = 0.4) -> str:
    """A text within so many letters, cut between whole characters. `head` is the share that is kept of its start.

    By default the middle gives way, because names differ at both ends.
    """
    if text_width(text) <= width:
        return text
    characters = _characters(text)
    start = _fitting(characters, int((width - 1) * head))
    end = _fitting(characters[::-1], width - 1 - text_width("".join(start))) if head < 1 else []
    return "".join([*start, "…", *end[::-1]])


def cut_apart(names: Sequence[str], width: int) -> list[str]:
    """Cut each name. Those that would then read alike keep the part in which they first differ."""
    short = {name: cut(name, width) for name in names}
    alike: dict[str, list[str]] = {}
    for name, text in short.items():
        alike.setdefault(text, []).append(name)
    for own in (own for own in alike.values() if len(own) > 1):
        split = [[character for character, _ in _characters(name)] for name in own]
        shared = len(list(takewhile(lambda same: len(set(same)) == 1, zip(*split, strict=False))))
        for name, characters in zip(own, split, strict=True):
            start = cut("".join(characters[:shared]), width // 2, head=0.5)
            short[name] = start + cut("".join(characters[shared:]), width - text_width(start), head=1)
    return [short[name] for name in names]


def wrapped(text: str, width: int) -> list[str]:
    """Lines of so many letters. A longer word is broken between whole characters."""
    if text.isascii():
        return textwrap.wrap(text, max(width, 1))  # it also breaks at hyphens
    lines: list[str] = []
    for word in text.split():
        if lines and text_width(lines[-1]) + 1 + text_width(word) <= width:
            lines[-1] += f" {word}"
            continue
        characters = _characters(word)
        while characters:
            line = _fitting(characters[: max(width, 1)], width) or [characters[0][0]]
            lines.append("".join(line))
            characters = characters[len(line) :]
    return lines


def _characters(text: str) -> list[tuple[str, int]]:
    """What a reader takes for one character, such as a family emoji or a letter with its accent, and its width."""
    if text.isascii():
        return [(letter, 1) for letter in text]
    from rich.cells import split_graphemes

    found: list[tuple[str, int]] = []
    for start, end, size in split_graphemes(text)[0]:
        if found and _HALF_A_FLAG.match(text, start) and _HALF_A_FLAG.fullmatch(found[-1][0]):  # Rich parts them
            found[-1] = (found[-1][0] + text[start:end], 2)
        else:
            found.append((text[start:end], size))
    return found


def _fitting(characters: Sequence[tuple[str, int]], width: int) -> list[str]:
    totals = accumulate(size for _, size in characters)
    return [character for (character, _), total in zip(characters, totals, strict=True) if total <= width]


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
    if {"model", "saved_as"} <= set(keys):  # a file's name stands for a missing model
        model, name = pl.col("model"), pl.col("saved_as").cast(pl.String)
        table = table.with_columns(model=pl.coalesce(model, name), saved_as=pl.when(model.is_not_null()).then(name))
    columns, telling = [], _telling(table, keys)
    for place, key in enumerate(telling):
        values = pl.col(key).n_unique()
        needed = (values.over(telling[:place]) if place else values) > 1
        if key not in _ORIGINS:
            needed |= pl.col(key).drop_nulls().n_unique() > 1
        if (shown := table.with_columns(needed.alias(key))[key]).any():
            texts = _spelt(_folders_unsaid(table, telling) if key == "experiment" else table[key])
            columns.append([text if wanted else "" for text, wanted in zip(texts, shown, strict=True)])
    if not columns:
        return [text or "all runs" for text in (_spelt(table[keys[0]], False) if keys else [""] * table.height)]
    names = [form([part for part in parts if part]) or UNNAMED for parts in zip(*columns, strict=True)]
    return _distinct(names, table.select(keys).hash_rows().to_list())


def _folders_unsaid(table: pl.DataFrame, keys: Sequence[str]) -> pl.Series:
    experiments, held = table["experiment"].cast(pl.String), table.schema
    if not experiments.str.contains("/", literal=True).any():
        return experiments
    said = [key for key in dict.fromkeys(["model", *keys]) if held.get(key) == pl.String and key not in _ORIGINS]
    names = unsaid(table.select("experiment", *said).drop_nulls("experiment"), said)
    return experiments.replace({name: own for name, own in names.items() if own})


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


def _distinct(names: list[str], rows: list[int]) -> list[str]:
    """A model may be named as another row's host is. A chart would draw the two as one."""
    owners: dict[str, dict[int, int]] = {}
    numbers = [
        (own := owners.setdefault(n, {})).setdefault(row, len(own) + 1) for n, row in zip(names, rows, strict=True)
    ]
    return [name if number == 1 else f"{name} ({number})" for name, number in zip(names, numbers, strict=True)]
