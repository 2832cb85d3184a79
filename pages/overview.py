"""What the lake holds, and what it has to say."""

from itertools import groupby

import streamlit as st

from benchlake.analysis import inventory
from benchlake.analysis.caveats import SYNTHETIC, caveats
from benchlake.analysis.findings import findings
from benchlake.pages.parts import session, text, widgets

_PAGES = {
    "variance": "Variance: how latencies spread",
    "compare": "Compare: which is faster",
    "choose": "Choose: which one to ship",
    "history": "History: which commit slowed it",
    "layers": "Layers: where the time goes",
    "scaling": "Scaling: cost at another size",
    "tuning": "Tuning: the best configs",
    "resources": "Resources: memory, GPU, power",
}

st.title("Overview")
scope = session.scope()
if scope.runs.is_empty():
    widgets.lacking("runs", "ingest PATH", "bench openvino relu_act", "demo --no-app")
    widgets.link("data", "Or upload logs on the Data page", icon="upload")
    st.stop()

held = inventory.experiments(scope)
totals = {"Experiments": held.height, "Models": scope.runs["model"].drop_nulls().n_unique()}
totals |= {name.capitalize(): int(held[name].sum()) for name in ("runs", "samples", "trials", "readings")}
with st.container(horizontal=True):
    for name, total in totals.items():
        st.metric(name, f"{total:,}")
with st.container(horizontal=True):
    for page, label in _PAGES.items():
        widgets.link(page, label)

text.heading("Experiments")
for place in widgets.table(held, "experiments", rows=8):
    with st.container(horizontal=True):
        text.plain("Show only this experiment in")
        for page in (*_PAGES, "data"):
            widgets.link(page, page.capitalize(), {"experiments": held["experiment"][place]})
text.notes(SYNTHETIC.text if SYNTHETIC in caveats(scope.runs) else "")

with st.spinner("Working out the findings"):
    found = scope.lake.remember(("findings", scope.conditions), lambda: list(findings(scope)))
for topic, own in groupby(found, lambda finding: finding.topic):
    text.heading(topic)
    for finding in own:
        sentence, way = st.columns([7, 1], vertical_alignment="top")
        with sentence, st.container(gap=None):
            text.plain(finding.text)
            text.aside(*(note.text for note in finding.notes))
        with way:
            widgets.link(finding.page, "Show", finding.choices)
if not found:
    text.aside(
        "There is no finding: no two devices compete on the same work, no series looks unsteady, and nothing failed."
    )
