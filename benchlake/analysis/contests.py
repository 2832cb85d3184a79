"""Setting like against like: which series compete for a model, and what speed costs."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from benchlake.analysis import rivals
from benchlake.analysis.groups import CONFIGURATION, Groups, split
from benchlake.analysis.naming import labels, qualified
from benchlake.analysis.scope import Scope
from benchlake.analysis.statistics.describe import moments
from benchlake.analysis.statistics.standings import winners
from benchlake.analysis.statistics.summaries import printed_rounds


@dataclass(frozen=True)
class Contests:
    """`table` has the rows of `winners` that have a rival, with their `case` (a model and its work) and `rival`.

    `subject` is the rival as a sentence names it. `unlike` has the `case` and `subject` of the rivals that lack
    their case's statistic, and whether what they printed `seems_best`. Such a case has no winner.
    The rivals differ in `dimension`.
    """

    dimension: str
    groups: Groups
    table: pl.DataFrame
    unlike: pl.DataFrame


def contests(scope: Scope, threshold: float | None = None, flagged: bool = True) -> Iterator[Contests]:
    """For each model and amount of work, which device is best, then which tool, which variant and which folder.

    Each is judged only when it is asked for. Where nothing but the model differs, the models compete.
    `flagged` is as for `winners`.
    """
    nameless = scope.runs.filter(pl.col("model").is_null())
    groups = split(scope.narrowed("model IS NOT NULL") if nameless.height else scope, always=["model", "device"])
    if (devices := rivals.of_devices(groups)).rows.height:
        yield _judged(groups, devices, threshold, flagged)
    ways = [name for name in ("tool", *scope.parameters_in_use) if name == "tool" or rivals.is_variant(name)]
    has_rivals = any(nameless[name].drop_nulls().n_unique() > 1 for name in ways)
    whole = split(scope, always=["model", "device"]) if has_rivals else groups
    yield from (_judged(whole, rivalry, threshold, flagged) for rivalry in rivals.of_variants(whole))
    for rivalry in (*rivals.of_folders(groups), *rivals.of_models(groups)):
        yield _judged(groups, rivalry, threshold, flagged)


def _judged(groups: Groups, rivalry: rivals.Rivalry, threshold: float | None, flagged: bool) -> Contests:
    contested, cases, entrant = rivalry.rows, rivalry.cases, rivalry.entrant
    named = [*rivalry.named, *(key for key in groups.keys if key == "experiment")]
    groups = groups.only(contested["group_id"].to_list())
    if contested.select(*cases, *named).is_duplicated().any():
        named += [key for key in groups.keys if key not in (*cases, *named)] + ["basis"]
    names = contested.select("group_id").with_columns(
        case=pl.Series(_case_names(contested, cases), dtype=pl.String),
        rival=pl.Series(labels(contested, named), dtype=pl.String),
        subject=pl.Series(labels(contested, named, qualified), dtype=pl.String),
    )
    entries = contested.select(
        "group_id",
        case_id=pl.struct(cases).rank("dense") if cases else pl.lit(1, pl.UInt32),
        entrant=pl.struct(entrant).rank("dense"),  # a device that ties only with its own repeat has still won
        origin=pl.col("experiments").list.first(),
    )
    table = groups.labelled(winners(groups, entries, threshold, flagged)).join(names, "group_id", maintain_order="left")
    unlike = _unlike(groups, names, table)
    doubted = pl.col("case").is_in(unlike.filter("seems_best")["case"].implode()) & (pl.col("standing") == "wins")
    table = table.with_columns(standing=pl.when(doubted).then(pl.lit("ties")).otherwise("standing"))
    table = table.filter((pl.col("standing") != "alone").any().over("case"))
    return Contests(rivalry.dimension, groups, table, unlike)


def _case_names(rows: pl.DataFrame, cases: Sequence[str]) -> list[str]:
    if not cases:
        return [f"the {rows['model'].n_unique():,} models"] * rows.height
    return labels(rows, cases if rows["model"].count() else ["path", *(key for key in cases if key != "path")])


def _unlike(groups: Groups, names: pl.DataFrame, judged: pl.DataFrame) -> pl.DataFrame:
    if "summary" not in groups.members["basis"]:
        return names.select("case", "subject", seems_best=False).clear()
    sign = -1 if groups.scope.lake.metric(groups.scope.metric or "").better == "higher" else 1
    printed = printed_rounds(groups).filter(pl.col("statistic") != "std").join(judged, "group_id", how="anti")
    own = printed.group_by("group_id").agg(own=(sign * pl.col("value")).min())
    best = judged.group_by("case").agg(best=(sign * pl.col("unit_mean")).min())
    found = names.join(own, "group_id", maintain_order="left").join(best, "case", maintain_order="left")
    return found.select("case", "subject", seems_best=pl.col("own") < pl.col("best"))


def time_against_cost(scope: Scope, cost: str) -> tuple[Groups, pl.DataFrame]:
    """A row for each group of the scope's metric whose configuration has the metric `cost` too, in the same experiment.

    The rows have the keys, `time` and `cost`, both means, and the cost's `domain`.
    """
    groups = split(scope, always=["model", "device"])
    costs = split(scope.of("samples", cost), by=["run_id"])
    measured: dict[tuple[object, ...], list[tuple[str, float, int]]] = defaultdict(list)
    means = costs.members.join(moments(costs).select("run_id", "mean").drop_nulls(), "run_id")
    for run in means.iter_rows(named=True):
        domain = ", ".join(str(run[name]) for name in sorted(rivals.DOMAINS) if run.get(name))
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
    params = {name: value for name, value in json.loads(str(run["params"])).items() if name not in rivals.DOMAINS}
    return (run["experiment"], *(run[name] for name in CONFIGURATION), json.dumps(params))
