"""A new tab gets the rest of its page only once it has the first chart.

A browser that is sent a whole page loads the code of every kind of element, and builds every table, button and chart,
before it paints any chart. Streamlit hears from a browser only by running the page again, so a route of ours listens.
"""

import secrets
from threading import Event
from weakref import WeakValueDictionary

import streamlit as st
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

_PATIENCE_S = 2  # for a browser that is slow, or whose word does not arrive
_KEY = "first chart"
# It speaks as soon as the chart has its place, so that the server prepares the rest while the browser draws.
_SCRIPT = """(address) => {
    const look = () => {
        if (!document.querySelector(".stVegaLiteChart")) return;
        observer.disconnect();
        fetch(address, {method: "POST"});
    };
    const observer = new MutationObserver(look);
    observer.observe(document.body, {childList: true, subtree: true});
    look();
}"""
_awaited: WeakValueDictionary[str, Event] = WeakValueDictionary()


def begin() -> None:
    """Only a tab's first run waits, and not if no browser asked for it, or if its link is to a chart further down."""
    place, is_new = st.empty(), _KEY not in st.session_state
    st.session_state[_KEY] = None
    if is_new and st.context.url and "chart" not in st.query_params:
        token = secrets.token_hex()
        st.session_state[_KEY] = _awaited[token] = Event()
        script = f'<i id="bl-first-chart"></i><script>({_SCRIPT})("first-chart/{token}")</script>'
        place.html(script, unsafe_allow_javascript=True)


def wait() -> None:
    """Call it after each chart."""
    if arrived := st.session_state.get(_KEY):
        st.session_state[_KEY] = None
        arrived.wait(_PATIENCE_S)


async def _hear(request: Request) -> Response:
    if arrived := _awaited.get(request.path_params["token"]):
        arrived.set()
    return Response(status_code=204)


# The address is relative to the page, which may lie below a `server.baseUrlPath`.
ROUTE = Route("/{folder:path}first-chart/{token}", _hear, methods=["POST"])
