"""Training with torch: step time, epoch time, peak memory and the GPU's utilisation."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from benchlake.bench import options
from benchlake.bench.errors import MissingRequirement
from benchlake.bench.meters.window import MeterLink
from benchlake.bench.runner import Cell, Runner, RunnerSetup, Step, StepValues, grid, own_command
from benchlake.bench.runtimes import Runtime
from benchlake.bench.settings import SweepSettings
from benchlake.bench.workloads.module_function import ModuleFunction
from benchlake.lake.records import Param

TORCH = Runtime("torch", "torch")
BUILT_IN = "small_cnn"


def _device_name(typed: str) -> str:
    """torch's own `cuda:1` is GPU.1."""
    return typed.upper().replace("CUDA", "GPU").replace(":", ".").removesuffix(".0")


@dataclass(frozen=True, kw_only=True)
class Train(Runner):
    """Train with torch on made-up inputs: step time, epoch time, peak memory and GPU utilisation."""

    name = "train"
    tool = "torch"
    example = "--batch-size 8,32 --input-px 28,56 --accumulation 1,4"
    runtime = TORCH
    defaults = SweepSettings(rounds=1, timeout_s=3600.0)
    needs_fresh_worker = True

    devices: Annotated[Sequence[str], options.names("CPU, or CUDA's GPU, GPU.1 and so on.", "device", _device_name)] = (
        "CPU",
    )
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

    @staticmethod
    def find_devices() -> dict[str, str]:
        cuda = TORCH.load().cuda
        return {"CPU": ""} | {f"GPU.{i}" if i else "GPU": cuda.get_device_name(i) for i in range(cuda.device_count())}

    def cells(self) -> list[Cell]:
        model, files = (self.module.label, [self.module.path]) if self.module else (BUILT_IN, [])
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
        torch = TORCH.load()
        importlib.import_module(
            "torch._dynamo"
        )  # an optimizer would, and its seconds are not to count against the timeout
        meters: dict[str | None, Sequence[str]] = {}
        for device in set(self.devices) - {"CPU"}:
            if device not in (found := self.find_devices()):
                remedy = "Install NVIDIA's driver and a CUDA build of torch, or choose from"
                raise MissingRequirement(f"torch finds no device {device}.", f"{remedy}: {', '.join(found)}.")
            uuid = torch.cuda.get_device_properties(_torch_device(device)).uuid
            meters[device] = ("ina3221", f"GPU-{uuid}")
        return RunnerSetup({"torch": str(torch.__version__), "cuda": torch.version.cuda}, meters)

    def measure(self, step: Step, meters: MeterLink) -> StepValues:
        from benchlake.bench.workloads.train_loop import train

        return StepValues(train(step.cell, _torch_device(str(step.cell.device)), self.module, self.epochs, meters))


def _torch_device(device: str) -> str:
    return "cpu" if device == "CPU" else f"cuda:{device.partition('.')[2] or 0}"
