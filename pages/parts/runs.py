"""From a selected point or row to its runs: parameters, environment, file and line."""

import json
from collections.abc import Sequence

import polars as pl
import streamlit as st

from benchlake.analysis import inventory
from benchlake.pages.parts import session, text

_MOST = 5


def of_row(table: pl.DataFrame, place: int) -> None:
    """The runs behind a row that has `run_ids`, and perhaps a `line`."""
    if place < table.height:
        row = table.row(place, named=True)
        details(row.get("run_ids") or [], row.get("line"))


def details(run_ids: Sequence[int], line: int | None = None) -> None:
    for run in inventory.runs(session.scope().lake, run_ids[:_MOST]).iter_rows(named=True):
        with st.container(border=True):
            named = [
                f"{name}: {run[name]}"
                for name in ("experiment", "host", "tool", "model", "device", "started_at")
                if run[name]
            ]
            text.plain(f"Run {run['run_id']}, from {run['path']}" + (f", line {line}" if line else ""))
            text.aside(" · ".join(named))
            text.notes(run["note"])
            text.problem(run["error"])
            for column, title, name in zip(
                st.columns(2), ("Parameters", "Environment"), ("params", "env"), strict=True
            ):
                values = json.loads(run[name])
                column.caption(title)
                column.code(
                    "\n".join(f"{key}: {value}" for key, value in values.items()) or "none recorded",
                    language=None,
                    wrap_lines=True,
                )
    if len(run_ids) > _MOST:
        text.aside(f"These are the first {_MOST} of {len(run_ids):,} runs. The Data page lists them all.")
