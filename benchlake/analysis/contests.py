"""Setting like against like: which series compete for a model, which two sides to compare, and what speed costs."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import combinations

import polars as pl

from benchlake.analysis.commits import COMMIT, CommitParameter
from benchlake.analysis.groups import CONFIGURATION, Groups, split
from benchlake.analysis.naming import labels, qualified
from benchlake.analysis.scope import Scope
from benchlake.analysis.statistics.describe import moments
from benchlake.analysis.statistics.standings import winners
from benchlake.analysis.statistics.summaries import printed_rounds
from benchlake.lake.quoting import identifier, one_of
from benchlake.lake.records import Param

# They say how much work was done or what a figure covers, so runs that differ in one never compete.
_WORK = {"batch_size", "input_px", "n", "i", "accumulation", "shape", "image", "scenario", "phase", "mode", "timed"}
_DOMAINS = {"energy_domain", "memory_domain"}
_MAX_SIDES = 200


@dataclass(frozen=True)
class Contests:
    """`table` has the rows of `winners` that have a rival, with their `case` (a model and its work) and `rival`.

    `subject` is the rival as a sentence names it. `unlike` has the `case` and `subject` of the rivals that lack
    their case's statistic, and whether what they printed `seems_best`. Such a case has no winner.
    """

    groups: Groups
    table: pl.DataFrame
    unlike: pl.DataFrame


def contests(scope: Scope, threshold: float) -> Contests:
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
    return key in _WORK | _DOMAINS or (swept or 0) > 1


def dimensions(scope: Scope) -> dict[str, list[Param]]:
    """What two sides can differ in, with its values. Those with most in common come first, at both levels."""
    runs = scope.runs
    parameters = [name for name in scope.parameters_in_use if name != COMMIT]
    found = {}
    if COMMIT in runs.columns and len(commits := _latest_commits(runs)) > 1:
        found[COMMIT] = (int(COMMIT in scope.parameters_in_use), [commits[1], commits[0], *commits[2:]])
    for name in ("experiment", "device", "host", "tool", *parameters):
        values = runs[name].drop_nulls().unique().sort().head(_MAX_SIDES).to_list()
        if len(values) > 1:
            # A tool follows its device, and a parameter that some devices lack would keep them all apart.
            rest = [c for c in ("model", "device", "host", *parameters) if c != name]
            rest = [c for c in rest if name not in ("device", "host") or c in ("model", *_WORK)]
            shared: Counter[tuple[Param, Param]] = Counter()
            for held in runs.filter(pl.col(name).is_in(values)).group_by(rest).agg(pl.col(name).unique().sort())[name]:
                shared.update(combinations(held.to_list(), 2))
            pair, count = min(shared.items(), key=lambda item: (-item[1], item[0]), default=((), 0))
            found[name] = (count, [*pair, *(value for value in values if value not in pair)])
    ordered = sorted(found.items(), key=lambda item: (not item[1][0], item[0] == COMMIT and not item[1][0]))
    return {name: values for name, (count, values) in ordered}


def _latest_commits(runs: pl.DataFrame) -> list[Param]:
    """The last measured first."""
    ordered = runs.sort("started_at", "run_id", descending=True, nulls_last=True)
    return ordered[COMMIT].drop_nulls().unique(maintain_order=True).to_list()


def side_named(scope: Scope, dimension: str, typed: str) -> str:
    """The value of `dimensions` that a user's text stands for: a commit may be given by any of its hashes."""
    known = scope.parameters.get(dimension)
    return known.named(typed) if isinstance(known, CommitParameter) else typed


def side(dimension: str, value: Param) -> str:
    """The condition for one side."""
    return one_of(dimension if dimension in ("experiment", *CONFIGURATION) else identifier(dimension), [value])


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
