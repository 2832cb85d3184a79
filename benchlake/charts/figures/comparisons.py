"""Figures that set one thing against another."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

import polars as pl

from benchlake.analysis import contests, inventory
from benchlake.analysis.groups import Groups
from benchlake.analysis.naming import labels
from benchlake.analysis.scope import Scope
from benchlake.analysis.scoreboard import ratio_at_zero
from benchlake.analysis.statistics.comparing.comparison import INTERNAL_COLUMNS, VARIANT, Comparison
from benchlake.analysis.statistics.comparing.experiments import ORIGINS
from benchlake.analysis.statistics.statistic import MEAN
from benchlake.analysis.statistics.verdicts import BETTER, WORSE, in_percent, is_worse
from benchlake.analysis.units import readable, title
from benchlake.charts import paging
from benchlake.charts.draw import comparisons as draw
from benchlake.charts.draw.axes import SCALES, axis_for
from benchlake.charts.figure import MAX_ROWS, Choices, Figure, figure_name
from benchlake.charts.figures import common, paper_table, speedups
from benchlake.charts.figures.sides import ALL_OTHERS, SETTINGS, Sides, advised, chosen_sides, metrics
from benchlake.charts.figures.tiles import Names, tile
from benchlake.charts.kind import FigureEntry, Kind
from benchlake.lake.quoting import one_of
from benchlake.notices import Notice, counted, some

MAX_LINES = 60
_MOST_RIVALS = 12  # more would leave no room for their values
_REPEATS = (
    "Where a rival's experiments disagree, rivals from one experiment meet first, and each experiment has its own "
    "best. Filter by experiment to leave the old ones out."
)


def ratios(scope: Scope, choices: Choices, unasked: bool = False) -> Iterator[FigureEntry]:
    for sides in chosen_sides(scope, choices, unasked=unasked):
        board, dimension = sides.board, sides.dimension.name
        base, *news = board.sides
        new = f"each {dimension}" if sides.new == ALL_OTHERS else f"{dimension} {some(news)}"
        which = f" ({board.statistic})" if board.statistic not in (None, MEAN) else ""
        name = figure_name("ratios", sides.values.metric, dimension, f"{sides.base} {sides.new}")
        name = sides.named(name, with_sides=False)
        yield FigureEntry(name, f"{board.metric.title}{which}: {new} against {base}", partial(_ratios, sides))


def _ratios(sides: Sides) -> Figure:
    found = sides.board.against(sides.board.base)
    figure = ratios_of(found, sides.choices, advised)
    return replace(
        figure,
        sql=sides.sql([key for key in found.keys if key != VARIANT]),
        choices={**sides.kept(), **figure.choices},
        metric=sides.values.metric,
    )


def ratios_of(found: Comparison, choices: Choices, worded: Callable[[list[Notice]], Iterable[Notice]] = list) -> Figure:
    """A comparison's rows, the worst first, and below them its geometric means."""
    one_sided = pl.any_horizontal(pl.col("base_mean", "new_mean").is_null())
    table = found.worst_first.sort(one_sided, maintain_order=True)
    means = found.geomeans.filter(pl.col("benchmarks") > 1)
    means = means.with_columns(label=pl.concat_str(pl.lit("Geometric mean"), "variant_name", separator=": "))
    means = means.with_columns(pl.col("label").str.strip_suffix(": "))
    if table["metric"].n_unique() > 1:
        table, means = (rows.with_columns(label=pl.format("{}: {}", "metric", "label")) for rows in (table, means))
    hidden = [name for name in (*INTERNAL_COLUMNS, *ORIGINS, *found.keys) if name != "run_ids"]
    table = common.numbered(table.drop(hidden, strict=False))
    valued = table.with_columns(ratio=pl.coalesce("ratio", ratio_at_zero("base_mean", "new_mean"))).drop_nulls("ratio")
    table, valued = table.drop("metric"), valued.drop("metric")
    sure = pl.col("verdict").is_in([*WORSE, *BETTER]).fill_null(False) | is_worse("tail_verdict")
    telling = valued.sort(sure, pl.col("ratio").log().abs(), descending=True, maintain_order=True)
    page = paging.in_order(telling, choices, "groups", "the surest large changes first", MAX_LINES)
    drawn, means = page.rows.sort("row"), means.select("label", "ratio", "ci_low", "ci_high", "verdict")
    alike = _alike(found)
    for setting in alike:
        drawn = drawn.with_columns(pl.col("label").str.replace(f", {setting}", "", literal=True))
    remarks = [found.headline, *common.texts(found.summary)]
    if lacking := table.height - valued.height:
        remarks.append(f"The chart leaves out {counted(lacking, 'row')} with no ratio; the table says why.")
    together = "The groups' intervals hold together at 95%" if valued.height > 1 else "The interval is at 95%"
    statistics = set(drawn["statistic"]) - {MEAN}
    band = min(found.thresholds.values())
    named = {"ci_low": "ratio_low", "ci_high": "ratio_high"}
    notices = [*found.losses, *found.caveats, *found.uncompared]
    figure = Figure(
        name="ratios",
        title=f"{_subject(found)}: new against base",
        subtitle=common.sentences(
            f"{'Worst first. ' * (drawn.height > 1)}{together}, and the band is ±{in_percent(band)}.",
            f"Ratios of the {statistics.pop()}." if drawn["statistic"].n_unique() == len(statistics) == 1 else "",
            common.split_by(found.table, [key for key in found.keys if key != VARIANT]),
            f"Every line has {', '.join(alike)}." * bool(alike),
        ),
        draw=partial(draw.ratios, drawn, means, band),
        table=table.rename(named),
        data=pl.concat([drawn, means], how="diagonal").rename(named),
        sql="",
        choices={},
        remarks=remarks,
        notes=common.texts(worded(notices)),
    )
    return page.on(figure)


