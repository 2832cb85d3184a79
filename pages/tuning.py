"""How tuning went, and the best configs."""

import json

import streamlit as st

from benchlake.analysis.tuning import ranking, search
from benchlake.analysis.tuning.objectives import OBJECTIVES
from benchlake.analysis.units import title
from benchlake.charts.draw.axes import SCALES
from benchlake.charts.figure import Choices
from benchlake.charts.figures.tuning import Tuning
from benchlake.charts.readable import ranked_trials
from benchlake.lake.quoting import one_of
from benchlake.pages.parts import figures, runs, session, text, widgets

st.title("Tuning")
trials = session.scope().of("trials")
if trials.runs.is_empty():
    widgets.nothing("tuning trials", "ingest PATH", "bench tvm matmul:128x128x128 --trials 32")

held = search.experiments(trials)
if not (logs := widgets.several("Tuning experiments", held, "logs", held[:1])):
    text.aside("Choose an experiment above.")
    st.stop()
with st.container(horizontal=True, vertical_alignment="bottom"):
    offered = search.objectives(trials.narrowed(one_of("experiment", logs)))
    objective = widgets.switch("Objective", {name: title(name) for name in offered}, "objective")
    scale = widgets.switch("Axis", SCALES, "scale")
choices = {"experiments": json.dumps(logs, ensure_ascii=False), "objective": objective, "scale": scale}
figures.draw("progress", **choices)

tuning = Tuning.of(trials, logs, Choices(choices))
text.heading(f"The best configs of each workload, by {title(objective)}", "At most five a workload.")
best = ranking.best(tuning.scope, OBJECTIVES[objective])
widgets.caveats(*(notice.text for notice in best.notices))
ranked = ranked_trials(best.table)
for place in widgets.table(ranked, "best", rows=10):
    runs.of_row(ranked, place)

st.divider()
searches = tuning.longest
place = widgets.one_of("Workload", tuning.named, searches["label"].to_list(), "workload", width=520)
chosen = searches.row(place, named=True)
text.aside(f"{chosen['workload'] or '?'} on {chosen['target'] or '?'}")
for kind in ("trials", "pareto", "knobs"):
    figures.draw(kind, workload=tuning.named.names[place], **choices)
