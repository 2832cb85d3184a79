"""The training loop that is timed. Importing this loads torch, so only the worker does."""

from __future__ import annotations

import inspect
import math
import re
import resource
import sys
import time
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import nn

from benchlake.bench.errors import StepFailed
from benchlake.bench.meters.window import MeterLink
from benchlake.bench.runner import Cell
from benchlake.bench.workloads.module_function import ModuleFunction
from benchlake.lake.records import Param, Run, Samples

_CLASSES = 10
_OPTIMIZERS = {"SGD": torch.optim.SGD, "ADAM": torch.optim.Adam, "ADAMW": torch.optim.AdamW}


class Trainer:
    """One made-up batch serves every step, so that neither loading data nor holding it is measured."""

    def __init__(self, net: Any, inputs: Any, params: Mapping[str, Param], device: str) -> None:
        layout = torch.channels_last if params["layout"] == "NHWC" else torch.contiguous_format
        if params["layout"] == "NHWC" and inputs.dim() != 4:
            raise StepFailed(f"NHWC needs images, and the inputs have the shape {list(inputs.shape)}")
        self.net = net.to(device, memory_format=layout).train()
        self.inputs = inputs.to(device).contiguous(memory_format=layout)
        self.labels = torch.randint(2**31 - 1, (len(inputs),), device=device)
        self.optimizer = _OPTIMIZERS[str(params["optimizer"])](self.net.parameters(), lr=1e-3)

    def step(self, batches: int) -> float:
        """One optimizer step over so many batches, in seconds."""
        begun = self.clock()
        self.optimizer.zero_grad()
        for _ in range(batches):
            (self._loss(self.net(self.inputs)) / batches).backward()
        self.optimizer.step()
        return self.clock() - begun

    def clock(self) -> float:
        if self.inputs.is_cuda:
            torch.cuda.synchronize()
        return time.perf_counter()

    def _loss(self, output: Any) -> Any:
        if output.dim() == 2 and output.shape[1] > 1:
            return nn.functional.cross_entropy(output, self.labels % output.shape[1])
        return output.square().mean()


def train(cell: Cell, device: str, module: ModuleFunction | None, epochs: int, meters: MeterLink) -> Run:
    on_gpu = device != "cpu"
    if on_gpu:
        torch.cuda.set_device(device)
    if "threads" in cell.params:
        torch.set_num_threads(cell.params["threads"])
    torch.manual_seed(0)
    trainer = Trainer(*_net_and_inputs(module, cell.params), cell.params, device)
    batch_size, accumulation, size = (int(cell.params[name]) for name in ("batch_size", "accumulation", "epoch_size"))
    steps, rest = divmod(max(math.ceil(size / batch_size), accumulation), accumulation)
    values: dict[str, dict[int, float]] = defaultdict(dict)
    for epoch in range(epochs):
        if on_gpu:
            torch.cuda.reset_peak_memory_stats()
        meters.begin()
        begun = trainer.clock()
        values["step_time_s"].update({epoch * steps + step: trainer.step(accumulation) for step in range(steps)})
        if rest:  # it belongs to the epoch, but is shorter than the other steps
            trainer.step(rest)
        values["epoch_time_s"][epoch] = trainer.clock() - begun
        metered = meters.end()
        values["peak_memory_bytes"][epoch] = torch.cuda.max_memory_allocated() if on_gpu else _peak_of_process()
        if metered.joules is not None:
            values["epoch_energy_j"][epoch] = metered.joules
        if on_gpu and metered.gpu_util_pct is not None:
            values["gpu_util_pct"][epoch] = metered.gpu_util_pct
    applied: dict[str, Param] = {
        "threads": torch.get_num_threads(),
        "memory_domain": "tensors" if on_gpu else "process",
    }
    too_short = "batch_size × accumulation exceeds epoch_size, so its epochs process more inputs than the others."
    return Run(
        params={**cell.params, **applied, **meters.params},
        env={"device_name": torch.cuda.get_device_name()} if on_gpu else {},
        note=too_short if batch_size * accumulation > size else None,
        samples=[Samples(metric, list(own.values()), iteration=list(own)) for metric, own in values.items()],
    )


def _net_and_inputs(module: ModuleFunction | None, params: Mapping[str, Param]) -> tuple[Any, Any]:
    """The user's function is given those of the parameters that it names, and returns a net, or a net and a batch."""
    build = module.load() if module else _small_cnn
    built = build(**{name: params[name] for name in inspect.signature(build).parameters if name in params})
    net, inputs = built if isinstance(built, tuple) and len(built) == 2 else (built, None)
    if not isinstance(net, nn.Module):
        raise StepFailed(
            f"{module} must return a torch.nn.Module, or one and a batch of inputs, not {type(net).__name__}"
        )
    if inputs is None:
        channels = next((layer.in_channels for layer in net.modules() if isinstance(layer, nn.Conv2d)), 0) or 3
        inputs = torch.rand(params["batch_size"], channels, params["input_px"], params["input_px"])
    if len(inputs) != params["batch_size"]:
        raise StepFailed(f"{module} returned a batch of {len(inputs)}. Give it an argument batch_size, and use that")
    return net, inputs


def _small_cnn() -> Any:
    """It has no batch norm, so that accumulating gives the gradients of the larger batch."""
    convolutions = nn.Conv2d(3, 16, 3, padding=1), nn.ReLU(), nn.Conv2d(16, 32, 3, stride=2, padding=1), nn.ReLU()
    return nn.Sequential(*convolutions, nn.AdaptiveAvgPool2d(4), nn.Flatten(), nn.Linear(32 * 4 * 4, _CLASSES))


def _peak_of_process() -> int:
    """On Linux, `ru_maxrss` starts at the parent's peak. `VmHWM` is this process's own."""
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024
