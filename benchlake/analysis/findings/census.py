"""Which metrics can have a finding of each sort. One pass over all of them spares most metrics every question."""

from dataclasses import dataclass

import polars as pl

from benchlake.analysis import inventory
from benchlake.analysis.groups import CONFIGURATION
from benchlake.analysis.history.reach import NAMES_A_COMMIT, SHORTEST
from benchlake.analysis.rivals import is_variant
from benchlake.analysis.saved_as import named_by_a_word
from benchlake.analysis.scope import Scope
from benchlake.analysis.seeds import is_seed
from benchlake.metrics import Metric


@dataclass(frozen=True)
class Census:
    """The main metrics, the usual ones first, and those of them that are worth each question.

    A metric is `dated` if a model has it at enough commits or days for a history, or else `retaken` if a configuration
    has it in two experiments. It is `contested` if it may have rivals (see `contests`), and `repeated` if it should
    be steady and some configuration has two samples of it.
    """

    metrics: list[Metric]
    dated: list[Metric]
    retaken: list[Metric]
    contested: list[Metric]
    repeated: list[Metric]


def census(scope: Scope) -> Census:
    return scope.lake.remember(("census", scope.conditions), lambda: _take(scope.of("runs")))


def stored(scope: Scope, metric: Metric) -> Scope:
    """What is derived would only repeat the findings of its source."""
    return scope.of("samples", metric.name).without_derived()


def _take(scope: Scope) -> Census:
    metrics = [scope.lake.metric(name) for name in inventory.main_metrics(scope)]
    commits = [name for name in scope.parameters if name in scope.runs.columns and NAMES_A_COMMIT.fullmatch(name)]
    variants = [name for name in scope.parameters_in_use if is_variant(name)]
    points = [pl.col("started_at").dt.date(), *map(pl.col, commits)]
    # Runs that a seed numbers may be one series, whatever their parameters.
    seeded = pl.any_horizontal(False, *(pl.col(n).is_not_null() for n in scope.parameters_in_use if is_seed(n)))
    named = named_by_a_word(scope.lake).rename({"name": "file name"})
    runs = scope.runs.join(named, "run_id", how="left").select(
        "run_id",
        "experiment",
        *CONFIGURATION,
        *(point.alias(f"point {place}") for place, point in enumerate(points)),
        way=pl.struct("tool", "file name", *variants).hash(),
        params=pl.when(~seeded.any().over(CONFIGURATION)).then("params"),
    )
    held = scope.lake.frame("""
        SELECT run_id, metric, coalesce(sum(count) FILTER ("view" = 'samples'), 0)::BIGINT AS samples
        FROM stored.contents WHERE "view" IN ('samples', 'summaries') GROUP BY ALL""").join(runs, "run_id")

    def having(test: pl.Expr, *keys: str) -> list[Metric]:
        names = set(held.group_by("metric", *keys).agg(passes=test).filter("passes")["metric"])
        return [metric for metric in metrics if metric.name in names]

    reach = pl.max_horizontal(pl.col(f"point {place}").drop_nulls().n_unique() for place in range(len(points)))
    dated, is_named = having(reach >= SHORTEST, "model"), pl.first("model").is_not_null()
    retaken = having((pl.n_unique("experiment") > 1) & is_named, *CONFIGURATION, "params")
    rivalry = ((pl.struct("device", "host").n_unique() > 1) & is_named) | (pl.n_unique("way") > 1)
    only_models = (pl.n_unique("model") > 1) & (pl.struct("experiment", "device", "host", "way").n_unique() == 1)
    contested = {*having(rivalry, "model"), *having(only_models), *retaken}
    return Census(
        metrics,
        dated,
        [metric for metric in retaken if metric.better and metric not in dated],
        [metric for metric in metrics if metric.better and metric in contested],
        [metric for metric in having(pl.sum("samples") > 1, *CONFIGURATION, "params") if metric.should_be_steady],
    )
