"""Figures away from a page: as one Altair chart to work on, or as pictures for a notebook."""

import base64
from collections.abc import Iterable
from html import escape
from itertools import islice

import altair as alt

from benchlake.analysis.naming import wrapped
from benchlake.charts.export.render import Sheet, render
from benchlake.charts.figure import Figure, Style
from benchlake.charts.labels import legible
from benchlake.charts.spec import config
from benchlake.errors import NothingToDraw

_MOST_CHARTS, _MOST_PICTURES = 12, 3


def standalone(figures: Iterable[Figure], width: int) -> alt.TopLevelMixin:
    """Several figures stand one below another."""
    style, drawn = Style(width), list(islice(figures, _MOST_CHARTS + 1))
    if not drawn:
        raise NothingToDraw("This answer has no chart.", "Its rows are in `table`.")
    titled = (figure.draw(style).properties(title=_title(figure, style)) for figure in drawn[:_MOST_CHARTS])
    charts = [legible(chart, style) for chart in titled]
    if len(charts) == 1:
        whole: alt.TopLevelMixin = charts[0]
    else:
        own = dict.fromkeys(("color", "shape", "stroke", "strokeDash"), "independent")
        title = f"The first {_MOST_CHARTS} series. A condition picks others." if drawn[_MOST_CHARTS:] else ""
        whole = alt.vconcat(*charts, title=title, resolve={"scale": own})
    configured: alt.TopLevelMixin = whole.configure(**config(style))
    return configured


def picture(figures: Iterable[Figure]) -> str:
    """HTML that holds its images. Altair's own would fetch its scripts from the web."""
    images = []
    for figure in islice(figures, _MOST_PICTURES):
        svg = base64.b64encode(render(figure, ("svg",), Sheet(font=12, plot_width=600))["svg"]).decode()
        images.append(f'<div><img src="data:image/svg+xml;base64,{svg}" alt="{escape(figure.title)}"></div>')
    return "".join(images)


def _title(figure: Figure, style: Style) -> alt.TitleParams:
    letters = int(style.width / style.span("x"))
    below = [line for text in (figure.subtitle, *figure.notes) for line in wrapped(text, letters)]
    return alt.TitleParams(figure.title, subtitle=below, anchor="start")
