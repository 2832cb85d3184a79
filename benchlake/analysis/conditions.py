"""Comparing a parameter with a constant as its user means it.

A label keeps its spelling, so `2.10` and `0.50` are stored as text. Against a number, such a parameter is still a
number. Against text it is its spelling: DuckDB would take '2.10' for the 2.1 of another run. A commit is any of its
hashes.
"""

import copy
from collections.abc import Iterator, Mapping

from benchlake.analysis.commits import CommitParameter
from benchlake.analysis.parameters import Parameter
from benchlake.lake.labels import param_value
from benchlake.lake.query import guard
from benchlake.lake.snapshot import Snapshot

_EQUALITIES = ("COMPARE_EQUAL", "COMPARE_NOTEQUAL", "COMPARE_IN", "COMPARE_NOT_IN")


def cast_parameters(lake: Snapshot, condition: guard.Node, parameters: Mapping[str, Parameter]) -> None:
    """Change the tree in place. `parameters` are by column."""
    for node in list(guard.walk(condition)):
        operands = list(_operands(node))
        constants = [operand["literal"] for operand in operands if "literal" in operand]
        texts = [constant["text"] for constant in constants if constant["kind"] == "STRING"]
        numbers = [constant for constant in constants if constant["kind"] in ("INTEGER", "NUMERIC")]
        for operand in operands:
            known = parameters.get(operand["column_names"][0]) if operand.get("class") == "COLUMN_REF" else None
            if known is None or not _is_arithmetic(node):
                continue
            if isinstance(known, CommitParameter) and node["type"] in _EQUALITIES:
                for constant in (c for c in constants if c["kind"] in ("STRING", "INTEGER", "NUMERIC")):
                    constant.update(kind="STRING", text=known.named(constant["text"]))
            elif known.sql_type != "VARCHAR":
                if any(isinstance(param_value(text), str) for text in texts):
                    _wrap(lake, operand, "regexp_replace(x::VARCHAR, '\\.0$', '')")
            elif node["type"] in _EQUALITIES and not known.numeric:
                for number in numbers:
                    number["kind"] = "STRING"
            elif numbers and not texts:
                _wrap(lake, operand, "TRY_CAST(x AS DOUBLE)")


def _operands(node: guard.Node) -> Iterator[guard.Node]:
    for value in node.values() if "class" in node else ():
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict):
                yield item.get("expression", item)


def _is_arithmetic(node: guard.Node) -> bool:
    return node["class"] in ("COMPARISON", "BETWEEN", "OPERATOR") or bool(node.get("is_operator"))


def _wrap(lake: Snapshot, column: guard.Node, expression: str) -> None:
    wrapped = lake.parse_condition(expression)
    next(node for node in guard.walk(wrapped) if node.get("class") == "COLUMN_REF").update(copy.deepcopy(column))
    column.clear()
    column.update(wrapped)
