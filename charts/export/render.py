"""A figure as SVG, PDF or PNG, with its title and caveats, and if need be at an exact width."""

from __future__ import annotations

import io
import re
import textwrap
from dataclasses import dataclass, replace
from typing import Any

from charts.figure import Figure, Style
from lake.errors import UsageError

_POINTS = {"mm": 72 / 25.4, "cm": 72 / 2.54, "in": 72.0, "pt": 1.0}
_USUAL = Style(width=400, font=8)
_SMALLEST_FONT = 7.0
_SIZE = re.compile(r'width="([\d.]+)" height="([\d.]+)" viewBox="[^"]*"')


@dataclass(frozen=True)
class Sheet:
    """`width` is the whole figure's, in points. Without one, the plot has a usual size and the labels add to it."""

    width: float | None = None
    dpi: int = 300


def points(width: str) -> float:
    """`85mm`, `8.5cm`, `3.3in` or `240pt`."""
    match = re.fullmatch(r"(\d+\.?\d*) ?(mm|cm|in|pt)", width.strip().lower())
    if not match or not 50 * _POINTS["mm"] <= float(match[1]) * _POINTS[match[2]] <= 600 * _POINTS["mm"]:
        raise UsageError(f"--width takes a length from 50mm to 600mm, in mm, cm, in or pt, not '{width}'.")
    return float(match[1]) * _POINTS[match[2]]


def render(figure: Figure, formats: tuple[str, ...], sheet: Sheet) -> dict[str, bytes]:
    """The figure in each of `formats`: svg, pdf or png."""
    import vl_convert

    style = (
        _USUAL
        if sheet.width is None
        else Style(sheet.width * 0.8, _SMALLEST_FONT if sheet.width < 400 else _USUAL.font)
    )
    drawn = figure.draw(style)
    if hasattr(drawn, "savefig"):
        whole = replace(style, width=sheet.width or style.width * 1.15)
        return {format: raster(_titled(figure, whole), format, sheet.dpi) for format in formats}
    svg = _svg(figure, drawn, style) if sheet.width is None else _fitted(figure, style, sheet.width)
    makers = {
        "svg": svg.encode,
        "pdf": lambda: vl_convert.svg_to_pdf(svg),
        "png": lambda: vl_convert.svg_to_png(svg, ppi=sheet.dpi),
    }
    return {format: makers[format]() for format in formats}


def raster(drawn: Any, format: str, dpi: int) -> bytes:
    """A Matplotlib figure's bytes."""
    buffer = io.BytesIO()
    drawn.savefig(buffer, format=format, dpi=dpi, bbox_inches=getattr(drawn, "sheet", None))
    return buffer.getvalue()


def _titled(figure: Figure, style: Style) -> Any:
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
    svg, drawn_width, drawn_height = "", width, 0.0
    for _ in range(6):
        svg = _svg(figure, figure.draw(style), style, width)
        drawn_width, drawn_height = map(float, _SIZE.findall(svg)[0])
        if width - 6 <= drawn_width <= width:
            break
        style = replace(style, width=max(style.width + width - 2 - drawn_width, width * 0.2))
    if drawn_width > width:
        raise UsageError(
            f"{figure.name} needs {drawn_width / _POINTS['mm']:.0f}mm for text of {style.font:g} pt. "
            "Pass a larger --width, or fewer series with --where."
        )
    size = f'width="{width:g}" height="{drawn_height:g}" viewBox="0 0 {width:g} {drawn_height:g}"'
    return _SIZE.sub(size, svg, 1).replace(f'<rect width="{drawn_width:g}"', f'<rect width="{width:g}"', 1)


def _svg(figure: Figure, chart: Any, style: Style, width: float | None = None) -> str:
    import vl_convert

    title, subtitle = _heading(figure, style, (width or style.width * 1.12) - 12)
    spec = chart.to_dict(validate=False)
    spec["title"] = {"text": title, "subtitle": subtitle, "anchor": "start", "frame": "bounds", "offset": style.font}
    spec["config"] = config(style)
    spec["config"]["title"] = {"fontSize": style.font * 1.15, "subtitleFontSize": max(style.font * 0.9, _SMALLEST_FONT)}
    spec["config"]["title"] |= {"color": style.ink, "subtitleColor": "#565b66"}
    # Without its descriptions for screen readers, a large chart renders in half the time.
    spec["config"] |= {"aria": False, "background": style.paper}
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])


def config(style: Style) -> dict[str, Any]:
    """Vega-Lite's settings for text and lines, on a page and in a file."""
    text = {"labelFontSize": style.font, "titleFontSize": style.font, "labelColor": style.ink, "titleColor": style.ink}
    text["titleFontWeight"] = "normal"
    lines = {"gridColor": "#8a909c", "gridOpacity": 0.2, "domainColor": "#8a909c", "tickColor": "#8a909c"}
    return {
        "axis": {
            **text,
            **lines,
            "tickSize": style.font / 3,
            **dict.fromkeys(("gridWidth", "domainWidth", "tickWidth"), style.font / 12),
            "titleLimit": 10_000,
        },
        "legend": {**text, "offset": style.font * 0.7, "rowPadding": style.font / 8},
        "header": text,
        "view": {"stroke": None},
    }


def _heading(figure: Figure, style: Style, width: float) -> tuple[list[str], list[str]]:
    letters = int(width / style.font / 0.5)
    below = [line for text in (figure.subtitle, *figure.notes) for line in textwrap.wrap(text, letters)]
    return textwrap.wrap(figure.title, int(letters * 0.76)), below
