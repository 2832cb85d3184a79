"""Uploading logs, and what each became."""

import polars as pl
import streamlit as st

from benchlake.ingest.options import Hints, Labels, Options
from benchlake.ingest.outcome import Fate, Outcome
from benchlake.ingest.uploads import MAX_UPLOAD_MIB, ingest_uploads
from benchlake.lake.labels import device_name, pairs, param_value
from benchlake.pages.parts import session, text

_REWRITTEN = ("refuse it", "replace its rows", "keep both")


def form() -> None:
    with st.form("upload"):
        files = st.file_uploader(
            "Logs, or a zip of their folders (folder names carry meaning)",
            accept_multiple_files=True,
            max_upload_size=MAX_UPLOAD_MIB,
        )
        with st.expander("Labels and options"):
            columns = zip(st.columns(4), ("Experiment", "Host", "Model", "Device"), strict=True)
            experiment, host, model, device = (c.text_input(name).strip() or None for c, name in columns)
            params, values, roles, encoding = st.columns(4)
            typed = {
                "--param": params.text_input("Parameters", placeholder="threads=4, precision=f16"),
                "--value": values.text_input("A table's values (`--value`)", placeholder="t=latency_s:ms"),
                "--column": roles.text_input("A table's roles (`--column`)", placeholder="loss=ignore"),
            }
            encoded = encoding.selectbox("Encoding", ("utf-16", "cp1252"), None, placeholder="UTF-8")
            with st.container(horizontal=True):
                decimal = st.selectbox("Decimal mark", (".", ","), None, placeholder="From the file", width=170)
                wide = st.text_input("Wide table of (`--wide`)", placeholder="device", width=170).strip()
                rewritten = st.radio(
                    "If a file of this name was uploaded with other content", _REWRITTEN, horizontal=True
                )
        submitted = st.form_submit_button("Read into the lake", type="primary")
    if submitted and files:
        with text.errors_in_words():
            given = {option: pairs(option, filter(str.strip, words.split(","))) for option, words in typed.items()}
            labels = Labels(
                experiment,
                host,
                model,
                device and device_name(device),
                {k: param_value(v) for k, v in given["--param"].items()},
            )
            hints = Hints(
                encoding=encoded, decimal=decimal, wide=wide or None, values=given["--value"], columns=given["--column"]
            )
            options = Options(labels, hints, replace=rewritten == _REWRITTEN[1], keep=rewritten == _REWRITTEN[2])
            st.session_state["uploaded"] = ingest_uploads(
                session.folder(), [(f.name, f.getvalue()) for f in files], options
            )
            st.rerun()
    if outcomes := st.session_state.get("uploaded"):
        _report(outcomes)


def _report(outcomes: list[Outcome]) -> None:
    counts = {fate: sum(outcome.fate is fate for outcome in outcomes) for fate in Fate}
    text.plain("Files: " + ", ".join(f"{count:,} {fate}" for fate, count in counts.items() if count) + ".")
    text.problem(*[f"{outcome.path}: {outcome.reason}" for outcome in outcomes if outcome.is_fault][:10])
    rows = [
        (
            o.path,
            str(o.fate),
            o.format,
            o.runs,
            o.skipped_lines,
            "; ".join(filter(None, [o.reason, *o.problems, *o.messages])),
        )
        for o in outcomes
    ]
    names = ["file", "outcome", "format", "runs", "bad lines", "why"]
    st.dataframe(pl.DataFrame(rows, names, orient="row", infer_schema_length=None), hide_index=True, placeholder="")
