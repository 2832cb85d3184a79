"""Text that may hold a user's words. Streamlit's own elements read it as Markdown, and would fetch `![](...)`."""

from collections.abc import Iterator
from contextlib import contextmanager
from html import escape

import streamlit as st

from benchlake.errors import BenchlakeError, NothingToDraw
from benchlake.pages.parts import advice, url


def heading(title: str, below: str = "") -> None:
    st.html(f'<h3 class="bl-heading">{escape(title)}</h3>' + _paragraphs("aside", below))


def plain(*texts: str) -> None:
    _show("plain", *texts)


def aside(*texts: str) -> None:
    _show("aside", *texts)


def notes(*texts: str) -> None:
    _show("note", *texts)


def problem(*texts: str) -> None:
    _show("problem", *texts)


@contextmanager
def errors_in_words() -> Iterator[None]:
    """Show our own errors as their message, and go on with the page."""
    try:
        yield
    except NothingToDraw as error:
        aside(error.text)
    except BenchlakeError as error:
        problem(error.text)


def in_words(text: str) -> str:
    """Text from below, with the pages' own controls for the options that it names."""
    return advice.for_page(text, url.page())


def _show(kind: str, *texts: str) -> None:
    if html := _paragraphs(kind, *texts):
        st.html(html)


def _paragraphs(kind: str, *texts: str) -> str:
    return "".join(f'<p class="bl-{kind}">{escape(text)}</p>' for text in map(in_words, texts) if text)
