"""Frames as text: CSV, JSON, Markdown and LaTeX. In each of them a user's text stays text."""

import json
import math
import re
from collections.abc import Collection
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

import polars as pl

_MARKDOWN = re.compile(r"[\\`*\[\]<>|!#~&$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "\n": " "}
    | {"µ": r"\textmu{}", "±": r"$\pm$", "×": r"$\times$", "²": r"$^2$"}
)
_FORMULA = r"^[=+\-@\t\r]"
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_QUANTITY = re.compile(r"[-+−]?\d[\d.,]*(?:e[-+]?\d+)?(?: ?[^\W\d]{1,3}| ?%| ?/s|×)?")


def as_json(frame: pl.DataFrame, json_columns: Collection[str] = ()) -> str:
    """One array, an object a row, at full precision."""
    nested = [name for name in json_columns if frame.schema.get(name) == pl.String]
    lines = []
    for row in frame.iter_rows(named=True):
        row.update({name: json.loads(row[name]) for name in nested if row[name] is not None})
        lines.append(json.dumps(_plain(row)))
    return "[\n" + ",\n".join(lines) + "\n]\n" if lines else "[]\n"


def as_csv(frame: pl.DataFrame) -> str:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front."""
    flat = frame.with_columns(
        pl.Series(column.name, [None if v is None else _json_text(v) for v in column.to_list()], dtype=pl.String)
        for column in frame
        if column.dtype.is_nested()
    )
    safe = pl.DataFrame([_defused(column) if column.dtype == pl.String else column for column in flat])
    safe.columns = _defused(pl.Series(frame.columns, dtype=pl.String)).to_list()
    return safe.write_csv()


def as_markdown(frame: pl.DataFrame) -> str:
    rule = ["---:" if right else "---" for right in right_aligned(frame)]
    header, *rows = [[markdown_text(cell) for cell in row] for row in [frame.columns, *cells(frame)]]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *rows])


def as_latex(frame: pl.DataFrame) -> str:
    header, *rows = [" & ".join(c.translate(_LATEX) for c in row) + r" \\" for row in [frame.columns, *cells(frame)]]
    layout = "".join("r" if right else "l" for right in right_aligned(frame))
    return "\n".join([rf"\begin{{tabular}}{{{layout}}}", header, r"\hline", *rows, "\\end{tabular}\n"])


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", text).replace("\n", " ")


def cells(frame: pl.DataFrame) -> list[list[str]]:
    """Each value as people read it. NULL is empty."""
    return [[_cell(value) for value in row] for row in frame.iter_rows()]


def right_aligned(frame: pl.DataFrame) -> list[bool]:
    """The columns of numbers, with or without a unit."""
    return [
        column.dtype.is_numeric()
        or (column.dtype == pl.String and all(_QUANTITY.fullmatch(text) for text in column.drop_nulls().head(200)))
        for column in frame
    ]


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.6g}"
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    if isinstance(value, list | dict | bool):
        return _json_text(value)
    return "" if value is None else str(value)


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
    risky = column.str.contains(_FORMULA) & ~column.str.contains(_NUMBER)
    return pl.select(pl.when(risky).then("'" + column).otherwise(column).alias(column.name)).to_series()
