"""Choices that live in the URL, links between pages, tables, and what an empty page says."""

from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import NoReturn
from urllib.parse import urlencode

import polars as pl
import streamlit as st

from benchlake.analysis.statistics.verdicts import THRESHOLD
from benchlake.charts.readable import readable_table
from benchlake.pages.parts import filters, session

_ROW_PX, _ROWS = 35, 7


def choose(label: str, options: Sequence[str], key: str, width: int = 220, help: str | None = None) -> str:
    """One of some options, by default the first."""
    return st.selectbox(label, options, key=key, width=width, help=help, bind="query-params") or ""


def switch(label: str, options: Sequence[str], key: str, help: str | None = None) -> str:
    """As `choose`, for a few short options of our own."""
    chosen = st.segmented_control(
        label, options, default=options[0], required=True, key=key, help=help, bind="query-params"
    )
    return chosen or options[0]


def threshold() -> float:
    """The least change that matters, as a fraction."""
    label, help = "Threshold (%)", "A smaller change does not count."
    percent = st.number_input(
        label, 0.0, 1000.0, 100 * THRESHOLD, 1.0, "%g", "threshold", help, width=130, bind="query-params"
    )
    return percent / 100


def link(page: str, label: str, choices: Mapping[str, str] | None = None, icon: str = "arrow_forward") -> None:
    """`label` is read as Markdown, so it must be our own."""
    target = Path(__file__).resolve().parents[1] / f"{page}.py"
    st.page_link(target, label=label, icon=f":material/{icon}:", query_params={**filters.in_url(), **(choices or {})})


def fresh_link(page: str, label: str, choices: Mapping[str, str]) -> None:
    """Loads the page anew. `link` would lose a choice, such as the metric, that this page has a widget for too."""
    url = f"{page}?{urlencode({**filters.in_url(), **choices}, doseq=True)}"
    st.html(f'<a href="{escape(url)}">{escape(label)} →</a>')


def table(frame: pl.DataFrame, key: str, metric: str | None = None, many: bool = False, rows: int = _ROWS) -> list[int]:
    """Show a table in readable units, and give the places of the rows that the user has selected."""
    shown = readable_table(frame, metric)
    event = st.dataframe(
        shown,
        hide_index=True,
        placeholder="",
        height=_ROW_PX * (min(max(frame.height, 1), rows) + 1) + 3,
        column_config={c.name: st.column_config.NumberColumn(format="%g") for c in shown if c.dtype.is_float()},
        # A selection is a place, so it must not outlive the rows that it was made in.
        key=f"{key} {frame.hash_rows().implode().hash().item() if frame.width else 0}",
        on_select="rerun",
        selection_mode="multi-row" if many else "single-row",
    )
    return list(event.selection.rows)


def nothing(what: str, *commands: str) -> NoReturn:
    """End a page that has nothing to show, with the commands that would fill it."""
    lacking(what, *commands)
    st.stop()


def lacking(what: str, *commands: str) -> None:
    filtered = any(session.scope().conditions)
    st.info(
        f"The filters leave no {what}. Clear some, or add data:" if filtered else f"The lake has no {what}. Add some:"
    )
    st.code(
        "\n".join(f"benchlake {command}{session.lake_option()}" for command in commands),
        language="bash",
        wrap_lines=True,
    )
