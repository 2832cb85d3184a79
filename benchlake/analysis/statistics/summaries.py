"""Runs for which a tool printed statistics in place of samples."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import polars as pl

from benchlake.analysis.groups import Groups
from benchlake.analysis.naming import labels
from benchlake.analysis.scope import table_sources
from benchlake.analysis.statistics.statistic import MEAN, MEDIAN
from benchlake.lake.quoting import literal

_ONLY_SUMMARY = pl.col("basis") == "summary"
_RUNS = pl.Schema(
    {"group_id": pl.Int32, "run_id": pl.Int64}
    | dict.fromkeys(("min", "max", "mean", "std", "q1", "median", "q3", "p90", "p99"), pl.Float64)
    | {"count": pl.Int64}
)
_ROUNDS = pl.Schema(
    {"group_id": pl.Int32, "run_id": pl.Int64, "round": pl.Int64, "statistic": pl.String}
    | {"value": pl.Float64, "count": pl.Int64}
)


def printed(groups: Groups) -> pl.DataFrame:
    """A row for each run that has only summaries: `group_id`, `run_id`, `count`, and a column a statistic."""
    if "summary" not in groups.members["basis"]:
        return pl.DataFrame(schema=_RUNS)
    return _from_view(groups, "printed")


def printed_rounds(groups: Groups) -> pl.DataFrame:
    """The same runs, with a row for each `round` and `statistic`, which has its `value` and `count`."""
    if "summary" not in groups.members["basis"]:  # as for most questions, which are spared the query
        return pl.DataFrame(schema=_ROUNDS)
    return _from_view(groups, "printed_rounds")


def commonest(printed: pl.DataFrame, names: Sequence[str] = (MEAN, MEDIAN)) -> pl.DataFrame:
    """For each `group_id` of `printed_rounds`, the `statistic` that most runs have, so that unlike ones never mix.

    Of several such it is the first in `names`.
    """
    ranked = pl.DataFrame({"statistic": names}, {"statistic": pl.String}).with_row_index("place")
    found = printed.join(ranked, "statistic").group_by("group_id", "statistic", "place").agg(pl.n_unique("run_id"))
    found = found.sort("run_id", "place", descending=[True, False]).unique("group_id", keep="first")
    return found.select("group_id", "statistic")


def _from_view(groups: Groups, view: str) -> pl.DataFrame:
    runs = groups.members.filter(_ONLY_SUMMARY).select("group_id", "run_id")
    source = groups.scope.source(f"stored.{view}")
    query = f"""SELECT group_id, p.* EXCLUDE (metric) FROM {source} p JOIN wanted USING (run_id)
                WHERE metric = {literal(groups.scope.metric)}"""
    lake = groups.scope.lake
    return lake.remember((query, runs.hash_rows().to_numpy().tobytes()), lambda: lake.frame(query, wanted=runs))


def split_summaries(groups: Groups) -> Groups:
    """The same groups, except that each run with only summaries is a group of its own, with its `run_id`.

    Those that a seed numbers are rounds, and stay together. So do those of tables, as the rows of one table do.
    """
    if "summary" not in groups.members["basis"]:
        return groups
    of_tables = pl.col("source_id").is_in(table_sources(groups.scope.lake).implode()).all().over("group_id")
    repeats = groups.members.filter(_ONLY_SUMMARY, of_tables, pl.len().over("group_id") > 1)
    repeats = repeats.join(groups.table.filter("mixed"), "group_id", how="anti")
    together = pl.concat([groups.seeded["group_id"], repeats["group_id"]])
    apart = _ONLY_SUMMARY & ~pl.col("group_id").is_in(together.implode())
    alone = groups.members.filter(apart)
    if alone.is_empty():
        return groups
    alone = alone.sort("group_id", "run_id")
    parents = groups.table.filter(apart).sort("group_id").iter_rows(named=True)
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
    table = pl.concat([groups.table.filter(~apart), own], how="diagonal_relaxed").sort("group_id", "run_id")
    table = table.with_columns(new_group_id=pl.int_range(pl.len(), dtype=pl.Int32))
    ids = table.select("group_id", "new_group_id", own_run_id=pl.when(apart).then("run_id"))
    members = groups.members.with_columns(own_run_id=pl.when(apart).then("run_id"))
    members = members.join(ids, ["group_id", "own_run_id"], nulls_equal=True, maintain_order="left").drop("own_run_id")
    table, members = (rows.with_columns(group_id="new_group_id").drop("new_group_id") for rows in (table, members))
    return Groups(groups.scope, groups.keys, table, members)


def _distinct_labels(runs: pl.DataFrame, group: dict[str, Any]) -> list[str]:
    """The group's label for each of its runs, with whatever tells them apart."""
    if runs.height == 1:
        return [group["label"]]
    names = labels(runs, [*group["varied"], "experiment", "path", "run_id"])
    return [f"{group['label']}, {name}" for name in names]
