"""Which configuration do I ship?"""

import streamlit as st

from benchlake.analysis.choosing.wording import headline
from benchlake.analysis.scope import Scope
from benchlake.charts.figure import Choices
from benchlake.charts.figures.choosing import chosen, goals, numbers, standings
from benchlake.errors import UsageError
from benchlake.pages.parts import figures, runs, session, text, url, widgets

_STATISTICS = ("mean", "median", "p90", "p95", "p99")
_BUDGET = "latency_s.p99 <= 20ms, accuracy >= 75%"
_BUDGET_HELP = "Limits on metrics, parted by commas. Each may have a statistic and a unit."


def first_goal(scope: Scope, metrics: list[str]) -> str:
    """Throughputs that count different things cannot be ranked, but their times per sample can."""
    try:
        if not url.get("best"):
            chosen(scope, Choices({"best": metrics[0]}))
    except UsageError:
        return "time_per_sample_s"
    return metrics[0]


st.title("Choose")
scope = session.scope()
if not (metrics := goals(scope)):
    widgets.nothing("measurements to rank", "ingest PATH", "bench openvino relu_act --batch-size 1,4,16")

with st.container(horizontal=True, vertical_alignment="bottom"):
    best = widgets.choose("Best in", metrics, "best", default=first_goal(scope, metrics), resets=["statistic"])
    usual = "auto" if scope.lake.metric(best).is_quality else "mean"  # a training curve counts by its end
    statistic = widgets.choose("Statistic", list(dict.fromkeys([usual, *_STATISTICS])), "statistic", 120)
    budget = widgets.typed("Budget", "require", placeholder=_BUDGET, help=_BUDGET_HELP, width=420)
    warmup = widgets.warmup()
choices = {
    "best": best if statistic == usual else f"{best}.{statistic}",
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

# A chart, and the table under it, has only the configurations with both of its metrics.
every = widgets.fold("Every configuration", "every")
if every.open:
    with every:
        listed = numbers(found, standings(found))
        for place in widgets.table(listed, "every", found.best.metric.name, rows=12):
            runs.of_row(listed, place)
