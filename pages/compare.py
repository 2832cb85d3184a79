"""Which is faster, by how much, and how sure that is. The same sides give a paper's figure and table."""

import json
from functools import partial

import streamlit as st

from benchlake.analysis import inventory
from benchlake.analysis.sides import dimensions, side_named
from benchlake.analysis.statistics.comparing.variants import MOST_VARIANTS
from benchlake.analysis.statistics.verdicts import NOISE
from benchlake.charts.draw.axes import SCALES
from benchlake.charts.figure import Choices
from benchlake.charts.figures.sides import (
    ALL_OTHERS,
    NO_SIDES,
    short_names,
    usual_base,
    usual_dimension,
    usual_variants,
)
from benchlake.pages.parts import figures, layer_links, paper, session, text, url, widgets

_VIEWS = {"ratios": "Ratios", "paper": "For a paper"}
_STATISTICS = ("default", "mean", "median", "p90", "p95", "p99")
_HELP = "By default the mean, and for a time its p99 too."
_NOISE_HELP = "How much rounds are taken to vary where a side has only one."

st.title("Compare")
scope = session.scope()
metrics = inventory.metrics(scope)
if not metrics:
    widgets.nothing("measurements", "bench openvino big_dense --threads 1,2", "ingest before/ after/")

subject, chosen, settings = (st.container(horizontal=True, vertical_alignment="bottom") for _ in range(3))
with subject:
    metric = widgets.judged_metric(metrics, "stretch")
    values = scope.of("samples", metric)
    held = dimensions(values)
    linked = Choices({side: url.get(side) or "" for side in ("base", "new")})
    first = usual_dimension(values, linked) if held else None
    name = widgets.choose(
        "Sides differ in", list(held), "dimension", "stretch", None, first, resets=("base", "new", "variants")
    )
    for_paper = widgets.switch("Show", _VIEWS, "view") == "paper"
with settings:
    statistic = widgets.choose("Statistic", _STATISTICS, "statistic", 115, _HELP)
    choices = {"metric": metric, "threshold": widgets.threshold(metric), "warmup": widgets.warmup() or None}
    noise = widgets.number("Noise (%)", "noise", 100 * NOISE, 0.0, 1000.0, 1.0, help=_NOISE_HELP) / 100
    directed = scope.lake.metric(metric).better is not None
    better = "unknown" if directed else widgets.choose("Better is", ("unknown", "lower", "higher"), "better", 130)
    scale = widgets.switch("Scale", SCALES, "scale") if for_paper else None
sides = choices | {"dimension": name, "noise": noise, "statistic": None if statistic == "default" else statistic}
sides["better"] = None if better == "unknown" else better

if dimension := held.get(name):
    labels = dict(zip(dimension.values, short_names(dimension, list(dimension.values)), strict=True))
    alias = partial(side_named, values, name)  # a link may give a commit by another of its hashes
    usual = usual_base(dimension, [alias(url.get("new") or "")])
    with chosen:
        base = widgets.choose("Base", labels, "base", "stretch", None, usual, alias, ["variants"])
        others = {side: labels[side] for side in dimension.others(base)}
        if for_paper:
            usual_news = usual_variants(values, dimension, base, None if better == "unknown" else better)
            news = widgets.several("Variants", others, "variants", usual_news, MOST_VARIANTS)
        else:
            swap = st.container(width="content")
            others |= {ALL_OTHERS: ALL_OTHERS} if 1 < len(others) <= MOST_VARIANTS else {}
            new = widgets.choose("New", others, "new", "stretch", alias=alias)
            swapped = {"base": new, "new": base, "variants": None}
            swap.button(
                "Swap", icon=":material/swap_horiz:", on_click=url.change, args=(swapped,), disabled=new == ALL_OTHERS
            )
    if not for_paper:
        for figure, picked in figures.draw("ratios", base=base, new=new, **sides):
            layer_links.of_comparison(figure.table, picked, values.narrowed(dimension.condition(base)))
    elif news:
        sides |= {"base": base, "new": json.dumps(news)}
        if bars := figures.draw("speedup", scale=scale, **sides):  # else both would give the same reason
            paper.downloads(bars[0][0])
            for figure, _ in figures.draw("table", **sides):
                paper.downloads(figure)
    else:
        text.aside("Choose one variant or more to set against the base.")
else:
    text.aside(NO_SIDES)

if not for_paper:
    if directed:
        figures.draw("grid", dimension=name, **choices)
    figures.draw("tradeoff", **choices)
