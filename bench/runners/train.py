"""Training with torch: step time, epoch time, peak memory and the GPU's utilisation."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from benchlake.bench import cuda, options
from benchlake.bench.meters.window import MeterLink
from benchlake.bench.runner import Cell, Runner, RunnerSetup, Step, StepValues, grid, own_command
from benchlake.bench.settings import SweepSettings
from benchlake.bench.torch_devices import TORCH, find_torch_devices, start_torch, torch_device
from benchlake.bench.workloads.module_function import ModuleFunction
from benchlake.lake.records import Param

BUILT_IN = "small_cnn"


@dataclass(frozen=True, kw_only=True)
class Train(Runner):
    """Train with torch on made-up inputs: step time, epoch time, peak memory and GPU utilisation."""

    name = "train"
    tool = "torch"
    example = "--batch-size 8,32 --input-px 28,56 --accumulation 1,4"
    runtime = TORCH
    defaults = SweepSettings(rounds=1, timeout_s=3600.0)
    needs_fresh_worker = True

    devices: Annotated[
        Sequence[str], options.names("CPU, or CUDA's GPU, GPU.1 and so on.", "device", cuda.device_label)
    ] = ("CPU",)
    batch_sizes: Annotated[Sequence[int], options.counts("Inputs in one forward pass.", "batch_size")] = (32,)
    input_sizes: Annotated[Sequence[int], options.counts("The side of an input image.", "input_px")] = (28,)
    accumulations: Annotated[Sequence[int], options.counts("Batches in one optimizer step.", "accumulation")] = (1,)
    optimizers: Annotated[
        Sequence[str], options.choices("SGD, ADAM or ADAMW.", "optimizer", ["SGD", "ADAM", "ADAMW"])
    ] = ("SGD",)
    layouts: Annotated[Sequence[str], options.choices("NCHW or NHWC.", "layout", ["NCHW", "NHWC"])] = ("NCHW",)
    threads: Annotated[Sequence[int], options.counts("CPU threads.")] = ()
    epochs: Annotated[int, options.number("Epochs in a round.", 1)] = 3
    epoch_size: Annotated[int, options.number("Inputs in an epoch.", 1)] = 1024
    module: Annotated[
        ModuleFunction | None,
        options.OptionSpec("Builds your net, in place of a small one.", "FILE:FUNCTION", parse=ModuleFunction.parse),
    ] = None

    find_devices = staticmethod(find_torch_devices)

    def cells(self) -> list[Cell]:
        model, files = (self.module.label, self.module.files) if self.module else (BUILT_IN, [])
        axes = {"device": self.devices, "batch_size": self.batch_sizes, "input_px": self.input_sizes}
        axes |= {"accumulation": self.accumulations, "optimizer": self.optimizers, "layout": self.layouts}
        cells = []
        for params in grid({**axes, "threads": self.threads, "epoch_size": [self.epoch_size]}):
            command = own_command(self.name, f"--epochs={self.epochs}", {**params, "module": self.module})
            cells.append(Cell(model, params.pop("device"), params, command, files))
        return cells

    def pinned(self) -> dict[str, Param]:
        return {"epochs": self.epochs}

    def start(self) -> RunnerSetup:
        setup = start_torch(self.devices)
        # An optimizer would import it, and its seconds are not to count against the timeout.
        importlib.import_module("torch._dynamo")
        return setup

    def measure(self, step: Step, meters: MeterLink) -> StepValues:
        from benchlake.bench.workloads.train_loop import train

        return StepValues(train(step.cell, torch_device(step.cell.device), self.module, self.epochs, meters))
