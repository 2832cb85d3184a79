"""A figure on a page: its chart, caveats and numbers, and the ways to take it elsewhere."""

import shlex
from functools import partial
from typing import Any

import streamlit as st
from altair.utils.schemapi import disable_debug_mode

from benchlake.analysis.scope import Scope
from benchlake.charts.catalogue import KINDS
from benchlake.charts.export.render import Sheet, raster, render
from benchlake.charts.figure import Choices, Figure, Style
from benchlake.charts.readable import public
from benchlake.charts.spec import vega_lite
from benchlake.charts.tables import as_csv
from benchlake.pages.parts import runs, session, text, widgets

_TYPES = {"png": "image/png", "pdf": "application/pdf", "svg": "image/svg+xml", "csv": "text/csv"}
_WHOLE_TABLE, _PART_OF_TABLE = 12, 5  # rows

# Altair checks each part against its schema as it is made, which doubles a chart's time. The tests check whole charts.
disable_debug_mode()


def draw(kind: str, **choices: object) -> list[tuple[Figure, list[int]]]:
    """Show the figures that these choices give, under the shared filters. Other kinds' choices are ignored.

    It gives each figure with the places of the rows that the user has selected.
    """
    scope = session.scope()
    given = {name: str(value) for name, value in choices.items() if name in KINDS[kind].settings and value is not None}
    shown: list[tuple[Figure, list[int]]] = []
    with text.errors_in_words():
        stamp = (str(scope.lake.folder), scope.lake.manifest.lake_id, scope.lake.manifest.version, scope.conditions)
        shown += [(figure, show(figure, _command(figure, scope))) for figure in _figures(stamp, kind, given, scope)]
    return shown


@st.cache_resource(max_entries=100, show_spinner="Querying the lake")
def _figures(stamp: tuple[Any, ...], kind: str, given: dict[str, str], _scope: Scope) -> list[Figure]:
    return list(KINDS[kind].figures(_scope, Choices(given)))


def show(figure: Figure, command: str | None) -> list[int]:
    text.heading(figure.title, figure.subtitle)
    picked = _chart(figure)
    text.plain(*figure.remarks)
    text.notes(*figure.notes)
    rows = figure.table.height if figure.table.height <= _WHOLE_TABLE else _PART_OF_TABLE
    if figure.kind != "change":  # a page has several, and the model's own history lists their values
        picked = widgets.table(figure.table, f"table {figure.name}", figure.metric, rows=rows) or picked
    _tools(figure, command)
    for place in picked[:1]:
        runs.of_row(figure.table, place)
    return picked[:1]


def _chart(figure: Figure) -> list[int]:
    """Draw the chart, and give the row of the mark that the user has clicked."""
    style = Style(880, dark=st.context.theme.type == "dark")
    if figure.kind == "surface":
        st.image(raster(figure.draw(Style(560, 9, style.dark)), "png", 180), width=760, alt=figure.title)
        return []
    spec = vega_lite(figure.draw(style), style)
    spec["background"] = "transparent"
    spec["config"]["font"] = "Source Sans, sans-serif"
    panels = "facet" in spec
    spec["autosize"] = {"type": "pad" if panels else "fit-x", "contains": "padding"}
    key = f"chart {figure.name} {hash(tuple(figure.choices.items()))} {figure.table.height}"
    event = st.vega_lite_chart(
        None, spec, theme=None, width="content" if panels else "stretch", key=key, on_select="rerun"
    )
    return [int(mark["row"]) for mark in event.selection.get("pick", []) if "row" in mark]


def _tools(figure: Figure, command: str | None) -> None:
    with st.container(horizontal=True, gap="small", vertical_alignment="center"):
        for format, mime in _TYPES.items():
            content, name = partial(_file, figure, format), f"{figure.name}.{format}"
            st.download_button(
                format.upper(),
                content,
                name,
                mime,
                name,
                on_click="ignore",
                type="tertiary",
                icon=":material/download:",
            )
        with st.popover("SQL", icon=":material/code:", type="tertiary", key=f"sql {figure.name}"):
            st.code(figure.sql, language="sql", wrap_lines=True)
            widgets.link("sql", "Open in the SQL page", {"query": figure.sql})
        if command:
            with st.popover("Command", icon=":material/terminal:", type="tertiary", key=f"command {figure.name}"):
                st.caption("This draws the figure as it is now. Add `--width 85mm` for a paper's column.")
                st.code(command, language="bash", wrap_lines=True)
        st.caption("Select a mark or a row to see its run.", width="content")


def _file(figure: Figure, format: str) -> bytes:
    if format == "csv":
        return as_csv(public(figure.table if figure.data is None else figure.data)).encode()
    return render(figure, (format,), Sheet())[format]


def _command(figure: Figure, scope: Scope) -> str:
    words = ["benchlake", "report", "figures", "--only", figure.name]
    words += [word for name, value in figure.choices.items() for word in ("--set", f"{name}={value}")]
    if conditions := [condition for condition in scope.conditions if condition]:
        words += ["--where", " AND ".join(f"({c})" if len(conditions) > 1 else c for c in conditions)]
    return shlex.join(words) + session.lake_option()
