"""Users' names in a chart: each is cut between whole characters, and a control character is shown as its sign.

Vega would cut a name at any UTF-16 unit, so every `labelLimit` and `limit` of a chart is applied here instead.
vl-convert aborts the whole process on a character that XML forbids, such as the escape of a coloured log.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import altair as alt
import polars as pl

from benchlake.analysis.naming import cut, cut_apart
from benchlake.charts.figure import Drawing, Style

# Unicode has a visible sign for each control character.
_SIGNS = {chr(code): chr(0x2400 + code) for code in range(32) if chr(code) not in "\t\n\r"}
_SIGNS |= {"\x7f": "\u2421", "\ufffe": "\ufffd", "\uffff": "\ufffd"}
_UNSEEN = f"[{''.join(_SIGNS)}]"
NESTED = ("layer", "hconcat", "vconcat")
_JSON_TEXT = re.compile(r'"(?:[^"\\]|\\.)*"')
_GUIDES = {"x": "axis", "y": "axis", "facet": "header", "row": "header", "column": "header"}
_GUIDES |= dict.fromkeys(("color", "fill", "stroke", "strokeDash", "shape", "size", "opacity"), "legend")


def visible(text: str) -> str:
    return text if text.isprintable() else re.sub(_UNSEEN, lambda found: _SIGNS[found[0]], text)


def labels_by_value(labels: Sequence[str | Sequence[str]], values: Sequence[object]) -> str:
    """A `labelExpr` that gives each value its label, which may be a list of lines."""
    return f"{json.dumps(labels)}[indexof({json.dumps(values)}, datum.value)]"


def legible(chart: Drawing, style: Style) -> Drawing:
    """Mend the chart's texts in place. A `labelExpr` that holds names starts with them, as a JSON list."""
    _cleaned(chart, {})
    frames = list({id(part.data): part.data for part in parts(chart) if isinstance(part.data, pl.DataFrame)}.values())
    for part in parts(chart):
        channels = _settings(getattr(part, "encoding", None)) | {"facet": _settings(part).get("facet")}
        for name, channel in channels.items():
            if name == "text":
                _cut_text(_settings(_settings(part).get("mark")), _settings(channel), frames, style)
            elif name in _GUIDES:
                _cut_labels(_settings(channel), _GUIDES[name], frames, style)
    return chart


def parts(chart: Drawing) -> Iterator[Drawing]:
    """A chart, and the layers and panels inside it."""
    yield chart
    for name in NESTED:
        for part in getattr(chart, name, ()):
            yield from parts(part)
    if hasattr(chart, "spec"):
        yield from parts(chart.spec)


def _settings(part: Any) -> dict[str, Any]:
    """What was set on a part of a chart, to read or to change. Its attributes would give setters instead."""
    return part._kwds if isinstance(part, alt.SchemaBase) else part if isinstance(part, dict) else {}


def _given(settings: dict[str, Any], name: str, default: Any = None) -> Any:
    return default if settings.get(name, alt.Undefined) is alt.Undefined else settings[name]


def _cleaned(part: Any, frames: dict[int, tuple[pl.DataFrame, pl.DataFrame]], key: str = "") -> Any:
    if isinstance(part, str):
        if key == "labelExpr":
            return _JSON_TEXT.sub(lambda text: json.dumps(visible(json.loads(text[0]))), part)
        return visible(part)
    if isinstance(part, pl.DataFrame):  # layers that share a frame still do
        if id(part) not in frames:
            frames[id(part)] = part, part.with_columns(pl.col(pl.String).str.replace_many(_SIGNS))
        return frames[id(part)][1]
    if isinstance(part, list | tuple):
        return [_cleaned(item, frames) for item in part]
    settings = _settings(part)
    settings.update({name: _cleaned(v, frames, name) for name, v in settings.items() if v is not alt.Undefined})
    return part


def _field(channel: dict[str, Any]) -> str:
    return str(_given(channel, "field") or _given(channel, "shorthand", "")).partition(":")[0]


def _names(field: str, frames: list[pl.DataFrame]) -> list[str]:
    columns = [frame[field] for frame in frames if frame.schema.get(field) == pl.String]
    return pl.concat(columns).drop_nulls().unique(maintain_order=True).to_list() if columns else []


def _cut_labels(channel: dict[str, Any], guide_name: str, frames: list[pl.DataFrame], style: Style) -> None:
    if (guide := _given(channel, guide_name, {})) is None or not _field(channel):
        return
    settings = _settings(guide)
    if not (room := _given(settings, "labelLimit", style.label_room)):
        return
    if expression := _given(settings, "labelExpr"):
        settings["labelLimit"] = 0
        if expression.startswith(('["', '[["')):
            labels, end = json.JSONDecoder().raw_decode(expression)
            settings["labelExpr"] = json.dumps(_cut_lines(labels, style.letters(room))) + expression[end:]
            if ticks := _given(settings, "values"):
                settings["tickCount"] = len(ticks)  # or Vega drops every second name of a long list
        return
    if "labelLimit" in settings:
        settings["labelLimit"] = 0
    names = _given(_settings(_given(channel, "scale")), "domain")
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        names = _names(_field(channel), frames)
    if (short := cut_apart(names, style.letters(room))) != names and _given(channel, "scale", True):
        settings["labelExpr"] = labels_by_value(short, names)
        channel[guide_name] = guide


def _cut_lines(labels: list[Any], letters: int) -> list[Any]:
    lines = [line for label in labels for line in (label if isinstance(label, list) else [label]) if line]
    short = dict(zip(lines, cut_apart(lines, letters), strict=True))
    return [[short.get(line, line) for line in own] if isinstance(own, list) else short.get(own, own) for own in labels]


def _cut_text(mark: dict[str, Any], channel: dict[str, Any], frames: list[pl.DataFrame], style: Style) -> None:
    """A mark of text with a `limit` reads a further column, as a tooltip may want the whole name."""
    if not (room := _given(mark, "limit")):
        return
    mark["limit"], field = 0, _field(channel)
    for frame in frames:
        if frame.schema.get(field) == pl.String and f"{field}_cut" not in frame.columns:
            short = [name and cut(name, style.letters(room)) for name in frame[field]]
            frame.insert_column(frame.width, pl.Series(f"{field}_cut", short, pl.String))
    channel.update(shorthand=f"{field}_cut:N", field=alt.Undefined)
