"""Bringing logs in, and looking after what the lake holds."""

import polars as pl
import streamlit as st

from benchlake.analysis import inventory
from benchlake.pages.parts import editing, runs, session, text, upload, widgets

_LISTED = 10_000

st.title("Data")
scope = session.scope()
upload.form()
editing.last_edit()
sources = inventory.sources(scope)
if sources.is_empty():
    editing.changes()
    widgets.nothing("sources", "ingest PATH")

text.heading("Sources", "The newest first. Select some to list only their runs, and their bad lines.")
if widgets.toggle("Only those with failed runs or bad lines", "troubled"):
    sources = sources.filter((pl.col("failed_runs") > 0) | (pl.col("skipped_lines") > 0))
named = sources.select(
    "source_id",
    pl.col("path").str.replace(r".*[/\\]", "").alias("file"),
    pl.exclude("source_id", "path", "problems"),
    "path",
)
picked = sources[widgets.table(named.head(_LISTED), "sources", many=True, by=["source_id"])]
text.notes(
    *[
        f"{path}: {problem}"
        for path, problems in picked.select("path", "problems").rows()
        for problem in problems or ()
    ][:40]
)

if (hollow := picked.filter(runs=0)).height and not session.read_only():
    editing.remove_sources(hollow["source_id"].to_list())

text.heading("Runs", "Select some to see their parameters and environment.")
status = widgets.switch("Status", ("all", "ok", "failed"), "status")
listed = scope.runs.join(sources if picked.is_empty() else picked, "source_id", how="semi").sort(
    "run_id", descending=True
)
listed = listed if status == "all" else listed.filter(status=status)
columns = (
    "run_id",
    "status",
    "model",
    "device",
    "host",
    "tool",
    "params",
    "started_at",
    "error",
    "note",
    "experiment",
    "path",
)
places = widgets.table(listed.select(columns).head(_LISTED), "runs", many=True, rows=10, by=["run_id"])
if max(listed.height, sources.height) > _LISTED:
    text.notes(f"Each table lists at most {_LISTED:,} rows. Use the filters to reach the rest.")
chosen = (listed[places] if places else listed)["run_id"].to_list()
if not session.read_only():
    editing.buttons(chosen, f"the {len(chosen):,} {'selected' if places else 'listed'}")
if places:
    runs.details(chosen)
editing.directions()
editing.changes()
