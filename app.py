"""The web app's entry: navigation and the shared filters. `benchlake app` serves it."""

from pathlib import Path

import streamlit as st
from streamlit import net_util

from benchlake.pages.parts import first_chart

# To judge a request from another origin, Streamlit would ask a public server for this machine's address.
vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)

# Each menu is a question. With more of them, or with icons, they would not fit the bar at 1024 px.
MENUS = {
    "": {"overview": "Overview"},
    "Which is best?": {
        "compare": "Compare: which is faster",
        "choose": "Choose: which one to ship",
        "tuning": "Tuning: the best configs",
    },
    "Is it steady?": {
        "variance": "Variance: how values spread",
        "history": "History: which commit slowed it",
    },
    "What does it cost?": {
        "layers": "Layers: where the time goes",
        "scaling": "Scaling: the cost of another size",
        "resources": "Resources: memory, GPU and power",
    },
    "Data": {
        "data": "Data: uploads, sources and runs",
        "sql": "SQL: any other question",
    },
}
PAGES = tuple(name for menu in MENUS.values() for name in menu)
_SIDEBAR_PX = 250


def main() -> None:
    from benchlake.pages.parts import filters, scrolling, text

    folder = Path(__file__).resolve().with_name("pages")
    # A Material icon here would be fetched from the web.
    st.set_page_config(page_icon="🌊", layout="wide", initial_sidebar_state=_SIDEBAR_PX)
    menus = {
        question: [st.Page(folder / f"{name}.py", title=title) for name, title in menu.items()]
        for question, menu in MENUS.items()
    }
    page = st.navigation(menus, position="top")
    st.html(folder / "parts" / "style.css")
    with text.errors_in_words():
        filters.show(page.url_path)
        first_chart.begin()
        page.run()
        scrolling.to_linked_chart()


# With a script as the entry, the `pages/` folder would take over from `st.navigation` until someone opened `/`.
app = st.App(main, routes=[first_chart.ROUTE])
