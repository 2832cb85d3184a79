"""The way to some series' chart, and what a lake with nothing else to say still shows: its series."""

import json
from collections.abc import Iterator
from functools import partial

import polars as pl

from benchlake.analysis.caveats import caveats
from benchlake.analysis.findings.census import stored
from benchlake.analysis.findings.finding import MOST, Bar, Bars, Finding, in_a_sentence, narrowed
from benchlake.analysis.groups import Groups
from benchlake.analysis.scope import Scope
from benchlake.analysis.statistics.describe import moments
from benchlake.analysis.statistics.stats import Stats, stats
from benchlake.analysis.units import readable
from benchlake.lake.quoting import one_of
from benchlake.metrics import Metric

TOPIC = "What was measured"
_CROWD = 24  # with more series than this, a model's chart may leave out the one that is meant


def series_of(scope: Scope, metric: Metric) -> Stats:
    key = (series_of, metric.name, scope.conditions)
    return scope.lake.remember(key, lambda: stats(stored(scope, metric), always=["model", "device"]))


def series_link(scope: Scope, groups: Groups, meant: pl.DataFrame) -> dict[str, str]:
    """The choices for the chart of the first of the groups that are `meant`, which is that of its model."""
    model = meant["model"][0]
    alike = pl.col("model").eq_missing(model)
    choices = {"metric": groups.scope.metric or "", **({"model": model} if model else {})}
    if groups.table.filter(alike).height > _CROWD:
        runs = groups.only(meant.filter(alike)["group_id"].head(MOST).to_list()).members
        return choices | {"where": narrowed(scope, one_of("run_id", runs["run_id"].unique().sort()))}
    return choices if model else choices | {"where": narrowed(scope, "model IS NULL")}


def measured(scope: Scope, metric: Metric) -> Iterator[Finding]:
    """How far the means reach. The series may do unlike work, so this names no winner."""
    groups = series_of(scope, metric).groups
    table = moments(groups)
    statistic = "mean" if table["mean"].count() >= table["median"].count() else "median"
    if (table := table.filter(pl.col(statistic).is_finite()).sort(statistic, "group_id")).is_empty():
        return
    # From the lowest to the highest, in equal steps.
    shown = table[sorted({round(step * (table.height - 1) / (MOST - 1)) for step in range(MOST)})]
    bars = [Bar(label, value, readable(metric.name, value) or "") for label, value in shown["label", statistic].rows()]
    name = f"{statistic} {in_a_sentence(metric.title)}"
    if table.height == 1:
        text = f"The {name} is {bars[0].text}."
    else:
        text = f"Over {table.height:,} series, the {name} is between {bars[0].text} and {bars[-1].text}."
    caption = name[0].upper() + name[1:] + (f", in {len(bars)} of the series" if len(bars) < table.height else "")
    choices, notes = series_link(scope, groups, shown), caveats(groups.members)
    chart = None
    if len(models := shown["model"].drop_nulls().unique(maintain_order=True).to_list()) > 1:
        choices, chart = {"metric": metric.name, "models": json.dumps(models, ensure_ascii=False)}, "across"
    numbers = partial(Bars, caption, "plain", bars)
    yield Finding(TOPIC, text, "variance", choices, notes, chart, brief=text, numbers=numbers)
