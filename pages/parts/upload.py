"""Uploading logs: choosing files, a preview of how they would be read, storing them, and the way to their chart."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import polars as pl
import streamlit as st

from benchlake.analysis.arrivals import Arrival, arrivals
from benchlake.ingest.outcome import Fate, Outcome
from benchlake.ingest.staging import StagedUpload
from benchlake.ingest.uploads import MAX_UPLOAD_MIB
from benchlake.notices import counted, joined
from benchlake.pages.parts import correcting, held, session, text, url, widgets

_MOST_TROUBLE = 5
_CHARTS = {
    "samples": ("variance", "See the chart of the measurements"),
    "trials": ("tuning", "See the chart of the tuning"),
    "layers": ("layers", "See the chart of the layers"),
    "telemetry": ("resources", "See the chart of the readings"),
}


@dataclass
class _Upload:
    """One tab's. `number` gives each choice of files a control of its own, so that none is sent twice.

    After storing, `staged` keeps the files that were not read, to be answered without uploading them again.
    """

    number: int = 0
    staged: StagedUpload | None = None
    stored: Sequence[Outcome] = ()
    arrivals: Sequence[Arrival] = ()
    confirmed: Sequence[Outcome] | None = None  # the preview on which Store was pressed


def form() -> None:
    """All of it: what was last stored, the choice of files, and their preview."""
    if session.read_only():
        return
    upload = _upload()
    _show_stored(upload)
    key = f"upload {upload.number}"
    st.file_uploader(
        "Upload logs, or a zip of their folders (folder names carry meaning).",
        accept_multiple_files=True,
        max_upload_size=MAX_UPLOAD_MIB,
        key=key,
        on_change=_take_files,
        args=(key,),
    )
    _show_staged(upload)


def outcome() -> None:
    """What this tab has just stored, if anything, for a page that no longer offers the `form`."""
    if (upload := _upload()).stored and not session.read_only():
        _show_stored(upload)
        _show_staged(upload)


def _upload() -> _Upload:
    upload: _Upload = st.session_state.setdefault("upload", _Upload())
    return upload


def _take_files(key: str) -> None:
    """They join those that wait, unless those are left from a stored upload, whose labels were not for these."""
    upload = _upload()
    if upload.staged is None or upload.stored:
        upload.staged, upload.stored = StagedUpload(), ()
    for file in st.session_state[key] or ():
        upload.staged.add(file.name, file.getvalue())
    upload.number += 1


def _forget() -> None:
    st.session_state["upload"] = _Upload(_upload().number + 1)


def _show_staged(upload: _Upload) -> None:
    confirmed, upload.confirmed = upload.confirmed, None
    if not (staged := upload.staged):
        return
    with st.container(key="action-upload"), text.errors_in_words():
        with _progress("Reading") as progress:
            outcomes = sorted(staged.preview(session.folder(), progress), key=lambda o: not _trouble(o))
        if confirmed == outcomes and not held.has_error():
            _store(upload, staged)
        text.heading(
            "Not stored" if upload.stored else "Preview", f"Nothing of this is stored yet. {_totals(outcomes)}"
        )
        if confirmed is not None:
            text.notes("The preview changed as you pressed Store, so nothing was stored. Check it, and press again.")
        shown = _chosen(outcomes)
        with st.container(border=True):
            correcting.show(staged, shown, outcomes)
        correcting.labels(staged)
        ready = sum(outcome.fate is Fate.READ for outcome in outcomes)
        with st.container(horizontal=True):
            st.button(
                f"Store {counted(ready, 'file')}",
                key="store upload",
                type="primary",
                disabled=not ready,
                on_click=setattr,
                args=(upload, "confirmed", outcomes),
            )
            st.button("Discard", on_click=setattr, args=(upload, "staged", None))


def _chosen(outcomes: Sequence[Outcome]) -> Outcome:
    if len(outcomes) == 1:
        return outcomes[0]
    _list(outcomes)
    by_path = {outcome.path: outcome for outcome in outcomes}
    # In an order that a correction does not change, and at first the file that most needs a look.
    if st.session_state.get("previewed file") not in by_path:
        likeliest = min(outcomes, key=lambda o: (not _trouble(o), not o.decisions, o.fate is not Fate.READ))
        st.session_state["previewed file"] = likeliest.path
    return by_path[st.selectbox("File to look at", sorted(by_path), key="previewed file", width=620)]


def _store(upload: _Upload, staged: StagedUpload) -> None:
    # Nothing is drawn until the lake and this tab agree, since a click stops a script at the next element.
    with st.spinner("Storing"):
        upload.stored = outcomes = sorted(staged.store(session.folder()), key=lambda o: not _trouble(o))
        staged.drop(o.path for o in outcomes if not (_is_refused(o) and o.path in staged))
        upload.arrivals = arrivals(session.lake(), [o.path for o in outcomes if o.fate is Fate.READ])
    st.rerun()


def _show_stored(upload: _Upload) -> None:
    if not (outcomes := upload.stored):
        return
    read = [outcome for outcome in outcomes if outcome.fate is Fate.READ]
    with st.container(border=True):
        text.plain(f"Stored {counted(len(read), 'file')}, with {counted(sum(o.runs for o in read), 'run')}.")
        settled = (outcome for outcome in outcomes if outcome.path not in (upload.staged or ()))
        text.problem(*list(filter(None, map(_trouble, settled)))[:_MOST_TROUBLE])
        with st.container(horizontal=True, vertical_alignment="center"):
            for arrival in upload.arrivals:
                page, label = _CHARTS[arrival.view]
                widgets.link(page, label, _view_of(arrival), icon="show_chart")
            st.button("Dismiss", icon=":material/close:", type="tertiary", on_click=_forget)
        if len(outcomes) > 1:
            with st.expander("What became of each file"):
                _list(outcomes)


def _view_of(arrival: Arrival) -> dict[str, url.Values]:
    """Without the sidebar's filters, which might hide what was read."""
    view: dict[str, url.Values] = dict.fromkeys(name for name in url.SHARED if name != "live")
    view |= {"where": arrival.condition} if arrival.condition else {"experiments": arrival.experiments}
    return view | {"metric": arrival.metric, "show": "Monitors" if arrival.view == "telemetry" else None}


