"""Any question, in read-only SQL."""

from functools import partial

import streamlit as st

from benchlake.analysis import explore
from benchlake.charts.draw.free import MARKS
from benchlake.charts.figures.free import query_figure
from benchlake.charts.tables import as_csv, as_json
from benchlake.errors import BenchlakeError
from benchlake.lake.snapshot import Answer, Snapshot
from benchlake.lake.upkeep import queries
from benchlake.lake.views import VIEWS
from benchlake.pages.parts import figures, session, text, widgets

_MAX_ROWS = 50_000
_NO_COLOUR = "(none)"


def load(key: str, texts: dict[str, str]) -> None:
    if name := st.session_state[key]:
        st.session_state["query"] = texts[name]


def save(query: str) -> None:
    name, held = st.text_input("Name").strip(), queries.saved(session.folder())
    # Where file names ignore case, `Medians` would overwrite `medians`.
    taken = next((other for other in held if other.casefold() == name.casefold()), None)
    differs = taken is not None and held[taken] != query
    if differs:
        text.notes(f"There is a query named {taken}:")
        st.code(held[taken or ""], language="sql", wrap_lines=True)
    # Two buttons, so that a click on Save that also enters a taken name is no consent to replace.
    if st.button("Replace that query") if differs else st.button("Save in the lake"):
        queries.save(session.folder(), taken or name, query)
        text.plain(f"Saved as queries/{taken or name}.sql.")
    if taken and st.button("Delete from the lake"):
        queries.delete(session.folder(), taken)
        text.plain(f"Deleted queries/{taken}.sql.")


@st.cache_resource(max_entries=8, show_spinner="Running the query")
def ask(version: str, query: str, _lake: Snapshot) -> Answer:
    return _lake.ask(query, _MAX_ROWS)


st.title("SQL")
text.aside(
    f"Read-only DuckDB SQL on the whole lake, whatever the filters say. A query gets {session.SQL_LIMITS.seconds:g} s, "
    f"{session.SQL_LIMITS.memory_mib / 1024:g} GiB and {_MAX_ROWS:,} rows."
)
lake, examples = session.lake(session.SQL_LIMITS), explore.examples()
editor, schema = st.columns([5, 2])
with schema:
    st.dataframe(explore.columns(lake, st.selectbox("View", VIEWS, 2)), hide_index=True, height=282)
with editor:
    pickers = st.container(horizontal=True)
    query = st.text_area("Query", next(iter(examples.values())), 226, key="query", bind="query-params")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Run", type="primary", icon=":material/play_arrow:")
        if not session.read_only():
            with st.popover("Save", icon=":material/bookmark:"), text.errors_in_words():
                save(query)
    for label, texts in (("Examples", examples), ("Saved queries", queries.saved(session.folder()))):
        pickers.selectbox(label, list(texts), None, key=label, on_change=load, args=(label, texts))

try:
    answer = ask(session.version(), query, lake)
except BenchlakeError as error:
    st.error("The query cannot be run.")
    st.code(str(error), language=None)
    st.stop()

frame = answer.frame
with st.container(horizontal=True, vertical_alignment="center"):
    shown = st.segmented_control(
        "Show as",
        ("table", "chart"),
        default="table",
        required=True,
        key="as",
        label_visibility="collapsed",
        bind="query-params",
    )
    for format, content in (("csv", partial(as_csv, frame)), ("json", partial(as_json, frame, answer.json_columns))):
        st.download_button(
            f"Download {format.upper()}", content, f"query.{format}", on_click="ignore", icon=":material/download:"
        )
    st.caption(f"{frame.height:,} row{'' if frame.height == 1 else 's'}", width="content")
if answer.cut:
    text.notes(f"These are the first {_MAX_ROWS:,} rows, and so are the downloads. `benchlake sql` prints them all.")
if shown == "table" or frame.is_empty():
    st.dataframe(frame, hide_index=True)
else:
    numbers_first = sorted(
        frame.columns, key=lambda name: (not frame[name].dtype.is_float(), not frame[name].dtype.is_numeric())
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        x = widgets.choose("x", frame.columns, "x", 170)
        y = widgets.choose("y", sorted(numbers_first, key=lambda name: name == x), "y", 170)
        colour = widgets.choose("Colour", [_NO_COLOUR, *frame.columns], "colour", 170)
        mark, scale = widgets.switch("Marks", MARKS, "mark"), widgets.switch("Axis", ("linear", "log"), "scale")
    figures.show(
        query_figure(lake, frame, query, x, y, None if colour == _NO_COLOUR else colour, mark, scale == "log"), None
    )
