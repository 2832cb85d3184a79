"""Frames as text: CSV, JSON, Markdown and LaTeX. In each of them a user's text stays text."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from benchlake.charts.latex import latex_text

if TYPE_CHECKING:
    import polars as pl

_MARKDOWN = re.compile(r"[\\`*\[\]<>|!#~&$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_FORMULA = r"^(?:\s*[=+\-@]|[\t\r])"
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_QUANTITY = re.compile(r"[-+−]?\d[\d.,]*(?:e[-+]?\d+)?(?: ?[^\W\d]{1,3}| ?%| ?/s|×)?")


def as_json(frame: pl.DataFrame, json_columns: Collection[str] = ()) -> str:
    """One array, an object a row, at full precision."""
    return "".join(json_lines(frame.columns, frame.iter_rows(), json_columns))


def json_lines(columns: Sequence[str], rows: Iterable[Sequence[Any]], json_columns: Collection[str]) -> Iterator[str]:
    """The same from plain rows, piece by piece. Nothing comes before the first row does, as that may be an error."""
    nested = [name for name in columns if name in json_columns]
    lead = "[\n"
    for values in rows:
        row = dict(zip(columns, values, strict=True))
        row.update({name: _decoded(row[name]) for name in nested})
        yield lead + json.dumps(_plain(row))
        lead = ",\n"
    yield "[]\n" if lead == "[\n" else "\n]\n"


def as_csv(frame: pl.DataFrame) -> str:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front."""
    import polars as pl

    if not frame.width:
        return ""
    flat = frame.with_columns(
        pl.Series(column.name, [None if v is None else _json_text(v) for v in column.to_list()], dtype=pl.String)
        for column in frame
        if column.dtype.is_nested()
    )
    texts = (pl.String, pl.Categorical, pl.Enum)
    safe = pl.DataFrame([_defused(column.cast(pl.String)) if column.dtype in texts else column for column in flat])
    header = _defused(pl.Series("name", frame.columns)).to_frame().transpose()
    return header.write_csv(include_header=False) + safe.write_csv(include_header=False)


def as_markdown(frame: pl.DataFrame) -> str:
    rule = ["---:" if right else "---" for right in right_aligned(frame)]
    header, *rows = [[markdown_text(cell) for cell in row] for row in [frame.columns, *cells(frame)]]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *rows])


def as_latex(frame: pl.DataFrame) -> str:
    header, *rows = [" & ".join(map(_latex_cell, row)) + r" \\" for row in [frame.columns, *cells(frame)]]
    layout = "".join("r" if right else "l" for right in right_aligned(frame))
    return "\n".join([rf"\begin{{tabular}}{{{layout}}}", header, r"\hline", *rows, "\\end{tabular}\n"])


def _latex_cell(text: str) -> str:
    return r"\textmu{}".join(map(latex_text, text.split("µ")))  # a unit's µ stands upright


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", text).replace("\r", " ").replace("\n", " ")


def cells(frame: pl.DataFrame) -> list[list[str]]:
    """Each value as people read it. NULL is empty."""
    return [[_cell(value) for value in row] for row in frame.iter_rows()]


def right_aligned(frame: pl.DataFrame) -> list[bool]:
    """The columns of numbers, with or without a unit."""

    def quantities(values: list[Any]) -> bool:
        return bool(values) and all(isinstance(value, str) and _QUANTITY.fullmatch(value) for value in values)

    return [column.dtype.is_numeric() or quantities(column.drop_nulls().head(200).to_list()) for column in frame]


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.6g}"
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    if isinstance(value, list | dict | bool):
        return _json_text(value)
    return "" if value is None else str(value)


def _decoded(value: Any) -> Any:
    try:
        return json.loads(value)
    except (TypeError, ValueError):  # NULL, or a column that only has the name of a JSON one
        return value


def _json_text(value: Any) -> str:
    return json.dumps(_plain(value), ensure_ascii=False)


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, Decimal):
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    if isinstance(value, date | time):
        return value.isoformat()
    return value if value is None or isinstance(value, str | int) else str(value)


def _defused(column: pl.Series) -> pl.Series:
    return column.zip_with(column.str.contains(_NUMBER), column.str.replace(_FORMULA, "'${0}"))
