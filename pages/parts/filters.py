"""The sidebar: filters that every page shares, and the Live switch. All of them live in the URL."""

from collections.abc import Sequence

import streamlit as st

from benchlake.analysis import inventory
from benchlake.analysis.scope import Scope
from benchlake.errors import BenchlakeError
from benchlake.pages.parts import controls, session, text, url

_POLL_S = 2
_WHERE_HELP = "SQL on the columns of `runs`, and on parameters by their names."


def show(page: str) -> None:
    shown = session.version()
    url.begin(page, shown)
    controls.begin()
    session.set_dialog_open(False)  # drawing the whole page closes any
    lake = session.lake()
    with st.sidebar:
        st.markdown("**benchlake**")
        columns = {
            name: _filter(name.capitalize(), inventory.distinct(lake, name), f"{name}s") for name in inventory.FILTERS
        }
        settings = inventory.settings(lake)
        chosen = _filter("Parameters", list(settings), "params")
        where = controls.typed("Condition", "where", placeholder="batch_size >= 8", help=_WHERE_HELP)
        if controls.toggle("Live", "live", help="Redraw whenever the lake changes."):
            _follow(shown)
        text.aside(f"Lake: {session.folder()}" + (" (read-only)" if session.read_only() else ""))
    known = [settings[name] for name in chosen if name in settings]
    tests = [*inventory.condition(columns, known), *(["false"] if len(known) < len(chosen) else [])]
    scope = Scope(lake, "runs", conditions=(*tests, where or None))
    try:
        scope.runs  # noqa: B018 - a wrong condition stops the page here, with its name
    except BenchlakeError as error:
        raise BenchlakeError(f"The condition in the sidebar cannot be used. {error.cause}", error.remedy) from error
    st.session_state["scope"] = scope


def _filter(label: str, options: Sequence[str], key: str) -> list[str]:
    """A chosen value that the lake lacks stays chosen. Dropped, it would widen the page's buttons to every run."""
    return controls.several(label, options, key, strict=True, placeholder="All")


@st.fragment(run_every=_POLL_S)
def _follow(shown: str) -> None:
    if session.version() != shown and not session.dialog_open():
        st.rerun()
