"""A pickle of plain data and NumPy arrays, read without unpickling it: nothing is imported, and nothing is called.

A restricted `Unpickler` would still call whatever it allows. `pickletools` only decodes.
"""

import pickletools
import struct
from dataclasses import dataclass
from typing import Any

from benchlake.ingest.refusals import BadFile

_RECONSTRUCT = ("numpy.core.multiarray _reconstruct", "numpy._core.multiarray _reconstruct")
_NAMES = {*_RECONSTRUCT, "numpy ndarray", "numpy dtype", "_codecs encode"}
_LITERALS = {"BININT", "BININT1", "BININT2", "BINFLOAT", "BINUNICODE"}
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
# How many items each takes from the stack; None is all those above the last mark.
_TAKES = {"TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3, "APPEND": 1, "SETITEM": 2} | dict.fromkeys(
    ("TUPLE", "APPENDS", "SETITEMS")
)


@dataclass(eq=False, repr=False)
class Call:
    """A call that the pickle asks for, only noted down."""

    name: str
    args: Any = None
    state: Any = None


def decode(pickle: bytes) -> Any:
    """The pickled value, with a `Call` for each object. Damage ends as ValueError, LookupError or AttributeError."""
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[Any, Any] = {}
    for opcode, argument, _ in pickletools.genops(pickle):
        name = opcode.name
        if name in _LITERALS or name in _CONSTANTS:
            stack.append(_CONSTANTS.get(name, argument))
        elif name in ("EMPTY_LIST", "EMPTY_DICT"):
            stack.append([] if name == "EMPTY_LIST" else {})
        elif name == "MARK":
            marks.append(len(stack))
        elif name in _TAKES:
            start = marks.pop() if (count := _TAKES[name]) is None else len(stack) - count
            items, stack[start:] = stack[start:], []
            _collect(name, items, stack)
        elif name in ("BINPUT", "LONG_BINPUT"):
            memo[argument] = stack[-1]
        elif name in ("BINGET", "LONG_BINGET"):
            stack.append(memo[argument])
        elif name == "GLOBAL" and argument in _NAMES:
            stack.append(Call(str(argument)))
        elif name == "REDUCE":
            stack[-2:] = [Call(stack[-2].name, stack[-1])]
        elif name == "BUILD":
            state = stack.pop()
            stack[-1].state = state
        elif name not in ("PROTO", "STOP"):
            asked = str(argument)[:80].replace(" ", ".") if name == "GLOBAL" else f"the opcode {name}"
            raise BadFile(
                f"its pickle asks for {asked}, and only plain data and NumPy arrays are read. "
                "If you trust the file, load it yourself and save its numbers as a CSV table"
            )
    return stack.pop()


def matrix(array: Any) -> list[tuple[float, ...]]:
    """The rows of a 2-D array of little-endian float64."""
    match array:
        case Call(
            name,
            state=(1, (int(rows), int(columns)), Call("numpy dtype", ("f8", *_), (_, "<", *_)), False | 0, data),
        ) if name in _RECONSTRUCT and columns > 0:
            match data:
                case Call("_codecs encode", (str(text), *_)) if len(text) == 8 * rows * columns > 0:
                    return list(struct.iter_unpack(f"<{columns}d", text.encode("latin-1")))
    raise ValueError("its array is not a whole table of float64")


def _collect(opcode: str, items: list[Any], stack: list[Any]) -> None:
    if opcode.startswith("TUPLE"):
        stack.append(tuple(items))
    elif opcode.startswith("APPEND"):
        stack[-1].extend(items)
    elif all(isinstance(key, str) for key in items[::2]):
        stack[-1].update(zip(items[::2], items[1::2], strict=True))
    else:
        raise ValueError("a key of its pickle is not text")
