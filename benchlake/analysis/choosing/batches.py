"""For each sweep of batch sizes, the one that gives the highest rate: a choice that needs no budget."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from benchlake.analysis.choosing.criteria import Criterion
from benchlake.analysis.groups import Groups, split
from benchlake.analysis.naming import labels, shorten
from benchlake.analysis.scope import Scope
from benchlake.analysis.statistics.standings import winners
from benchlake.analysis.statistics.values import Values, round_means
from benchlake.analysis.units import readable
from benchlake.lake.quoting import identifier, one_of
from benchlake.metrics import COUNT_BATCHES, Metric
from benchlake.notices import some

_SIZE = "batch_size"
_JUDGED = ("unit_mean", "unit", "units", "standing")


@dataclass(frozen=True)
class BestBatch:
    """`condition` picks out the runs of the sweep, which are the `groups`.

    `sizes` has each `batch_size`, the best first, with its `unit_mean`, `unit`, `units` and `standing`.
    """

    text: str
    condition: str
    groups: Groups
    sizes: pl.DataFrame


def best_batches(scope: Scope, rate: Metric, most: int) -> Iterator[BestBatch]:
    """Each model's sweep with the highest rate comes before any model's next, and the newest models come first."""
    if _SIZE not in scope.runs.columns or scope.runs[_SIZE].drop_nulls().n_unique() < 2:
        return
    usable = f"{_SIZE} IS NOT NULL", "status != 'failed'", f"NOT coalesce({one_of('tool', COUNT_BATCHES)}, false)"
    groups = split(scope.of("samples", rate.name).narrowed(*usable), always=["model", "device", _SIZE])
    keys = [key for key in groups.keys if key != _SIZE]
    latest = groups.members.group_by("group_id").agg(latest=pl.max("run_id"))
    table = groups.table.join(latest, "group_id").filter(pl.col(_SIZE).n_unique().over(keys) > 1)
    if table.is_empty() or (table := _first_sweeps(groups, table, keys, most)).is_empty():
        return
    entries = table.select("group_id", "case_id", entrant=pl.col(_SIZE).rank("dense"), origin=pl.lit(""))
    found = winners(groups.only(table["group_id"].to_list()), entries).select("group_id", *_JUDGED)
    for own in table.join(found, "group_id").sort("case_id", -pl.col("unit_mean")).partition_by("case_id"):
        best, ties = own.row(0, named=True), own[1:].filter(standing="ties")[_SIZE].sort().cast(pl.String).to_list()
        sweep = groups.only(own["group_id"].to_list())
        held = {key: sweep.members[key].unique().sort() for key in dict.fromkeys(["experiment", *keys])}
        telling, others = [], groups.members
        for key, values in held.items():
            kept = others.join(values.to_frame(), key, how="semi", nulls_equal=True)
            telling += [key] * (key == "experiment" or kept.height < others.height)
            others = kept
        text = f"On {best['sweep']}, {_SIZE}={best[_SIZE]} has the highest {Criterion(rate).words}, "
        text += f"{readable(rate.name, best['unit_mean'])}" + (f", tied with {some(ties, 8)}." if ties else ".")
        condition = " AND ".join(one_of(_column(key), held[key]) for key in telling)
        yield BestBatch(text, condition, sweep, own.select(_SIZE, *_JUDGED))


def _first_sweeps(groups: Groups, table: pl.DataFrame, keys: list[str], most: int) -> pl.DataFrame:
    """The rows of the `most` first, with their `case_id`, and as `sweep` a name that parts it from its model's rest."""
    means = round_means(Values(groups.only(table["group_id"].to_list()))).group_by("group_id").agg(pl.mean("mean"))
    sweeps = table.join(means, "group_id").group_by(keys).agg(pl.max("mean", "latest"), pl.first("experiments"))
    sweeps = sweeps.sort("mean", "latest", descending=True)
    sweeps = sweeps.sort(pl.int_range(pl.len()).over("model"), -pl.max("latest").over("model").cast(pl.Int64))
    sweeps, named = sweeps.with_row_index("case_id"), []
    for model in sweeps["model"].head(most).unique(maintain_order=True):
        own = sweeps.filter(pl.col("model").eq_missing(model))
        subjects = [model or shorten(names)[0] for names in own["experiments"].to_list()]
        details = labels(own, keys) if own.height > 1 else [None]
        names = [f"{subject} ({more})" if more else subject for subject, more in zip(subjects, details, strict=True)]
        named.append(own.select(*keys, "case_id", sweep=pl.Series(names)).filter(pl.col("case_id") < most))
    return table.join(pl.concat(named), keys, nulls_equal=True) if named else table.clear()


def _column(key: str) -> str:
    return key if key in ("experiment", "model", "device") else identifier(key)
