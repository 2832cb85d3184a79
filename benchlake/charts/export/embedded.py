"""What a page needs to draw charts by itself: each one's specification and rows, and the scripts."""

import base64
import hashlib
import json
import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import polars as pl

from benchlake.charts.export.page import FORMATS, aside, asset, paper_table, text
from benchlake.charts.export.render import raster
from benchlake.charts.figure import Drawing, Figure, Style
from benchlake.charts.headlines import Headline
from benchlake.charts.paper_table import TableFigure
from benchlake.charts.readable import drawn_rows
from benchlake.charts.spec import vega_lite
from benchlake.charts.tables import as_csv
from benchlake.lake.upkeep.anonymous import anonymous, anonymous_frame

_STYLE = Style(620)  # with its labels, a chart then fits a window of 1024 px
_SNIPPET = "window.vegaEmbed = vegaEmbed;"
_SMALL = Style(320)
_DIGITS = 8  # two more than a tooltip shows


def picture(figure: Figure) -> str:
    """HTML that `page.js` turns into the chart. A 3-D surface is an image, and a table is text."""
    if isinstance(figure, TableFigure):
        return paper_table(figure.printed)
    if figure.kind == "surface":
        png = base64.b64encode(raster(figure.draw(Style(560, 9)), "png", 130)).decode()
        return f'<img src="data:image/png;base64,{png}" alt="{text(figure.title)}">'
    return f'<div class="chart">{_chart(figure.draw, _STYLE)}</div>'


def small_picture(headline: Headline) -> str:
    return f'{aside(headline.caption)}<div class="chart small">{_chart(headline.draw, _SMALL)}</div>'


def download(figure: Figure) -> str:
    """Links that save the figure's CSV file, and a table's LaTeX and Markdown."""
    documents = figure.documents if isinstance(figure, TableFigure) else {}
    files = {"csv": _csv(figure)} | {ending: anonymous(document) for ending, document in documents.items()}
    return "".join(
        f'<a href="#{figure.name}" download="{figure.name}.{ending}">{FORMATS[ending]}</a>{_data(content)}'
        for ending, content in files.items()
    )


def _csv(figure: Figure) -> str:
    rows = drawn_rows(figure)
    if nested := [column.name for column in rows if column.dtype.is_nested()]:
        rows = rows.with_columns(pl.Series(name, _cleaned(rows[name].to_list()), rows[name].dtype) for name in nested)
    rows = rows.with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String))
    # Under their own names, some columns would be taken for the lake's columns of JSON.
    clean = anonymous_frame(rows.rename({name: f"_{place}" for place, name in enumerate(rows.columns)}))
    clean.columns = [anonymous(name) for name in rows.columns]
    return as_csv(clean)


@cache
def scripts() -> tuple[str, str]:
    """The scripts as HTML, and the part of a Content-Security-Policy that lets just those run."""
    import vl_convert
    from altair import SCHEMA_VERSION

    libraries = vl_convert.javascript_bundle(_SNIPPET, vl_version=SCHEMA_VERSION.rpartition(".")[0])
    sources = [libraries.replace("</script", "<\\/script"), asset("page.js")]
    hashes = " ".join(f"'sha256-{base64.b64encode(hashlib.sha256(s.encode()).digest()).decode()}'" for s in sources)
    return "\n".join(f'<script type="module">{source}</script>' for source in sources), f"script-src {hashes}"


def _chart(draw: Callable[[Style], Drawing], style: Style) -> str:
    from altair.utils.schemapi import debug_mode

    with debug_mode(False):  # Altair's checks double a chart's time, and the tests check whole charts
        spec = vega_lite(draw(style), style)
    frames = spec.pop("datasets")
    spec.pop("$schema", None)
    spec["background"] = "transparent"
    spec["config"]["font"] = "system-ui, sans-serif"
    panels = any(key in spec for key in ("facet", "hconcat", "vconcat", "concat"))
    spec["autosize"] = {"type": "pad" if panels else "fit-x", "contains": "padding"}
    named, exact = json.dumps(spec, default=str), set(_categories(spec))
    spec["datasets"] = {name: _columns(frame, named, exact) for name, frame in frames.items()}
    return _data(_cleaned(spec))


def _data(value: Any) -> str:
    """With no `<` in it, no text can end the element or start a comment."""
    content = json.dumps(value, separators=(",", ":"), allow_nan=False, default=str).replace("<", "\\u003c")
    return f'<script type="application/json">{content}</script>'


def _columns(frame: pl.DataFrame, spec: str, exact: set[str]) -> dict[str, list[Any]]:
    """By column, so that no name is repeated, and without the columns that the specification does not name."""
    used = [name for name in frame.columns if name in spec or not (name.isascii() and name.isidentifier())]
    return {name: _values(frame[name], name in exact) for name in used or frame.columns[:1]}


def _values(column: pl.Series, exact: bool) -> list[Any]:
    if not column.dtype.is_float():
        return [row["v"] for row in json.loads(column.to_frame("v").write_json())]
    values = [value if value is not None and math.isfinite(value) else None for value in column]
    low, high = (extreme((value for value in values if value is not None), default=0) for extreme in (min, max))
    if exact or high - low < 1e-3 * max(-low, high):  # values so close would fall together
        return values
    return [v if v is None or v.is_integer() else float(f"{v:.{_DIGITS}g}") for v in values]


def _categories(part: Any) -> Iterator[str]:
    """The fields whose values a scale looks up, and which therefore cannot be rounded."""
    if isinstance(part, dict):
        if isinstance(part.get("field"), str) and part.get("type") != "quantitative":
            yield part["field"]
        part = list(part.values())
    if isinstance(part, list):
        for item in part:
            yield from _categories(item)


def _cleaned(part: Any) -> Any:
    if isinstance(part, dict):
        return {anonymous(key): _cleaned(item) for key, item in part.items()}
    if isinstance(part, list | tuple):
        return [_cleaned(item) for item in part]
    if isinstance(part, float) and not math.isfinite(part):
        return None
    return anonymous(part) if isinstance(part, str) else part
