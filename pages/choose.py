"""Which configuration do I ship?"""

import streamlit as st

from benchlake.analysis.choosing.wording import headline
from benchlake.charts.figure import Choices
from benchlake.charts.figures.choosing import chosen, goals
from benchlake.pages.parts import figures, session, text, widgets

_BUDGET_HELP = "Limits on metrics, parted by commas. Each may have a statistic and a unit."

st.title("Choose")
scope = session.scope()
if not (metrics := goals(scope)):
    widgets.nothing("measurements to rank", "ingest PATH", "bench openvino relu_act --batch-size 1,4,16")

with st.container(horizontal=True, vertical_alignment="bottom"):
    best = widgets.choose("Best in", metrics, "best")
    statistic = widgets.choose("Statistic", ["mean", "median", "p90", "p95", "p99"], "statistic", 120)
    budget = st.text_input(
        "Budget",
        key="require",
        placeholder="latency_s.p99 <= 20ms, accuracy >= 75%",
        help=_BUDGET_HELP,
        width=420,
        bind="query-params",
    )
    warmup = st.number_input(
        "Warm-up", 0, 10**9, key="warmup", help="Calls to drop from each round.", width=120, bind="query-params"
    )
choices = {
    "best": best if statistic == "mean" else f"{best}.{statistic}",
    "require": budget,
    "warmup": str(warmup or ""),
}

with st.spinner("Ranking the configurations"):
    found = chosen(scope, Choices(choices))
if not (found.table["value"].is_not_null() & ~found.table["failed"]).any():
    text.notes(headline(found), *(notice.text for notice in found.notices))
    st.stop()
text.heading(headline(found))
figures.draw("choice", **choices)
