"""An Altair chart as Vega-Lite, for a page or a file."""

from typing import Any

import altair as alt
import polars as pl

from benchlake.charts.figure import Drawing, Style
from benchlake.charts.labels import NESTED, legible, parts


def vega_lite(chart: Drawing, style: Style) -> dict[str, Any]:
    """The chart's specification, with its frames as they are under `datasets`.

    Altair would turn each row into a dictionary and hash it, by a setting that all threads share.
    """
    frames: dict[int, tuple[str, pl.DataFrame]] = {}
    for part in parts(legible(chart, style)):
        if isinstance(part.data, pl.DataFrame):
            part.data = {"name": frames.setdefault(id(part.data), (f"rows{len(frames)}", part.data))[0]}
    return _as_dict(chart) | {"$schema": alt.SCHEMA_URL, "datasets": dict(frames.values()), "config": config(style)}


def _as_dict(chart: Drawing) -> dict[str, Any]:
    """A chart's own `to_dict` copies all that is inside it, at every level, which takes longer than drawing it."""
    inner: dict[str, Any] = {name: list(map(_as_dict, chart[name])) for name in NESTED if hasattr(chart, name)}
    inner |= {"spec": _as_dict(chart.spec)} if hasattr(chart, "spec") else {}
    return alt.SchemaBase.to_dict(chart, validate=False, ignore=list(inner)) | inner


def config(style: Style) -> dict[str, Any]:
    text = {"labelFontSize": style.font, "titleFontSize": style.font, "labelColor": style.ink, "titleColor": style.ink}
    text |= {"titleFontWeight": "normal", "labelLimit": 0, "titleLimit": 10_000}  # it is `legible` that cuts names
    lines = {f"{part}Color": "#8a909c" for part in ("grid", "domain", "tick")}
    widths = {f"{part}Width": style.font / 12 for part in ("grid", "domain", "tick")}
    return {
        "axis": {**text, **lines, **widths, "gridOpacity": 0.2, "tickSize": style.font / 3},
        "legend": {**text, "offset": style.font * 0.7, "rowPadding": style.font / 8},
        "header": text,
        "view": {"stroke": None},
    }
