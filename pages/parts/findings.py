"""Findings on a page: a headline beside its small chart, the list of the rest, and their footnotes."""

import json
from collections.abc import Sequence
from copy import deepcopy
from html import escape
from itertools import groupby
from typing import Any

import streamlit as st

from benchlake.analysis.findings import Finding
from benchlake.analysis.findings.footnotes import Footnotes
from benchlake.charts.figure import Style
from benchlake.charts.headlines import Headline
from benchlake.charts.spec import vega_lite
from benchlake.pages.parts import first_chart, session, text, widgets

_AT_FIRST = 8  # findings of a topic


def headline(found: Headline, place: int, notes: Footnotes) -> None:
    """The style sheet stretches the link over the chart."""
    finding, style = found.finding, Style(330, 12, dark=st.context.theme.type == "dark")
    spec = session.scope().lake.remember((finding.numbers, style), lambda: _spec(found, style))
    with st.container(key=f"headline-{place}"):
        words, picture = st.columns(2, gap="medium")
        words.html(f'<h3 class="bl-topic">{escape(finding.topic)}</h3>{_sentence(finding.brief, notes.marks(finding))}')
        with picture, st.container(key=f"small-chart-{place}", gap=None):
            with st.container(horizontal=True, wrap=False, gap="small", vertical_alignment="center"):
                st.html(f'<p class="bl-caption">{escape(found.caption)}</p>')
                _link(finding)
            st.vega_lite_chart(None, deepcopy(spec), theme=None, width="stretch")
    first_chart.wait()


def listed(found: Sequence[Finding], notes: Footnotes) -> None:
    topics = {topic: list(own) for topic, own in groupby(found, lambda finding: finding.topic)}
    crowded = any(len(own) > _AT_FIRST for own in topics.values())
    whole = not crowded or widgets.toggle(f"List all, and not only the first {_AT_FIRST} of a topic", "all", False)
    for topic, own in topics.items():
        text.heading(topic)
        for finding in own if whole else own[:_AT_FIRST]:
            with st.container(horizontal=True, wrap=False):
                st.html(_sentence(finding.text, notes.marks(finding)))
                _link(finding)


def footnotes(notes: Footnotes) -> None:
    if lines := [f"<p><sup>{n}</sup> {escape(text.in_words(note.text))}</p>" for n, note in notes.unsaid()]:
        st.html(f'<div class="bl-note bl-footnotes">{"".join(lines)}</div>')


def _sentence(words: str, marks: Sequence[int]) -> str:
    raised = f"<sup>{','.join(map(str, marks))}</sup>" if marks else ""
    return f'<p class="bl-plain">{escape(text.in_words(words))}{raised}</p>'


def _link(finding: Finding) -> None:
    choices: dict[str, Any] = {**finding.choices, "chart": finding.chart}
    if finding.chart == "across":  # in a URL, `models` is the sidebar's filter
        choices["across"] = json.loads(choices.pop("models"))
    widgets.link(finding.page, finding.page.capitalize(), choices)


def _spec(found: Headline, style: Style) -> dict[str, Any]:
    spec = vega_lite(found.draw(style), style)
    spec["background"] = "transparent"
    spec["config"]["font"] = "Source Sans, sans-serif"
    return spec
