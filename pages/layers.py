"""Where does the time go, and in which layers do two runs differ?"""

import streamlit as st

from benchlake.analysis.layers.breakdown import BY
from benchlake.analysis.layers.profiles import clocks, profile_groups
from benchlake.charts.figures.layers import MOST_BARS, TOP
from benchlake.pages.parts import figures, session, widgets

_NOTHING, _AUTO = "(nothing)", "auto"
_CLOCK_HELP = "A host and its device run side by side, so their times are never added."
_SIDE_HELP = "SQL, as in the sidebar. With both filled in, they take the place of the two lists."

st.title("Layers")
profiled = session.scope().of("layers")
if profiled.runs.is_empty():
    widgets.nothing("profiles", "bench openvino big_dense_stacked3 --profile", "ingest onnxruntime_profile.json")

names = profile_groups(profiled).table["label"].to_list()
by_conditions = all(st.session_state.get(key, st.query_params.get(key)) for key in ("base", "new"))
choices: dict[str, object] = {}
with st.container(horizontal=True, vertical_alignment="bottom"):
    if not by_conditions:
        choices["profile"] = widgets.choose("Profile", names, "profile", 320)
        others = [name for name in names if name != choices["profile"]]
        if (against := widgets.choose("Against", [_NOTHING, *others], "against", 320)) != _NOTHING:
            choices["against"] = against
    choices["by"] = widgets.switch("By", BY, "by")
    if len(held := clocks(profiled)) > 1 and (clock := widgets.switch("Clock", [_AUTO, *held], "clock", _CLOCK_HELP)):
        choices["clock"] = None if clock == _AUTO else clock
    choices["top"] = st.number_input("Bars", 1, MOST_BARS, TOP, 5, key="top", width=130, bind="query-params")

with st.expander("Two sides by conditions", expanded=by_conditions):
    sides = {
        key: column.text_input(key.capitalize(), key=key, help=_SIDE_HELP, bind="query-params")
        for key, column in zip(("base", "new"), st.columns(2), strict=True)
    }

figures.draw("layers", **choices, **(sides if by_conditions else {}))
