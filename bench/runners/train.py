"""Training with torch: step time, epoch time, peak memory and the GPU's utilisation."""

from __future__ import annotations

import importlib
import os
from collections.abc import Sequence
from dataclasses import dataclass

from benchlake.bench.meters.window import Windows
from benchlake.bench.runner import Absent, Cell, Measured, Ready, Runner, Step, grid, own_command
from benchlake.bench.runtimes import TORCH
from benchlake.errors import UsageError
from benchlake.lake.records import Param

BUILT_IN = "small_cnn"


@dataclass(frozen=True)
class Train(Runner):
    """`module` is `FILE:FUNCTION`. An epoch sees `epoch_size` inputs, whatever the batch size."""

    devices: Sequence[str]
    batch_sizes: Sequence[int]
    input_sizes: Sequence[int]
    accumulations: Sequence[int]
    optimizers: Sequence[str]
    layouts: Sequence[str]
    threads: Sequence[int]
    epochs: int
    epoch_size: int
    module: str | None = None

    tool = "torch"
    needs_fresh_worker = True

    def cells(self) -> list[Cell]:
        model, files = BUILT_IN, []
        if self.module:
            path, _, function = self.module.rpartition(":")
            if not (path and function.isidentifier()):
                raise UsageError(f"--module takes FILE:FUNCTION, as in nets.py:build, and not '{self.module}'.")
            if not os.path.isfile(path):
                raise Absent(f"There is no file {path}. --module takes a Python file, a colon and a function in it.")
            model, files = f"{os.path.splitext(os.path.basename(path))[0]}:{function}", [path]
        axes = {"device": self.devices, "batch_size": self.batch_sizes, "input_px": self.input_sizes}
        axes |= {"accumulation": self.accumulations, "optimizer": self.optimizers, "layout": self.layouts}
        cells = []
        for params in grid({**axes, "threads": self.threads, "epoch_size": [self.epoch_size]}):
            command = own_command("train", f"--epochs={self.epochs}", {**params, "module": self.module})
            cells.append(Cell(model, params.pop("device"), params, command, files))
        return cells

    def pinned(self) -> dict[str, Param]:
        return {"--epochs": self.epochs}

    def start(self) -> Ready:
        torch = TORCH.load()
        importlib.import_module("torch._dynamo")  # an optimizer would, and its seconds are no part of --timeout
        meters: dict[str | None, Sequence[str]] = {}
        for device in set(self.devices) - {"CPU"}:
            if device not in (found := devices()):
                remedy = "Install NVIDIA's driver and a CUDA build of torch, or choose from"
                raise Absent(f"torch finds no device {device}. {remedy}: {', '.join(found)}.")
            uuid = torch.cuda.get_device_properties(torch_device(device)).uuid
            meters[device] = ("ina3221", f"GPU-{uuid}")
        return Ready({"torch": str(torch.__version__), "cuda": torch.version.cuda}, meters)

    def measure(self, step: Step, meters: Windows) -> Measured:
        from benchlake.bench.workloads.train_loop import train

        return Measured(train(step.cell, torch_device(str(step.cell.device)), self.module, self.epochs, meters))


def devices() -> dict[str, str]:
    cuda = TORCH.load().cuda
    return {"CPU": ""} | {f"GPU.{i}" if i else "GPU": cuda.get_device_name(i) for i in range(cuda.device_count())}


def torch_device(device: str) -> str:
    return "cpu" if device == "CPU" else f"cuda:{device.partition('.')[2] or 0}"
