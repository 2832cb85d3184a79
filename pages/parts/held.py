"""Controls of an upload's preview. The upload holds their values, since a URL cannot hold its files."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from benchlake.errors import BenchlakeError
from benchlake.pages.parts import text

_ERROR = "refused correction"


def held(key: str, value: object, choose: Callable[[Any], None]) -> dict[str, Any]:
    """The `key` and `on_change` of a control that shows `value`. If `choose` refuses another, it goes back."""

    def on_change() -> None:
        try:
            choose(st.session_state[key])
        except BenchlakeError as error:
            st.session_state[_ERROR] = error.text

    # An empty one is left alone, since a value that is sent may arrive after the user has begun to type.
    if (st.session_state.get(key) or None) != (value or None):
        st.session_state[key] = value
    return {"key": key, "on_change": on_change}


def has_error() -> bool:
    return _ERROR in st.session_state


def show_error() -> None:
    text.problem(st.session_state.pop(_ERROR, ""))
