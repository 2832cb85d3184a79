"""Relabelling and removing runs, taking that back, and saying which way a metric is better."""

from typing import Literal

import polars as pl
import streamlit as st

from benchlake.api.directions import metric
from benchlake.lake.change import UNDO_DAYS
from benchlake.lake.labels import RELABELLED_COLUMNS
from benchlake.lake.upkeep import edit, undo
from benchlake.pages.parts import session, text, widgets

_PARAMETER = "a parameter"
_DIRECTIONS: dict[Literal["higher", "lower", "auto"], str] = {
    "higher": "Better is higher",
    "lower": "Better is lower",
    "auto": "As its name says",
}


def buttons(run_ids: list[int], which: str) -> None:
    """`which` is our own words for the runs."""
    with st.container(horizontal=True):
        for verb, icon, dialog in (("Relabel", "label", _relabel), ("Remove", "delete", _remove)):
            if st.button(f"{verb} {which}", icon=f":material/{icon}:", disabled=not run_ids):
                session.set_dialog_open(True)  # not in the dialog, which may be drawn once more as it closes
                dialog(run_ids)


def last_edit() -> None:
    """Say once what the last button did."""
    text.plain(st.session_state.pop("edited", ""))


def changes() -> None:
    """The log, and a button that takes back its newest entry."""
    if not (logged := undo.log(session.folder()) if session.lake().manifest.version else []):
        return
    text.heading("Changes", f"Each can be undone for {UNDO_DAYS} days, the newest first. The times are in UTC.")
    st.dataframe(undo.as_frame(logged).drop("change_id"), hide_index=True, height="auto")
    # The key ties a click to the change that was shown, since another may have been made meanwhile.
    if not session.read_only() and st.button(
        "Undo the newest", icon=":material/undo:", key=f"undo {logged[0].change_id}"
    ):
        with text.errors_in_words():
            _done(f"Undone: {undo.undo(session.folder(), logged[0].change_id)}.")


def directions() -> None:
    """Which way each metric is better. A name tells that only for the usual ones."""
    table = metric(session.lake, None, None)
    if table.is_empty():
        return
    text.heading("Metrics", "Nothing is ranked or called faster by a metric whose better direction is unknown.")
    better = dict(table.sort(pl.col("better").is_not_null(), "metric").select("metric", "better").rows())
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = widgets.choose("Metric", list(better), "metric", 260)
        ways = {} if session.read_only() else _DIRECTIONS
        pressed = [way for way, label in ways.items() if st.button(label, key=f"better {way} {name}")]
    for way in pressed:
        with text.errors_in_words():
            metric(session.lake, name, way)
            st.rerun()
    text.plain(
        f"For {name}, {better[name]} is better." if better[name] else f"For {name}, neither way is known to be better."
    )


def remove_sources(source_ids: list[int]) -> None:
    """For sources without runs, which hold nothing to lose. Any other goes with its last run."""
    if st.button("Remove the selected sources that have no runs", icon=":material/delete:"):
        edit.remove_sources(session.folder(), source_ids)
        _done("Removed those sources.")


def _dismissed() -> None:
    session.set_dialog_open(False)


@st.dialog("Relabel", on_dismiss=_dismissed)
def _relabel(run_ids: list[int]) -> None:
    name = st.selectbox("Set", [*RELABELLED_COLUMNS, _PARAMETER])
    if name == _PARAMETER:
        name = "params." + st.text_input("Its name").strip()
    value = st.text_input("To", help="Leave it empty to unset the label.")
    if st.button(f"Relabel {_runs(run_ids)}", type="primary"):
        with text.errors_in_words():
            edit.relabel_runs(session.folder(), run_ids, edit.parse_changes({name: value.strip()}))
            _done(f"Relabelled {_runs(run_ids)}.")


@st.dialog("Remove", on_dismiss=_dismissed)
def _remove(run_ids: list[int]) -> None:
    st.write(
        f"This takes {_runs(run_ids)} out of the lake. It can be undone for {UNDO_DAYS} days. Your log files stay, "
        "but the lake may hold the only copy of what was measured or uploaded."
    )
    if st.button("Yes, remove", type="primary"):
        with text.errors_in_words():
            edit.remove(session.folder(), run_ids)
            _done(f"Removed {_runs(run_ids)}.")


def _done(message: str) -> None:
    st.session_state["edited"] = message
    st.rerun()


def _runs(run_ids: list[int]) -> str:
    return f"{len(run_ids):,} run{'' if len(run_ids) == 1 else 's'}"
