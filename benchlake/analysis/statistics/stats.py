"""How large is a metric, and can the figure be trusted? The library, the command, the page and the report ask here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from benchlake.analysis.groups import CONFIGURATION, Groups, split
from benchlake.analysis.scope import Scope, metric_names, no_runs
from benchlake.analysis.statistics import flags
from benchlake.analysis.statistics.describe import INFERRED, MOMENTS, describe
from benchlake.analysis.statistics.left_out import left_out
from benchlake.analysis.statistics.summaries import split_summaries
from benchlake.analysis.statistics.values import Values
from benchlake.lake.snapshot import Snapshot
from benchlake.metrics import in_order
from benchlake.notices import Notice, Option, Phrase, gathered, some

MOST_METRICS = 12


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
        table = flags.as_text(self.table.select(*groups.keys, *MOMENTS, *INFERRED)).with_columns(own_ids)
        return table.with_columns(groups.sources)

    @property
    def notices(self) -> list[Notice]:
        if self.groups.table.is_empty():
            return [no_runs(self.groups.scope)]
        return [*flags.notices(self.table), *left_out(Values(self.groups, self.warmup)), *self.groups.notices]


@dataclass(frozen=True)
class Survey:
    """The `Stats` of several metrics, as one answer. `unseen` are the metrics that it has no room for."""

    parts: Sequence[Stats]
    unseen: Sequence[str]

    @property
    def public_table(self) -> pl.DataFrame:
        tables = [part.public_table.with_columns(metric=pl.lit(part.groups.scope.metric)) for part in self.parts]
        first = dict.fromkeys(["metric", *(key for part in self.parts for key in part.groups.keys)])
        table = pl.concat(tables, how="diagonal_relaxed")
        return table.select(*first, *(name for name in table.columns if name not in first))

    @property
    def notices(self) -> list[Notice]:
        found = gathered(
            replace(notice, subjects=tuple(f"{label} ({part.groups.scope.metric})" for label in notice.subjects))
            if notice.code != "note"
            else notice
            for part in self.parts
            for notice in part.notices
        )
        if self.unseen:
            remedy = Phrase("Name one as the {}.", Option("metric"))
            found.append(Notice("more_metrics", f"There are also values of {some(self.unseen)}.", remedy, level="info"))
        return found


def survey(lake: Snapshot, where: str | None, by: Sequence[str] | None, warmup: int) -> Survey:
    """Of the metrics that meet the condition, the likeliest subjects of a question."""
    names = sorted(in_order(metric_names(lake)), key=lambda name: lake.metric(name).secondary)
    scopes = [Scope(lake, "samples", name, (where,)) for name in names]
    held = [scope for scope in scopes if not where or scope.runs.height] or scopes[:1]
    shown = held[:MOST_METRICS]
    # What tells one metric's rows apart, or one metric's runs from another's, is a column of every row.
    runs = pl.concat(scope.runs.select(CONFIGURATION) for scope in shown)
    always = [name for name in CONFIGURATION if by is None and runs[name].n_unique() > 1]
    parts = [stats(scope, by, warmup, always) for scope in shown]
    return Survey(parts, [scope.metric or "" for scope in held[MOST_METRICS:]])


def stats(scope: Scope, by: Sequence[str] | None = None, warmup: int = 0, always: Sequence[str] = ()) -> Stats:
    """A row for each group of the scope's runs. `always` are columns that the rows have even if they never vary."""
    return Stats(split_summaries(split(scope, by, always=always, restating=True)), warmup)
