"""One criterion of every candidate: its value and interval, or why it has none."""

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
    """`table` has a row for each candidate, in their order: those of `estimates`, and what it `lacks`, in words."""

    criterion: Criterion
    table: pl.DataFrame
    notices: list[Notice]


def evidence(candidates: Groups, criterion: Criterion, warmup: int) -> Evidence:
    found, name = joined(candidates, criterion.metric), criterion.metric.name
    lacks = dict.fromkeys(found.ambiguous, f"{name} is ambiguous")
    parts, notices = [pl.DataFrame(schema=SCHEMA)], list(found.notices)
    for groups in found.groups:
        values = Values(groups, 0 if criterion.metric.quantity is Quantity.QUALITY else warmup)
        torn = agreeing_runs(values).filter(pl.col("set") > 0) if groups is not candidates else parts[0]
        lacks |= dict.fromkeys(torn["group_id"], f"experiments disagree on {name}")
        parts.append(estimates(values, criterion.statistic).join(torn, "group_id", how="anti"))
        notices += [*caveats(groups.members), *(_about(name, notice) for notice in not_finite(values))]
    table = candidates.table.select("group_id", "label").join(
        pl.concat(parts), "group_id", "left", maintain_order="left"
    )
    reasons = pl.Series([lacks.get(i, f"no {criterion.name}") for i in table["group_id"]], dtype=pl.String)
    table = table.with_columns(lacks=pl.when(pl.col("unit_mean").is_null()).then(reasons))
    if criterion.statistic is None and (others := table.filter(pl.col("statistic") != MEAN)).height:
        message = f"The tool printed no mean of {name}, so its median stands in."
        notices.append(Notice("stands_in", message, subjects=tuple(others["label"]), level="info"))
    if (cold := table.filter(has("warmup"))).height:
        notices.append(_about(name, Notice("warmup", *EXPLANATIONS["warmup"], tuple(cold["label"]))))
    return Evidence(criterion, table, notices)


def _about(metric: str, notice: Notice) -> Notice:
    return replace(notice, message=f"Of {metric}, {notice.message[:1].lower()}{notice.message[1:]}")
