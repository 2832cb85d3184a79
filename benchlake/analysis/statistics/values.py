"""The samples of some groups, after the warm-up, and the first aggregates that every statistic builds on."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property, wraps
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

import polars as pl

from benchlake.analysis.derived import SOURCE
from benchlake.analysis.groups import Groups
from benchlake.analysis.queries import query_beside
from benchlake.analysis.statistics.statistic import MEAN, share_below
from benchlake.analysis.statistics.summaries import commonest, printed_rounds
from benchlake.errors import UsageError
from benchlake.lake.quoting import one_of
from benchlake.metrics import DERIVED

P = ParamSpec("P")
T = TypeVar("T")

# `low` and `high` bound a violin.
_QUANTILES = {"low": 0.001, "q1": 0.25, "median": 0.5, "q3": 0.75, "p90": 0.9, "p99": 0.99, "high": 0.999}


def sql(name: str, **blanks: object) -> str:
    """A query of the folder `sql`. What fills its blanks is never a user's text."""
    return query_beside(str(Path(__file__).with_name("sql") / name), name, **blanks)


class Values:
    """Queries here read `kept`: the finite samples of the groups, less each round's first `warmup` iterations.

    `calls` has the groups of whose rounds only the first values are kept, with how many. Of those,
    `later` keeps only the second half.
    """

    def __init__(
        self, groups: Groups, warmup: int = 0, calls: Mapping[int, int] | None = None, later: bool = False
    ) -> None:
        if warmup < 0:
            raise UsageError("The warm-up is a number of iterations, 0 or more.")
        self.groups, self.warmup, self._calls, self._later = groups, int(warmup), dict(calls or {}), later
        scope, members = groups.scope, groups.members
        membership = members.select("group_id", "run_id", *(set(groups.keys) & set(scope.own_columns)))
        chosen = membership.hash_rows().to_numpy().tobytes(), tuple(self._calls.items())
        self.key = (scope.view, scope.metric, scope.conditions, warmup, later, *chosen)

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

    def flipped_sql(self, value: str = "value") -> str:
        return f"if({one_of('group_id', self.rates)}, 1 / {value}, {value})" if self.rates else value

    @property
    def mean_sql(self) -> str:
        return f"if({one_of('group_id', self.rates)}, 1 / avg(1 / value), avg(value))" if self.rates else "avg(value)"

    def frame(self, query: str, **tables: pl.DataFrame) -> pl.DataFrame:
        kept = "FROM grouped" + (f" WHERE iteration IS NULL OR iteration >= {self.warmup}" if self.warmup else "")
        if self._calls:
            kept = sql("shortened", whole=kept, first="calls // 2 + 1" if self._later else 1)
            tables["lengths"] = pl.DataFrame({"group_id": [*self._calls], "calls": [*self._calls.values()]})
        return self.groups.frame(f"WITH kept AS NOT MATERIALIZED (\n{kept}) FROM (\n{query}\n)", (), **tables)

    def placed(self, query: str, wanted: pl.DataFrame) -> pl.DataFrame:
        """Run a query on `placed`: the first `stop` values of some of `rounds()`, with those rows' columns."""
        gapless, gapped = wanted.filter("gapless"), wanted.filter(~pl.col("gapless"))
        end = gapless.select((pl.col("first") + pl.col("stop")).max()).item() or 0
        parts = [sql("placed", bound="true" if gapless["first"].has_nulls() else f"iteration < {end}")]
        parts += [sql("placed_with_gaps")] if gapped.height else []
        placed = f"WITH placed AS NOT MATERIALIZED (\n{' UNION ALL '.join(parts)})"
        return self.frame(f"{placed}\n{query}", gapless=gapless, gapped=gapped)


def remembered(work: Callable[Concatenate[Values, P], T]) -> Callable[Concatenate[Values, P], T]:
    """Scan the samples for this once a snapshot, however many statistics and charts ask."""

    @wraps(work)
    def once(values: Values, /, *args: P.args, **kwargs: P.kwargs) -> T:
        key = (work, values.key, args, tuple(kwargs.items()))
        return values.groups.scope.lake.remember(key, lambda: work(values, *args, **kwargs))

    return once


@remembered
def spread(values: Values) -> pl.DataFrame:
    """The count, moments and quantiles of each group that has values."""
    count, variance = pl.col("count"), pl.col("variance")
    return (
        values.frame(sql("spread", mean=values.mean_sql, shares=list(_QUANTILES.values())))
        .with_columns(
            *(pl.col("quantiles").list.get(place).alias(name) for place, name in enumerate(_QUANTILES)),
            std=pl.when(count > 1).then((variance * count / (count - 1)).sqrt()),
            std_pop=variance.sqrt(),
        )
        .drop("quantiles", "variance")
        .sort("group_id")
    )


@remembered
def rounds(values: Values) -> pl.DataFrame:
    """Each round's `count` and `mean`, in the order of measuring. `before` counts its group's earlier values."""
    found = _in_time_order(values.frame(sql("rounds", mean=values.mean_sql)), values.groups)
    return found.with_row_index("round_id").with_columns(before=before(), alone=pl.len().over("group_id") == 1)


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
        query = f"SELECT group_id, run_id, round, quantile_cont(value, {share_below(name)}) AS mean FROM kept"
        found.append(values.only(own["group_id"]).frame(f"{query} GROUP BY ALL"))
    return _in_time_order(pl.concat(found), values.groups)


def before() -> pl.Expr:
    return pl.col("count").cum_sum().over("group_id") - pl.col("count")


def _in_time_order(rows: pl.DataFrame, groups: Groups) -> pl.DataFrame:
    """Rows of rounds, group by group. Runs without a date are in the order in which the lake got them."""
    starts = groups.members.select("run_id", "started_at").unique("run_id")
    return rows.join(starts, "run_id").sort("group_id", "started_at", "run_id", "round").drop("started_at")
