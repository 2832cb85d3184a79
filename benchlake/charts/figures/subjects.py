"""The subject of a figure of variance: one model's series of one metric. Models share the scans of their samples."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import polars as pl

from benchlake.analysis import inventory
from benchlake.analysis.groups import Groups
from benchlake.analysis.scope import Scope
from benchlake.analysis.statistics import distribution
from benchlake.analysis.statistics.stats import Stats, stats
from benchlake.analysis.statistics.values import Values, rounds
from benchlake.analysis.units import title
from benchlake.charts import paging
from benchlake.charts.figure import MAX_SERIES, Choices, Figure, figure_name
from benchlake.charts.figures import common
from benchlake.lake.quoting import one_of

_VIOLIN_ROWS = 56
_ALWAYS = ("model", "device")

# Which of a model's series a kind of figure can draw.
ALL, SAMPLED, ORDERED = "all", "sampled", "ordered"


@dataclass(frozen=True)
class Scans:
    """Some series, whose samples are read once, when a figure first needs them."""

    found: Stats

    @cached_property
    def shapes(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The outlines of the groups that have many values, and the points of the others."""
        groups, warmup, rows = self.found.groups, self.found.warmup, _VIOLIN_ROWS * self.found.groups.table.height
        return distribution.violins(groups, warmup, max_rows=rows), distribution.points(groups, warmup, rows // 2)


@dataclass(frozen=True)
class Subject:
    """`series` has a row for each of the model's groups, which are among those of `shared`.

    Without a `model`, they are the series of any, with their own labels.
    """

    shared: Scans
    model: str | None
    series: pl.DataFrame
    choices: Choices

    @property
    def groups(self) -> Groups:
        return self.shared.found.groups

    @property
    def metric(self) -> str:
        return self.groups.scope.metric or ""

    @property
    def warmup(self) -> int:
        return self.shared.found.warmup

    @cached_property
    def keys(self) -> list[str]:
        """Those that part this model's series, so that its figure is the same with other models' as without."""
        if not self.model:
            return self.groups.keys
        keys = [key for key in self.groups.keys if key in _ALWAYS or self.series[key].n_unique() > 1]
        for origin in (name for name in ("path", "experiment") if name in keys):
            others = [*(key for key in keys if key != origin), "basis"]
            if self.series.select(pl.col(origin).n_unique().over(others).max()).item() == 1:
                keys = others[:-1]
        return keys

    @cached_property
    def page(self) -> paging.Page:
        series = self.series
        if self.model:
            series = common.relabelled(series, [*self.keys[1:], *({"run_id"} & set(series.columns))])
        if series.height <= MAX_SERIES:
            return paging.Page(series)
        ranks = self.shared.found.table.select("group_id", "flags", mean=pl.coalesce("mean", "median"))
        # A parameter may be called `mean`, so the series are ranked apart from their keys.
        ranks = ranks.join(series, "group_id", how="semi", maintain_order="left")
        better = self.groups.scope.lake.metric(self.metric).better
        page = paging.most_telling(ranks, self.choices, "series", "mean", better, pl.col("flags").list.len() > 0)
        return page.of(series, "group_id")

    @cached_property
    def table(self) -> pl.DataFrame:
        """The series that are drawn."""
        return common.numbered(common.with_runs(self.page.rows, self.groups.only(self.page.rows["group_id"].to_list())))

    @cached_property
    def own(self) -> Groups:
        return self.groups.only(self.table["group_id"].to_list())

    @property
    def scans(self) -> Scans:
        """Those that hold the series that are drawn, and no other page's."""
        return self.shared if self.page.count == 1 else Scans(Stats(self.own, self.warmup))

    def rows(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The drawn series' part of a frame with `group_id`, with each one's `row` and `label`."""
        own = self.table.select("group_id", "row", "label", "run_ids")
        return own.join(frame, "group_id", maintain_order="left_right")

    def name(self, kind: str) -> str:
        return figure_name(kind, self.metric, self.model and common.model_value(self.model))

    def title(self, words: str) -> str:
        devices = set(self.series["device"])
        of = "" if self.model in (None, common.NO_MODEL) else f" of {self.model}"
        on = f" on {device}" if len(devices) == 1 and (device := devices.pop()) else ""
        return words.format(title(self.metric)) + of + on

    def figure(self, legend: str = "", settings: tuple[str, ...] = (), **parts: Any) -> Figure:
        figure = Figure(
            subtitle=common.sentences(common.split_by(self.series, self.keys), legend),
            sql=self._sql,
            choices=self.choices.keeping("scale", "warmup", *settings, metric=self.metric, model=self.model),
            metric=self.metric,
            notes=common.texts(self.own.notices),
            **parts,
        )
        return self.page.on(figure)

    @property
    def _sql(self) -> str:
        """The values, and what was printed by tools that give none."""
        scope = self.groups.scope.narrowed(self.model and one_of("model", [common.model_value(self.model)]))
        scope = common.own_scope(self.own) if self.page.count > 1 else scope
        keys, skipped = [*dict.fromkeys([*self.keys, "run_id"])], self.warmup
        kept = scope.narrowed(f"coalesce(iteration >= {skipped}, true)" if skipped else None)
        parts = [kept.sql([*keys, "round", "iteration", "value"])]
        if "summary" in self.table["basis"]:
            parts.append(scope.of("summaries", self.metric).sql([*keys, "statistic", "value"]))
        return "\nUNION ALL BY NAME\n".join(parts)


def subjects(scope: Scope, choices: Choices, by_default: Sequence[str], which: str = ALL) -> Iterator[Subject]:
    """Unasked, only the models in which something varies: a series that has more than one sample."""
    held, model = inventory.metrics(scope), choices.get("model")
    for metric in choices.each_of("metric", held) if choices.get("metric") else [m for m in by_default if m in held]:
        values = scope.of("samples", metric)
        if model:
            if model not in common.models(values) and not choices.get("metric"):
                continue
            choices.one_of("model", common.models(values))
            values = values.narrowed(one_of("model", [common.model_value(model)]))
        elif "samples" not in values.runs["basis"]:
            continue
        work = partial(stats, values, None, warmup := common.warmup(choices), _ALWAYS)
        found = scope.lake.remember(("subjects", metric, values.conditions, warmup), work)
        shared, groups = Scans(found), found.groups
        series = groups.table if model and which == ALL else _drawable(Values(groups, warmup), choices, which)
        for own in series.partition_by("model"):
            yield Subject(shared, own["model"][0] or common.NO_MODEL, own, choices)


def _drawable(values: Values, choices: Choices, which: str) -> pl.DataFrame:
    table = values.groups.table
    counts = rounds(values).group_by("group_id").agg(pl.sum("count"), pl.col("ordered").any())

    def having(series: pl.DataFrame, test: pl.Expr) -> pl.DataFrame:
        return series.join(counts.filter(test), "group_id", how="semi", maintain_order="left")

    if not choices.get("model"):
        varied = having(table, pl.col("count") > 1)
        table = table.join(varied, "model", how="semi", nulls_equal=True, maintain_order="left")
    if which != ALL and (table := having(table, pl.col("count") > 0)).is_empty():
        choices.refuse(
            "model", "There are no samples here: these tools printed only summaries, or the warm-up took all."
        )
    if which == ORDERED and (table := having(table, pl.col("ordered"))).is_empty():
        choices.refuse("model", "These logs have lost the order in which their values were measured.")
    return table
