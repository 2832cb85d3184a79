"""A metric's statistics across models, a panel a device."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from benchlake.analysis import inventory
from benchlake.analysis.families import families
from benchlake.analysis.groups import split
from benchlake.analysis.scope import Scope
from benchlake.analysis.statistics.describe import moments
from benchlake.analysis.units import title
from benchlake.charts.draw import distributions
from benchlake.charts.draw.axes import axis_for, cells
from benchlake.charts.figure import MAX_ROWS, Choices, Figure, figure_name, first_series
from benchlake.charts.figures import common
from benchlake.charts.kind import Kind
from benchlake.errors import NothingToDraw
from benchlake.lake.quoting import one_of

MAX_MODELS = 40


def across(scope: Scope, choices: Choices) -> Iterator[Figure]:
    """The five statistics of each model: of a family, or of the models chosen."""
    held = inventory.metrics(scope) if choices.get("metric") else inventory.stored_metrics(scope)
    for metric in choices.each_of("metric", held):
        named = scope.of("samples", metric).narrowed("model IS NOT NULL")
        by_family = families(named.runs["model"])
        if chosen := choices.several("models"):
            by_family = {"chosen": chosen}
        for family in [*by_family] if chosen else choices.each_of("family", list(by_family)):
            if len(by_family[family]) > 1 or choices.get("family") or chosen:
                yield _across(named, family, by_family[family], choices)


def _across(named: Scope, family: str, models: list[str], choices: Choices) -> Figure:
    metric, notes = named.metric or "", []
    if len(models) > MAX_MODELS:
        models, notes = models[:MAX_MODELS], [f"These are the first {MAX_MODELS} of {len(models):,} models."]
    groups = split(named.narrowed(one_of("model", models)), always=["model", "device"])
    if groups.table.is_empty():
        raise NothingToDraw(f"None of these models has {metric}.")
    keys = [key for key in groups.keys if key not in ("model", "model_path")]
    stats = moments(groups, common.warmup(choices))
    # A panel is named by what parts the series of some model, and by nothing that merely differs between models.
    keys = [
        key for key in keys if key == "device" or stats.select(pl.col(key).n_unique().over("model").max()).item() > 1
    ]
    if stats.select("model", *keys, "basis").is_duplicated().any():
        keys = [key for key in groups.keys if key != "model"]
    stats = common.relabelled(stats, keys).rename({"label": "panel"})
    panels, too_many = first_series(
        stats.sort(keys, nulls_last=True).select("panel").unique(maintain_order=True), "panels"
    )
    stats = panels.join(stats, "panel", maintain_order="left_right")
    table = common.numbered(common.with_runs(stats, groups).head(MAX_ROWS // len(distributions.ACROSS)))
    table = table.select("model", "panel", "count", *distributions.ACROSS, "std_pop", "basis", "row", "run_ids")
    wide = axis_for(metric, [value and abs(value) for value in cells(table, "mean", "median", "max")]).kind == "log"
    scale = common.scale(choices) if common.scale(choices) != "auto" else "log" if wide else "linear"
    values = [*cells(table, "min", "mean", "median", "max"), *(std for std in table["std"] if std)]
    drawn = [name for name in models if name in table["model"]]
    return Figure(
        name=figure_name("across", metric, family.replace("-", "_")),
        title=f"{title(metric)} across {family} models",
        subtitle=f"A panel for each {', '.join(key for key in keys if stats[key].n_unique() > 1) or 'device'}.",
        draw=partial(distributions.across, table, drawn, axis_for(metric, values, scale)),
        table=table,
        sql=common.grouped_sql(
            groups.scope, groups.keys, "count(*), min(value), avg(value), median(value), max(value), stddev(value)"
        ),
        choices=choices.keeping(
            "scale", "warmup", "models", metric=metric, family=None if family == "chosen" else family
        ),
        metric=metric,
        notes=[*common.texts(groups.notices), *notes, *too_many],
    )


KINDS = {
    "across": Kind(across, ("metric", "family", "models", "scale", "warmup")),
}
