"""A link with `chart=KIND` opens at the first chart of that kind, however far down its page that is."""

import json
import re

import streamlit as st

from benchlake.pages.parts import url

# Charts above it grow as they load, so it is held in view for a while, or until the user acts.
_SCRIPT = """(kind, visit) => {
    if (window.benchlakeVisit === visit) return;
    window.benchlakeVisit = visit;
    let ticks = 0;
    const timer = setInterval(() => {
        const chart = document.querySelector(`[class*="st-key-chart-${kind}"]`);
        chart?.scrollIntoView({block: "start"});
        if ((ticks += chart ? 1 : 0.1) > 30) clearInterval(timer);
    }, 100);
    const stop = () => clearInterval(timer);
    for (const name of ["wheel", "pointerdown", "keydown", "popstate"]) addEventListener(name, stop, {once: true});
}"""


def to_linked_chart() -> None:
    """Only on arrival: a page that jumped at each change of a control could not be used."""
    kind, last = url.get("chart") or "", st.session_state.get("linked chart", (None, "", 0))
    visit = last[2] + ((url.page(), kind) != last[:2])
    st.session_state["linked chart"] = (url.page(), kind, visit)
    if re.fullmatch("[a-z]+", kind):
        st.html(f"<script>({_SCRIPT})(...{json.dumps([kind, visit])})</script>", unsafe_allow_javascript=True)
