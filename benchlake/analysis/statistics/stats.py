"""How large is a metric, and can the figure be trusted? The library, the command, the page and the report ask here."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from benchlake.analysis.groups import Groups, split
from benchlake.analysis.scope import Scope, no_runs
from benchlake.analysis.statistics import flags
from benchlake.analysis.statistics.describe import INFERRED, MOMENTS, describe
from benchlake.analysis.statistics.summaries import split_summaries
from benchlake.notices import Notice


@dataclass(frozen=True)
class Stats:
    """The samples are not scanned until `table` is asked for, so a chart can first take `only` those that it draws."""

    groups: Groups
    warmup: int = 0

    def only(self, group_ids: Sequence[int]) -> "Stats":
        return Stats(self.groups.only(group_ids), self.warmup)

    @cached_property
    def table(self) -> pl.DataFrame:
        """The rows of `describe`."""
        return describe(self.groups, self.warmup)

    @property
    def public_table(self) -> pl.DataFrame:
        groups = self.groups
        # Runs with only summaries may be equal in every key.
        own_ids = [groups.table["run_id"]] if "run_id" in groups.table.columns and "run_id" not in groups.keys else []
        return flags.as_text(self.table.select(*groups.keys, *MOMENTS, *INFERRED)).with_columns(own_ids)

    @property
    def notices(self) -> list[Notice]:
        if self.groups.table.is_empty():
            return [no_runs(self.groups.scope)]
        left = f"after the first {self.warmup:,} iterations" if self.warmup else "that is a finite number"
        empty = tuple(self.table.filter(count=0)["label"])
        valueless = [Notice("no_values", f"There is no value {left}.", subjects=empty)] if empty else []
        return [*flags.notices(self.table), *valueless, *self.groups.notices]


def stats(scope: Scope, by: Sequence[str] | None = None, warmup: int = 0, always: Sequence[str] = ()) -> Stats:
    """A row for each group of the scope's runs. `always` are columns that the rows have even if they never vary."""
    return Stats(split_summaries(split(scope, by, always=always)), warmup)
