"""One criterion of every candidate: its value and interval, or why it has none."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import polars as pl

from benchlake.analysis.caveats import caveats
from benchlake.analysis.choosing.criteria import Criterion
from benchlake.analysis.choosing.estimates import SCHEMA, estimates
from benchlake.analysis.choosing.joining import joined
from benchlake.analysis.groups import Groups
from benchlake.analysis.statistics.comparing.experiments import agreeing_runs
from benchlake.analysis.statistics.flags import EXPLANATIONS, has
from benchlake.analysis.statistics.left_out import not_finite
from benchlake.analysis.statistics.statistic import MEAN
from benchlake.analysis.statistics.values import Values
from benchlake.metrics import Quantity
from benchlake.notices import Notice


@dataclass(frozen=True)
class Evidence:
    """`table` has a row for each candidate, in their order: those of `estimates`, and what it `lacks`, in words.

    It has `two_scales` if one file's values are all at most 1, and another's are not.
    """

    criterion: Criterion
    table: pl.DataFrame
    notices: list[Notice]
    two_scales: bool


def evidence(candidates: Groups, criterion: Criterion, warmup: int) -> Evidence:
    found, name = joined(candidates, criterion.metric), criterion.metric.name
    lacks = dict(found.lacks)
    fractions = set()
    parts, notices = [pl.DataFrame(schema=SCHEMA)], list(found.notices)
    for groups in found.groups:
        values = Values(groups, 0 if criterion.metric.quantity is Quantity.QUALITY else warmup)
        torn = agreeing_runs(values).filter(pl.col("set") > 0) if groups is not candidates else parts[0]
        lacks |= dict.fromkeys(torn["group_id"].replace(found.owners), f"experiments disagree on {name}")
        parts.append(estimates(values, criterion.statistic).join(torn, "group_id", how="anti"))
        files = groups.members.select("group_id", "experiment", "path").join(parts[-1], "group_id")
        fractions |= set(files.group_by("experiment", "path").agg(pl.max("unit_mean") <= 1)["unit_mean"])
        notices += [*caveats(groups.members), *(_about(name, notice) for notice in not_finite(values))]
    table = candidates.table.select("group_id", "label").join(
        _worst(pl.concat(parts), found.owners, criterion), "group_id", "left", maintain_order="left"
    )
    reasons = pl.Series([lacks.get(i, f"no {criterion.name}") for i in table["group_id"]], dtype=pl.String)
    table = table.with_columns(lacks=pl.when(pl.col("unit_mean").is_null()).then(reasons))
    if criterion.statistic is None and (others := table.filter(pl.col("statistic") != MEAN)).height:
        message = f"The tool printed no mean of {name}, so its median stands in."
        notices.append(Notice("stands_in", message, subjects=tuple(others["label"]), level="info"))
    if (cold := table.filter(has("warmup"))).height:
        notices.append(_about(name, Notice("warmup", *EXPLANATIONS["warmup"], tuple(cold["label"]))))
    return Evidence(criterion, table, notices, len(fractions) > 1)


def _worst(rows: pl.DataFrame, owners: Mapping[int, int], criterion: Criterion) -> pl.DataFrame:
    """For a candidate that several settings fit, the worst one's row, with an interval that holds them all."""
    if not owners:
        return rows
    parts = pl.DataFrame({"group_id": [*owners], "owner": [*owners.values()]}).cast(pl.Int32)
    several = parts.join(rows, "group_id", "left").filter(pl.col("unit_mean").is_not_null().all().over("owner"))
    several = several.with_columns(
        group_id="owner",
        ci_low=pl.coalesce("ci_low", "unit_mean").min().over("owner"),
        ci_high=pl.coalesce("ci_high", "unit_mean").max().over("owner"),
        too_few=pl.col("too_few").any().over("owner"),
    ).sort("unit_mean", descending=criterion.metric.better != "higher")
    worst = several.unique("owner", keep="first", maintain_order=True).drop("owner")
    return pl.concat([rows.join(parts, "group_id", how="anti"), worst])


def _about(metric: str, notice: Notice) -> Notice:
    return replace(notice, message=f"Of {metric}, {notice.message[:1].lower()}{notice.message[1:]}")
