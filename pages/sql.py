"""Any question, in read-only SQL."""

from functools import partial
from pathlib import Path

import polars as pl
import streamlit as st

from benchlake.analysis import explore, inventory
from benchlake.analysis.scope import Scope
from benchlake.charts.draw.free import MARKS
from benchlake.charts.figures.free import Plot, query_figure, usual_colour
from benchlake.charts.tables import as_csv, as_json
from benchlake.errors import BenchlakeError
from benchlake.lake.snapshot import Answer, Snapshot
from benchlake.lake.upkeep import queries
from benchlake.lake.views import VIEWS
from benchlake.notices import counted
from benchlake.pages.parts import figures, session, text, url, widgets

_MAX_ROWS = 50_000
_NO_COLOUR = "(none)"
# The server does not hear of an edit until the editor is left, so it is the browser that holds back the old result.
_STYLE = Path(__file__).with_name("parts") / "sql.css"


def pick(label: str, texts: dict[str, str], query: str) -> None:
    """It names a query only while the editor holds just that text, so an edited one can be picked again."""

    def load() -> None:
        if name := st.session_state[label]:
            url.change({"query": texts[name]})

    held = [name for name, known in texts.items() if known.strip() == query.strip()]
    if st.session_state.get(label) not in held:
        st.session_state[label] = next(iter(held), None)
    st.selectbox(label, list(texts), None, key=label, on_change=load, placeholder="Choose" if texts else "None")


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
def ask(version: tuple[object, ...], query: str, _lake: Snapshot) -> Answer:
    return _lake.ask(query, _MAX_ROWS)


def first_query(lake: Snapshot, examples: dict[str, str]) -> str:
    """The first example has rows only where there are steady latencies, and the second in any lake."""
    specific, general, *_ = examples.values()
    held = inventory.stored_metrics(Scope(lake, "runs"))
    return specific if any(f"'{name}'" in specific for name in held) else general


def downloads(answer: Answer) -> None:
    """A file outlives the page, so its own name says if it is cut."""
    frame, stem = answer.frame, f"query-first-{_MAX_ROWS}-rows" if answer.cut else "query"
    for format, content in (("csv", partial(as_csv, frame)), ("json", partial(as_json, frame, answer.json_columns))):
        label = f"Download {format.upper()}" + (", cut" if answer.cut else "")
        st.download_button(label, content, f"{stem}.{format}", on_click="ignore", icon=":material/download:")


def chart(lake: Snapshot, frame: pl.DataFrame, query: str) -> None:
    numbers_first = sorted(
        frame.columns, key=lambda name: (not frame[name].dtype.is_float(), not frame[name].dtype.is_numeric())
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        x = widgets.choose("x", frame.columns, "x", 170)
        y = widgets.choose("y", sorted(numbers_first, key=lambda name: name == x), "y", 170)
        colour = widgets.choose(
            "Colour", [_NO_COLOUR, *frame.columns], "colour", 170, default=usual_colour(frame, x, y)
        )
        mark, scale = widgets.switch("Marks", MARKS, "mark"), widgets.switch("Axis", ("linear", "log"), "scale")
    plot = Plot(x, y, None if colour == _NO_COLOUR else colour, mark, scale == "log")
    figure, heading = query_figure(lake, frame, query, plot), st.empty()
    if (page := figures.page_of(figure, "query")) > 1:
        figure = query_figure(lake, frame, query, plot, page)
    figures.show(figure, None, "query", heading)


st.title("SQL")
st.html(_STYLE)
text.aside(
    f"Read-only DuckDB SQL on the whole lake, whatever the filters say. A query gets {session.SQL_LIMITS.seconds:g} s, "
    f"{session.SQL_LIMITS.memory_mib / 1024:g} GiB and {_MAX_ROWS:,} rows."
)
lake, examples = session.lake(session.SQL_LIMITS), explore.examples()
editor, schema = st.columns([2, 1])
with schema:
    view = widgets.choose("View", list(VIEWS), "view", "stretch", default="samples")
    st.dataframe(explore.columns(lake, view), hide_index=True, height=282)
with editor:
    pickers = st.container(horizontal=True, key="action-pick")
    query = widgets.typed("Query", "query", first_query(lake, examples), area=True, height=226)
    with st.container(horizontal=True, vertical_alignment="center", key="action-run"):
        st.button("Run", type="primary", icon=":material/play_arrow:")
        if not session.read_only():
            with st.popover("Save", icon=":material/bookmark:"), text.errors_in_words():
                save(query)
        st.html('<p class="bl-aside bl-edited">Edited. Run it to see its result.</p>', width="content")
    with pickers:
        pick("Examples", examples, query)
        pick("Saved queries", queries.saved(session.folder()), query)

with st.container(key="result"):
    try:
        # By the snapshot's own version: the lake may have changed since it was opened.
        answer = ask((str(lake.folder), lake.manifest.lake_id, lake.manifest.version), query, lake)
    except BenchlakeError as error:
        st.error("The query cannot be run.")
        st.code(text.in_words(error.text), language=None, wrap_lines=True)
        st.stop()

    with st.container(horizontal=True, vertical_alignment="center"):
        shown = widgets.switch("Show as", ("table", "chart"), "as", label_visibility="collapsed")
        downloads(answer)
        st.caption(("The first " if answer.cut else "") + counted(answer.frame.height, "row"), width="content")
    if answer.cut:
        text.notes(
            f"The query has more than {_MAX_ROWS:,} rows. The table and the downloads are cut to the first of them. "
            f"Aggregate or narrow it, or get the next rows with ORDER BY and OFFSET {_MAX_ROWS}."
        )
    if shown == "table" or answer.frame.is_empty():
        st.dataframe(answer.frame, hide_index=True)
    else:
        chart(lake, answer.frame, query)
