"""A table's columns in an upload's preview: a few cells of each, what it was taken for, and how to correct that."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Any

import streamlit as st

from benchlake.ingest import corrections
from benchlake.ingest.corrections import ROLES, UNITS
from benchlake.ingest.decisions import Decision, TableDecisions, Use
from benchlake.ingest.options import Hints
from benchlake.pages.parts import text
from benchlake.pages.parts.held import held

SIDES = ("device", "model", "host", "tool", "round", "variant", "batch_size")
Change = Callable[[Callable[[Hints], Hints]], None]

_AT_ONCE = 15
_WIDTHS = (5, 7, 5, 4, 6)
_TITLES = ("Column", "Role", "Name", "Unit", "Taken for")
_ROLES = {
    "day_first": "day first",
    "month_first": "month first",
    "started_at": "date",
    "env": "environment",
}
_NO_UNIT = "none"


def show(tables: Sequence[TableDecisions], hints: Hints, key: str, change: Change) -> None:
    if not tables:
        return
    with st.container(horizontal=True):
        titles = [f"{number}. {table.title or f'line {table.line}'}" for number, table in enumerate(tables, 1)]
        table = tables[_one("Table", titles, key)]
        starts = range(0, len(table.columns), _AT_ONCE)
        spans = [f"{start + 1:,} to {min(start + _AT_ONCE, len(table.columns)):,}" for start in starts]
        start = starts[_one("Columns", spans, key)]
    for place, title in zip(st.columns(_WIDTHS), _TITLES, strict=True):
        with place:
            text.aside(title)
    for number in range(start, min(start + _AT_ONCE, len(table.columns))):
        _row(table, number, hints, f"{key} {table.line} {number} {table.columns[number].key}", change)


def _one(label: str, choices: Sequence[str], key: str) -> int:
    if len(choices) == 1:
        return 0
    return st.selectbox(label, range(len(choices)), format_func=choices.__getitem__, key=f"{label} {key}", width=260)


def _row(table: TableDecisions, number: int, hints: Hints, key: str, change: Change) -> None:
    column = table.columns[number]
    first, role_place, name_place, unit_place, last = st.columns(_WIDTHS, vertical_alignment="center")

    def control(title: str, value: object, correct: Callable[[Hints, Any], Hints]) -> dict[str, Any]:
        """A label is read as Markdown, so it has the column's number and not its name."""
        own = held(f"{title} {key}", value, lambda chosen: change(lambda hints: correct(hints, chosen)))
        return {"label": f"{title} of column {number + 1}", "label_visibility": "collapsed", **own}

    def with_unit(hints: Hints, unit: str) -> Hints:
        return corrections.with_unit(hints, table, column, None if unit == _NO_UNIT else unit)

    first.html(_two_lines(f"<b>{escape(column.header)}</b>", " · ".join(table.cells[number]) or "empty"))
    role = corrections.role_of(column, hints)
    more = control("Role", role, lambda hints, role: corrections.with_role(hints, column, role))
    role_place.selectbox(options=list(dict.fromkeys([*ROLES, role])), format_func=lambda r: _ROLES.get(r, r), **more)
    if column.use is Use.PARAMETER:
        name_place.text_input(
            **control("Name", column.name, lambda h, name: corrections.with_parameter(h, column, name))
        )
    elif column.use is Use.MEASUREMENT and column.name:
        name_place.text_input(**control("Name", column.name, lambda h, n: corrections.with_metric(h, table, column, n)))
        unit = corrections.unit_of(column) or _NO_UNIT
        unit_place.selectbox(options=list(dict.fromkeys([_NO_UNIT, *UNITS, unit])), **control("Unit", unit, with_unit))
    last.html(_two_lines(escape(_result(column)), "you said so" if column.given else column.reason))


def _result(column: Decision) -> str:
    unit = corrections.unit_of(column)
    return column.result + (f", from {unit}" if unit else "")


def _two_lines(html: str, below: str) -> str:
    return f'<p class="bl-plain">{html}</p><p class="bl-aside">{escape(text.in_words(below))}</p>'
