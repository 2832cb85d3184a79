"""One criterion of every candidate: its value and interval, or why it has none."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from benchlake.analysis.caveats import caveats
from benchlake.analysis.choosing.criteria import Criterion
from benchlake.analysis.choosing.estimates import SCHEMA, estimates
from benchlake.analysis.choosing.joining import joined
from benchlake.analysis.groups import Groups
from benchlake.analysis.statistics.comparing.experiments import agreeing_runs
from benchlake.analysis.statistics.curves import FINAL, Ends, ends
from benchlake.analysis.statistics.first_calls import cold_calls
from benchlake.analysis.statistics.flags import has
from benchlake.analysis.statistics.left_out import diverged
from benchlake.analysis.statistics.statistic import MEDIAN
from benchlake.analysis.statistics.values import Values
from benchlake.metrics import Quantity
from benchlake.notices import Notice, Option, Phrase


@dataclass(frozen=True)
class Evidence:
    """`table` has a row for each candidate, in their order: those of `estimates`, and what it `lacks`, in words.

    Its column `not_finite` counts the values that were NaN or infinite. There are `two_scales` if one file's values are
    all at most 1, and another's are not. Some rounds start with so many `cold_calls`. It `is_finer` than the
    candidates if several settings or experiments fit one.
    """

    criterion: Criterion
    table: pl.DataFrame
    notices: list[Notice]
    two_scales: bool
    cold_calls: int
    is_finer: bool


def evidence(candidates: Groups, criterion: Criterion, warmup: int, picks: Sequence[str]) -> Evidence:
    found, name = joined(candidates, criterion.metric, picks), criterion.metric.name
    lacks = dict(found.lacks)
    fractions, not_finite, cold = set(), Counter[int](), 0
    parts, notices = [pl.DataFrame(schema=SCHEMA)], list(found.notices)
    for groups in found.groups:
        values = Values(groups, 0 if criterion.metric.quantity is Quantity.QUALITY else warmup)
        for group_id, count in diverged(values).iter_rows():
            not_finite[found.owners.get(group_id, group_id)] += count
        cold = max(cold, cold_calls(values))
        ended = ends(values) if criterion.statistic is None else Ends(values, [])
        torn = agreeing_runs(ended.values).filter(pl.col("set") > 0) if groups is not candidates else parts[0]
        lacks |= dict.fromkeys(torn["group_id"].replace(found.owners), f"experiments disagree on {name}")
        rows = estimates(ended.values, criterion.statistic).join(torn, "group_id", how="anti")
        is_curve = pl.col("group_id").is_in(ended.curves)
        parts.append(rows.with_columns(statistic=pl.when(is_curve).then(pl.lit(FINAL)).otherwise("statistic")))
        files = groups.members.select("group_id", "experiment", "path").join(parts[-1], "group_id")
        fractions |= set(files.group_by("experiment", "path").agg(pl.max("unit_mean") <= 1)["unit_mean"])
        notices += caveats(groups.members)
    table = candidates.table.select("group_id", "label").join(
        _worst(pl.concat(parts), found.owners, criterion), "group_id", "left", maintain_order="left"
    )
    reasons = pl.Series([lacks.get(i, f"no {criterion.name}") for i in table["group_id"]], dtype=pl.String)
    table = table.with_columns(lacks=pl.when(pl.col("unit_mean").is_null()).then(reasons))
    table = table.with_columns(not_finite=pl.Series([not_finite[i] for i in table["group_id"]], dtype=pl.Int64))
    if FINAL in table["statistic"]:
        message = f"{name} rises or falls through each round, as a training curve does, so its final value counts."
        notices.append(Notice("curve", message, f"{name}.mean is the mean of every step.", level="info"))
    if criterion.statistic is None and (others := table.filter(statistic=MEDIAN)).height:
        message = f"The tool printed no mean of {name}, so its median stands in."
        notices.append(Notice("stands_in", message, subjects=tuple(others["label"]), level="info"))
    if (warming := table.filter(has("warmup"))).height:
        message = f"The first calls of each round have a worse {name} than the later ones."
        remedy = Phrase("{} leaves them out.", Option("warmup", warmup + cold))
        notices.append(Notice("warmup", message, remedy, tuple(warming["label"])))
    is_finer = bool(found.owners) or len(lacks) > len(found.lacks)
    return Evidence(criterion, table, notices, len(fractions) > 1, cold, is_finer)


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
