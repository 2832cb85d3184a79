"""What training costs in time, memory and GPU, and what monitors read over time."""

import streamlit as st

from benchlake.analysis.resources.monitors import monitored
from benchlake.analysis.resources.sweeps import sweep_charts
from benchlake.analysis.units import title
from benchlake.charts.figures.resources import named_parts, named_runs, parts
from benchlake.pages.parts import figures, session, text, url, widgets

_TRAIN = "bench train --batch-size 8,16,32 --input-px 28,56 --accumulation 1,2,4"

st.title("Resources")
scope = session.scope()
charts = sweep_charts(scope)
found = {name: parts(scope, chart) for name, chart in charts.items()}
# A single point shows no sweep, so it is drawn only if there is nothing else, or a link asks for it.
swept = {name: parts(scope, chart, lone=False) for name, chart in charts.items()}
for name in charts if any(swept.values()) else ():
    if not (asked := url.get(name)) or asked in swept[name] or named_parts(scope, swept[name]).find(asked) is not None:
        found[name] = swept[name]
watched = monitored(scope)
if not any(found.values()) and watched.is_empty():
    widgets.nothing("training sweep or monitor log", _TRAIN, "ingest PATH")

views = [name for name, held in (("Training", any(found.values())), ("Monitors", watched.height)) if held]
if widgets.switch("Show", views, "show", always=False) == "Monitors":
    named = named_runs(scope, watched)
    figures.draw("trace", run=named.names[widgets.one_of("Run", named, watched["label"].to_list(), "run", width=640)])
    st.stop()

for name, own in found.items():
    if own:
        named = named_parts(scope, own)
        place = widgets.one_of(f"{title(charts[name].metric)} of", named, list(own), name, width=640, always=False)
        figures.draw("sweep", name, sweep=name, part=named.names[place])
if missing := [f"{charts[name].metric} by {charts[name].x}" for name, own in found.items() if not own]:
    text.aside(f"No sweep gives {', or '.join(missing)}.")
