"""The view: every choice on a page, by its name in the URL. Controls read and write it only through here.

Streamlit's `bind="query-params"` leaves defaults out, and each write to `st.query_params` adds a step to the browser's
history. So a user's change is written there, once, and a script fills in the rest without adding a step.
"""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlencode

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.scriptrunner import get_script_run_ctx

from benchlake.analysis import inventory

View = dict[str, list[str]]
Values = str | Sequence[str] | None

# Plural keys leave `model` and `device` free for a page's own choice.
SHARED = (*(f"{name}s" for name in inventory.FILTERS), "params", "where", "live")
_SCRIPT = Path(__file__).with_name("url.js").read_text(encoding="utf-8")
_HIDDEN = '<style>.stElementContainer:has(#bl-url) {display: none}</style><i id="bl-url"></i>'
_IN_FLIGHT_S = 3


@dataclass
class _Tab:
    """What is kept for one tab of a browser. `query` is what Streamlit takes the URL to be."""

    page: str | None = None
    query: View = field(default_factory=dict)
    view: View = field(default_factory=dict)
    changes: View = field(default_factory=dict)
    outdated: list[tuple[float, View]] = field(default_factory=list)
    missing: dict[str, tuple[str, ...]] = field(default_factory=dict)
    version: str = ""
    adjusted: bool = False
    runs: int = 0
    script: DeltaGenerator | None = None


def begin(page: str, version: str) -> None:
    """Take up the URL that led here, or the user's changes. `version` is the lake's."""
    tab, context = _tab(), get_script_run_ctx()
    query = {name: st.query_params.get_all(name) for name in st.query_params}
    by_history = bool(context and context.is_history_navigation)
    # A click that also ends some typing is sent before the browser has heard of the typing's URL.
    late = any(query == old and time.monotonic() < until for until, old in tab.outdated)
    if tab.version != version:
        tab.adjusted = False
    if page != tab.page or by_history or (query != tab.query and not late and not tab.changes):
        # The navigation bar sends no query. Links, and URLs that were filled in, always have one.
        carried = shared() if page != tab.page and not query and not by_history else {}
        tab.view, tab.query, tab.outdated, tab.missing, tab.adjusted = {**query, **carried}, query, [], {}, False
    elif tab.changes or query != tab.query:
        tab.outdated = [*tab.outdated[-8:], (time.monotonic() + _IN_FLIGHT_S, query)]
        tab.view = {name: values for name, values in {**tab.view, **tab.changes}.items() if values}
        tab.query, tab.adjusted = dict(tab.view), True
        st.query_params.update(
            {n: tab.view.get(n, []) for n in {**tab.view, **query} if tab.view.get(n) != query.get(n)}
        )
    tab.page, tab.version, tab.changes, tab.runs, tab.script = page, version, {}, tab.runs + 1, st.empty()
    _fill_in(tab)


def page() -> str | None:
    """Its path in the URL, which for the overview is empty."""
    return _tab().page


def get(name: str) -> str | None:
    values = get_all(name)
    return values[-1] if values else None


def get_all(name: str) -> list[str]:
    return _tab().view.get(name, [])


def change(choices: Mapping[str, Values]) -> None:
    """Make choices for the user, in a callback or before `st.rerun`. Back undoes them. None restores the default."""
    _tab().changes.update({name: _listed(values) for name, values in choices.items()})


def keep(name: str, values: Values) -> None:
    """Record what a control shows, which adds no step to the history."""
    tab, listed = _tab(), _listed(values)
    if listed != tab.view.get(name, []):
        tab.view = {key: own for key, own in {**tab.view, name: listed}.items() if own}
        _fill_in(tab)


def is_missing(name: str, options: Sequence[str]) -> bool:
    """Whether a value that is no option was asked for. If the user's own change took it away, it was not."""
    tab = _tab()
    if tab.adjusted and tab.missing.get(name) != tuple(options):
        tab.missing.pop(name, None)
        return False
    tab.missing[name] = tuple(options)
    return True


def shared() -> View:
    """The sidebar's choices, which go along to another page."""
    tab = _tab()
    return {name: values for name, values in {**tab.view, **tab.changes}.items() if name in SHARED and values}


def _tab() -> _Tab:
    tab: _Tab = st.session_state.setdefault("browser tab", _Tab())
    return tab


def _listed(values: Values) -> list[str]:
    return [values] if isinstance(values, str) else list(values or ())


def _fill_in(tab: _Tab) -> None:
    """At each control, because nothing can be sent after `st.stop`. Percent-encoding keeps text out of the code."""
    queries = [urlencode(view, doseq=True) for view in (tab.query, tab.view)]
    if tab.script is not None:
        call = f"({_SCRIPT})(...{json.dumps([tab.page, *queries, tab.runs])})"
        tab.script.html(f"{_HIDDEN}<script>{call}</script>", unsafe_allow_javascript=True)
