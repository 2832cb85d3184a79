"""The web app's entry: navigation and the shared filters. `benchlake app` serves it."""

from pathlib import Path

import streamlit as st

PAGES = (
    "overview",
    "tuning",
    "variance",
    "scaling",
    "resources",
    "compare",
    "choose",
    "history",
    "layers",
    "sql",
    "data",
)


def main() -> None:
    from benchlake.pages.parts import filters, text

    folder = Path(__file__).resolve().with_name("pages")
    st.set_page_config(page_icon="🌊", layout="wide")  # a Material icon here would be fetched from the web
    # With icons, the pages would not fit the bar of a laptop's screen.
    pages = [st.Page(folder / f"{name}.py", title="SQL" if name == "sql" else name.capitalize()) for name in PAGES]
    page = st.navigation(pages, position="top")
    st.html(folder / "parts" / "style.css")
    with text.errors_in_words():
        filters.show(page.url_path)
        page.run()


# With a script as the entry, the `pages/` folder would take over from `st.navigation` until someone opened `/`.
app = st.App(main)