def _alike(found: Comparison) -> list[str]:
    """The settings that are in every line's label only because rows without a ratio have others."""
    rows = found.table.drop_nulls("ratio")
    same = [f"{key}={rows[key][0]}" for key in found.keys if rows.height > 1 and rows[key].n_unique() == 1]
    return [setting for setting in same if rows["label"].str.contains(f", {setting}", literal=True).all()]


def _subject(found: Comparison) -> str:
    """Such as `Latency`, or `Latency (p99)`."""
    statistics = set(found.table["statistic"])
    which = f" ({statistics.pop()})" if len(statistics) == 1 and MEAN not in statistics else ""
    return ", ".join(map(title, found.table["metric"].unique(maintain_order=True))) + which


def grids(scope: Scope, choices: Choices) -> Iterator[Figure]:
    return KINDS["grid"].figures(scope, choices)


def _grids(scope: Scope, choices: Choices) -> Iterator[FigureEntry]:
    for values in metrics(scope, choices):
        metric = values.metric or ""
        if scope.lake.metric(metric).better is None:
            choices.refuse("metric", f"Nothing is best in {metric}, as nobody has said which way it is better.")
            continue
        held = [found for found in contests.contests(values, common.threshold(choices)) if found.table.height]
        if not held:
            choices.refuse("metric", "No two devices, hosts, tools or variants did the same work.")
        wanted = choices.get("dimension")
        for found in [own for own in held if own.dimension == wanted] or held[: 1 if wanted else None]:
            name = figure_name("grid", metric, None if found is held[0] else found.dimension)
            which = {"device": "for each model", "host": "for each model", "model": "model"}.get(found.dimension)
            words = f"{title(metric)}: the best {which or f'{found.dimension} for each model'}"
            yield FigureEntry(name, words, partial(_grid, found, metric, choices))


