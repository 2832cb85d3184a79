"""Tuning a kernel with TVM's MetaSchedule. A step is a trial, and trial 0 is the untuned kernel."""

from __future__ import annotations

import os
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from benchlake.bench import options
from benchlake.bench.errors import MissingRequirement, StepFailed
from benchlake.bench.meters.window import MeterLink
from benchlake.bench.runner import Cell, Runner, RunnerSetup, Step, StepValues, grid, own_command
from benchlake.bench.runtimes import Runtime
from benchlake.bench.settings import SweepSettings
from benchlake.bench.workloads.tvm_kernels import Workload
from benchlake.lake.records import Run
from benchlake.notices import Option, Phrase

if TYPE_CHECKING:
    from benchlake.bench.workloads.tvm_search import ScheduleSearch

TVM = Runtime("tvm", "apache-tvm==0.27.0.post1 apache-tvm-ffi==0.1.14.post1", unwanted=("torch",))  # saves seconds
XGBOOST = Runtime("xgboost", "xgboost-cpu")


@dataclass(frozen=True, kw_only=True)
class Tvm(Runner):
    """Tune a kernel for this CPU with TVM's MetaSchedule. Each trial is checked against NumPy, and metered."""

    name = "tvm"
    example = "matmul:128x128x128 --trials 32 --search guided"
    runtime = TVM
    defaults = SweepSettings(rounds=1)
    step_name = "trial"
    commit_every_s = 1.0

    workloads: Annotated[
        Sequence[str],
        options.arguments("matmul:MxNxK, dense:MxNxK or conv2d:NxCxHxWxFILTERSxKERNELxSTRIDE.", options.at_commas),
    ]
    trials: Annotated[int, options.number("Schedules to try, after the untuned baseline.", 1)] = 64
    searches: Annotated[
        Sequence[str], options.choices("random, or guided by a cost model.", "search", ["random", "guided"])
    ] = ("random",)
    objectives: Annotated[
        Sequence[str], options.choices("time or energy: what a guided search lowers.", "objective", ["time", "energy"])
    ] = ("time",)
    threads: Annotated[Sequence[int], options.counts("CPU threads.")] = (1,)
    seed: Annotated[int, options.number("The first search's. Each round takes the next.", 0)] = 1
    database: Annotated[str | None, options.text("Also save the records here, for TVM to load.", "DIR")] = None

    @cached_property
    def _running(self) -> dict[str, ScheduleSearch]:
        """The worker's searches, by cell."""
        return {}

    @property
    def needs_energy(self) -> Option | None:
        return Option("objective", "energy") if "energy" in self.objectives else None

    def schedule(self, rounds: int) -> tuple[list[Cell], int]:
        """A round is a whole search from another seed, and so a cell of its own."""
        return self.cells(rounds), self.trials + 1

    def cells(self, rounds: int = 1) -> list[Cell]:
        axes = {"search": self.searches, "objective": self.objectives, "threads": self.threads}
        workloads = [str(Workload.parse(text)) for text in self.workloads]
        cells = []
        for params in grid({"workload": workloads, **axes, "seed": range(self.seed, self.seed + rounds)}):
            name = params.pop("workload")
            cells.append(Cell(name, "CPU", params, own_command(self.name, name, {"trials": self.trials, **params})))
        return cells

    def start(self) -> RunnerSetup:
        os.environ["TVM_NUM_THREADS"] = str(min(max(self.threads), os.cpu_count() or 1))
        version = TVM.load().__version__
        if "guided" in self.searches:
            XGBOOST.load()
        if self.database:
            _prepare_database(Path(self.database))
        return RunnerSetup({"tvm_version": version})

    def measure(self, step: Step, meters: MeterLink) -> StepValues:
        import polars as pl

        from benchlake.bench.workloads.tvm_search import ScheduleSearch

        cell = step.cell
        if cell.name not in self._running:
            self._running[cell.name] = ScheduleSearch(cell, step.number, step.memo or [], self.database)
        search = self._running[cell.name]
        trial = search.next_trial(meters) if step.number else search.baseline(meters)
        if not step.number and trial.error:
            raise StepFailed(f"the untuned kernel failed: {trial.error}")
        if not step.number and cell.params["objective"] == "energy" and trial.joules is None:
            raise StepFailed(f"the meter {meters.info.domain} gives no reading, so there is no energy to tune for")
        row = {
            **search.task,
            "iteration": step.number,
            "line": step.number + 1,
            "config": trial.config,
            "status": "failed" if trial.error else "ok",
            "error": trial.error,
            "costs_s": trial.costs_s,
            "mean_cost_s": trial.costs_s and statistics.fmean(trial.costs_s),
            "energy_j": trial.joules,
            "energy_domain": trial.joules and meters.info.domain,
        }
        run = Run(params={**cell.params, "threads": search.threads}, trials=pl.DataFrame([row]))
        return StepValues(run, memo=search.memo())


def _prepare_database(folder: Path) -> None:
    """TVM appends to the files that are there, and would run its first line into an unfinished last one."""
    folder.mkdir(parents=True, exist_ok=True)
    for path in (folder / "database_workload.json", folder / "database_tuning_record.json"):
        if path.is_file() and path.stat().st_size:
            with open(path, "rb") as file:
                file.seek(-1, os.SEEK_END)
                if file.read() != b"\n":
                    remedy = Phrase("End that line, or name another {}.", Option("database"))
                    raise MissingRequirement(f"The last line of {path} has no end, so adding would spoil it.", remedy)
