"""What a paper takes from a figure: a PDF as wide as a column, and a table's LaTeX and Markdown."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from benchlake.charts.export.render import Sheet, points, render
from benchlake.charts.figure import Figure
from benchlake.charts.paper_table import TableFigure

_COLUMNS = ("85mm", "180mm")
_DOCUMENTS = {"tex": ("LaTeX", "latex", "application/x-tex"), "md": ("Markdown", "markdown", "text/markdown")}


def downloads(figure: Figure) -> None:
    with st.container(horizontal=True, gap="small"):
        if not isinstance(figure, TableFigure):
            for width in _COLUMNS:
                _download(
                    f"PDF at {width}", partial(_pdf, figure, width), f"{figure.name}-{width}.pdf", "application/pdf"
                )
            return
        for ending, source in figure.documents.items():
            label, language, mime = _DOCUMENTS[ending]
            _download(label, source, f"{figure.name}.{ending}", mime)
            with st.popover(f"Copy {label}", icon=":material/content_copy:", type="tertiary"):
                st.code(source, language=language, wrap_lines=True)


def _download(label: str, content: str | Callable[[], bytes], name: str, mime: str) -> None:
    st.download_button(label, content, name, mime, name, on_click="ignore", icon=":material/download:")


def _pdf(figure: Figure, width: str) -> bytes:
    return render(figure, ("pdf",), Sheet(points(width)))["pdf"]
