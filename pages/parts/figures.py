"""A figure on a page: its chart, caveats and numbers, and the ways to take it elsewhere."""

import shlex
from collections.abc import Callable, Collection
from copy import deepcopy
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import streamlit as st
from altair.utils.schemapi import disable_debug_mode
from streamlit.delta_generator import DeltaGenerator

from benchlake.analysis.scope import Scope
from benchlake.charts.catalogue import KINDS, name_for_files
from benchlake.charts.export.render import Sheet, raster, render
from benchlake.charts.figure import Choices, Drawing, Figure, Style
from benchlake.charts.file_names import condition_of
from benchlake.charts.readable import figure_csv
from benchlake.charts.spec import vega_lite
from benchlake.pages.parts import first_chart, runs, session, text, url, widgets
from benchlake.pages.parts.selection import Selection

_TYPES = {"png": "image/png", "pdf": "application/pdf", "svg": "image/svg+xml", "csv": "text/csv"}
_WHOLE_TABLE, _PART_OF_TABLE = 12, 5  # rows
# The browser stretches a chart to its window. Names that stand side by side must fit the plot of one of 1024 px.
_USUAL_PX, _NARROW_PX = 880, 560
_SIDE_BY_SIDE = ("grid", "violin")

# Altair checks each part against its schema as it is made, which doubles a chart's time. The tests check whole charts.
disable_debug_mode()


def draw(
    kind: str, key: str | None = None, said: Collection[str] = (), /, **choices: object
) -> list[tuple[Figure, list[int]]]:
    """Show the figures that these choices give, under the shared filters. Other kinds' choices are ignored.

    It gives each figure with the places of the rows that the user has selected. The URL has those and the figure's
    page under `key`, which only a page that draws one kind twice needs to give.
    Remarks that the page has `said` are left out.
    """
    scope = session.scope()
    given = {name: str(value) for name, value in choices.items() if name in KINDS[kind].settings and value is not None}
    stamp = (str(scope.lake.folder), scope.lake.manifest.lake_id, scope.lake.manifest.version, scope.conditions)
    shown: list[tuple[Figure, list[int]]] = []
    with text.errors_in_words():
        found = _figures(stamp, kind, given, scope)
        for place, figure in enumerate(found):
            own = ".".join([key or kind, *_subject(figure, place)])
            heading = st.empty()
            if (page := page_of(figure, own)) > 1:
                figure = _figures(stamp, kind, {**given, "page": str(page)}, scope)[place]
            # A figure's name may hold a label, which changes as the lake grows. Its choices do not.
            command = _command(figure, kind if len(found) == 1 else found[place].name, scope)
            name = name_for_files(figure.name, scope, Choices(figure.choices))
            figure = replace(figure, name=name, remarks=[remark for remark in figure.remarks if remark not in said])
            shown.append((figure, show(figure, command, own, heading)))
    return shown


def page_of(figure: Figure, key: str) -> int:
    """The control that reaches what one chart cannot hold."""
    pages = {str(number): f"{number:,} of {figure.pages:,}" for number in range(1, figure.pages + 1)}
    if figure.pages == 1 and url.get(f"{key}.page") is None:
        return 1
    return int(widgets.choose("Page", pages, f"{key}.page", 140, resets=[f"{key}.row"], always=False))


def _subject(figure: Figure, place: int) -> list[str]:
    """What tells a figure from the others that the same choices give."""
    if figure.kind == "trace":
        return [figure.choices["metric"]]
    return [str(place + 1)] * bool(place)


@st.cache_resource(max_entries=100, show_spinner="Querying the lake")
def _figures(stamp: tuple[Any, ...], kind: str, given: dict[str, str], _scope: Scope) -> list[Figure]:
    return list(KINDS[kind].figures(_scope, Choices(given)))


def show(
    figure: Figure, command: str | None, key: str | None = None, heading: DeltaGenerator | None = None
) -> list[int]:
    with heading or st.empty():
        text.heading(figure.title, figure.subtitle)
    selection = Selection(figure.table, f"{key or figure.kind}.row")
    _chart(figure, selection)
    text.plain(*figure.remarks)
    widgets.caveats(*figure.notes)
    if figure.kind != "change":  # a page has several, and the model's own history lists their values
        selection.table(figure.metric, figure.table.height if figure.table.height <= _WHOLE_TABLE else _PART_OF_TABLE)
    _tools(figure, command)
    for place in selection.places:
        runs.of_row(figure.table, place)
    return selection.places


def _chart(figure: Figure, selection: Selection) -> None:
    dark = st.context.theme.type == "dark"
    if figure.kind == "surface":
        st.image(_picture(figure.draw, dark), width=760, alt=figure.title)
        return
    style = Style(_NARROW_PX if figure.kind in _SIDE_BY_SIDE else _USUAL_PX, dark=dark)
    spec = deepcopy(_spec(figure.draw, style))  # Streamlit takes the rows out of it
    bound = selection.bound(f"chart {figure.name}", _picked, tuple(figure.choices.items()))
    st.vega_lite_chart(None, spec, theme=None, width="content" if "facet" in spec else "stretch", **bound)
    first_chart.wait()


# Every click runs the whole page again, and leaves most of its figures as they were.
@lru_cache(maxsize=32)
def _spec(draw: Callable[[Style], Drawing], style: Style) -> dict[str, Any]:
    spec = vega_lite(draw(style), style)
    spec["background"] = "transparent"
    spec["config"]["font"] = "Source Sans, sans-serif"
    spec["autosize"] = {"type": "pad" if "facet" in spec else "fit-x", "contains": "padding"}
    return spec


@lru_cache(maxsize=4)
def _picture(draw: Callable[[Style], Drawing], dark: bool) -> bytes:
    return raster(draw(Style(560, 9, dark)), "png", 180)


def _picked(selected: Any) -> list[int]:
    return [int(mark["row"]) for mark in selected.get("pick", []) if mark.get("row") is not None][:1]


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
        return figure_csv(figure)
    return render(figure, (format,), Sheet())[format]


def _command(figure: Figure, only: str, scope: Scope) -> str:
    words = ["benchlake", "report", "figures", "--only", only]
    words += [word for name, value in figure.choices.items() for word in ("--set", f"{name}={value}")]
    if where := condition_of(scope):
        words += ["--where", where]
    return shlex.join(words) + session.lake_option()
