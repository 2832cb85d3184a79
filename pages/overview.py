"""The few findings that matter most. The others, and what the lake holds, are folded away and cost nothing."""

import streamlit as st

from benchlake.analysis import inventory
from benchlake.analysis.findings import findings, why_none
from benchlake.analysis.findings.footnotes import Footnotes
from benchlake.charts.headlines import headlines
from benchlake.pages.parts import findings as show
from benchlake.pages.parts import session, text, upload, widgets

_PAGES = ("compare", "choose", "tuning", "variance", "history", "layers", "scaling", "resources", "data")

st.title("Overview")
scope = session.scope()
if scope.runs.is_empty():
    if scope.lake.frame("FROM stored.runs LIMIT 1").is_empty() and not session.read_only():
        text.plain("Drop your benchmark logs here, and this page will say what wins, what got slower and what failed.")
        upload.form()
    widgets.nothing("runs", "ingest PATH", "bench openvino relu_act", "demo --no-app")

upload.outcome()
notes, first_screen, count = Footnotes(), st.container(key="headlines", gap=None), 0
with st.spinner("Working out the findings"), first_screen:
    for count, headline in enumerate(headlines(scope), 1):
        show.headline(headline, count, notes)
    show.footnotes(notes)
    if not count:
        text.aside("Nothing stands out. The menus above lead to every chart of these runs.")

with (more := widgets.fold("All findings", "findings")):
    if more.open:
        with st.spinner("Asking every metric"):
            found = list(findings(scope))
        show.listed(found, notes)
        show.footnotes(notes)
        if not found:
            text.aside(why_none(scope).text)

with (holdings := widgets.fold("Experiments and totals", "contents")):
    if holdings.open:
        held = inventory.experiments(scope)
        totals = {"Experiments": held.height, "Models": scope.runs["model"].drop_nulls().n_unique()}
        totals |= {name.capitalize(): int(held[name].sum()) for name in ("runs", "samples", "trials", "readings")}
        with st.container(horizontal=True):
            for name, total in totals.items():
                st.metric(name, f"{total:,}")
        for place in widgets.table(held, "experiments", rows=8, by=("experiment",)):
            with st.container(horizontal=True):
                text.plain("Show only this experiment in")
                for page in _PAGES:
                    widgets.link(page, page.capitalize(), {"experiments": held["experiment"][place]})
