"""Figures that set one thing against another."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from benchlake.analysis import contests, inventory
from benchlake.analysis.commits import abbreviated
from benchlake.analysis.naming import labels, shorten
from benchlake.analysis.scope import Scope
from benchlake.analysis.statistics.compare import compare
from benchlake.analysis.statistics.comparing.comparison import INTERNAL_COLUMNS, VARIANT, Comparison
from benchlake.analysis.statistics.comparing.experiments import ORIGINS
from benchlake.analysis.statistics.statistic import MEAN
from benchlake.analysis.statistics.verdicts import THRESHOLD
from benchlake.analysis.units import readable, title
from benchlake.charts.draw import comparisons as draw
from benchlake.charts.draw.axes import SCALES, axis_for
from benchlake.charts.figure import MAX_ROWS, Choices, Figure, figure_name, first_series
from benchlake.charts.figures import common
from benchlake.charts.kind import Kind
from benchlake.lake.quoting import one_of
from benchlake.notices import counted, joined

MAX_LINES = 60
ALL_OTHERS = "(all others)"
_REPEATS = (
    "Where a device's experiments disagree, rivals from one experiment meet first, and each experiment has its own "
    "best. Filter by experiment to leave the old ones out."
)
_ROUNDS = ("run_id", "round")


def ratios(scope: Scope, choices: Choices) -> Iterator[Figure]:
    for values in _metrics(scope, choices):
        dimensions = contests.dimensions(values)
        if not dimensions:
            choices.refuse(
                "metric",
                "There are no two sides: these runs have one experiment, device and host, and the same parameters.",
            )
            continue
        dimension = choices.one_of("dimension", list(dimensions))
        options = {str(value): value for value in dimensions[dimension]}
        asked = Choices({n: contests.side_named(values, dimension, choices.get(n) or "") for n in ("base", "new")})
        base = asked.one_of("base", list(options))
        others = [name for name in options if name != base]
        new = asked.one_of("new", [*others, base, ALL_OTHERS])
        chosen = [base, *(others if new == ALL_OTHERS else [new])]
        sides = [contests.side(dimension, options[name]) for name in chosen]
        settings: dict[str, Any] = {"threshold": _threshold(choices), "warmup": common.warmup(choices)}
        found = compare(values, sides[0], sides[1:], statistic=choices.get("statistic"), **settings)
        if not found.answered:
            choices.refuse("metric", joined(common.texts([*found.caveats[:1], *found.uncompared])))
            continue
        names = shorten([base, new]) if dimension == "experiment" else [abbreviated(base), abbreviated(new)]
        figure, keys = ratios_of(found), [key for key in found.keys if key != VARIANT]
        yield replace(
            figure,
            name=figure_name("ratios", values.metric, dimension, f"{base} {new}"),
            title=f"{_subject(found)}: {f'each {dimension}' if new == ALL_OTHERS else f'{dimension} {names[1]}'}"
            f" against {names[0]}",
            sql=common.grouped_sql(values.narrowed(" OR ".join(sides)), [dimension, *keys, *_ROUNDS]),
            choices=choices.keeping(
                "threshold", "warmup", "statistic", metric=values.metric, dimension=dimension, base=base, new=new
            ),
            metric=values.metric,
        )


def ratios_of(found: Comparison) -> Figure:
    """A comparison's rows, the worst first, and below them its geometric means."""
    table = found.worst_first
    means = found.geomeans.filter(pl.col("benchmarks") > 1)
    means = means.with_columns(label=pl.concat_str(pl.lit("Geometric mean"), "variant_name", separator=": "))
    means = means.with_columns(pl.col("label").str.strip_suffix(": "))
    if table["metric"].n_unique() > 1:
        table, means = (rows.with_columns(label=pl.format("{}: {}", "metric", "label")) for rows in (table, means))
    hidden = [name for name in (*INTERNAL_COLUMNS, *ORIGINS, "metric", *found.keys) if name != "run_ids"]
    table = common.numbered(table.drop(hidden, strict=False))
    drawn = table.drop_nulls("ratio")
    remarks = [found.headline, *common.texts(found.summary)]
    if lacking := table.height - drawn.height:
        remarks.append(f"The chart leaves out {counted(lacking, 'row')} with no ratio; the table says why.")
    left_out = [f"The chart has the worst {MAX_LINES} of {drawn.height:,} groups."] if drawn.height > MAX_LINES else []
    together = "The groups' intervals hold together at 95%" if drawn.height > 1 else "The interval is at 95%"
    return Figure(
        name="ratios",
        title=f"{_subject(found)}: new against base",
        subtitle=common.sentences(
            f"{'Worst first. ' * (drawn.height > 1)}{together}, and the band is ±{100 * found.threshold:g}%.",
            common.split_by(found.table, [key for key in found.keys if key != VARIANT]),
        ),
        draw=partial(draw.ratios, drawn.head(MAX_LINES), means.head(MAX_LINES), found.threshold),
        table=table.rename({"ci_low": "ratio_low", "ci_high": "ratio_high"}),
        sql="",
        choices={},
        remarks=remarks,
        notes=[*common.texts([*found.losses, *found.caveats, *found.uncompared]), *left_out],
    )


