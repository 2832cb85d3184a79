"""A figure as SVG, PDF or PNG, with its title and caveats, and if need be at an exact width."""

from __future__ import annotations

import io
import json
import re
from dataclasses import dataclass, replace
from typing import Any

from benchlake.analysis.naming import wrapped
from benchlake.charts.figure import Drawing, Figure, Style
from benchlake.charts.labels import visible
from benchlake.charts.spec import vega_lite
from benchlake.errors import BenchlakeError, UsageError
from benchlake.notices import Option, Phrase

_POINTS = {"mm": 72 / 25.4, "cm": 72 / 2.54, "in": 72.0, "pt": 1.0}
_SMALLEST_FONT = 7.0
_PAGE = 200 * _POINTS["mm"]
_SIZE = re.compile(r'width="([\d.]+)" height="([\d.]+)" viewBox="[^"]*"')
_BACKGROUND = re.compile(r'<rect width="[\d.]+"')


@dataclass(frozen=True)
class Sheet:
    """`width` is the whole figure's, in points. Without one, the plot has `plot_width` and the labels add to it."""

    width: float | None = None
    dpi: int = 300
    plot_width: float = 400
    font: float = 8

    def __post_init__(self) -> None:
        if not 30 <= self.dpi <= 1200:
            raise UsageError(Phrase("{} takes a number from 30 to 1,200.", Option("dpi")))


def points(width: str) -> float:
    """`85mm`, `8.5cm`, `3.3in` or `240pt`."""
    match = re.fullmatch(r"(\d+\.?\d*) ?(mm|cm|in|pt)", str(width).strip().lower())
    if not match or not 50 * _POINTS["mm"] <= float(match[1]) * _POINTS[match[2]] <= 600 * _POINTS["mm"]:
        raise UsageError(
            Phrase("{} takes a length from 50mm to 600mm, in mm, cm, in or pt, not '{}'.", Option("width"), width)
        )
    return float(match[1]) * _POINTS[match[2]]


def render(figure: Figure, formats: tuple[str, ...], sheet: Sheet) -> dict[str, bytes]:
    """The figure in each of `formats`: svg, pdf or png."""
    from altair.utils.schemapi import debug_mode

    # Altair checks each part against its schema as it is made, which doubles a chart's time. The tests check them.
    with debug_mode(False):
        return _render(figure, formats, sheet)


def _render(figure: Figure, formats: tuple[str, ...], sheet: Sheet) -> dict[str, bytes]:
    import vl_convert

    style = (
        Style(sheet.plot_width, sheet.font)
        if sheet.width is None
        else Style(sheet.width * 0.8, _SMALLEST_FONT if sheet.width < _PAGE else sheet.font)
    )
    drawn = figure.draw(style)
    if hasattr(drawn, "savefig"):
        whole = replace(style, width=sheet.width or style.width * 1.15)
        return {format: raster(_titled(figure, whole), format, sheet.dpi) for format in formats}
    svg = (
        _fitted(figure, style, sheet.width)
        if sheet.width
        else _svg(drawn, style, _heading(figure, style, style.width * 1.1))
    )
    makers = {
        "svg": svg.encode,
        "pdf": lambda: vl_convert.svg_to_pdf(svg),
        "png": lambda: vl_convert.svg_to_png(svg, ppi=sheet.dpi),
    }
    return {format: makers[format]() for format in formats}


def raster(drawn: Drawing, format: str, dpi: int) -> bytes:
    """A Matplotlib figure's bytes."""
    buffer = io.BytesIO()
    drawn.savefig(buffer, format=format, dpi=dpi, bbox_inches=getattr(drawn, "sheet", None))
    return buffer.getvalue()


def _titled(figure: Figure, style: Style) -> Drawing:
    """The Matplotlib figure, on a sheet that is taller by its title."""
    from matplotlib.transforms import Bbox

    drawn = figure.draw(style)
    title, subtitle = _heading(figure, style, style.width * 0.9)
    width, height = drawn.get_size_inches()
    lines = [(line, "bold") for line in title] + [(line, "normal") for line in subtitle]
    step = style.font * 1.35 / 72
    for place, (line, weight) in enumerate(reversed(lines)):
        drawn.text(
            0.02, 1 + place * step / height, line, fontsize=style.font, weight=weight, color=style.ink, parse_math=False
        )
    drawn.sheet = Bbox([[0, 0], [width, height + step * (len(lines) + 0.3)]])
    return drawn


def _fitted(figure: Figure, style: Style, width: float) -> str:
    """Labels and panels take room that is known only once drawn, so draw again with the plot narrower by the excess."""
    tried = []
    for _ in range(6):
        tried.append((spare := width - _size(_svg(figure.draw(style), style))[0], style))
        if 0 <= spare <= 6:
            break
        style = replace(style, width=max(style.width + spare - 2, width * 0.2))
    # A layout may flip between two forms and never settle, so take the best that fitted.
    style = min(tried, key=lambda attempt: (attempt[0] < 0, abs(attempt[0])))[1]
    for room in (1.0, 0.9, 0.75, 0.5):  # the heading is wrapped by a guess at its letters' width
        svg = _svg(figure.draw(style), style, _heading(figure, style, width * room - 12))
        if _size(svg)[0] <= width:
            height = _size(svg)[1]
            svg = _SIZE.sub(f'width="{width:g}" height="{height:g}" viewBox="0 0 {width:g} {height:g}"', svg, 1)
            return _BACKGROUND.sub('<rect width="100%"', svg, 1)
    raise BenchlakeError(
        f"{figure.name} needs {_size(svg)[0] / _POINTS['mm']:.0f}mm for text of {style.font:g} pt.",
        Phrase("Pass a larger {}, or fewer series with {}.", Option("width"), Option("where")),
    )


def _size(svg: str) -> list[float]:
    return [float(length) for length in _SIZE.findall(svg)[0]]


def _svg(chart: Drawing, style: Style, heading: tuple[list[str], list[str]] | None = None) -> str:
    import vl_convert

    spec = _still(vega_lite(chart, style))
    spec["datasets"] = {name: json.loads(frame.write_json()) for name, frame in spec["datasets"].items()}
    # Without its descriptions for screen readers, a large chart renders in half the time.
    spec["config"] |= {"aria": False, "background": style.paper}
    if heading:
        spec["title"] = {"text": heading[0], "fontSize": style.font * 1.15, "color": style.ink, "anchor": "start"}
        spec["title"] |= {"subtitle": heading[1], "subtitleFontSize": max(style.font * 0.9, _SMALLEST_FONT)}
        spec["title"] |= {"subtitleColor": "#565b66", "frame": "bounds", "offset": style.font}
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])


def _still(spec: dict[str, Any]) -> dict[str, Any]:
    """Without tooltips and selections, which a file cannot use and Vega is slow to compile."""
    spec.pop("params", None)
    spec.get("encoding", {}).pop("tooltip", None)
    for part in [*spec.get("layer", ()), *spec.get("hconcat", ()), *spec.get("vconcat", ()), spec.get("spec")]:
        if part:
            _still(part)
    return spec


def _heading(figure: Figure, style: Style, width: float) -> tuple[list[str], list[str]]:
    letters = int(width / style.font / 0.5)
    below = [line for text in (figure.subtitle, *figure.notes) for line in wrapped(visible(text), letters)]
    return wrapped(visible(figure.title), int(letters * 0.76)), below
