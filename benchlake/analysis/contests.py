"""Setting like against like: which series compete for a model, and what speed costs."""

from __future__ import annotations

import json
from collections import defaultdict
from dataclasses import dataclass

import polars as pl

from benchlake.analysis.groups import CONFIGURATION, Groups, split
from benchlake.analysis.naming import labels, qualified
from benchlake.analysis.scope import Scope
from benchlake.analysis.statistics.describe import moments
from benchlake.analysis.statistics.standings import winners
from benchlake.analysis.statistics.summaries import printed_rounds

# They say how much work was done or what a figure covers, so runs that differ in one never compete.
WORK = {"batch_size", "input_px", "n", "i", "accumulation", "shape", "image", "scenario", "phase", "mode", "timed"}
_DOMAINS = {"energy_domain", "memory_domain"}


@dataclass(frozen=True)
class Contests:
    """`table` has the rows of `winners` that have a rival, with their `case` (a model and its work) and `rival`.

    `subject` is the rival as a sentence names it. `unlike` has the `case` and `subject` of the rivals that lack
    their case's statistic, and whether what they printed `seems_best`. Such a case has no winner.
    """

    groups: Groups
    table: pl.DataFrame
    unlike: pl.DataFrame


def contests(scope: Scope, threshold: float | None = None) -> Contests:
    """For each model and amount of work, which device is best."""
    groups = split(scope.narrowed("model IS NOT NULL"), always=["model", "device"])
    cases = ["model", *(key for key in groups.keys if key in scope.parameters and _parts_cases(groups, key))]
    rivals = [key for key in groups.keys if key in ("device", "host", "experiment")]
    entrant = [key for key in rivals if key != "experiment"]
    contested = groups.table.filter(pl.struct(entrant).n_unique().over(cases) > 1)
    groups = groups.only(contested["group_id"].to_list())
    if contested.select(*cases, *rivals).is_duplicated().any():
        rivals += [key for key in groups.keys if key not in (*cases, *rivals)] + ["basis"]
    names = contested.select("group_id").with_columns(
        case=pl.Series(labels(contested, cases), dtype=pl.String),
        rival=pl.Series(labels(contested, rivals), dtype=pl.String),
        subject=pl.Series(labels(contested, rivals, qualified), dtype=pl.String),
    )
    if contested.is_empty():
        return Contests(groups, names, names)
    entries = contested.select(
        "group_id",
        case_id=pl.struct(cases).rank("dense"),
        entrant=pl.struct(entrant).rank("dense"),  # a device that ties only with its own repeat has still won
        origin=pl.col("experiments").list.first(),
    )
    table = groups.labelled(winners(groups, entries, threshold)).join(names, "group_id", maintain_order="left")
    unlike = _unlike(groups, names, table)
    doubted = pl.col("case").is_in(unlike.filter("seems_best")["case"].implode()) & (pl.col("standing") == "wins")
    table = table.with_columns(standing=pl.when(doubted).then(pl.lit("ties")).otherwise("standing"))
    return Contests(groups, table.filter((pl.col("standing") != "alone").any().over("case")), unlike)


def _unlike(groups: Groups, names: pl.DataFrame, judged: pl.DataFrame) -> pl.DataFrame:
    sign = -1 if groups.scope.lake.metric(groups.scope.metric or "").better == "higher" else 1
    printed = printed_rounds(groups).filter(pl.col("statistic") != "std").join(judged, "group_id", how="anti")
    own = printed.group_by("group_id").agg(own=(sign * pl.col("value")).min())
    best = judged.group_by("case").agg(best=(sign * pl.col("unit_mean")).min())
    found = names.join(own, "group_id", maintain_order="left").join(best, "case", maintain_order="left")
    return found.select("case", "subject", seems_best=pl.col("own") < pl.col("best"))


def _parts_cases(groups: Groups, key: str) -> bool:
    """A setting that only differs between devices, as precision may, is part of what a device is."""
    swept = groups.table.select(pl.col(key).n_unique().over("model", "device").max()).item()
    return key in WORK | _DOMAINS or (swept or 0) > 1


def time_against_cost(scope: Scope, cost: str) -> tuple[Groups, pl.DataFrame]:
    """A row for each group of the scope's metric whose configuration has the metric `cost` too, in the same experiment.

    The rows have the keys, `time` and `cost`, both means, and the cost's `domain`.
    """
    groups = split(scope, always=["model", "device"])
    costs = split(scope.of("samples", cost), by=["run_id"])
    measured: dict[tuple[object, ...], list[tuple[str, float, int]]] = defaultdict(list)
    means = costs.members.join(moments(costs).select("run_id", "mean").drop_nulls(), "run_id")
    for run in means.iter_rows(named=True):
        domain = ", ".join(str(run[name]) for name in sorted(_DOMAINS) if run.get(name))
        measured[_configuration(run)].append((domain, run["mean"], run["run_id"]))
    rows = {
        (run["group_id"], *found)
        for run in groups.members.iter_rows(named=True)
        for found in measured[_configuration(run)]
    }
    schema = {"group_id": pl.Int32, "domain": pl.String, "cost": pl.Float64, "run_id": pl.Int64}
    paired = pl.DataFrame(sorted(rows), schema, orient="row").group_by("group_id", "domain", maintain_order=True)
    table = paired.agg(pl.mean("cost"), run_ids="run_id")
    groups = groups.only(table["group_id"].to_list())
    times = moments(groups).select("group_id", *groups.keys, time=pl.coalesce("mean", "median"))
    return groups, times.join(table, "group_id", maintain_order="left").drop_nulls("time")


def _configuration(run: dict[str, object]) -> tuple[object, ...]:
    params = {name: value for name, value in json.loads(str(run["params"])).items() if name not in _DOMAINS}
    return (run["experiment"], *(run[name] for name in CONFIGURATION), json.dumps(params))
