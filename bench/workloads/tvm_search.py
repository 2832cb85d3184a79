"""One MetaSchedule search, a trial at a time. Importing this loads TVM, so only the worker does."""

from __future__ import annotations

import hashlib
import json
import os
import statistics
import sys
import types
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
import tvm
from tvm.s_tir import meta_schedule as ms

from benchlake.bench.errors import StepFailed
from benchlake.bench.meters.window import MeterLink
from benchlake.bench.runner import Cell
from benchlake.bench.workloads.tvm_kernels import Workload
from benchlake.ingest.readers.tvm.tasks import spell_target, spell_workload
from benchlake.lake.labels import to_json

# TuneContext would spend 25 s on importing this, for int8 and tensor-core schedules that float32 kernels never use.
sys.modules.setdefault("tvm.s_tir.tensor_intrin", types.ModuleType("tensor_intrin"))

_BATCH = 8
_REPEATS = 3
_REPEAT_MS = 10
_REMEMBERED = 8
_ENDLESS = 2**30  # the sweep counts the trials


@dataclass(frozen=True)
class TrialOutcome:
    config: str
    error: str | None = None
    costs_s: list[float] | None = None
    joules: float | None = None


class ScheduleSearch:
    """One that resumes at trial `first` draws other random numbers than before, and starts from what `memo` kept."""

    def __init__(self, cell: Cell, first: int, memo: list[Any], folder: str | None) -> None:
        workload = Workload.parse(cell.model)
        self.threads = _use_threads(int(cell.params["threads"]))
        cpu = tvm.target.codegen.llvm_get_system_cpu()
        self._target = tvm.target.Target({"kind": "llvm", "num-cores": self.threads, "mcpu": cpu})
        self._module = workload.module()
        self._inputs = [np.random.default_rng(i).random(shape, np.float32) for i, shape in enumerate(workload.shapes)]
        self._expected = workload.expected(*self._inputs)
        arguments = [*(["TENSOR", "float32", shape] for shape in workload.shapes), *workload.settings]
        self.task = {
            "target": spell_target(json.loads(str(self._target))),
            "workload": spell_workload(workload.operator, arguments),
            "operator": workload.operator,
            "flop": workload.flop(self._expected.size),
            "flop_source": "formula",
        }
        self._by_energy, self._folder = cell.params["objective"] == "energy", folder
        self._guided = cell.params["search"] == "guided"
        self._random = np.random.default_rng([int(cell.params["seed"]), first])
        # Its costs are joules when tuning for energy, so this database is never saved.
        self._database = ms.database.MemoryDatabase()
        self._workload = self._database.commit_workload(self._module)
        self._context, self._model = self._new_context(self._guided)
        self._waiting: list[Any] = []
        self._finished: list[tuple[Any, Any]] = []
        for trace, costs in memo:
            self._recall(trace, costs)

    def baseline(self, meters: MeterLink) -> TrialOutcome:
        return self._measure(self._module, to_json({"baseline": True}), meters)

    def next_trial(self, meters: MeterLink) -> TrialOutcome:
        if not self._waiting:
            self._next_batch()
        candidate = self._waiting.pop(0)
        trial = self._measure(candidate.sch.mod, _config(candidate.sch.trace), meters)
        self._learn(candidate, ([trial.joules] if trial.joules else None) if self._by_energy else trial.costs_s)
        if self._folder and trial.costs_s:
            saved = _saved(self._folder)
            saved.commit_tuning_record(self._record(candidate, saved.commit_workload(self._module), trial.costs_s))
        return trial

    def memo(self) -> list[Any]:
        """The best records so far, from which a guided search can go on."""
        best = self._database.get_top_k(self._workload, _REMEMBERED) if self._guided else []
        return [[_plain(record.trace), list(map(float, record.run_secs))] for record in best]

    def _new_context(self, guided: bool) -> tuple[Any, Any]:
        seed = int(self._random.integers(1, 2**31 - 1))
        strategy, model = ms.search_strategy.ReplayTrace(), ms.cost_model.RandomModel(seed=seed)
        if guided:  # far smaller than TVM's defaults, which take 14 s a batch and stay random for 100 trials
            strategy = ms.search_strategy.EvolutionarySearch(
                population_size=32, init_min_unmeasured=16, genetic_num_iters=2
            )
            model = ms.cost_model.XGBModel(num_warmup_samples=_BATCH, num_tuning_cores=1)
        space = ms.space_generator.PostOrderApply(sch_rules="llvm", postprocs="llvm", mutator_probs="llvm")
        context = ms.TuneContext(
            self._module,
            target=self._target,
            rand_state=seed,
            num_threads=1,
            space_generator=space,
            search_strategy=strategy,
        )
        context.pre_tuning(_ENDLESS, _BATCH, database=self._database, cost_model=model)
        return context, model

    def _recall(self, trace: Any, costs: list[float]) -> None:
        schedule = tvm.s_tir.Schedule(self._module)
        tvm.s_tir.schedule.Trace.apply_json_to_schedule(trace, schedule)
        schedule.enter_postproc()
        if all(step.apply(schedule) for step in self._context.space_generator.postprocs):
            arguments = ms.arg_info.ArgInfo.from_prim_func(self._module["main"])
            self._learn(ms.MeasureCandidate(schedule, arguments), costs)

    def _learn(self, candidate: Any, costs: list[float] | None) -> None:
        self._finished.append((candidate, ms.runner.RunnerResult(costs, None if costs else "no cost")))
        if costs:
            self._database.commit_tuning_record(self._record(candidate, self._workload, costs))

    def _next_batch(self) -> None:
        if self._finished:
            candidates, results = map(list, zip(*self._finished, strict=True))
            self._context.notify_runner_results(candidates, results)
            self._model.update(self._context, candidates, results)
        self._finished, self._waiting = [], list(self._context.generate_measure_candidates() or [])
        if not self._waiting:  # a guided search never repeats itself, and a tiny kernel has few schedules
            self._context, self._model = self._new_context(guided=False)
            self._waiting = list(self._context.generate_measure_candidates() or [])
        if not self._waiting:
            raise StepFailed("TVM finds no schedule for this workload")

    def _record(self, candidate: Any, workload: Any, costs: list[float]) -> Any:
        return ms.database.TuningRecord(candidate.sch.trace, workload, costs, self._target, candidate.args_info)

    def _measure(self, module: Any, config: str, meters: MeterLink) -> TrialOutcome:
        """The errors are named as in TVM's own logs."""
        _use_threads(self.threads)
        try:
            library = tvm.tirx.build(module, target=self._target)
        except (RuntimeError, ValueError):
            return TrialOutcome(config, "compile_host")
        tensors = [tvm.runtime.tensor(a) for a in (*self._inputs, np.full(self._expected.shape, np.nan, np.float32))]
        try:
            library["main"](*tensors)
        except RuntimeError:
            return TrialOutcome(config, "runtime_device")
        if not np.allclose(tensors[-1].numpy(), self._expected, rtol=1e-3):
            return TrialOutcome(config, "wrong_answer")
        timer = partial(library.time_evaluator, "main", tvm.cpu())
        costs = list(timer(number=1, repeat=_REPEATS, min_repeat_ms=_REPEAT_MS)(*tensors).results)
        # Metering needs a known number of calls. The evaluator makes one more than it is told, to warm up.
        number = max(round(_REPEAT_MS / 1e3 / statistics.fmean(costs)), 1)
        return TrialOutcome(
            config, None, costs, meters.joules_per_call(partial(timer(number=number), *tensors), number + 1)
        )


def _plain(trace: Any) -> Any:
    """A schedule's instructions and decisions as JSON, without what TVM derives from them."""
    return json.loads(json.dumps(trace.as_json(remove_postproc=True), default=lambda number: number.value))


def _config(trace: Any) -> str:
    instructions, decisions = _plain(trace)
    sketch = hashlib.sha256(json.dumps(instructions).encode()).hexdigest()[:12]
    return to_json({"sketch": sketch, "decisions": decisions})


def _use_threads(count: int) -> int:
    """Set the size of TVM's pool, and give what it became."""
    if tvm.runtime.num_threads() != count:
        tvm.get_global_func("runtime.config_threadpool")(1, count)
    return int(tvm.runtime.num_threads())


@cache
def _saved(folder: str) -> Any:
    return ms.database.JSONDatabase(work_dir=os.path.abspath(folder))
