"""Uploading logs, and what each became."""

from collections.abc import Sequence

import polars as pl
import streamlit as st

from benchlake.ingest.options import Hints, Labels, Options
from benchlake.ingest.outcome import Fate, Outcome
from benchlake.ingest.uploads import MAX_UPLOAD_MIB, ingest_uploads
from benchlake.lake.labels import device_name, pairs, param_value
from benchlake.notices import Option, Phrase, counted, joined
from benchlake.pages.parts import session, text
from benchlake.pages.parts.text import CONTROLS

_REWRITTEN = ("refuse it", CONTROLS["replace"], CONTROLS["keep"])
_MOST_TROUBLE = 10


def form() -> None:
    _show_trouble()
    # Each upload has a form of its own, so that neither its files nor its labels are sent with the next.
    number = st.session_state.get("uploads", 0)
    with st.form(f"upload {number}"):
        files = st.file_uploader(
            "Logs, or a zip of their folders (folder names carry meaning)",
            accept_multiple_files=True,
            max_upload_size=MAX_UPLOAD_MIB,
        )
        with st.expander("Labels and options"):
            typed = _fields()
        submitted = st.form_submit_button("Read into the lake", type="primary")
    if submitted and files:
        with text.errors_in_words():
            outcomes = ingest_uploads(session.folder(), [(f.name, f.getvalue()) for f in files], _options(typed))
            st.session_state.update(uploads=number + 1, uploaded=outcomes, trouble=_trouble_after(outcomes))
            st.rerun()
    if outcomes := st.session_state.get("uploaded", []):
        _show_outcomes(outcomes)


def _fields() -> dict[str, str]:
    """What the user typed or chose, by the library's name for each option."""
    examples = {"param": "threads=4, precision=f16", "value": "t=latency_s:ms", "column": "loss=ignore"}
    typed = {}
    for names in (("experiment", "host", "model", "device"), ("param", "value", "column", "wide")):
        for column, name in zip(st.columns(4), names, strict=True):
            typed[name] = column.text_input(CONTROLS[name], placeholder=examples.get(name)).strip()
    with st.container(horizontal=True):
        for name, choices in (("encoding", ("utf-16", "cp1252")), ("decimal", (".", ","))):
            typed[name] = st.selectbox(CONTROLS[name], choices, None, placeholder="From the file", width=170) or ""
        typed["rewritten"] = st.radio(
            "If a file of this name was uploaded with other content", _REWRITTEN, horizontal=True
        )
    return typed


def _options(typed: dict[str, str]) -> Options:
    given = {name: value or None for name, value in typed.items()}
    params, values, columns = (
        pairs(Option(name), filter(str.strip, typed[name].split(","))) for name in ("param", "value", "column")
    )
    labels = Labels(
        given["experiment"],
        given["host"],
        given["model"],
        given["device"] and device_name(given["device"]),
        {name: param_value(value) for name, value in params.items()},
    )
    hints = Hints(
        encoding=given["encoding"], decimal=given["decimal"], wide=given["wide"], values=values, columns=columns
    )
    return Options(labels, hints, replace=typed["rewritten"] == _REWRITTEN[1], keep=typed["rewritten"] == _REWRITTEN[2])


def _trouble_after(outcomes: Sequence[Outcome]) -> dict[str, str]:
    """By path. That of earlier uploads stays, unless the same file has now been read."""
    paths = {outcome.path for outcome in outcomes}
    earlier = {path: words for path, words in st.session_state.get("trouble", {}).items() if path not in paths}
    return {outcome.path: words for outcome in outcomes if (words := _trouble(outcome))} | earlier


def _trouble(outcome: Outcome) -> str:
    if outcome.is_fault or (outcome.fate is Fate.NOT_RECOGNISED and not outcome.holds_no_results):
        return Phrase("{} was not read: {}", outcome.path, outcome.reason)
    if outcome.fate is Fate.READ and outcome.skipped_lines:
        lines = counted(outcome.skipped_lines, "line")
        return joined([f"{outcome.path} was read without {lines}.", *outcome.problems[:1]])
    return ""


def _show_trouble() -> None:
    if trouble := list(st.session_state.get("trouble", {}).values()):
        with st.container(border=True):
            text.problem(*trouble[:_MOST_TROUBLE])
            if rest := trouble[_MOST_TROUBLE:]:
                with st.expander(f"{len(rest):,} more"):
                    st.dataframe({"trouble": list(map(text.in_words, rest))}, hide_index=True)
            st.button("Dismiss", icon=":material/close:", on_click=st.session_state.pop, args=("trouble",))


def _show_outcomes(outcomes: Sequence[Outcome]) -> None:
    counts = {fate: sum(outcome.fate is fate for outcome in outcomes) for fate in Fate}
    text.plain("Files: " + ", ".join(f"{count:,} {fate}" for fate, count in counts.items() if count) + ".")
    rows = [
        (o.path, str(o.fate), o.format, o.runs, o.skipped_lines, joined([o.reason, *o.problems, *o.messages], "; "))
        for o in sorted(outcomes, key=lambda outcome: not _trouble(outcome))
    ]
    names = ["file", "outcome", "format", "runs", "bad lines", "why"]
    worded = [(*row[:-1], text.in_words(row[-1])) for row in rows]
    st.dataframe(pl.DataFrame(worded, names, orient="row", infer_schema_length=None), hide_index=True, placeholder="")
