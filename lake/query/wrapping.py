"""A user's query, wrapped in one of ours that narrows it, limits it, and gives it types that can be shown."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass

import duckdb

from benchlake.lake.query import guard
from benchlake.lake.quoting import literal, one_of
from benchlake.lake.views import VIEWS

_PLAIN = re.compile(r'U?(?:TINY|SMALL|BIG|HUGE)INT|U?INTEGER|BOOLEAN|FLOAT|DOUBLE|DECIMAL\(.*\)|VARCHAR|JSON|"NULL"')
_NESTED = ("list", "array", "struct", "tuple", "map")


@dataclass(frozen=True)
class Question:
    """`run_ids` are the only runs that the views then have. `where` is a condition on the result's rows."""

    query: str
    max_rows: int | None = None
    where: str | None = None
    run_ids: Collection[int] | None = None


@dataclass(frozen=True)
class Wrapped:
    """`relation` has one row more than was asked for, if there is one. `columns` are its names, made distinct."""

    relation: duckdb.DuckDBPyRelation
    columns: list[str]
    json_columns: tuple[str, ...]


def wrap(cursor: duckdb.DuckDBPyConnection, question: Question) -> Wrapped:
    query = question.query
    guard.check(cursor, query)
    result = f"FROM query({literal(query)})"  # not a parameter, which a `?` in the query would take for its own
    try:
        plain = cursor.sql(result)
        names, kinds = plain.columns, plain.types
    except (duckdb.BinderException, duckdb.CatalogException):
        cursor.execute(query)  # fails in the same way, but this error points into the text as it was typed
        raise
    columns = [_portable(f"#{place}", str(kind), kind.id) for place, kind in enumerate(kinds, 1)]
    chosen = ", ".join(f"{sql} AS c{place}" for place, (sql, _) in enumerate(columns))
    sql = f"{_narrowed_views(question.run_ids)} SELECT {chosen} {result}"
    if question.where:
        sql += f" WHERE {guard.spell_condition(cursor, guard.parse_condition(cursor, question.where))}"
    if question.max_rows is not None:
        sql += f" LIMIT {question.max_rows + 1}"
    json_columns = tuple(name for name, (_, is_json) in zip(names, columns, strict=True) if is_json)
    return Wrapped(cursor.sql(sql), names, json_columns)


def without_wrapper(message: str) -> str:
    """An error's text, less any pointer into the wrapping query, which the user has never seen."""
    return message.partition("\n\nLINE ")[0]


def _narrowed_views(run_ids: Collection[int] | None) -> str:
    if run_ids is None:
        return ""
    views = [f"runs AS (FROM main.runs WHERE {one_of('run_id', run_ids)})"]
    views.append("sources AS (FROM main.sources SEMI JOIN runs USING (source_id))")
    views += [
        f"{view} AS NOT MATERIALIZED (FROM main.{view} SEMI JOIN runs USING (run_id))"
        for view in VIEWS
        if view not in ("runs", "sources", "metrics")
    ]
    return f"WITH {', '.join(views)}"


def _portable(column: str, kind: str, family: str) -> tuple[str, bool]:
    """SQL for a column in a type that both Polars and Python can hold, and whether that is JSON text."""
    if _PLAIN.fullmatch(kind) or (_PLAIN.fullmatch(kind.replace("[]", "")) and "JSON" not in kind):
        return column, kind == "JSON"
    if family in _NESTED:
        return f"to_json({column})", True
    if kind == "DATE" or kind.startswith("TIMESTAMP"):
        refusal = literal("A date outside the years 1 to 9999 cannot be shown. Cast it to VARCHAR.")
        return f"if({column} IS NULL OR year({column}) BETWEEN 1 AND 9999, {column}, error({refusal}))", False
    return f"{column}::VARCHAR", False
