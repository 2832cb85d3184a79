"""The web app's entry: navigation and the shared filters. `benchlake app` serves it."""

from pathlib import Path

import streamlit as st

PAGES = {
    "overview": ("Overview", "home"),
    "tuning": ("Tuning", "trending_up"),
    "variance": ("Variance", "candlestick_chart"),
    "scaling": ("Scaling", "ssid_chart"),
    "resources": ("Resources", "memory"),
    "compare": ("Compare", "compare_arrows"),
    "choose": ("Choose", "checklist"),
    "history": ("History", "history"),
    "layers": ("Layers", "layers"),
    "sql": ("SQL", "code"),
    "data": ("Data", "database"),
}


def main() -> None:
    from benchlake.pages.parts import filters, text

    folder = Path(__file__).resolve().with_name("pages")
    st.set_page_config(page_icon="🌊", layout="wide")  # a Material icon here would be fetched from the web
    page = st.navigation(
        [
            st.Page(folder / f"{name}.py", title=title, icon=f":material/{icon}:")
            for name, (title, icon) in PAGES.items()
        ],
        position="top",
    )
    st.html(folder / "parts" / "style.css")
    with text.errors_in_words():
        filters.show(page.url_path)
        page.run()


# With a script as the entry, the `pages/` folder would take over from `st.navigation` until someone opened `/`.
app = st.App(main)
