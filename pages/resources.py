"""What training costs in time, memory and GPU, and what monitors read over time."""

import streamlit as st

from benchlake.analysis.resources.monitors import monitored
from benchlake.analysis.resources.sweeps import sweep_charts
from benchlake.analysis.units import title
from benchlake.charts.figures.resources import parts
from benchlake.pages.parts import figures, session, text, widgets

_TRAIN = "bench train --batch-size 8,16,32 --input-px 28,56 --accumulation 1,2,4"

st.title("Resources")
scope = session.scope()
charts = sweep_charts(scope)
found = {name: list(parts(scope, chart)) for name, chart in charts.items()}
watched = monitored(scope)["label"].to_list()
if not any(found.values()) and not watched:
    widgets.nothing("training sweep or monitor log", _TRAIN, "ingest tegrastats.log")

views = [name for name, held in (("Training", any(found.values())), ("Monitors", watched)) if held]
if (widgets.switch("Show", views, "show") if len(views) > 1 else views[0]) == "Monitors":
    figures.draw("trace", run=widgets.choose("Run", watched, "run", 640))
    st.stop()

for name, own in found.items():
    if own:
        label = f"{title(charts[name].metric)} of"
        figures.draw("sweep", sweep=name, part=widgets.choose(label, own, name, 640) if len(own) > 1 else own[0])
if missing := [f"{charts[name].metric} by {charts[name].x}" for name, own in found.items() if not own]:
    text.aside(f"No run gives {', or '.join(missing)}. `benchlake {_TRAIN}` measures them.")