def _grid(found: contests.Contests, metric: str, choices: Choices) -> Figure:
    table = common.with_runs(found.table, found.groups)
    table = table.select(
        "case", "rival", "standing", "times_best", "unit_mean", "ci_low", "ci_high", "flags", "run_ids"
    )
    leads = table.group_by("rival", maintain_order=True).agg(
        wins=(pl.col("standing") == "wins").sum(), behind=-pl.mean("times_best")
    )
    gaps = table.group_by("case", maintain_order=True).agg(pl.max("times_best"))
    rivals, cases = (
        rows.sort(rows.columns[1:], descending=True, nulls_last=True, maintain_order=True).to_series().to_list()
        for rows in (leads, gaps)
    )
    page = tile(
        table,
        choices,
        Names("rival", rivals, "those with most wins first", _MOST_RIVALS),
        Names("case", cases, "the widest gaps first", MAX_LINES),
    )
    table, keys = common.numbered(page.rows), found.groups.keys
    texts = pl.Series([readable(metric, value) for value in table["unit_mean"]], dtype=pl.String)
    figure = Figure(
        subtitle=common.sentences(
            "Means."
            if set(found.table["statistic"]) == {MEAN}
            else "Means, or else a printed percentile or a curve's end.",
            "Green (best or *) wins, and yellow is too close (tie or =) or too noisy (?) to call.",
            common.split_by(found.table, keys),
        ),
        draw=partial(
            draw.grid, table.with_columns(pl.col("rival").str.strip_prefix(f"{found.dimension}="), text=texts)
        ),
        table=table,
        sql=common.grouped_sql(found.groups.scope, [*keys, "run_id", "round"]),
        choices=choices.keeping("threshold", metric=metric, dimension=found.dimension),
        metric=metric,
        remarks=[_REPEATS] if "experiment" in keys else [],
        notes=common.texts(found.groups.notices),
    )
    return page.on(figure)


def trade_offs(scope: Scope, choices: Choices) -> Iterator[FigureEntry]:
    costs = [name for name in inventory.main_metrics(scope) if scope.lake.metric(name).is_cost]
    for values in metrics(scope, choices):
        for cost in choices.each_of("cost", costs):
            metric = values.metric or ""
            if cost == metric or not (choices.get("metric") or scope.lake.metric(metric).is_speed):
                continue
            if values.runs.join(scope.of("samples", cost).runs, "experiment", how="semi").is_empty():
                continue
            groups, table = contests.time_against_cost(values, cost)
            if table.height > (len(costs) > 1 and not choices.get("cost")):  # one point shows no trade
                name, words = figure_name("tradeoff", metric, cost), f"{title(metric)} against {title(cost).lower()}"
                yield FigureEntry(name, words, partial(_trade_off, scope, groups, table, cost, choices))


def _trade_off(scope: Scope, groups: Groups, table: pl.DataFrame, cost: str, choices: Choices) -> Figure:
    metric = groups.scope.metric or ""
    cases = pl.Series(labels(table, [*groups.keys, "domain"]), dtype=pl.String)
    table = common.relabelled(table.with_columns(case=cases), ["device", "domain"])
    page = paging.most_telling(table, choices, "points", "time", scope.lake.metric(metric).better, most=MAX_ROWS)
    table, scale = common.numbered(page.rows), choices.one_of("scale", SCALES)
    # An axis of one value would have no length, so it starts from 0.
    time_axis = axis_for(metric, table["time"], scale, zero=table["time"].n_unique() == 1)
    cost_axis = axis_for(cost, table["cost"], scale, zero=table["cost"].n_unique() == 1)
    runs = inventory.runs(scope.lake, table["run_ids"].explode().to_list())
    figure = Figure(
        subtitle=common.sentences(
            "A point is a configuration's mean, or a tool's median.", common.split_by(table, groups.keys)
        ),
        draw=partial(draw.trade_off, table, common.series_of(scope, table), time_axis, cost_axis),
        table=table.select("case", "label", pl.col("time").alias(metric), pl.col("cost").alias(cost), "row", "run_ids"),
        sql=common.grouped_sql(
            scope.of("samples").narrowed(one_of("metric", [metric, cost])), [*groups.keys, "metric"]
        ),
        choices=choices.keeping("scale", metric=metric, cost=cost),
        notes=list(dict.fromkeys([*common.texts(groups.notices), *common.run_caveats(runs)])),
    )
    return page.on(figure)


KINDS = {
    "ratios": Kind(ratios, SETTINGS, partial(ratios, unasked=True), SETTINGS),
    **speedups.KINDS,
    **paper_table.KINDS,
    "grid": Kind(_grids, ("metric", "dimension", "threshold")),
    "tradeoff": Kind(trade_offs, ("metric", "cost", "scale")),
}
