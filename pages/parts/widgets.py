"""What pages are made of: controls that live in the URL, links, tables, and what an empty page says."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

import polars as pl
import streamlit as st

from benchlake.analysis.identity import Named
from benchlake.analysis.statistics.verdicts import threshold_of
from benchlake.pages.parts import session, url
from benchlake.pages.parts.controls import (
    caveats,
    choose,
    fold,
    number,
    one_of,
    series,
    several,
    slider,
    switch,
    toggle,
    typed,
)
from benchlake.pages.parts.selection import Selection

__all__ = ["caveats", "choose", "fold", "number", "one_of", "series", "several", "slider", "switch", "toggle", "typed"]


def judged_metric(metrics: Sequence[str], width: int | str) -> str:
    """The choice of a metric, on a page with a `threshold`. That follows the metric, unless the user has changed it."""
    is_usual = url.get("threshold") in (None, f"{_usual_threshold(url.get('metric') or metrics[0]):g}")
    return choose("Metric", metrics, "metric", width, resets=["threshold"] * is_usual)


def threshold(metric: str) -> float:
    """The least change that matters, as a fraction."""
    help = "A smaller change does not count."
    return number("Threshold (%)", "threshold", _usual_threshold(metric), 0.0, 1000.0, 0.5, help=help) / 100


def _usual_threshold(metric: str) -> float:
    return 100 * threshold_of(session.scope().lake.metric(metric))


def warmup() -> int:
    return number("Warm-up", "warmup", 0, 0, 10**9, help="Calls to drop from each round.", width=120)


def link(page: str, label: str, choices: Mapping[str, url.Values] | None = None, icon: str = "arrow_forward") -> None:
    """Open a page with these choices and the sidebar's. `label` is read as Markdown, so it must be our own."""
    target = Path(__file__).resolve().parents[1] / f"{page}.py"
    query = {name: values for name, values in {**url.shared(), **(choices or {})}.items() if values is not None}
    st.page_link(target, label=label, icon=f":material/{icon}:", query_params=query)


def table(
    frame: pl.DataFrame,
    key: str,
    metric: str | None = None,
    many: bool = False,
    rows: int = 7,
    by: Sequence[str] | Named | None = None,
) -> list[int]:
    """Show a table in readable units, and give the places of the selected rows.

    The URL names them under `<key>.row`: by their runs, or `by` the columns that say what a row is.
    """
    selection = Selection(frame, f"{key.replace(' ', '_')}.row", by, many)
    selection.table(metric, rows)
    return selection.places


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
    if url.page() not in ("", "data") and not session.read_only():
        link("data", "Or upload logs", icon="upload")
