"""Inference with a runtime that reports no time of its own, and so gets a clock around each call."""

from __future__ import annotations

import time
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any

from benchlake.bench.inference import TunableRunner, burst_samples, call_samples
from benchlake.bench.meters.window import MeterLink
from benchlake.bench.runner import Cell, Step, StepValues, single_values
from benchlake.bench.shapes import Shape, batch_of
from benchlake.lake.records import Param, Run, Samples

REQUESTS = 2
Call = Callable[[], object]


@dataclass(frozen=True)
class LoadedModel:
    """`applied` are the settings as they really are, and `device` what really runs, if that is not the cell's.

    `new_call` gives a call with inputs of its own, which returns only once the device has finished.
    A thread makes its calls inside `within`.
    """

    new_call: Callable[[], Call]
    shapes: Sequence[Shape]
    compile_s: float
    applied: Mapping[str, Param]
    env: Mapping[str, Any] = field(default_factory=dict)
    device: str | None = None
    within: Callable[[], AbstractContextManager[object]] = nullcontext
    subject: Any = None  # the runtime's own session or module, to be profiled


@dataclass(frozen=True, kw_only=True)
class ClockedRunner(TunableRunner):
    @abstractmethod
    def load(self, cell: Cell) -> LoadedModel:
        """Load the model afresh."""

    def measure(self, step: Step, meters: MeterLink) -> StepValues:
        cell, model = step.cell, self.load(step.cell)
        params = {**batch_of(model.shapes), **cell.params, **model.applied, **meters.params}
        if cell.params["mode"] == "sync":
            samples = self._in_turn(model, meters)
        else:
            params["requests"] = REQUESTS
            samples = self._overlapping(model, params.get("batch_size", 1), meters)
        samples += single_values(compile_time_s=model.compile_s)
        run = Run(device=model.device, params=params, env=dict(model.env), samples=samples)
        return StepValues(run, messages=self.changes(cell, params))

    def _in_turn(self, model: LoadedModel, meters: MeterLink) -> list[Samples]:
        call, latencies = model.new_call(), []
        with model.within():
            for _ in range(self.calls):
                begun = time.perf_counter()
                call()
                latencies.append(time.perf_counter() - begun)
            return call_samples(latencies) + single_values(energy_j=meters.joules_per_call(call))

    def _overlapping(self, model: LoadedModel, batch_size: Param, meters: MeterLink) -> list[Samples]:
        """A thread for each request. The runtimes let go of Python's lock while they work."""
        calls = [model.new_call() for _ in range(REQUESTS)]

        def serve(request: int) -> None:
            with model.within():
                for _ in range(request, self.calls, REQUESTS):
                    calls[request]()

        with ThreadPoolExecutor(REQUESTS) as pool:
            return burst_samples(lambda: list(pool.map(serve, range(REQUESTS))), self.calls, batch_size, meters)
