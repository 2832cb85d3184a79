"""Figures away from a page: as one Altair chart to work on, or as pictures for a notebook."""

import base64
from collections.abc import Callable, Iterable
from html import escape
from itertools import count, islice

import altair as alt

from benchlake.analysis.naming import wrapped
from benchlake.charts.export.render import Sheet, render
from benchlake.charts.figure import Choices, Figure, Style
from benchlake.charts.labels import legible
from benchlake.charts.spec import config
from benchlake.errors import NothingToDraw

_MOST_PICTURES = 3

Figures = Callable[[Choices], Iterable[Figure]]


def standalone(figures: Figures, width: int, most: int) -> alt.TopLevelMixin:
    """Several figures, and the pages of each, stand one below another."""
    style, (drawn, more) = Style(width), _first(figures, most)
    if not drawn:
        raise NothingToDraw("This answer has no chart.", "Its rows are in `table`.")
    titled = (figure.draw(style).properties(title=_title(figure, style)) for figure in drawn)
    charts = [legible(chart, style) for chart in titled]
    if len(charts) == 1 and not more:
        whole: alt.TopLevelMixin = charts[0]
    else:
        own = dict.fromkeys(("color", "shape", "stroke", "strokeDash"), "independent")
        title = _and_more(most) if more else ""
        whole = alt.vconcat(*charts, title=title, resolve={"scale": own})
    configured: alt.TopLevelMixin = whole.configure(**config(style))
    return configured


def picture(figures: Figures) -> str:
    """HTML that holds its images. Altair's own would fetch its scripts from the web."""
    images, (drawn, more) = [], _first(figures, _MOST_PICTURES)
    for figure in drawn:
        svg = base64.b64encode(render(figure, ("svg",), Sheet(font=12, plot_width=600))["svg"]).decode()
        images.append(f'<div><img src="data:image/svg+xml;base64,{svg}" alt="{escape(figure.title)}"></div>')
    return "".join(images) + f"<p>{_and_more(len(drawn))}</p>" * more


def _first(figures: Figures, most: int) -> tuple[list[Figure], bool]:
    """So many charts, and whether there are more. No figure gets a further page while another lacks its first."""
    found: list[tuple[int, Figure]] = []
    for page in count(1):
        own = ((place, one) for place, one in enumerate(figures(Choices({"page": str(page)}))) if one.page == page)
        found += (added := list(islice(own, most + 1 - len(found))))
        if len(found) > most or all(figure.pages <= page for _, figure in added):
            break
    return [figure for _, figure in sorted(found[:most], key=lambda pair: pair[0])], len(found) > most


def _and_more(shown: int) -> str:
    return f"There are more charts than these {shown}. chart(most=N) draws up to N."


def _title(figure: Figure, style: Style) -> alt.TitleParams:
    letters = int(style.width / style.span("x"))
    below = [line for text in (figure.subtitle, *figure.notes) for line in wrapped(text, letters)]
    return alt.TitleParams(figure.title, subtitle=below, anchor="start")
