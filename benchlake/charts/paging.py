"""More series than a chart can hold: the most telling go on its first page, and each of the rest on a later one."""

from __future__ import annotations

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

    def on(self, figure: Figure) -> Figure:
        """The figure of these rows, with its `pages`, its choice `page` and the note."""
        if self.count == 1:
            return figure
        choices = {**figure.choices, "page": str(self.number)}
        return replace(figure, pages=self.count, choices=choices, notes=[*figure.notes, self.note])


def in_order(table: pl.DataFrame, choices: Choices, what: str, order: str, most: int = MAX_SERIES) -> Page:
    """The chosen page of rows that are already sorted. `order` says how, as in `the slowest first`.

    A page past the end gives the last, because one choice serves several figures, and some have fewer pages.
    """
    asked, count = choices.page, max(-(-table.height // most), 1)
    if count == 1:
        return Page(table)
    number = min(asked, count)
    rows = table.slice((number - 1) * most, most)
    note = f"Page {number} of {count:,} has {rows.height} of the {table.height:,} {what}, {order}."
    return Page(rows, number, count, note if asked == number else f"There is no page {asked:,}. {note}")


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
    valued, share = ranked[by].count(), max(most // 4, 1)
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
