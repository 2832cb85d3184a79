"""The sidebar: filters that every page shares, and the Live switch. All of them live in the URL."""

from collections.abc import Sequence

import streamlit as st

from benchlake.analysis import inventory
from benchlake.analysis.scope import Scope
from benchlake.errors import BenchlakeError
from benchlake.pages.parts import session, text

_POLL_S = 2


def show(page: str) -> None:
    _follow_link(page)
    shown = session.version()
    session.set_dialog_open(False)  # drawing the whole page closes any
    lake = session.lake()
    with st.sidebar:
        st.markdown("**benchlake**")
        # Plural keys leave `model` and `device` free for a page's own choice.
        columns = {
            name: _filter(name.capitalize(), inventory.distinct(lake, name), f"{name}s") for name in inventory.FILTERS
        }
        settings = inventory.settings(lake)
        chosen = _filter("Parameters", list(settings), "params")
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
    known = [settings[name] for name in chosen if name in settings]
    tests = [*inventory.condition(columns, known), *(["false"] if len(known) < len(chosen) else [])]
    scope = Scope(lake, "runs", conditions=(*tests, where or None))
    try:
        scope.runs  # noqa: B018 - a wrong condition stops the page here, with its name
    except BenchlakeError as error:
        raise BenchlakeError(f"The condition in the sidebar cannot be used. {error.cause}", error.remedy) from error
    st.session_state["scope"] = scope


def _follow_link(page: str) -> None:
    """The sidebar outlives a page, so its widgets would keep their values over those of the link that led here."""
    if st.session_state.setdefault("page shown", page) != page:
        st.session_state["page shown"] = page
        for name, values in in_url().items():
            if name != "live":
                st.session_state[name] = values[-1] if name == "where" else [value for value in values if value]


def _filter(label: str, options: Sequence[str], key: str) -> list[str]:
    """A chosen value that the lake lacks stays chosen. Dropped, it would widen the page's buttons to every run."""
    chosen = st.session_state[key] if key in st.session_state else filter(None, st.query_params.get_all(key))
    missing = sorted(set(chosen) - set(options))
    values = st.multiselect(label, [*options, *missing], key=key, placeholder="All", bind="query-params")
    text.notes(*(f"No run has {value}." for value in missing if value in values))
    return values


def in_url() -> dict[str, list[str]]:
    """The filters that are set, to carry along in a link to another page."""
    names = [*(f"{name}s" for name in inventory.FILTERS), "params", "where", "live"]
    return {name: st.query_params.get_all(name) for name in names if name in st.query_params}


@st.fragment(run_every=_POLL_S)
def _follow(shown: str) -> None:
    if session.version() != shown and not session.dialog_open():
        st.rerun()
