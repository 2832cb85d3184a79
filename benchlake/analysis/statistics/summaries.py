"""Runs for which a tool printed statistics in place of samples."""

from itertools import chain
from typing import Any

import polars as pl

from benchlake.analysis.groups import Groups
from benchlake.analysis.naming import labels
from benchlake.lake.quoting import literal

_ONLY_SUMMARY = pl.col("basis") == "summary"


def printed(groups: Groups) -> pl.DataFrame:
    """A row for each run that has only summaries: `group_id`, `run_id`, `count`, and a column a statistic."""
    runs = groups.members.filter(_ONLY_SUMMARY).select("group_id", "run_id")
    query = f"""SELECT group_id, p.* EXCLUDE (metric) FROM stored.printed p JOIN wanted USING (run_id)
                WHERE metric = {literal(groups.scope.metric)}"""
    lake = groups.scope.lake
    return lake.remember(
        ("printed", query, runs.hash_rows().to_numpy().tobytes()), lambda: lake.frame(query, wanted=runs)
    )


def as_rounds(runs: pl.DataFrame, by_median: pl.Series) -> pl.DataFrame:
    """Each of `printed` as one round. Its value is its mean, or its median in the groups `by_median`."""
    value = pl.when(pl.col("group_id").is_in(by_median.implode())).then("median").otherwise("mean")
    return runs.select("group_id", "run_id", round=pl.lit(0, pl.Int64), mean=value).drop_nulls("mean")


def needing_median(runs: pl.DataFrame) -> pl.Series:
    """The groups in which a run printed a median and no mean. Means and medians are never mixed."""
    return runs.filter(pl.col("mean").is_null() & pl.col("median").is_not_null())["group_id"].unique()


def split_summaries(groups: Groups) -> Groups:
    """The same groups, except that each run with only summaries is a group of its own, with its `run_id`."""
    alone = groups.members.filter(_ONLY_SUMMARY)
    if alone.is_empty():
        return groups
    alone = alone.sort("group_id", "run_id")
    parents = groups.table.filter(_ONLY_SUMMARY).sort("group_id").iter_rows(named=True)
    names = map(_distinct_labels, alone.partition_by("group_id"), parents)
    own = alone.select(
        "group_id",
        "run_id",
        label=pl.Series(list(chain.from_iterable(names))),
        runs=pl.lit(1),
        mixed=pl.lit(False),
        varied=pl.lit([], pl.List(pl.String)),
        experiments=pl.concat_list("experiment"),
    )
    own = own.join(groups.table.drop(set(own.columns) - {"group_id", "run_id"}), "group_id")
    table = pl.concat([groups.table.filter(~_ONLY_SUMMARY), own], how="diagonal_relaxed").sort("group_id", "run_id")
    table = table.with_columns(new_group_id=pl.int_range(pl.len(), dtype=pl.Int32))
    ids = table.select("group_id", "new_group_id", own_run_id=pl.when(_ONLY_SUMMARY).then("run_id"))
    members = groups.members.with_columns(own_run_id=pl.when(_ONLY_SUMMARY).then("run_id"))
    members = members.join(ids, ["group_id", "own_run_id"], nulls_equal=True, maintain_order="left").drop("own_run_id")
    table, members = (rows.with_columns(group_id="new_group_id").drop("new_group_id") for rows in (table, members))
    return Groups(groups.scope, groups.keys, table, members)


def _distinct_labels(runs: pl.DataFrame, group: dict[str, Any]) -> list[str]:
    """The group's label for each of its runs, with whatever tells them apart."""
    if runs.height == 1:
        return [group["label"]]
    names = labels(runs, [*group["varied"], "experiment", "path", "run_id"])
    return [f"{group['label']}, {name}" for name in names]
