"""The sidebar: filters that every page shares, and the Live switch. All of them live in the URL."""

import streamlit as st

from benchlake.analysis import inventory
from benchlake.analysis.scope import Scope
from benchlake.errors import BenchlakeError
from benchlake.pages.parts import session, text

_POLL_S = 2


def show() -> None:
    shown = session.version()
    lake = session.lake()
    with st.sidebar:
        st.markdown("**benchlake**")
        columns = {
            # Plural keys leave `model` and `device` free for a page's own choice.
            name: st.multiselect(
                name.capitalize(),
                inventory.distinct(lake, name),
                key=f"{name}s",
                placeholder="All",
                bind="query-params",
            )
            for name in inventory.FILTERS
        }
        settings = inventory.settings(lake)
        chosen = st.multiselect("Parameters", list(settings), key="params", placeholder="All", bind="query-params")
        where = st.text_input(
            "Condition",
            key="where",
            placeholder="batch_size >= 8",
            help="SQL on the columns of `runs`, and on parameters by their names.",
            bind="query-params",
        )
        if st.toggle("Live", key="live", help="Redraw whenever the lake changes.", bind="query-params"):
            _follow(shown)
        text.aside(f"Lake: {session.folder()}" + (" (read-only)" if session.read_only() else ""))
    scope = Scope(
        lake, "runs", conditions=(*inventory.condition(columns, [settings[name] for name in chosen]), where or None)
    )
    try:
        scope.runs  # noqa: B018 - a wrong condition stops the page here, with its name
    except BenchlakeError as error:
        raise BenchlakeError(f"The condition in the sidebar cannot be used. {error.cause}", error.remedy) from error
    st.session_state["scope"] = scope


def in_url() -> dict[str, list[str]]:
    """The filters that are set, to carry along in a link to another page."""
    names = [*(f"{name}s" for name in inventory.FILTERS), "params", "where", "live"]
    return {name: st.query_params.get_all(name) for name in names if name in st.query_params}


@st.fragment(run_every=_POLL_S)
def _follow(shown: str) -> None:
    if session.version() != shown:
        st.rerun()