def _is_refused(outcome: Outcome) -> bool:
    return outcome.is_fault or (outcome.fate is Fate.NOT_RECOGNISED and not outcome.holds_no_results)


def _trouble(outcome: Outcome) -> str:
    if _is_refused(outcome):
        return f"{outcome.path} was not read: {correcting.worded(outcome.reason)}."
    if outcome.fate is Fate.READ and outcome.skipped_lines:
        lines = counted(outcome.skipped_lines, "bad line")
        return joined([f"{outcome.path} has {lines}.", *outcome.problems[:1]])
    return ""


def _totals(outcomes: Sequence[Outcome]) -> str:
    counts = Counter(outcome.fate for outcome in outcomes)
    listed = ", ".join(f"{counts[fate]:,} {fate}" for fate in Fate if counts[fate])
    return f"Of {len(outcomes):,} files: {listed}." if len(outcomes) > 1 else ""


def _list(outcomes: Sequence[Outcome]) -> None:
    rows = [
        (o.path, str(o.fate), o.format, o.runs, o.skipped_lines, joined([o.reason, *o.problems, *o.messages], "; "))
        for o in outcomes
    ]
    worded = [(*row[:-1], correcting.worded(row[-1])) for row in rows]
    names = ["file", "outcome", "format", "runs", "bad lines", "why"]
    frame = pl.DataFrame(worded, names, orient="row", infer_schema_length=None)
    st.dataframe(frame, hide_index=True, placeholder="", height=35 * (min(len(rows), 6) + 1) + 3)


@contextmanager
def _progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """A spinner, and for many files a bar too."""
    place = st.empty()

    def show(done: int, total: int) -> None:
        if total > 20 and done % (total // 20) == 0:
            place.progress(done / total)

    with st.spinner(label):
        yield show
    place.empty()
