"""More series than a chart can hold: the most telling go on its first page, and each of the rest on a later one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import polars as pl

from benchlake.charts.figure import MAX_SERIES, Choices, Figure

_ENDS = {"lower": ("best", "worst"), "higher": ("best", "worst"), None: ("lowest", "highest")}


@dataclass(frozen=True)
class Page:
    """The `rows` of one of `count` pages. `note` says how they were picked, and is empty if all fit on one."""

    rows: pl.DataFrame
    number: int = 1
    count: int = 1
    note: str = ""

    def of(self, table: pl.DataFrame, *keys: str) -> Page:
        """The same page of another table: the rows that match these in `keys`, in their order."""
        rows = self.rows.select(keys).join(table, keys, nulls_equal=True, maintain_order="left_right")
        return replace(self, rows=rows.select(table.columns))

    def on(self, figure: Figure) -> Figure:
        """The figure of these rows, with its `pages`, its choice `page` and the note."""
        if self.count == 1:
            return figure
        choices = {**figure.choices, "page": str(self.number)}
        return replace(figure, pages=self.count, choices=choices, notes=[*figure.notes, self.note])


def chosen(choices: Choices, count: int, page: Callable[[int], tuple[pl.DataFrame, str]]) -> Page:
    """The chosen one of `count` pages. For its place from 0, `page` gives its rows, and words for what they are.

    A page past the end gives the last, because one choice serves several figures, and some have fewer pages.
    """
    number = min(choices.page, count)
    rows, words = page(number - 1)
    missing = f"There is no page {choices.page:,}. " * (number < choices.page)
    return Page(rows, number, count, f"{missing}Page {number:,} of {count:,} has {words}." * (count > 1))


def in_order(table: pl.DataFrame, choices: Choices, what: str, order: str, most: int = MAX_SERIES) -> Page:
    """The chosen page of rows that are already sorted. `order` says how, as in `the slowest first`."""

    def page(place: int) -> tuple[pl.DataFrame, str]:
        rows = table.slice(place * most, most)
        return rows, f"{rows.height:,} of the {table.height:,} {what}, {order}"

    return chosen(choices, max(-(-table.height // most), 1), page)


def most_telling(
    table: pl.DataFrame,
    choices: Choices,
    what: str,
    by: str,
    better: str | None,
    doubtful: pl.Expr | None = None,
    most: int = MAX_SERIES,
) -> Page:
    """The first page has the best, the worst and some `doubtful` rows, and later pages the rest from best to worst.

    `by` is the column that ranks them, and names it in the note. `better` is `lower`, `higher` or None.
    Rows that fit on one page keep their order. Those of several pages are in the order of rank.
    """
    if table.height <= most:
        return in_order(table, choices, what, "", most)
    ranked = table.sort(by, descending=better == "higher", nulls_last=True, maintain_order=True)
    valued, share = ranked[by].count(), most // 4
    worst = range(max(valued - share, min(most - 2 * share, valued)), valued)
    flagged = [] if doubtful is None else ranked.with_columns(doubtful.alias(by))[by].arg_true().to_list()
    # A doubtful row matters the more, the nearer it is to winning.
    doubts = [place for place in flagged if place >= most - len(worst) - share and place not in worst][:share]
    rest = [place for place in range(table.height) if place not in worst and place not in doubts]
    best = most - len(worst) - len(doubts)
    first, last = _ENDS[better]
    if choices.page > 1:
        order = f"from the {first} {by.replace('_', ' ')} to the {last} of those that page 1 leaves out"
    else:
        picks = [f"the {best} {first}", *[f"the {len(worst)} {last}"] * bool(worst)]
        order = f"namely {' and '.join(picks)} by {by.replace('_', ' ')}"
        order += f", and {len(doubts)} more in doubt" * bool(doubts)
    return in_order(ranked[[*sorted([*rest[:best], *doubts, *worst]), *rest[best:]]], choices, what, order, most)
