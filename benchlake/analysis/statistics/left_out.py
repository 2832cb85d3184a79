"""The values that no statistic counts, and the groups that are left with none."""

from collections.abc import Iterator

import polars as pl

from benchlake.analysis.derived import SOURCE, derived_runs
from benchlake.analysis.statistics.values import Values, remembered, rounds
from benchlake.notices import Notice, Option, Phrase, counted

_COUNTS = """SELECT run_id, metric, sum(count)::BIGINT AS stored FROM stored.contents
             WHERE "view" = 'samples' GROUP BY ALL"""


def left_out(values: Values) -> Iterator[Notice]:
    sampled = values.groups.table.filter(basis="samples").select("group_id", "label")
    yield from not_finite(values)
    if empty := tuple(sampled.join(rounds(values), "group_id", how="anti", maintain_order="left")["label"]):
        yield Notice("no_values", *nothing_left(values.warmup), empty)


def not_finite(values: Values, group_ids: pl.Series | None = None) -> Iterator[Notice]:
    """Of some of the groups, or all."""
    odd = values.groups.table.select("group_id", "label").join(diverged(values), "group_id", maintain_order="left")
    odd = odd if group_ids is None else odd.filter(pl.col("group_id").is_in(group_ids.implode()))
    if count := int(odd["count"].sum()):
        message = f"{counted(count, 'value')} {'is' if count == 1 else 'are'} NaN or infinite, and left out."
        yield Notice("not_finite", message, subjects=tuple(odd["label"]))


def nothing_left(warmup: int) -> tuple[str, str]:
    """The cause and the remedy."""
    if not warmup:
        return "There is no value that is a finite number.", ""
    remedy = Phrase("{} drops that many from every round, so give it less.", Option("warmup"))
    return f"There is no value after the first {counted(warmup, 'iteration')}.", remedy


@remembered
def short_runs(values: Values) -> pl.DataFrame:
    """The `group_id` and `run_id` of the runs that have fewer values than the lake holds. No other has any left out."""
    groups = values.groups
    lake, derived = groups.scope.lake, derived_runs(groups.scope.lake, groups.scope.metric)
    stored = lake.remember(_COUNTS, lambda: lake.frame(_COUNTS)).join(derived, "run_id", how="left")
    stored = stored.filter(metric=pl.col(SOURCE).fill_null(groups.scope.metric or "")).select("run_id", "stored")
    kept = rounds(values).group_by("group_id", "run_id").agg(pl.sum("count"))
    runs = groups.members.select("group_id", "run_id").join(stored, "run_id").join(kept, ["group_id", "run_id"], "left")
    return runs.filter(pl.col("count").fill_null(0) < pl.col("stored")).select("group_id", "run_id")


@remembered
def diverged(values: Values) -> pl.DataFrame:
    """The `group_id` of each group with values that are NaN or infinite, and their `count`. The rest flatter it."""
    if (short := short_runs(values)).is_empty():
        return short.select("group_id", count=pl.lit(0, pl.Int64))
    query = f"SELECT group_id, count(*) AS count FROM grouped WHERE coalesce(iteration >= {values.warmup}, true)"
    return values.groups.only(short["group_id"].to_list()).not_finite(f"{query} GROUP BY 1")