def _subject(found: Comparison) -> str:
    """Such as `Latency`, or `Latency (p99)`."""
    statistics = set(found.table["statistic"])
    which = f" ({statistics.pop()})" if len(statistics) == 1 and MEAN not in statistics else ""
    return ", ".join(map(title, found.table["metric"].unique(maintain_order=True))) + which


def grids(scope: Scope, choices: Choices) -> Iterator[Figure]:
    for values in _metrics(scope, choices):
        metric = values.metric or ""
        if scope.lake.metric(metric).better is None:
            choices.refuse("metric", f"Nothing is best in {metric}, as nobody has said which way it is better.")
            continue
        found = contests.contests(values, _threshold(choices))
        if found.table.is_empty():
            choices.refuse("metric", "No model was run in the same way on two devices or hosts.")
            continue
        table = common.numbered(common.with_runs(found.table, found.groups))
        table = table.select(
            "case", "rival", "standing", "times_best", "unit_mean", "ci_low", "ci_high", "flags", "row", "run_ids"
        )
        rivals, notes = first_series(table.select("rival").unique(maintain_order=True), "columns")
        cases = table["case"].unique(maintain_order=True)
        notes += [f"The chart has the first {MAX_LINES} of {cases.len():,} cases."] if cases.len() > MAX_LINES else []
        drawn = table.filter(pl.col("case").is_in(cases.head(MAX_LINES).to_list())).join(
            rivals, "rival", "semi", maintain_order="left"
        )
        texts = pl.Series([readable(metric, value) for value in drawn["unit_mean"]], dtype=pl.String)
        keys = found.groups.keys
        yield Figure(
            name=figure_name("grid", metric),
            title=f"{title(metric)}: the best for each model",
            subtitle=common.sentences(
                "Means."
                if set(found.table["statistic"]) == {MEAN}
                else "Means, or else a percentile that was printed.",
                "Green (*) is the best, and yellow too close (=) or too noisy (?) to call.",
                common.split_by(found.table, keys),
            ),
            draw=partial(draw.grid, drawn.with_columns(text=texts)),
            table=table,
            sql=common.grouped_sql(found.groups.scope, [*keys, *_ROUNDS]),
            choices=choices.keeping("threshold", metric=metric),
            metric=metric,
            remarks=[_REPEATS] if "experiment" in keys else [],
            notes=[*common.texts(found.groups.notices), *notes],
        )


def trade_offs(scope: Scope, choices: Choices) -> Iterator[Figure]:
    costs = [name for name in inventory.main_metrics(scope) if scope.lake.metric(name).is_cost]
    for values in _metrics(scope, choices):
        for cost in choices.each_of("cost", costs):
            metric = values.metric or ""
            if cost == metric or not (choices.get("metric") or scope.lake.metric(metric).is_speed):
                continue
            groups, table = contests.time_against_cost(values, cost)
            if table.is_empty():
                continue
            cases = pl.Series(labels(table, [*groups.keys, "domain"]), dtype=pl.String)
            table = common.numbered(
                common.relabelled(table.with_columns(case=cases), ["device", "domain"]).head(MAX_ROWS)
            )
            scale = choices.one_of("scale", SCALES)
            axes = axis_for(metric, table["time"], scale), axis_for(cost, table["cost"], scale)
            runs = inventory.runs(scope.lake, table["run_ids"].explode().to_list())
            yield Figure(
                name=figure_name("tradeoff", metric, cost),
                title=f"{title(metric)} against {title(cost).lower()}",
                subtitle=common.sentences(
                    "A point is a configuration's mean, or a tool's median.", common.split_by(table, groups.keys)
                ),
                draw=partial(draw.trade_off, table, common.series_of(scope, table), *axes),
                table=table.select("case", pl.col("time").alias(metric), pl.col("cost").alias(cost), "row", "run_ids"),
                sql=common.grouped_sql(
                    scope.of("samples").narrowed(one_of("metric", [metric, cost])), [*groups.keys, "metric"]
                ),
                choices=choices.keeping("scale", metric=metric, cost=cost),
                notes=list(dict.fromkeys([*common.texts(groups.notices), *common.run_caveats(runs)])),
            )


def _metrics(scope: Scope, choices: Choices) -> list[Scope]:
    held = inventory.metrics(scope)
    names = choices.each_of("metric", held) if choices.get("metric") else inventory.main_metrics(scope)
    return [scope.of("samples", name) for name in names]


def _threshold(choices: Choices) -> float:
    return choices.number("threshold", THRESHOLD, 0, 10)


KINDS = {
    "ratios": Kind(ratios, ("metric", "dimension", "base", "new", "statistic", "threshold", "warmup")),
    "grid": Kind(grids, ("metric", "threshold")),
    "tradeoff": Kind(trade_offs, ("metric", "cost", "scale")),
}
