"""How a metric's values spread, for one model and across models."""

import json

import polars as pl
import streamlit as st

from benchlake.analysis import inventory
from benchlake.analysis.families import families
from benchlake.charts.figures import common
from benchlake.charts.figures.across import MAX_MODELS
from benchlake.charts.figures.variance import BINS
from benchlake.metrics import metric as about
from benchlake.pages.parts import figures, session, text, widgets

st.title("Variance")
scope = session.scope()
metrics = inventory.metrics(scope)
if not metrics:
    widgets.nothing("measurements", "ingest PATH", "bench openvino relu_act big_dense")

with st.container(horizontal=True, vertical_alignment="bottom"):
    metric = widgets.choose("Metric", metrics, "metric", 190)
    values = scope.of("samples", metric)
    models = common.models(values)
    model = widgets.choose("Model", models, "model", 230, resets=["family"])
    scale = widgets.switch("Axis", common.VIOLIN_SCALES, "scale", "*relative* divides each violin by its own median.")
    warmup = widgets.warmup()
text.aside(about(metric).description or "")
choices = {"metric": metric, "scale": scale, "warmup": warmup or None}
figures.draw("violin", model=model, **choices)
own_runs = values.runs.filter(pl.col("model").eq_missing(common.model_value(model)))
if "samples" in own_runs["basis"]:
    bins = widgets.number("The histogram's bins", "bins", BINS, 2, 100, width=160)
    for kind in ("histogram", "ecdf", "order"):
        figures.draw(kind, model=model, bins=bins, **choices)
else:
    text.aside("These tools printed only summaries, so there is no distribution to draw.")

named = [name for name in models if name != common.NO_MODEL]
if len(named) > 1:
    st.divider()
    by_family = families(named)
    own = [family for family, members in by_family.items() if model in members]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        family = widgets.choose("Family", list(dict.fromkeys([*own, *by_family])), "family", 160, always=False)
        chosen = widgets.several("Or these models", named, "across", most=MAX_MODELS)
    figures.draw("across", family=family, models=json.dumps(chosen, ensure_ascii=False) if chosen else None, **choices)
