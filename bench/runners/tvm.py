"""Tuning a kernel with TVM's MetaSchedule. A step is a trial, and trial 0 is the untuned kernel."""

from __future__ import annotations

import os
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from benchlake.bench.meters.window import Windows
from benchlake.bench.runner import Cell, Failed, Measured, Ready, Runner, Step, grid, own_command
from benchlake.bench.runtimes import TVM, XGBOOST
from benchlake.bench.workloads.tvm_kernels import Workload
from benchlake.lake.records import Run

if TYPE_CHECKING:
    from benchlake.bench.workloads.tvm_search import Search


@dataclass(frozen=True)
class Tvm(Runner):
    workloads: Sequence[str]
    trials: int
    searches: Sequence[str]
    objectives: Sequence[str]
    threads: Sequence[int]
    seed: int = 1
    database: str | None = None
    _running: dict[str, Search] = field(default_factory=dict)  # in the worker, by cell

    tool = "tvm"
    step_name = "trial"
    commit_every_s = 1.0

    @property
    def needs_energy(self) -> bool:
        return "energy" in self.objectives

    def layout(self, rounds: int) -> tuple[list[Cell], int]:
        """A round is a whole search from another seed, and so a cell of its own."""
        return self.cells(rounds), self.trials + 1

    def cells(self, rounds: int = 1) -> list[Cell]:
        axes = {"search": self.searches, "objective": self.objectives, "threads": self.threads}
        workloads = [str(Workload.parse(text)) for text in self.workloads]
        cells = []
        for params in grid({"workload": workloads, **axes, "seed": range(self.seed, self.seed + rounds)}):
            name = params.pop("workload")
            cells.append(Cell(name, "CPU", params, own_command("tvm", name, {"trials": self.trials, **params})))
        return cells

    def start(self) -> Ready:
        os.environ["TVM_NUM_THREADS"] = str(min(max(self.threads), os.cpu_count() or 1))
        version = TVM.load().__version__
        if "guided" in self.searches:
            XGBOOST.load()
        if self.database:
            os.makedirs(self.database, exist_ok=True)
        return Ready({"tvm_version": version})

    def measure(self, step: Step, meters: Windows) -> Measured:
        import polars as pl

        from benchlake.bench.workloads.tvm_search import Search

        cell = step.cell
        if cell.name not in self._running:
            self._running[cell.name] = Search(cell, step.number, step.memo or [], self.database)
        search = self._running[cell.name]
        trial = search.next_trial(meters) if step.number else search.baseline(meters)
        if not step.number and trial.error:
            raise Failed(f"the untuned kernel failed: {trial.error}")
        if not step.number and cell.params["objective"] == "energy" and trial.joules is None:
            raise Failed(f"the meter {meters.offer.domain} gives no reading, so there is no energy to tune for")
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
            "energy_domain": trial.joules and meters.offer.domain,
        }
        run = Run(params={**cell.params, "threads": search.threads}, trials=pl.DataFrame([row]))
        return Measured(run, memo=search.memo())
