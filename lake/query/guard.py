"""The SQL guard: a user's text may only read.

DuckDB's settings cannot ensure that, because an allowed path is writable, and `WITH x AS (COPY ...) FROM x` passes
for a SELECT. So the text is parsed, and every node of its tree must be of a kind known to be harmless.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from benchlake.errors import QueryError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

Node = dict[str, Any]

_NODES = {"SELECT_NODE", "SET_OPERATION_NODE", "CTE_NODE", "RECURSIVE_CTE_NODE"}
_TABLE_FUNCTIONS = {"range", "generate_series", "unnest", "json_each", "json_tree"}
_READ_ONLY = "Only one read-only query is allowed: SELECT, FROM, WITH, DESCRIBE, SUMMARIZE or SHOW (PIVOT needs IN)."
_BEFORE_CONDITION = "SELECT 1 WHERE "


def check(connection: DuckDBPyConnection, query: str, hidden: int = 0) -> Node:
    """The tree of a query that only reads. An error's position leaves out the first `hidden` characters."""
    try:
        tree: Node = json.loads(connection.sql("SELECT json_serialize_sql(?)", params=[query]).fetchall()[0][0])
    except RecursionError as error:
        raise QueryError("The query is nested too deeply. Simplify it.") from error
    if tree["error"]:
        if tree.get("error_type") != "parser":
            raise QueryError(_READ_ONLY)
        place = max(int(tree.get("position", len(query))) - hidden, 0)
        raise QueryError(f"Parser Error: {tree['error_message']}\n{_pointer(query[hidden:], place)}")
    if not tree["statements"]:
        raise QueryError("The query is empty. SHOW TABLES lists the views.")
    if len(tree["statements"]) != 1:
        raise QueryError(_READ_ONLY)
    for node in walk(tree):
        kind = node.get("type")
        if isinstance(kind, str) and kind.endswith("_NODE") and kind not in _NODES:
            raise QueryError(_READ_ONLY)
        if (
            kind == "TABLE_FUNCTION"
            and (name := node["function"].get("function_name", "").lower()) not in _TABLE_FUNCTIONS
        ):
            raise QueryError(
                f"{name}() is not allowed: a query reads the lake's views and no other file. "
                f"The table functions on offer are {', '.join(sorted(_TABLE_FUNCTIONS))}."
            )
    return tree


def parse_condition(connection: DuckDBPyConnection, text: str) -> Node:
    """The tree of a condition, which must be one expression and nothing more."""
    parsed = _statement(check(connection, _BEFORE_CONDITION + text, len(_BEFORE_CONDITION)))
    plain = _statement(check(connection, _BEFORE_CONDITION + "1"))
    if {**parsed, "where_clause": None} != {**plain, "where_clause": None}:
        raise QueryError(f"This is more than a condition: {text}\nWrite what would follow WHERE, as in device = 'CPU'.")
    condition: Node = parsed["where_clause"]
    return condition


def spell_condition(connection: DuckDBPyConnection, condition: Node) -> str:
    """A condition's tree as SQL that is safe inside a larger query: it holds no comment and no loose bracket."""
    tree = check(connection, _BEFORE_CONDITION + "1")
    _statement(tree)["where_clause"] = condition
    text: str = connection.sql("SELECT json_deserialize_sql(?)", params=[json.dumps(tree)]).fetchall()[0][0]
    text = text.removeprefix(_BEFORE_CONDITION)
    parse_condition(connection, text)  # it is this spelling that will run, so it must pass the guard itself
    return text


def walk(tree: Node) -> Iterator[Node]:
    waiting: list[Any] = [tree]
    while waiting:
        item = waiting.pop()
        if isinstance(item, dict):
            yield item
            waiting.extend(item.values())
        elif isinstance(item, list):
            waiting.extend(item)


def _statement(tree: Node) -> Node:
    node: Node = tree["statements"][0]["node"]
    return node


def _pointer(text: str, place: int) -> str:
    before = text.encode()[:place].decode(errors="ignore").split("\n")
    label = f"LINE {len(before)}: "
    line = text.split("\n")[len(before) - 1]
    return f"{label}{line}\n{' ' * (len(label) + len(before[-1]))}^"
