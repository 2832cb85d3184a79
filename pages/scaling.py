"""How a metric grows with parameters, and what it would be at a size that was not run."""

import streamlit as st

from benchlake.analysis import identity
from benchlake.analysis.fitting import places, swept
from benchlake.analysis.fitting.fit import WEIGHTS
from benchlake.analysis.scope import Scope
from benchlake.charts.draw.axes import SCALES
from benchlake.charts.figure import Choices
from benchlake.charts.figures import common, laws, scaling
from benchlake.charts.figures.series_fit import SeriesFit
from benchlake.pages.parts import figures, session, text, url, widgets

_LAW = ("law", "auto", "terms")


def law_of(values: Scope) -> dict[str, str]:
    """The chosen `auto` or `terms`. A link with terms and no law is from when typed terms were the default."""
    url.keep("auto", [name.strip() for names in url.get_all("auto") for name in names.split(",")])  # as in a report
    usual = laws.sweep(values, Choices({"series": url.get("series") or ""}))
    first = "typed" if url.get("terms") or not (usual.choices.get("auto") or url.get("auto")) else "auto"
    parameters = swept.parameters(values)
    if widgets.switch("Law", ("auto", "typed"), "law", "*auto* finds the terms.", first) == "auto":
        names = widgets.several("Of", parameters, "auto", usual.fits.parameters, most=2, width=200)
        return {"auto": ",".join(names or usual.fits.parameters)}
    names = [name for name in url.get_all("auto") if name in parameters][:2] or usual.fits.parameters
    terms = url.get("terms") or laws.terms_to_edit(values, names, url.get("series"))
    help = "Such as `1, n*log2(n), n^(3/2)`."
    return {"terms": widgets.typed("Terms", "terms", terms, width=200, help=help) or terms}


def series_of(sweep: laws.Sweep) -> str:
    """A law in more parameters merges series. The link keeps its name, so the way back finds the same series."""
    asked = url.get("series")
    kept = sweep.find(asked) is not None and asked not in sweep.sizes["label"]
    label = widgets.series("Series", sweep.fits.groups, "series", "stretch", None if kept else sweep.first())
    if kept:
        url.keep("series", asked)
    return label


def place_of(sweep: laws.Sweep, group_id: int) -> str:
    usual = places.next_size(sweep.fits.measured.filter(group_id=group_id), sweep.fits.parameters)
    if asked := url.get("predict"):
        url.keep("predict", places.carried(sweep.fits.groups.scope, asked, usual))
    return widgets.typed("Predict at", "predict", places.spelt(usual), width=160)


def answer(fit: SeriesFit) -> list[str]:
    """The prediction, with what speaks against it, comes before the chart."""
    doubts = ("reason", "poor_fit", "failed_size", "no_prediction")
    if said := fit.prediction:
        text.heading(said[0], " ".join(said[1:]))
    widgets.caveats(*common.run_caveats(fit.fits.groups.members))
    widgets.caveats(*(notice.text for notice in fit.fits.warnings(fit.group_id) if notice.code in doubts))
    return said


st.title("Scaling")
scope = session.scope()
metrics = swept.metrics(scope)
if not metrics:
    widgets.nothing("sweep over a numeric parameter", "bench openvino big_dense --batch-size 1,2,4,8,16", "ingest PATH")

subject, law, top = (st.container(horizontal=place < 2, vertical_alignment="bottom") for place in range(3))
with subject:
    metric = widgets.choose("Metric", metrics, "metric", 180, default=laws.first_metric(scope), resets=_LAW)
values = scope.of("samples", metric)
with law:
    choices = {"metric": metric, **law_of(values)}
    predict = st.container(width=160)
    help = "*auto* takes *relative* where the noise grows with the value."
    choices["weights"] = widgets.choose("Weights", WEIGHTS, "weights", 104, help)

sweep = laws.sweep(values, Choices(choices))
if not sweep.fits.parameters or sweep.sizes.is_empty():
    text.problem(
        f"No run with {metric} has the parameters of this law. These vary: {', '.join(swept.parameters(values))}."
    )
    st.stop()
with subject:
    choices["series"] = series_of(sweep)
    choices["scale"] = widgets.choose("Axes", SCALES, "scale", 90)
group_id = sweep.sizes.filter(label=choices["series"])["group_id"].item()
with predict:
    place = place_of(sweep, group_id)
said: list[str] = []
with top, text.errors_in_words():  # a place that cannot be read leaves the figures as they are without one
    said = answer(SeriesFit.of(sweep.fits, group_id, Choices({"predict": place})))
    choices["predict"] = place

figures.draw("curves", None, said, **choices)
hidden = ("group_id", *sweep.fits.groups.keys)
if sweep.fits.laws[group_id].solution:
    text.heading("Coefficients", f"In the stored unit of {metric}, with 95% intervals.")
    widgets.table(sweep.fits.only(group_id).table.drop("label", *hidden), "coefficients", by=["term"])
if len(sweep.fits.parameters) == 2:
    surface = st.container()
    with st.container(horizontal=True):
        elevation = widgets.slider("Elevation", "elevation", scaling.ELEVATION, -90, 90, width=260)
        azimuth = widgets.slider("Azimuth", "azimuth", scaling.AZIMUTH, -180, 180, width=260)
    with surface:
        figures.draw("surface", elevation=elevation, azimuth=azimuth, **choices)
if sweep.fits.laws[group_id].solution:
    figures.draw("residuals", **choices)

if sweep.sizes.height > 1:
    text.heading("The coefficients of every series", f"In the stored unit of {metric}, with 95% intervals.")
    rows = common.with_runs(sweep.fits.table, sweep.fits.groups)
    named = identity.of_runs(scope.lake, rows["run_ids"].to_list(), rows["term"].fill_null("").to_list())
    widgets.table(rows.drop(hidden), "all coefficients", rows=12, by=named)
if shared := scaling.shared(scope):
    st.divider()
    figures.draw("share", series=widgets.series("CPU+GPU series", shared.fits.groups, "share", 560))
