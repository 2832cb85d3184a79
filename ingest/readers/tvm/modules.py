"""The FLOP count and the costliest block of a MetaSchedule workload, from TVM's saved node graph.

The count equals TVM's `estimate_tir_flops`: the work as written, so Winograd comes out below the direct count.
"""

import base64
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

_LENGTH_BYTES = 8
_ARITHMETIC = {"Add", "Sub", "Mul", "Div", "Mod", "FloorDiv", "FloorMod", "Min", "Max"}
_BRANCHES = {"Select": ("true_value", "false_value"), "IfThenElse": ("then_case", "else_case")}
_CHILDREN = ("block", "body", "seq", "value", "args")
_UNREADABLE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)


@dataclass(frozen=True, slots=True)
class Module:
    flop: float | None = None
    operator: str | None = None
    tvm_version: str | None = None


@dataclass(frozen=True, slots=True)
class _Work:
    """The count below a node, and the costliest block there with its own count."""

    count: int = 0
    block: str | None = None
    block_count: int = -1


def read_module(encoded: str) -> Module:
    """What cannot be told is None: a loop's extent may be symbolic, or the graph of a form not yet seen."""
    version = None
    with suppress(*_UNREADABLE):
        saved = json.loads(base64.b64decode(encoded)[_LENGTH_BYTES:])
        version = str((saved.get("attrs") or saved.get("metadata") or {}).get("tvm_version", "")) or None
        work = _Graph(saved["nodes"]).work()
        return Module(float(work.count) if work.count > 0 else None, work.block, version)
    return Module(tvm_version=version)


class _Graph:
    """Up to TVM 0.18 a node is `{"type_key", "attrs"}`, with references in strings; later it is `{"type", "data"}`."""

    def __init__(self, nodes: list[dict[str, Any]]) -> None:
        self._nodes = nodes
        self._known: dict[int, _Work] = {}  # nodes are shared, and a walk without this could take exponential time

    def work(self) -> _Work:
        functions = [index for index in range(len(self._nodes)) if self._kind(index) == "PrimFunc"]
        return _sum([self._below(self._fields(index)["body"]) for index in functions])

    def _below(self, reference: int | str) -> _Work:
        index = int(reference)
        if index not in self._known:
            self._known[index] = self._count(index)
        return self._known[index]

    def _count(self, index: int) -> _Work:
        kind, fields = self._kind(index), self._fields(index)
        if kind in ("IntImm", "FloatImm", "StringImm"):
            return _Work()
        if kind == "Array":
            return _sum([self._below(item) for item in self._nodes[index].get("data", ())])
        if kind in _ARITHMETIC:
            return _sum([_Work(1), self._below(fields["a"]), self._below(fields["b"])])
        if kind == "For":
            extent, body = self._integer(int(fields["extent"])), self._below(fields["body"])
            return _Work(extent * body.count, body.block, extent * body.block_count if body.block else -1)
        if kind in _BRANCHES:
            sides = [self._below(fields[name]) for name in _BRANCHES[kind]]
            both = _sum(sides)
            return _Work(max(side.count for side in sides), both.block, both.block_count)
        work = _sum([self._below(fields[name]) for name in _CHILDREN if name in fields])
        if kind in ("Block", "SBlock") and (name := self._text(int(fields["name_hint"]))) != "root":
            return _Work(work.count, name, work.count)
        return work

    def _kind(self, index: int) -> str:
        node = self._nodes[index]
        return str(node.get("type_key") or node.get("type")).rpartition(".")[2]

    def _fields(self, index: int) -> dict[str, Any]:
        fields = self._nodes[index].get("attrs") or self._nodes[index].get("data")
        return fields if isinstance(fields, dict) else {}

    def _integer(self, index: int) -> int:
        if self._kind(index) != "IntImm":
            raise ValueError("a loop's extent is not constant")
        value = self._fields(index)["value"]
        return int(value if isinstance(value, str) else self._nodes[value]["data"])

    def _text(self, index: int) -> str:
        node = self._nodes[index]
        return str(node["repr_str"] if "repr_str" in node else node["data"])


def _sum(parts: Sequence[_Work]) -> _Work:
    costliest = max(parts, key=lambda part: part.block_count, default=_Work())  # the first of equals
    return _Work(sum(part.count for part in parts), costliest.block, costliest.block_count)
