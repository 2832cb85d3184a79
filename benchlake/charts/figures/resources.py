"""Figures of what training costs, and of what monitors read."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from benchlake.analysis import identity
from benchlake.analysis.groups import Groups
from benchlake.analysis.naming import labels
from benchlake.analysis.resources import monitors
from benchlake.analysis.resources.sweeps import SweepChart, sweep_charts, sweep_groups, sweep_points
from benchlake.analysis.scope import Scope
from benchlake.analysis.units import readable, title
from benchlake.charts import paging
from benchlake.charts.draw import resources as draw
from benchlake.charts.draw.axes import SCALES, axis_for
from benchlake.charts.draw.series import Series
from benchlake.charts.figure import MAX_ROWS, MAX_SERIES, Choices, Figure, figure_name
from benchlake.charts.figures import common
from benchlake.charts.kind import FigureEntry, Kind
from benchlake.lake.quoting import literal, one_of

_AXES = {"batch_size": "Batch size", "accumulation": "Batches an optimizer step (accumulation)"}
_MOST_PARTS = 20  # of one sweep, in a whole report
_WORDS = {"median": "The median", "max": "The highest", "mean": "The mean"}


def parts(scope: Scope, sweep: SweepChart, lone: bool = True) -> dict[str, list[int]]:
    """The runs of each figure of a sweep, by what sets that figure apart. A `lone` one has a single point."""
    if (found := _swept(scope, sweep)) is None:
        return {}
    several = (pl.col("points") > 1) | (pl.col("group_ids").list.len() > 1)
    return dict(found[1].filter(several | lone).select("part", "run_ids").iter_rows())


def _swept(scope: Scope, sweep: SweepChart) -> tuple[Groups, pl.DataFrame] | None:
    def work() -> tuple[Groups, pl.DataFrame] | None:
        return None if (groups := sweep_groups(scope, sweep)) is None else (groups, _parts(groups, sweep))

    return scope.lake.remember(("sweep", scope.conditions, sweep), work)


def _parts(groups: Groups, sweep: SweepChart) -> pl.DataFrame:
    """A row a figure, the largest first: its label `part`, its `group_ids` and `run_ids`, and its count of `points`."""
    keys = [key for key in groups.keys if key not in (*sweep.lines, "experiment")]
    table = groups.table.select("group_id", part=pl.Series(labels(groups.table, keys), dtype=pl.String))
    runs = table.join(groups.members.select("group_id", "run_id", x=sweep.x), "group_id", maintain_order="left")
    each = runs.group_by("part", maintain_order=True).agg(
        group_ids=pl.col("group_id").unique(), run_ids="run_id", points=pl.n_unique("x")
    )
    return each.sort(pl.col("points") > 1, pl.col("run_ids").list.len(), descending=True, maintain_order=True)


def named_parts(scope: Scope, found: dict[str, list[int]]) -> identity.Named:
    return identity.of_runs(scope.lake, list(found.values()))


def named_runs(scope: Scope, runs: pl.DataFrame) -> identity.Named:
    return identity.of_runs(scope.lake, [[run_id] for run_id in runs["run_id"]])


def sweeps(scope: Scope, choices: Choices, whole_report: bool = False) -> Iterator[FigureEntry]:
    charts, must = sweep_charts(scope), bool(choices.get("sweep"))
    for name in choices.each_of("sweep", list(charts)):
        if (swept := _swept(scope, chart := charts[name])) is None:
            continue
        groups, found = swept
        named = identity.of_runs(scope.lake, found["run_ids"].to_list())
        places = common.places(choices, "part", named, found["part"].to_list(), must)
        if whole_report and not choices.get("part"):  # a table of many settings has thousands of lone points
            places = ((found["points"] > 1) | (found.height <= _MOST_PARTS)).arg_true().head(_MOST_PARTS).to_list()
        heading = f"{title(chart.metric)} by {chart.x.replace('_', ' ')}"
        for place in places:
            part = None if (label := found["part"][place]) == "all runs" else label
            build = partial(_sweep, name, chart, named.names[place], groups, found["group_ids"][place], choices)
            yield FigureEntry(figure_name("sweep", name, part), f"{heading}: {part}" if part else heading, build)


def _sweep(name: str, sweep: SweepChart, part: str, every: Groups, group_ids: pl.Series, choices: Choices) -> Figure:
    groups = every.only(group_ids.to_list())
    keys = [key for key in groups.keys if key in (*sweep.lines, "experiment")]
    points, better = sweep_points(groups, sweep), groups.scope.lake.metric(sweep.metric).better
    best = pl.max("value") if better == "higher" else pl.min("value")
    ranks = points.group_by("group_id").agg(pl.len(), best.alias("best point" if better else "lowest point"))
    most = min(max(MAX_ROWS // max(ranks["len"], default=1), 1), MAX_SERIES)
    page = paging.most_telling(ranks.sort("group_id"), choices, "lines", ranks.columns[-1], better, most=most)
    lines = page.of(common.relabelled(groups.table, keys), "group_id").rows
    groups = groups.only(lines["group_id"].to_list()) if page.count > 1 else groups
    points = lines.select("group_id", "label").join(points, "group_id", maintain_order="right")
    table = common.numbered(points.rename({"x": sweep.x}).head(MAX_ROWS))
    notes = [f"The line has its first {MAX_ROWS:,} of {points.height:,} points."] * (points.height > MAX_ROWS)
    names = lines["label"].to_list()
    series = common.series_of(groups.scope, lines) if "device" in keys else Series.plain(names)
    axis = axis_for(sweep.metric, table["value"], choices.one_of("scale", SCALES), zero=True)
    varying = [key for key in keys if lines[key].n_unique() > 1]
    over = sweep.highest_over if sweep.highest_over in groups.members.columns else None
    columns = [*dict.fromkeys([*groups.keys, sweep.x, *([over] if over else [])])]
    figure = Figure(
        subtitle=common.sentences(
            f"{_WORDS[sweep.statistic]} of each configuration's values"
            + (f", then the highest over {over}." if over else "."),
            f"A line for each {', '.join(varying)}." if varying else "",
        ),
        draw=partial(draw.sweep, table, sweep.x, _AXES[sweep.x], series, axis),
        table=table,
        sql=common.grouped_sql(common.own_scope(groups), columns, f"{sweep.statistic}(value) AS value"),
        choices=choices.keeping("scale", sweep=name, part=part),
        metric=sweep.metric,
        notes=[*common.texts(groups.notices), *notes],
    )
    return page.on(figure)


def traces(scope: Scope, choices: Choices) -> Iterator[FigureEntry]:
    """A figure for each metric of a monitored run."""
    runs, held = monitors.monitored(scope), monitors.metrics(scope.lake)
    named, texts = named_runs(scope, runs), runs["label"].to_list()
    for place in common.places(choices, "run", named, texts):
        run, label = runs[place], texts[place]
        for metric in held[run["run_id"].item()]:
            if choices.get("metric") in (None, metric):
                build = partial(_trace, scope, run, metric, named.names[place], choices)
                yield FigureEntry(figure_name("trace", metric, label), f"{title(metric)} against time: {label}", build)


def _trace(scope: Scope, run: pl.DataFrame, metric: str, name: str, choices: Choices) -> Figure:
    chosen = Scope(
        scope.lake, "telemetry", conditions=(f"run_id = {run['run_id'].item()}", f"metric = {literal(metric)}")
    )
    sensors = monitors.sensors(chosen).with_columns(run_ids=run["run_id"].to_list())
    if sensors.height > MAX_SERIES:
        sensors = sensors.sort("max", descending=True, maintain_order=True)
    page = paging.in_order(sensors, choices, "sensors", "the highest peak first")
    table = common.numbered(page.rows)
    chosen = chosen.narrowed(one_of("sensor", table["sensor"]) if page.count > 1 else None)
    sql = monitors.traces_sql(chosen, min(MAX_ROWS // table.height // 2, 500))
    drawn = table.select("sensor", "row", label="sensor").join(scope.lake.frame(sql), "sensor", maintain_order="right")
    thinned = "Thinned to the lowest and highest of each stretch." if drawn.height < table["count"].sum() else ""
    energies = table.drop_nulls("energy_j").select("sensor", "energy_j", "covered_s").rows()
    remarks = [f"{rail} adds up to {readable('energy_j', j)} over {readable('t_s', s)}." for rail, j, s in energies]
    figure = Figure(
        subtitle=common.sentences("A line for each sensor, with a marker on its peak.", thinned),
        draw=partial(draw.traces, drawn, metric, Series.plain(table["sensor"].to_list())),
        table=table.drop("metric"),
        data=drawn.drop("label"),
        sql=sql,
        choices={"run": name, "metric": metric},
        metric=metric,
        remarks=remarks + (["One rail may include another, so do not add them up."] if len(remarks) > 1 else []),
        notes=common.run_caveats(run),
    )
    return page.on(figure)


KINDS = {
    "sweep": Kind(sweeps, ("sweep", "part", "scale"), partial(sweeps, whole_report=True)),
    "trace": Kind(traces, ("run", "metric")),
}
