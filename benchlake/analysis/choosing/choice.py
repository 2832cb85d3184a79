"""A ranking of configurations, and what may stand in the way of its winner."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from benchlake.analysis.choosing.criteria import Criterion
from benchlake.analysis.choosing.requirements import Requirement
from benchlake.analysis.groups import Groups
from benchlake.analysis.statistics import flags
from benchlake.analysis.statistics.curves import FINAL
from benchlake.analysis.units import readable
from benchlake.notices import Notice

Row = Mapping[str, Any]


@dataclass(frozen=True)
class Choice:
    """`table` has a row a candidate: those that meet the budget, the best first, then the unsure, then the nearest.

    Only the first have a `rank`, and none has if there is an `objection`, which says why there is no winner.
    `others` are the criteria beside `best`, by the column that has each one's value, and `higher` says of those
    columns and `value` whether higher is better. Some rounds start with so many `cold_calls`.
    """

    groups: Groups
    best: Criterion
    requirements: Sequence[Requirement]
    others: Mapping[str, Criterion]
    higher: Mapping[str, bool]
    table: pl.DataFrame
    threshold: float
    notices: list[Notice]
    cold_calls: int = 0
    finer: Sequence[Criterion] = ()  # the required ones that were measured at several settings of one candidate
    objection: str = ""

    @property
    def public_table(self) -> pl.DataFrame:
        columns = ["rank", *self.groups.keys, "value", "ci_low", "ci_high", "meets", "pareto", "tie", *self.others]
        sources = [column.name for column in self.groups.sources]
        return flags.as_text(self.table.select(*columns, "reason", "statistic", "flags", *sources))

    @property
    def winner(self) -> Row | None:
        return next(self.table.filter(rank=1).iter_rows(named=True), None)

    @property
    def superlative(self) -> str:
        """As in `lowest final loss`."""
        final = [FINAL] * (FINAL in self.table["statistic"])
        return " ".join(["highest" if self.higher["value"] else "lowest", *final, self.best.words])

    @property
    def budget(self) -> str:
        return " and ".join(need.text for need in self.requirements)

    def amount(self, row: Row) -> str:
        return readable(self.best.metric.name, row["value"]) or ""

    def beats(self, one: float, other: float) -> bool:
        """Whether one value is better than another by more than the threshold."""
        return (one - other if self.higher["value"] else other - one) > self.threshold * abs(other)
