"""What the runners of inference share: shapes, inputs, and the samples of a round."""

from __future__ import annotations

import re
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from benchlake.bench import options
from benchlake.bench.errors import StepFailed
from benchlake.bench.runner import Cell, Runner, own_command
from benchlake.errors import UsageError
from benchlake.lake.records import Param, Samples
from benchlake.notices import Option, Phrase

_ALL = ""
_SHAPE = Option("shape")
Shape = list[int]


@dataclass(frozen=True)
class ModelInput:
    """A model's input. A dimension that is not fixed is -1, and `shape` is None if not even their number is."""

    names: Sequence[str]
    shape: Shape | None


@dataclass(frozen=True, kw_only=True)
class InferenceRunner(Runner):
    """`shapes` are as typed: `NAME=1x128`, or a bare `1x128` for every input."""

    batch_sizes: Annotated[Sequence[int], options.counts("Replaces each input's first dimension.", "batch_size")] = ()
    shapes: Annotated[
        Sequence[str], options.repeated("An input's shape, or every input's.", "[NAME=]1x128", "shape")
    ] = ()
    calls: Annotated[int, options.number("Calls in a round.", 1)] = 64
    include_copy: Annotated[bool, options.switch("Time the copy of the input too.")] = False

    commit_every_s = 1.0

    def pinned(self) -> dict[str, Param]:
        return {"calls": self.calls}

    def cell(self, model: str, name: str, files: Sequence[str], choice: Mapping[str, Any]) -> Cell:
        """The cell for a choice of `device` and parameters."""
        params = {key: value for key, value in choice.items() if key not in ("model", "device")}
        fixed = {"shape": list(self.shapes), "calls": self.calls, "include_copy": self.include_copy}
        command = own_command(self.name, model, {"device": choice["device"], **params, **fixed})
        params["timed"] = "copy+call" if self.include_copy else "call"
        if shapes := self._asked_shapes():
            # With a swept batch, the first dimension is no longer the one that was typed.
            spelt = {k: "x".join(map(str, ["N", *v[1:]] if self.batch_sizes else v)) for k, v in shapes.items()}
            params["shape"] = ",".join(f"{k}={v}" if k else v for k, v in sorted(spelt.items()))
        return Cell(name, choice["device"], params, command, files)

    def input_shapes(self, inputs: Sequence[ModelInput], cell: Cell) -> list[Shape]:
        """The shapes to run on. A runtime would run an unset dynamic input on nothing at all, and very fast."""
        asked = self._asked_shapes()
        if strange := set(asked) - {_ALL, *(name for item in inputs for name in item.names)}:
            names = ", ".join(item.names[0] for item in inputs)
            raise StepFailed(Phrase("{} names {}, but the model's inputs are {}", _SHAPE, min(strange), names))
        shapes = []
        for item in inputs:
            shape = next((asked[name] for name in (*item.names, _ALL) if name in asked), item.shape)
            if shape and "batch_size" in cell.params:
                shape = [int(cell.params["batch_size"]), *shape[1:]]
            if shape is None or min(shape, default=1) < 1:
                spelt = "x".join(str(size) if size > 0 else "?" for size in shape or [0])
                remedy = Phrase("Set it with {}", Option("shape", "NAME=1x128"))
                raise StepFailed(f"the input {item.names[0]} has the dynamic shape {spelt}.", remedy)
            shapes.append(shape)
        return shapes

    def _asked_shapes(self) -> dict[str, Shape]:
        shapes = {}
        for text in self.shapes:
            name, _, sizes = text.rpartition("=")
            if not re.fullmatch(r"[1-9][0-9]*(?:[x×][1-9][0-9]*)*", sizes := sizes.strip().lower()):
                forms = "NAME=1x128 or a bare 1x128, once for each input"
                raise UsageError(Phrase("{} takes {}, and not '{}'.", _SHAPE, forms, text))
            shapes[name.strip()] = [int(size) for size in re.split("[x×]", sizes)]
        return shapes


def batch_of(shapes: Sequence[Shape]) -> dict[str, Param]:
    """The parameter `batch_size`, if the inputs agree on one."""
    firsts = {shape[0] for shape in shapes if len(shape) > 1}
    return {"batch_size": firsts.pop()} if len(firsts) == 1 else {}


def made_up_input(shape: Shape, dtype: Any) -> Any:
    """Random numbers, but ones for wide integers: those are indexes and masks, and 1 is valid as either."""
    import numpy as np

    generator, kind = np.random.default_rng(0), np.dtype(dtype)
    if kind.kind == "f":
        return generator.random(shape, np.float32).astype(kind, copy=False)
    return generator.integers(0, 128, shape, kind) if kind.itemsize == 1 and kind.kind in "iu" else np.ones(shape, kind)


def call_samples(latencies_s: Sequence[float]) -> list[Samples]:
    """Every call of a round, and its first against the rest."""
    first, *rest = latencies_s
    samples = [
        Samples("latency_s", latencies_s, iteration=range(len(latencies_s))),
        Samples("first_latency_s", [first]),
    ]
    if rest:
        steady = statistics.fmean(rest)
        samples += [Samples("steady_latency_s", [steady]), Samples("first_penalty_s", [first - steady])]
    return samples
