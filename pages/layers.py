"""Where does the time go, and in which layers do two runs differ?"""

import streamlit as st

from benchlake.analysis import identity
from benchlake.analysis.layers.breakdown import BY
from benchlake.analysis.layers.profiles import clocks, profile_groups
from benchlake.charts.figures.layers import MOST_BARS, TOP
from benchlake.pages.parts import figures, session, url, widgets

_AUTO = "auto"
_CLOCK_HELP = "A host and its device run side by side, so their times are never added."
_SIDE_HELP = "SQL, as in the sidebar. With both filled in, they take the place of the two lists."

st.title("Layers")
profiled = session.scope().of("layers")
if profiled.runs.is_empty():
    widgets.nothing("profiles", "bench openvino big_dense_stacked3 --profile", "ingest PATH")

groups = profile_groups(profiled)
labels, named = groups.table["label"].to_list(), identity.of_groups(groups)
by_conditions = bool(url.get("base") and url.get("new"))
choices: dict[str, object] = {}
with st.container(horizontal=True, vertical_alignment="bottom"):
    if not by_conditions:
        place = widgets.one_of("Profile", named, labels, "profile", width=320)
        choices["profile"] = labels[place]
        others = {name: label for name, label in zip(named.names, labels, strict=True) if label != labels[place]}
        against = widgets.choose("Against", {"none": "(nothing)", **others}, "against", 320, alias=named.current)
        choices["against"] = others.get(against)
    choices["by"] = widgets.switch("By", BY, "by")
    held = clocks(profiled)
    clock = widgets.switch("Clock", [_AUTO, *held * (len(held) > 1)], "clock", _CLOCK_HELP, always=False)
    choices["clock"] = None if clock == _AUTO else clock
    choices["top"] = widgets.number("Bars", "top", TOP, 1, MOST_BARS, 5)

with widgets.fold("Two sides by conditions", "sides", by_conditions), st.container(horizontal=True):
    sides = {key: widgets.typed(key.capitalize(), key, help=_SIDE_HELP) for key in ("base", "new")}

figures.draw("layers", **choices, **(sides if by_conditions else {}))
