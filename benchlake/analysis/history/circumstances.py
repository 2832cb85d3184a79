"""What else changed where a series did: the machine, a library's version, or another setting."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from benchlake.analysis.history.steps import LevelStep

_STEADY = 4  # values on each side over which a fact must hold, or it is one that changes all the time
_PASSING = ("git_", "load", "cpu_busy_pct", "calls_per_sample")
_LONGEST = 60


def also_changed(runs: pl.DataFrame, step: LevelStep) -> list[str]:
    """Such as `torch 2.8 → 2.9`. `runs` has a row for each of a series' values, with its `env` and some settings."""
    first, settings = max(step.earliest - _STEADY, 0), runs.drop("env").columns
    rows = runs[first : step.latest + _STEADY].iter_rows(named=True)
    facts = [dict(_flat(json.loads(row.pop("env")))) | row for row in rows]
    said: dict[tuple[str, str], str] = {}
    for name in dict.fromkeys([*settings, *(name for own in facts for name in own if not name.startswith(_PASSING))]):
        values = [None if own.get(name) is None else str(own[name]) for own in facts]
        for place in range(step.earliest - first, step.latest - first + 1):
            before, after = set(values[max(place - _STEADY, 0) : place]), set(values[place : place + _STEADY])
            known = name in settings or None not in before | after
            if len(before) == len(after) == 1 and before != after and known:
                old, new = ((values.pop() or "none")[:_LONGEST] for values in (before, after))
                said.setdefault((old, new), f"{name} {old} → {new}")  # `host` and `machine` may say the same
    return list(said.values())


def _flat(facts: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in facts.items():
        if isinstance(value, dict):
            yield from _flat(value)
        else:
            yield name, value
