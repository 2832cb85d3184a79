"""Inference with torch: an exported program, or the module that a function builds, eager or compiled."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from benchlake.bench import cuda, options
from benchlake.bench.clocked import ClockedRunner, LoadedModel
from benchlake.bench.errors import MissingRequirement
from benchlake.bench.meters.window import MeterLink
from benchlake.bench.runner import Cell, RunnerSetup, Step, StepValues
from benchlake.bench.torch_devices import TORCH, find_torch_devices, start_torch, torch_device
from benchlake.bench.workloads.module_function import ModuleFunction
from benchlake.ingest.log import Log
from benchlake.ingest.readers.profiles import torch_trace, traces
from benchlake.lake.records import Run


@dataclass(frozen=True, kw_only=True)
class Torch(ClockedRunner):
    """Time inference with torch, eager or compiled: every call, and each round's time to get ready."""

    name = "torch"
    example = "net.pt2 nets.py:build --batch-size 1,8 --execution eager,compiled"
    runtime = TORCH

    models: Annotated[
        Sequence[str], options.arguments("Files of torch.export.save, or MODULE:FUNCTION, as in nets.py:build.")
    ]
    devices: Annotated[
        Sequence[str], options.names("CPU, or CUDA's GPU, GPU.1 and so on.", "device", cuda.device_label)
    ] = ("CPU",)
    executions: Annotated[
        Sequence[str], options.choices("eager, or compiled by torch.compile.", "execution", ["eager", "compiled"])
    ] = ("eager",)
    backends: Annotated[Sequence[str], options.names("Those of torch.compile.", "backend")] = ("inductor",)

    find_devices = staticmethod(find_torch_devices)

    @cached_property
    def _models(self) -> dict[str, str]:
        """As they were typed, by label. That is the name, unless two share one."""
        names = {model: own.label if (own := _source(model)) else Path(model).stem for model in self.models}
        counts = Counter(names.values())
        return {name if counts[name] == 1 else model: model for model, name in names.items()}

    def cells(self) -> list[Cell]:
        names = {model: name for name, model in self._models.items()}
        files = {model: own.files if (own := _source(model)) else [model] for model in names}
        return self.product(names, files, self.devices, execution=self.executions, backend=self.backends)

    def applies(self, setting: str, choice: Mapping[str, Any]) -> bool:
        return choice["execution"] == "compiled" if setting == "backend" else super().applies(setting, choice)

    def start(self) -> RunnerSetup:
        setup = start_torch(self.devices)
        from benchlake.bench.workloads.torch_inference import warm_up

        for device in self.devices:
            warm_up(torch_device(device), self.backends if "compiled" in self.executions else ())
        return setup

    def layer_times(self, cell: Cell, scratch: str) -> Run:
        from benchlake.bench.workloads.torch_inference import release
        from benchlake.bench.workloads.torch_profile import write_trace

        path = os.path.join(scratch, "trace.json")
        write_trace(self.load(cell), self.profiled_passes, path, cell.device != "CPU", "backend" not in cell.params)
        release(cell)
        return torch_trace.layer_times(traces.events(Log(path))).on(Run())

    def measure(self, step: Step, meters: MeterLink) -> StepValues:
        from benchlake.bench.workloads.torch_inference import release

        values = super().measure(step, meters)
        release(step.cell)
        return values

    def load(self, cell: Cell) -> LoadedModel:
        from benchlake.bench.workloads.torch_inference import load

        model = self._models[cell.model]
        return load(_source(model) or model, cell, self)


def _source(model: str) -> ModuleFunction | None:
    """None for an exported program."""
    if ":" in model and not os.path.isfile(model):
        return ModuleFunction.parse("A model", model)
    remedy = "Give a .pt2 file of torch.export.save, or a function that builds the module, as in nets.py:build."
    if not os.path.isfile(model):
        raise MissingRequirement(f"There is no model file {model}.", remedy)
    if not model.endswith(".pt2"):
        raise MissingRequirement(f"{model} is not named as an exported program is.", remedy)
    return None
