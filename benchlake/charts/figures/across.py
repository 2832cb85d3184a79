"""A metric's statistics across models, a panel a device."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from benchlake.analysis import inventory
from benchlake.analysis.families import families
from benchlake.analysis.groups import split
from benchlake.analysis.naming import labels
from benchlake.analysis.scope import Scope
from benchlake.analysis.statistics.describe import moments
from benchlake.analysis.units import title
from benchlake.charts import paging
from benchlake.charts.draw import distributions
from benchlake.charts.draw.axes import axis_for, cells
from benchlake.charts.figure import MAX_ROWS, MAX_SERIES, Choices, Figure, figure_name
from benchlake.charts.figures import common
from benchlake.charts.kind import FigureEntry, Kind
from benchlake.lake.quoting import one_of

MAX_MODELS = 40
_MOST_CELLS_A_SERIES = 4
_MOST_LINES = MAX_ROWS // len(distributions.ACROSS)


def across(scope: Scope, choices: Choices) -> Iterator[FigureEntry]:
    """The five statistics of each model: of a family, or of the models chosen."""
    held = inventory.metrics(scope) if choices.get("metric") else inventory.stored_metrics(scope)
    for metric in choices.each_of("metric", held):
        named = scope.of("samples", metric)
        by_family = families(named.runs["model"].drop_nulls())
        if chosen := choices.several("models"):
            by_family = {"chosen": list(dict.fromkeys(chosen))}
            if not named.runs["model"].is_in(chosen).any():
                choices.refuse("metric", f"None of these models has {metric}.")
                continue
        for family in [*by_family] if chosen else choices.each_of("family", list(by_family)):
            if len(by_family[family]) > 1 or choices.get("family") or chosen:
                name, words = figure_name("across", metric, family.replace("-", "_")), f"across {family} models"
                yield FigureEntry(
                    name, f"{title(metric)} {words}", partial(_across, named, family, by_family[family], choices)
                )


def _across(named: Scope, family: str, models: list[str], choices: Choices) -> Figure:
    metric = named.metric or ""
    groups = split(named.narrowed(one_of("model", models)), always=["model", "device"])
    keys = [key for key in groups.keys if key not in ("model", "model_path")]
    stats = moments(groups, common.warmup(choices))
    # A panel is named by what parts the series of some model, and by nothing that merely differs between models.
    keys = [
        key for key in keys if key == "device" or stats.select(pl.col(key).n_unique().over("model").max()).item() > 1
    ]
    if stats.select("model", *keys, "basis").is_duplicated().any():
        keys = [key for key in groups.keys if key != "model"]
    stats = common.relabelled(stats, keys).rename({"label": "panel"})
    # Where each model has settings of its own, panels would be mostly empty.
    listed = stats["model"].n_unique() * stats["panel"].n_unique() > _MOST_CELLS_A_SERIES * stats.height
    stats = stats.sort(["model"] * listed + keys, nulls_last=True, maintain_order=True)
    page = _page(stats, listed, named.lake.metric(metric).better, choices)
    own = groups.only(page.rows["group_id"].to_list())
    table = common.numbered(common.with_runs(page.rows, own))
    table = table.select("model", "panel", "count", *distributions.ACROSS, "std_pop", "basis", "row", "run_ids")
    wide = axis_for(metric, [value and abs(value) for value in cells(table, "mean", "median", "max")]).kind == "log"
    scale = common.scale(choices) if common.scale(choices) != "auto" else "log" if wide else "linear"
    values = [*cells(table, "min", "mean", "median", "max"), *(std for std in table["std"] if std)]
    shown = table["model"].unique(maintain_order=True).to_list()
    drawn = shown if page.count > 1 else [name for name in models if name in shown]
    subtitle = f"A panel for each {', '.join(key for key in keys if stats[key].n_unique() > 1) or 'device'}."
    marks = table
    if listed:
        subtitle, drawn = "A line for each model and setting.", labels(page.rows, groups.keys)
        drawn = [name.replace(", no device", "") for name in drawn]
        marks = table.with_columns(model=pl.Series(drawn), panel=pl.lit(""))
    figure = Figure(
        subtitle=subtitle,
        draw=partial(distributions.across, marks, drawn, axis_for(metric, values, scale)),
        table=table,
        sql=common.grouped_sql(
            common.own_scope(own) if page.count > 1 else groups.scope,
            groups.keys,
            "count(*), min(value), avg(value), median(value), max(value), stddev(value)",
        ),
        choices=choices.keeping(
            "scale", "warmup", "models", metric=metric, family=None if family == "chosen" else family
        ),
        metric=metric,
        notes=common.texts(own.notices),
    )
    return page.on(figure)


def _page(stats: pl.DataFrame, listed: bool, better: str | None, choices: Choices) -> paging.Page:
    """Whole models where a page has room for all the panels, or else whole panels, or else single series."""
    models, panels = stats["model"].n_unique(), stats["panel"].n_unique()
    if not listed and models <= MAX_MODELS and panels <= MAX_SERIES and stats.height <= _MOST_LINES:
        return paging.Page(stats)
    if not listed and panels <= MAX_SERIES:
        key, what, most = "model", "models", min(MAX_MODELS, _MOST_LINES // panels)
    elif not listed and models <= MAX_MODELS:
        key, what, most = "panel", "panels", min(MAX_SERIES, _MOST_LINES // models)
    else:
        key, what, most = "group_id", "series", MAX_SERIES
    means = pl.coalesce("mean", "median")
    ranks = stats.group_by(key, maintain_order=True).agg(mean=means.max() if better == "higher" else means.min())
    return paging.most_telling(ranks, choices, what, "mean", better, most=most).of(stats, key)


KINDS = {
    "across": Kind(across, ("metric", "family", "models", "scale", "warmup")),
}
