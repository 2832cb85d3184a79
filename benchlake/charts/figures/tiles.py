"""Pages of a chart that has two axes of names, either of which may be too long."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from benchlake.charts.figure import Choices
from benchlake.charts.paging import Page


@dataclass(frozen=True)
class Names:
    """The values of a `column`, the most telling first. `order` says how, and a page holds at `most` so many."""

    column: str
    values: Sequence[str]
    order: str
    most: int


def tile(table: pl.DataFrame, choices: Choices, *axes: Names) -> Page:
    """The chosen page's rows, in the table's order. A page past the end gives the last."""
    places = {f"{axis.column} page": _pages(axis) for axis in axes}
    pages = table.select(**places).select(pl.struct(pl.all()).rank("dense")).to_series()
    if (count := pages.n_unique()) <= 1:
        return Page(table)
    number = min(choices.page, count)
    rows = table.filter(pages == number)
    parts = [
        f"{rows[axis.column].n_unique()} of the {len(axis.values):,} {axis.column}s, {axis.order}"
        for axis in axes
        if len(axis.values) > axis.most
    ]
    past = f"There is no page {choices.page:,}. " * (choices.page > count)
    return Page(rows, number, count, f"{past}Page {number} of {count:,} has {', and '.join(parts)}.")


def _pages(axis: Names) -> pl.Expr:
    pages = {value: place // axis.most for place, value in enumerate(axis.values)}
    return pl.col(axis.column).replace_strict(pages, return_dtype=pl.Int64)
