"""A column of a user's query as a chart can place it: as numbers, as times, or as categories."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Placed:
    """`kind` is `number`, `time` or `category`. A row's place is NULL where the axis has none for it.

    A time is in milliseconds since 1970, and a category's place is that of its text in `names`.
    """

    title: str
    kind: str
    places: pl.Series
    names: Sequence[str] = ()


def placed(column: pl.Series) -> Placed:
    if column.dtype == pl.Duration:
        return Placed(f"{column.name} (s)", "number", column.dt.total_microseconds() / 1e6)
    if column.dtype in (pl.Date, pl.Datetime):
        return Placed(column.name, "time", column.dt.epoch("us") / 1e3)
    if column.dtype.is_numeric():
        return Placed(column.name, "number", _finite(column))
    return categories(column)


def categories(column: pl.Series) -> Placed:
    """Text keeps the query's order. Numbers and times ascend, also numbers in text, as `params->>'n'` gives them."""
    named = texts(column)
    order = named
    if column.dtype.is_numeric() or column.dtype.is_temporal():
        order = named[column.arg_sort(nulls_last=True)]
    elif column.dtype == pl.String and (numbers := _finite(column)).count() == column.count():
        order = named[numbers.arg_sort(nulls_last=True)]
    names = order.unique(maintain_order=True).to_list()
    return Placed(column.name, "category", named.replace_strict(names, range(len(names))).cast(pl.Float64), names)


def texts(column: pl.Series) -> pl.Series:
    """Values that differ have texts that differ, and NULL has one of its own."""
    spelt = [None if value is None else _text(value) for value in column.to_list()]
    null, taken = "NULL", set(spelt)
    while null in taken:
        null = f"({null})"
    return pl.Series(column.name, spelt, pl.String).fill_null(null)


def parting(frame: pl.DataFrame, shown: Sequence[str], measure: str) -> list[str]:
    """The fewest other columns that tell apart rows which are alike in those `shown`, as far as labels can."""

    def distinct(names: Sequence[str]) -> int:
        return len(set(zip(*(spelt[name] for name in [*shown, *names]), strict=True)))

    labels = [c.name for c in frame if c.name not in (*shown, measure) and not c.dtype.is_float()]
    spelt = {name: texts(frame[name]).to_list() for name in [*shown, *labels]}
    most = distinct(labels)
    # A count or an id parts rows by chance, so numbers and columns with many values are the first to go.
    for name in sorted(labels, key=lambda name: (frame[name].dtype.is_numeric(), len(set(spelt[name]))))[::-1]:
        if distinct(others := [other for other in labels if other != name]) == most:
            labels = others
    return labels


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _finite(column: pl.Series) -> pl.Series:
    numbers = column.cast(pl.Float64, strict=False)
    return numbers.set(~numbers.is_finite().fill_null(False), None)
