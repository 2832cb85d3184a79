"""Charts of a search: best so far, each trial, time against energy, and the knobs."""

import altair as alt
import polars as pl

from benchlake.analysis.naming import cut
from benchlake.charts.draw.axes import Axis, counter, tooltip
from benchlake.charts.draw.series import PICK, Series, dot, stroke
from benchlake.charts.figure import Drawing, Style

_TRIAL = [tooltip("iteration:Q", "trial"), tooltip("line:Q", "line in the log")]
_KNOBS = tooltip("knobs:N", "config")
_QUIET, _LOUD = "#8fa3c4", "#e5604d"


def progress(steps: pl.DataFrame, series: Series, axis: Axis, style: Style) -> Drawing:
    """`steps` has `label`, `iteration`, `best` and `improved`. A marker is a trial that improved on the best."""
    steps = steps.select("row", "label", "iteration", "line", "improved", best=axis.of("best"))
    base = alt.Chart().encode(counter("iteration", "Trial"), axis.channel(alt.Y, "best"))
    return alt.layer(
        base.mark_line(interpolate="step-after", strokeWidth=stroke(style)).encode(**series.lines(style)),
        base.transform_filter("datum.improved")
        .mark_point(filled=True, opacity=1, size=dot(style, 0.9))
        .encode(tooltip=[tooltip("label:N", "workload"), axis.tooltip("best"), *_TRIAL], **series.points(style))
        .add_params(PICK),
        data=steps,
    ).properties(width=style.width, height=style.height)


def trials(table: pl.DataFrame, column: str, axis: Axis, style: Style) -> Drawing:
    """`table` has a row a trial, with `near_best`."""
    series = Series(["trial", "within 5% of the best"], [_QUIET, _LOUD])
    label = pl.when("near_best").then(pl.lit(series.labels[1])).otherwise(pl.lit(series.labels[0]))
    points = table.select("row", "iteration", "line", knobs=_configs(table), value=axis.of(column), label=label)
    return (
        alt.Chart(points, width=style.width, height=style.height)
        .mark_point(filled=True, opacity=0.85, size=dot(style, 0.9))
        .encode(
            counter("iteration", "Trial"),
            axis.channel(alt.Y, "value"),
            tooltip=[axis.tooltip("value"), *_TRIAL, _KNOBS],
            **series.points(style),
        )
        .add_params(PICK)
    )


def pareto(table: pl.DataFrame, time: Axis, energy: Axis, style: Style) -> Drawing:
    """`table` has a row a trial, with `on_front`."""
    series = Series(["trial", "Pareto front"], [_QUIET, _LOUD])
    label = pl.when("on_front").then(pl.lit(series.labels[1])).otherwise(pl.lit(series.labels[0]))
    points = table.select(
        *("row", "iteration", "line", "on_front", "energy_domain"),
        knobs=_configs(table),
        time=time.of("mean_cost_s"),
        energy=energy.of("energy_j"),
        label=label,
    ).sort("on_front")
    base = alt.Chart().encode(time.channel(alt.X, "time"), energy.channel(alt.Y, "energy"))
    return alt.layer(
        base.transform_filter("datum.on_front")
        .mark_line(interpolate="step-after", color=_LOUD, strokeWidth=stroke(style))
        .encode(detail="energy_domain:N"),
        base.mark_point(filled=True, opacity=0.85, size=dot(style, 0.9))
        .encode(tooltip=[time.tooltip("time"), energy.tooltip("energy"), *_TRIAL, _KNOBS], **series.points(style))
        .add_params(PICK),
        data=points,
    ).properties(width=style.width, height=style.height)


def knobs(table: pl.DataFrame, axis: Axis, style: Style) -> Drawing:
    """`table` has a row for each `knob` and `setting`, the best first, with `best`, `median` and `worst`."""
    series = Series(["best", "median"], [_LOUD, "#4269d0"])
    values = table.select(
        "row", "knob", "setting", "trials", *(axis.of(n).alias(n) for n in ("best", "median", "worst"))
    )
    columns = max(int(style.width // (24 * style.font)), 1)
    names = 8 * style.font
    setting = alt.Y("setting:N", title=None, sort=alt.EncodingSortField("row", "min"), axis=alt.Axis(labelLimit=names))
    tips = [tooltip("knob:N", "knob"), tooltip("setting:N", "value"), tooltip("trials:Q", "trials")]
    base = alt.Chart().encode(setting, tooltip=tips + [axis.tooltip(n, n) for n in ("best", "median", "worst")])
    return (
        alt.layer(
            base.mark_rule(color=_QUIET, strokeWidth=stroke(style)).encode(
                axis.channel(alt.X, "worst", 4, narrow=True), x2="best:Q"
            ),
            base.transform_fold(["median", "best"], as_=["label", "value"])
            .mark_point(filled=True, opacity=1, size=dot(style))
            .encode(x="value:Q", **series.points(style))
            .add_params(PICK),
        )
        .properties(width=style.width / columns - names - style.font, height=alt.Step(style.font * 1.4))
        .facet(
            alt.Facet("knob:N", header=alt.Header(title=None, labelFontWeight="bold")),
            data=values,
            columns=columns,
            spacing=style.font,
        )
        .resolve_scale(y="independent")
    )


def _configs(table: pl.DataFrame) -> pl.Series:
    """As much of each as a tooltip has room for."""
    return pl.Series([config and cut(config, 200, head=1) for config in table["config"]], dtype=pl.String)
