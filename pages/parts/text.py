"""Text that may hold a user's words. Streamlit's own elements read it as Markdown, and would fetch `![](...)`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from html import escape

import streamlit as st

from benchlake.errors import BenchlakeError, NothingToDraw
from benchlake.notices import Option, worded

# The label of the control that sets each option of the library.
CONTROLS = {
    "auto": "Law: auto",
    "terms": "Terms",
    "predict": "Predict at",
    "warmup": "Warm-up",
    "weights": "Weights",
    "where": "Condition",
    "threshold": "Threshold",
    "repo": "Repository",
    "experiment": "Experiment",
    "host": "Host",
    "model": "Model",
    "device": "Device",
    "param": "Parameters",
    "value": "A table's values",
    "column": "A table's roles",
    "wide": "Wide table of",
    "encoding": "Encoding",
    "decimal": "Decimal mark",
    "replace": "replace its rows",
    "keep": "keep both",
}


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
    return worded(text, _as_control)


def _as_control(option: Option) -> str:
    if option.name not in CONTROLS:
        return f"the command's --{option.name.rstrip('_').replace('_', '-')}"
    value = option.value
    if isinstance(value, Mapping):
        value = ", ".join(f"{key}={item}" for key, item in value.items())
    return f"“{CONTROLS[option.name]}”" + ("" if value is None or value is True else f" with {value}")


def _show(kind: str, *texts: str) -> None:
    if html := _paragraphs(kind, *texts):
        st.html(html)


def _paragraphs(kind: str, *texts: str) -> str:
    return "".join(f'<p class="bl-{kind}">{escape(in_words(text))}</p>' for text in texts if text)
