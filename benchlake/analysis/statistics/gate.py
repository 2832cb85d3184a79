"""Whether a comparison lets a change through."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from benchlake.analysis.statistics.compare import Comparison
from benchlake.analysis.statistics.flags import has
from benchlake.notices import Notice, Option, Phrase, some


@dataclass(frozen=True)
class Gate:
    """`regressions` say what got worse, and `unchecked` what could not be judged. Each has one notice a cause."""

    regressions: tuple[Notice, ...]
    unchecked: tuple[Notice, ...]

    @property
    def passed(self) -> bool:
        return not (self.regressions or self.unchecked)


def gate(comparison: Comparison) -> Gate:
    return Gate(tuple(_regressions(comparison.table)), tuple(comparison.uncompared or _unchecked(comparison.table)))


def _regressions(table: pl.DataFrame) -> Iterator[Notice]:
    """A mixed group is never one: its ratio may come from the mixture."""
    if (slower := table.filter(~has("mixed"), verdict="slower")).height:
        yield Notice("slower", f"The gate fails. Slower: {_named(slower)}.", level="error")


def _unchecked(table: pl.DataFrame) -> Iterator[Notice]:
    if (missing := table.filter(pl.col("new_mean").is_null())).height:
        yield Notice("missing", f"The gate cannot judge what the new side lacks: {_named(missing)}.", level="error")
    if (mixed := table.filter(has("mixed"))).height:
        remedy = Phrase("Add what varies to {}.", Option("by"))
        yield Notice("mixed_side", f"The gate cannot judge a mixed group: {_named(mixed)}.", remedy, level="error")


def _named(rows: pl.DataFrame) -> str:
    return some([f"{label} ({metric})" for label, metric in rows.select("label", "metric").iter_rows()])
