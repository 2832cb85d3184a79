"""How a metric grows with parameters, and what it would be at a size that was not run."""

import polars as pl
import streamlit as st

from benchlake.analysis.fitting import swept
from benchlake.analysis.fitting.fit import WEIGHTS
from benchlake.charts.draw.axes import SCALES
from benchlake.charts.figure import Choices
from benchlake.charts.figures import scaling
from benchlake.pages.parts import figures, session, text, widgets

st.title("Scaling")
scope = session.scope()
metrics = swept.metrics(scope)
if not metrics:
    widgets.nothing(
        "sweep over a numeric parameter", "bench openvino big_dense --batch-size 1,2,4,8,16", "ingest perf_cache.dat"
    )

with st.container(horizontal=True, vertical_alignment="bottom"):
    metric = widgets.choose("Metric", metrics, "metric", 190)
    values = scope.of("samples", metric)
    parameters = swept.parameters(values)
    choices = {"metric": metric}
    if widgets.switch("Law", ("typed", "auto"), "law", "*auto* finds the terms.") == "auto":
        auto = st.multiselect(
            "Of", parameters, parameters[:2], key="auto", max_selections=2, width=260, bind="query-params"
        )
        choices["auto"] = ",".join(auto or parameters[:1])
    else:
        usual = swept.default_terms(values)
        typed = st.text_input(
            "Terms",
            placeholder=usual,
            key="terms",
            width=260,
            help="Such as `1, n*log2(n), n^(3/2)`.",
            bind="query-params",
        )
        choices["terms"] = typed or usual
    choices["weights"] = widgets.switch(
        "Weights", WEIGHTS, "weights", "*auto* takes *relative* where the noise grows with the value."
    )

fits = scaling.fits(values, Choices(choices))
if not fits.parameters or fits.groups.table.is_empty():
    text.problem(f"No run with {metric} has the parameters of these terms. These vary: {', '.join(parameters)}.")
    st.stop()
with st.container(horizontal=True, vertical_alignment="bottom"):
    fitted_first = fits.table.sort(pl.col("estimate").is_null(), maintain_order=True)["label"].unique(
        maintain_order=True
    )
    choices["series"] = widgets.choose("Series", fitted_first.to_list(), "series", 470)
    example = ", ".join(f"{name}={2 * max(fits.measured[name], default=1):g}" for name in fits.parameters)
    choices["predict"] = (
        st.text_input("Predict at", placeholder=example, key="predict", width=170, bind="query-params") or ""
    )
    choices["scale"] = widgets.switch("Axes", SCALES, "scale")

coefficients = fits.table.drop("group_id", *fits.groups.keys)
widgets.table(coefficients.filter(label=choices["series"]).drop("label"), "coefficients")
figures.draw("curves", **choices)
if len(fits.parameters) == 2:
    with st.container(horizontal=True):
        elevation = st.slider("Elevation", -90, 90, scaling.ELEVATION, key="elevation", width=260, bind="query-params")
        azimuth = st.slider("Azimuth", -180, 180, scaling.AZIMUTH, key="azimuth", width=260, bind="query-params")
    figures.draw("surface", elevation=elevation, azimuth=azimuth, **choices)
figures.draw("residuals", **choices)

if fits.groups.table.height > 1:
    text.heading("The coefficients of every series", f"In the stored unit of {metric}, with 95% intervals.")
    widgets.table(coefficients, "all coefficients", rows=12)
if shared := scaling.shared(scope):
    st.divider()
    figures.draw("share", series=widgets.choose("CPU+GPU series", shared.groups.table["label"].to_list(), "share", 560))
