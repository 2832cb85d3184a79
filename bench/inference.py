"""What the runners of inference share: their options, their cells, and the samples of a round."""

from __future__ import annotations

import os
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from benchlake.bench import options
from benchlake.bench.meters.window import MeterLink
from benchlake.bench.runner import Cell, Runner, grid, own_command, single_values
from benchlake.bench.shapes import ModelInput, Shape, ShapeChoice, Shapes, input_shapes, shape_choices
from benchlake.lake.records import Param, Samples

_MOST_PROFILED_PASSES = 64  # a trace grows with each


@dataclass(frozen=True, kw_only=True)
class InferenceRunner(Runner):
    """`shapes` are as typed: `NAME=1x128`, a bare `1x128` for every input, or a list of either."""

    batch_sizes: Annotated[Sequence[int], options.counts("Replaces each input's first dimension.", "batch_size")] = ()
    shapes: Annotated[
        Sequence[str], options.repeated("An input's shapes, or every input's.", "[NAME=]1x128,..", "shape")
    ] = ()
    calls: Annotated[int, options.number("Calls in a round.", 1)] = 64
    include_copy: Annotated[bool, options.switch("Time the copy of the input too.")] = False

    commit_every_s = 1.0

    def pinned(self) -> dict[str, Param]:
        return {"calls": self.calls}

    @cached_property
    def shape_choices(self) -> list[ShapeChoice]:
        return shape_choices(self.shapes, bool(self.batch_sizes))

    def cell(self, model: str, name: str, files: Sequence[str], choice: Mapping[str, Any]) -> Cell:
        """The cell for a choice of `device`, `shape` and parameters."""
        params = {key: value for key, value in choice.items() if key not in ("model", "device", "shape")}
        fixed = {"shape": choice["shape"].typed, "calls": self.calls, "include_copy": self.include_copy}
        command = own_command(self.name, model, {"device": choice["device"], **params, **fixed})
        params |= {"timed": "copy+call" if self.include_copy else "call", **choice["shape"].params}
        return Cell(name, choice["device"], params, command, files)

    def asked_shapes(self, cell: Cell) -> Shapes:
        return next(choice.shapes for choice in self.shape_choices if choice.params.items() <= cell.params.items())

    def input_shapes(self, inputs: Sequence[ModelInput], cell: Cell) -> list[Shape]:
        return input_shapes(inputs, self.asked_shapes(cell), cell.params["batch_size"] if self.batch_sizes else None)


@dataclass(frozen=True, kw_only=True)
class TunableRunner(InferenceRunner):
    """A runtime with settings to sweep. They are spelt alike for all, so that the runs of two runtimes pair."""

    modes: Annotated[
        Sequence[str],
        options.choices("sync: one call at a time. async: overlapping requests.", "mode", ["sync", "async"]),
    ] = ("sync",)
    threads: Annotated[Sequence[int], options.counts("CPU threads.")] = ()
    precisions: Annotated[
        Sequence[str],
        options.choices(
            "f32, f16 or bf16. By default, the runtime's choice.",
            "precision",
            ["f32", "f16", "bf16"],
            fp32="f32",
            fp16="f16",
        ),
    ] = ()
    profile: Annotated[bool, options.switch("After the timed rounds, store each layer's time too.")] = False

    @property
    def profiles(self) -> bool:
        return self.profile

    @property
    def profiled_passes(self) -> int:
        return min(self.calls, _MOST_PROFILED_PASSES)

    def product(
        self, names: Mapping[str, str], files: Mapping[str, Sequence[str]], devices: Sequence[str], **own: Sequence[Any]
    ) -> list[Cell]:
        """The cells. `names` and `files` go by model, and `own` are the runner's further axes."""
        axes = {"model": list(names), "device": devices, "mode": self.modes, "batch_size": self.batch_sizes}
        axes |= {"shape": self.shape_choices, "threads": self.threads, "precision": self.precisions, **own}
        cells = {}
        for choice in grid(axes):
            choice = {name: value for name, value in choice.items() if self.applies(name, choice)}
            cell = self.cell(choice["model"], names[choice["model"]], files[choice["model"]], choice)
            cells[cell.name] = cell
        return list(cells.values())

    def applies(self, setting: str, choice: Mapping[str, Any]) -> bool:
        """Whether a setting means anything beside the rest of this choice."""
        return setting != "threads" or choice["device"] in ("CPU", "AUTO:CPU")

    def changes(self, cell: Cell, params: Mapping[str, Param]) -> list[str]:
        """A message for each setting that was not applied as it was asked for."""
        return [
            f"{self.name} applied {name}={params[name]} on {cell.device} in place of {asked}, and that is stored."
            for name, asked in cell.params.items()
            if params[name] != asked
        ]


def with_weights(model: str) -> list[str]:
    """A model's file, and those that may lie beside it: an IR's weights, and a large ONNX model's."""
    return [model, os.path.splitext(model)[0] + ".bin", model + "_data", model + ".data"]


def made_up_input(shape: Sequence[int], dtype: Any) -> Any:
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


def burst_samples(burst: Callable[[], object], calls: int, batch_size: Param, meters: MeterLink) -> list[Samples]:
    """`burst` makes that many calls, which overlap."""
    begun = time.perf_counter()
    burst()
    interval = (time.perf_counter() - begun) / calls
    energy = meters.joules_per_call(burst, calls)
    return single_values(async_interval_s=interval, throughput_per_s=int(batch_size) / interval, energy_j=energy)
