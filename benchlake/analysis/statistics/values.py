"""The samples of some groups, after the warm-up, and the first aggregates that every statistic builds on."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property, wraps
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from benchlake.analysis.derived import SOURCE
from benchlake.analysis.groups import Groups
from benchlake.analysis.queries import query_beside
from benchlake.analysis.statistics.pools import Floats, Pools, SampleBlock, sums
from benchlake.analysis.statistics.scanning import SampleScan, kept_sql, scanned
from benchlake.analysis.statistics.statistic import MEAN, share_below
from benchlake.analysis.statistics.summaries import commonest, printed_rounds
from benchlake.errors import UsageError
from benchlake.metrics import DERIVED

P = ParamSpec("P")
T = TypeVar("T")

# `low` and `high` bound a violin.
_QUANTILES = {"low": 0.001, "q1": 0.25, "median": 0.5, "q3": 0.75, "p90": 0.9, "p99": 0.99, "high": 0.999}


def sql(name: str, **blanks: object) -> str:
    """A query of the folder `sql`. What fills its blanks is never a user's text."""
    return query_beside(str(Path(__file__).with_name("sql") / name), name, **blanks)


class Values:
    """The finite samples of the groups, less each round's first `warmup` iterations.

    `calls` has the groups of whose rounds only the first values are kept, with how many. Of those,
    `later` keeps only the second half. A negative number keeps the last values instead.
    """

    def __init__(
        self, groups: Groups, warmup: int = 0, calls: Mapping[int, int] | None = None, later: bool = False
    ) -> None:
        if warmup < 0:
            raise UsageError("The warm-up is a number of iterations, 0 or more.")
        self.groups, self.warmup, self._calls, self._later = groups, int(warmup), dict(calls or {}), later
        scope = groups.scope
        self._row_keys = [key for key in groups.keys if key in scope.own_columns]
        self.subject = (scope.view, scope.metric, scope.row_condition, warmup, later, *self._row_keys)

    @cached_property
    def marks(self) -> pl.DataFrame:
        """Each `group_id` with a `mark`. Two groups of one `subject` that have the same mark have the same values."""
        calls = pl.col("group_id").replace_strict(self._calls, default=0) if self._calls else pl.lit(0)
        members = self.groups.members.select("group_id", "run_id", *self._row_keys, calls=calls.cast(pl.Int64))
        members = members.sort("group_id")
        ids, firsts = np.unique(members["group_id"].to_numpy(), return_index=True)
        marks = np.add.reduceat(members.drop("group_id").hash_rows().to_numpy(), firsts)
        return pl.DataFrame({"group_id": ids, "mark": marks}, {"group_id": pl.Int32, "mark": pl.UInt64})

    @cached_property
    def key(self) -> Hashable:
        return self.subject, *(column.to_numpy().tobytes() for column in self.marks)

    def only(self, group_ids: pl.Series) -> Values:
        return Values(self.groups.only(group_ids.to_list()), self.warmup, self._calls, self._later)

    @cached_property
    def rates(self) -> list[int]:
        """The groups whose values are derived rates. Their mean is harmonic: all the samples over all the time."""
        members, rule = self.groups.members, DERIVED.get(self.groups.scope.metric or "")
        if not (rule and rule.is_rate and SOURCE in members.columns):
            return []
        wholly = members.filter(pl.col(SOURCE).is_not_null().all().over("group_id"))
        return wholly["group_id"].unique().sort().to_list()

    def flipped(self, value: pl.Expr) -> pl.Expr:
        """A value in the form that can be added up, or back from it: its reciprocal, in the groups of `rates`."""
        return pl.when(pl.col("group_id").is_in(self.rates)).then(1 / value).otherwise(value) if self.rates else value

    @property
    def stretches(self) -> pl.DataFrame:
        """The rows of `rounds`, without their means, and with the `start` by which `pools` finds their values."""
        return self._scan.rounds

    def pools(self, stretches: pl.DataFrame, by: Sequence[str] = ()) -> Pools:
        """The values of some `stretches`, or of parts of them."""
        return Pools(self._scan.values, stretches, by)

    def are_rates(self, rows: pl.DataFrame) -> pl.Series:
        return rows["group_id"].is_in(self.rates)

    def means(self, stretches: pl.DataFrame) -> pl.Series:
        if not self.rates:
            starts, counts = (stretches[name].cast(pl.Int64).to_numpy() for name in ("start", "count"))
            return pl.Series("mean", sums(self._scan.values, starts, counts) / counts)
        pools = self.pools(stretches.select("start", "count"))
        return pools.map(lambda block, rates: [block.means(rates)], ["mean"], self.are_rates(stretches))["mean"]

    def quantiles(self, stretches: pl.DataFrame, by: Sequence[str], **shares: float) -> pl.DataFrame:
        """`by`, `count`, and a column for each share."""
        return self.pools(stretches, by).map(lambda block: block.quantiles(list(shares.values())), list(shares))

    def frame(self, query: str, **tables: pl.DataFrame) -> pl.DataFrame:
        """Run a query on `kept`, which has these values with their rounds whole. It scans the lake again."""
        kept = f"WITH kept AS NOT MATERIALIZED ({kept_sql(self.warmup)})"
        return self.groups.frame(f"{kept} FROM (\n{query}\n)", (), **tables)

    def placed(self, query: str, wanted: pl.DataFrame) -> pl.DataFrame:
        """Run a query on `placed`: the first `stop` values of some of `rounds()`, with those rows' columns."""
        wanted = wanted.with_row_index("round_id")
        gapless, gapped = wanted.filter("gapless"), wanted.filter(~pl.col("gapless"))
        end = gapless.select((pl.col("first") + pl.col("stop")).max()).item() or 0
        parts = [sql("placed", bound="true" if gapless["first"].has_nulls() else f"iteration < {end}")]
        parts += [sql("placed_with_gaps")] if gapped.height else []
        placed = f"WITH placed AS NOT MATERIALIZED (\n{' UNION ALL '.join(parts)})"
        return self.frame(f"{placed}\n{query}", gapless=gapless, gapped=gapped)

    @cached_property
    def _scan(self) -> SampleScan:
        scan = scanned(self.groups, self.warmup)
        found = scan.rounds
        if self._calls:
            calls = pl.col("group_id").replace_strict(self._calls, default=None, return_dtype=pl.Int64)
            stop = pl.min_horizontal("count", pl.when(calls >= 0).then(calls))
            skipped = pl.when(calls < 0).then((stop + calls).clip(0)).otherwise(calls // 2 * self._later).fill_null(0)
            found = found.with_columns(pl.col("start") + skipped, stop - skipped)
            found = found.filter(pl.col("count") > 0)
        found = _in_time_order(found, self.groups)
        return SampleScan(scan.values, found.with_columns(before=before(), alone=pl.len().over("group_id") == 1))


def remembered(work: Callable[Concatenate[Values, P], T]) -> Callable[Concatenate[Values, P], T]:
    """Work this out once a snapshot, however many statistics and charts ask."""

    @wraps(work)
    def once(values: Values, /, *args: P.args, **kwargs: P.kwargs) -> T:
        key = (work, values.key, args, tuple(kwargs.items()))
        return values.groups.scope.lake.remember(key, lambda: work(values, *args, **kwargs))

    return once


def remembered_by_group(work: Callable[[Values], pl.DataFrame]) -> Callable[[Values], pl.DataFrame]:
    """As `remembered`, for rows that each follow from one group alone. Questions that share a group share its rows."""

    @wraps(work)
    def of_groups(values: Values) -> pl.DataFrame:
        known: dict[int, pl.DataFrame] = values.groups.scope.lake.remember((work, values.subject), dict)
        marks = values.marks["mark"].to_list()
        holders = [known.get(mark) for mark in marks]
        parts = []
        for holder in {id(own): own for own in holders if own is not None}.values():
            wanted = values.marks.filter(pl.Series([own is holder for own in holders]))
            parts.append(holder.join(wanted, "mark", maintain_order="left").drop("mark"))
        new = values.marks.filter(pl.Series([own is None for own in holders], dtype=pl.Boolean))
        if new.height or not parts:
            found = work(values.only(new["group_id"]) if parts else values)
            holder = found.join(new.unique("mark"), "group_id", maintain_order="left").drop("group_id")
            known.update(dict.fromkeys(new["mark"].to_list(), holder))
            parts.append(found)
        return pl.concat(part.select("group_id", pl.exclude("group_id")) for part in parts).sort(
            "group_id", maintain_order=True
        )

    return remembered(of_groups)


@remembered_by_group
def spread(values: Values) -> pl.DataFrame:
    """The count, moments and quantiles of each group that has values."""
    pools = values.pools(values.stretches, ["group_id"])
    found = pools.map(_spread, ["min", "mean", "max", "variance", *_QUANTILES], values.are_rates(pools.table))
    count, variance = pl.col("count"), pl.col("variance")
    std = pl.when(count > 1).then((variance * count / (count - 1)).sqrt())
    return found.with_columns(std=std, std_pop=variance.sqrt()).drop("variance")


def _spread(block: SampleBlock, rates: NDArray[np.bool_]) -> list[Floats]:
    lowest, highest = (block.reduce(how, block.values) for how in (np.minimum, np.maximum))
    quantiles = block.quantiles(list(_QUANTILES.values()))
    # A sum of equal values is rounded, and they must still have no spread at all.
    off = block.values - block.each(block.means(np.zeros_like(rates)).clip(lowest, highest))
    variance = block.reduce(np.add, np.square(off, out=off)) / block.counts
    return [lowest, block.means(rates), highest, variance, *quantiles]


@remembered_by_group
def rounds(values: Values) -> pl.DataFrame:
    """Each round's `count` and `mean`, in the order of measuring. `before` counts its group's earlier values."""
    return values.stretches.with_columns(values.means(values.stretches)).drop("start")


def round_means(values: Values, statistics: pl.DataFrame | None = None) -> pl.DataFrame:
    """`group_id`, `run_id`, `round` and `mean`, in time order, whether a round has samples or only summaries.

    `statistics` has the `group_id` of the groups in which another `statistic` of a round stands for its mean. By
    default that is the median, where more runs printed it.
    """
    columns = ["group_id", "run_id", "round", "mean"]
    sampled, printed = rounds(values).select(columns), printed_rounds(values.groups)
    others = (commonest(printed) if statistics is None else statistics).filter(pl.col("statistic") != MEAN)
    if printed.is_empty() and others.is_empty():
        return sampled
    printed = printed.join(others, "group_id", how="left", suffix="_wanted").rename({"value": "mean"})
    found = [printed.filter(statistic=pl.col("statistic_wanted").fill_null(MEAN)).select(columns)]
    found.append(sampled.join(others, "group_id", how="anti"))
    for (name,), own in others.join(sampled, "group_id", how="semi").group_by("statistic"):
        wanted = values.stretches.join(own, "group_id", how="semi")
        found.append(values.quantiles(wanted, (), mean=share_below(name) or 0.0).select(columns))
    return _in_time_order(pl.concat(found), values.groups)


def before() -> pl.Expr:
    return pl.col("count").cum_sum().over("group_id") - pl.col("count")


def _in_time_order(rows: pl.DataFrame, groups: Groups) -> pl.DataFrame:
    """Rows of rounds, group by group. Runs without a date are in the order in which the lake got them."""
    starts = groups.members.select("run_id", "started_at").unique("run_id")
    return rows.join(starts, "run_id").sort("group_id", "started_at", "run_id", "round").drop("started_at")
