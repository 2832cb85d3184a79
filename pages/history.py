"""When did it get slower, and which commit did it?"""

import streamlit as st

from benchlake.analysis import inventory
from benchlake.analysis.history import names, wording
from benchlake.analysis.history.reach import metrics_with_history
from benchlake.analysis.history.sides import sides
from benchlake.charts.figure import Choices
from benchlake.charts.figures.history import chosen_history, models, most_telling
from benchlake.charts.history_table import changes_table
from benchlake.pages.parts import figures, layer_links, session, text, url, widgets
from benchlake.pages.parts.selection import Selection

_AT_ONCE = 5  # changes that are drawn
_REPO_HELP = "The git repository that orders the commits. By default, the folder that the app was started in."
_EXAMPLES = ("ingest PATH", "ingest PATH --param commit=HASH")

st.title("History")
scope = session.scope()
long_enough = metrics_with_history(scope)
metrics = sorted(inventory.metrics(scope), key=lambda name: name not in long_enough)
if not metrics:
    widgets.nothing("measurements", *_EXAMPLES)

with st.container(horizontal=True, vertical_alignment="bottom"):
    metric = widgets.judged_metric(metrics, 190)
    choices = {"metric": metric, "threshold": str(widgets.threshold(metric))}
    # Whoever may not change the lake may not look into the server's other folders either.
    if session.read_only():
        url.keep("repo", None)
    elif repo := widgets.typed("Repository", "repo", help=_REPO_HELP, width=320):
        choices["repo"] = repo

with st.spinner("Looking for changes"):
    found = chosen_history(scope.of("samples", metric), Choices(choices))
    if found.errors:
        widgets.nothing("runs of this metric with commits or dates", *_EXAMPLES)
    events = wording.events(found)

text.heading(found.headline)
widgets.caveats(*(notice.text for notice in found.notices if notice.level == "warning"))
text.aside(*(notice.text for notice in found.notices if notice.level == "info"))
named = names.of_changes(found, events)
if (asked := url.get("change")) and (place := names.place_of(named, asked)) is not None:
    url.keep("change", named.names[place])
selection = Selection(changes_table(found), "change", named)
if events:
    selection.table(rows=8)
    if len(events) > _AT_ONCE and not selection.places:
        text.aside(f"The worst {_AT_ONCE} are drawn below. Select a row to draw that one.")
    for place in selection.places or range(min(len(events), _AT_ONCE)):
        st.divider()
        figures.draw("change", named.names[place], change=named.names[place], **choices)
        if pair := sides(found, events[place]):
            widgets.link("compare", "Compare this pair", pair)
        at, run_ids = events[place].typical["at"], found.last_runs["run_id"]
        layer_links.between([run_ids[at - 1]], [run_ids[at]])

st.divider()
model = widgets.choose("Model", models(found), "model", 320, default=most_telling(found))
figures.draw("history", model=model, **choices)
