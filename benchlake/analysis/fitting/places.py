"""Where a law is asked for its value: a number for each of its parameters, spelt as `n=80, i=30`."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from benchlake.analysis.fitting.swept import parameter
from benchlake.analysis.scope import Scope
from benchlake.errors import BenchlakeError, UsageError
from benchlake.notices import Option, Phrase


def read(scope: Scope, place: str | Mapping[str, float], parameters: Sequence[str]) -> dict[str, float]:
    pairs = _pairs(scope, place)
    if not pairs or sorted(name for name, _ in pairs) != sorted(parameters):
        example = ",".join(f"{name}=80" for name in parameters) or "n=80"
        raise UsageError(
            Phrase("{} takes one number for each parameter of the law, as in {}.", Option("predict"), example)
        )
    return dict(pairs)


def spelt(place: Mapping[str, float], between: str = "=") -> str:
    return ", ".join(f"{name}{between}{value:.15g}" for name, value in place.items())


def next_size(points: pl.DataFrame, parameters: Sequence[str]) -> dict[str, float]:
    """The largest size that was measured, with twice as much of the first parameter."""
    if points.is_empty() or not parameters:
        return {}
    place = {
        name: float(value) for name, value in points.select(parameters).sort(parameters).row(-1, named=True).items()
    }
    return place | {parameters[0]: place[parameters[0]] + abs(place[parameters[0]])}


def carried(scope: Scope, place: str, usual: Mapping[str, float]) -> str:
    """A place for a law in other parameters: it keeps the numbers that still apply, and takes the rest from `usual`.

    What cannot be read stays as it was typed, for `read` to explain.
    """
    try:
        pairs = _pairs(scope, place)
    except BenchlakeError:
        return place
    given = dict(pairs)
    if not usual or not given or len(given) < len(pairs) or given.keys() == usual.keys():
        return place
    return spelt({name: given.get(name, value) for name, value in usual.items()})


def _pairs(scope: Scope, place: str | Mapping[str, float]) -> list[tuple[str, float]]:
    """There are none if a value is no finite number."""
    if isinstance(place, str):
        pairs: list[Any] = [item.partition("=")[::2] for item in place.split(",") if item.strip()]
    else:
        pairs = list(place.items())
    try:
        numbers = [float(number) for _, number in pairs]
    except (TypeError, ValueError):
        return []
    names = [parameter(scope, name.strip()) for name, _ in pairs]
    return list(zip(names, numbers, strict=True)) if all(map(math.isfinite, numbers)) else []
