"""A whole runner. In bench/runners/, this file would be the command `bench sort`."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from benchlake.bench import options
from benchlake.bench.meters.window import MeterLink
from benchlake.bench.runner import Cell, Runner, RunnerSetup, Step, StepValues, grid, own_command, single_values
from benchlake.bench.runtimes import Runtime
from benchlake.bench.settings import SweepSettings
from benchlake.lake.records import Run

NUMPY = Runtime("numpy", "numpy")


@dataclass(frozen=True, kw_only=True)
class Sort(Runner):
    """Time NumPy's sorting."""

    name = "sort"
    example = "stable heapsort --size 1000,100000"
    runtime = NUMPY
    defaults = SweepSettings(rounds=2)

    kinds: Annotated[Sequence[str], options.arguments("NumPy's kinds of sort.")]
    sizes: Annotated[Sequence[int], options.counts("Numbers to sort.", "size")] = (1000,)

    def cells(self) -> list[Cell]:
        choices = grid({"size": self.sizes})
        return [Cell(kind, "CPU", c, own_command(self.name, kind, c)) for c in choices for kind in self.kinds]

    def start(self) -> RunnerSetup:
        return RunnerSetup({"numpy": NUMPY.load().__version__})

    def measure(self, step: Step, meters: MeterLink) -> StepValues:
        numbers = NUMPY.load().random.default_rng(0).random(step.cell.params["size"])
        begun = time.perf_counter()
        numbers.sort(kind=step.cell.model)
        return StepValues(Run(params=step.cell.params, samples=single_values(latency_s=time.perf_counter() - begun)))
