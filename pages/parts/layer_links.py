"""From a difference between two sides to the layers that it lies in, where both were profiled."""

from collections.abc import Collection, Sequence

import polars as pl
import streamlit as st

from benchlake.analysis.layers.sides import profiled_sides
from benchlake.analysis.scope import Scope
from benchlake.pages.parts import session, text, widgets

_MOST = 5


def between(base: Collection[int], new: Collection[int], about: str = "") -> bool:
    """Link the runs of two sides, and say whether there was a link to give."""
    if sides := profiled_sides(session.scope(), base, new):
        with st.container(horizontal=True, vertical_alignment="center"):
            widgets.link("layers", "In which layers?", sides, "layers")
            text.aside(about)
    return bool(sides)


def of_comparison(table: pl.DataFrame, picked: Sequence[int], base: Scope) -> None:
    """For the selected row, else for the first few that have layers. `base` has the runs of that side."""
    if session.scope().of("layers").runs.is_empty():
        return
    on_base, left = set(base.runs["run_id"]), _MOST
    rows = table.filter(pl.col("row").is_in(picked)) if picked else table.head(20 * _MOST)
    for label, run_ids in rows.select("label", "run_ids").rows():
        if left and run_ids:
            left -= between(on_base.intersection(run_ids), set(run_ids) - on_base, label if table.height > 1 else "")
