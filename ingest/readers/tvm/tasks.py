"""What is tuned: one spelling for each target and workload, however a log wrote them."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

_DEVICES = dict.fromkeys(("llvm", "c"), "CPU") | dict.fromkeys(
    ("cuda", "nvptx", "rocm", "opencl", "metal", "vulkan", "webgpu"), "GPU"
)
_WORD = re.compile(r"(?:'[^']*'|\S)+")


@dataclass(frozen=True, slots=True, eq=False)
class Task:
    """What many trials share. It is compared by identity, which is quick enough to do once a line."""

    target: str | None
    workload: str
    operator: str | None = None
    flop: float | None = None
    flop_source: str | None = None
    tvm_version: str | None = None


@dataclass(frozen=True, slots=True)
class Tensor:
    dtype: str
    shape: Sequence[Any]


def spell_target(target: str | Mapping[str, Any]) -> str:
    """The kind, then the options sorted: `llvm -keys=cpu -mcpu=skylake`. Takes TVM's string or its JSON object."""
    if isinstance(target, str) and target.lstrip().startswith("{"):
        target = json.loads(target)
    if isinstance(target, str):
        kind, *options = _words(target)
    else:
        kind = str(target["kind"])
        kept = {key: value for key, value in target.items() if key not in ("kind", "host") and value != ""}
        options = [f"-{key}={_joined(value)}" for key, value in kept.items()]
    return " ".join([kind, *sorted(options)])


def device_of(target: str) -> str:
    kind = target.partition(" ")[0]
    return _DEVICES.get(kind.lower(), kind)


def spell_workload(name: str, args: Sequence[Any]) -> str:
    """`dense(float32[1,512], null, float32)`, from arguments as a record holds them."""
    parts = (f"{t.dtype}[{_joined(t.shape)}]" if (t := tensor(arg)) else _bare(arg) for arg in args)
    return f"{name}({', '.join(parts)})"


def tensor(arg: Any) -> Tensor | None:
    """AutoTVM gives a tensor's shape first, and MetaSchedule its type."""
    match arg:
        case ["TENSOR", list(shape), str(dtype), *_] | ["TENSOR", str(dtype), list(shape)]:
            return Tensor(dtype, shape)
    return None


def _words(target: str) -> list[str]:
    """The kind and each option. An option's value may be quoted, or follow it after a space."""
    words: list[str] = []
    for word in _WORD.findall(target):
        if len(words) > 1 and not word.startswith("-"):
            words[-1] += f" {word}"
        else:
            words.append(word)
    if not words:
        raise ValueError("its target is empty")
    return words


def _joined(value: Any) -> str:
    return ",".join(map(_bare, value)) if isinstance(value, list) else _bare(value)


def _bare(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), ensure_ascii=False)
