"""The loop that serves all runners: check everything, then measure what is missing, a round of each cell in turn."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from itertools import count
from pathlib import Path
from time import monotonic, sleep

from benchlake.bench import machine
from benchlake.bench.capture_keys import COMMIT, CaptureDetails, CaptureKey, InputsVersion
from benchlake.bench.captures import PROFILE_STEP, Capture, FinishedStep, commit, read_captures
from benchlake.bench.energy import choose_meter
from benchlake.bench.errors import StepFailed
from benchlake.bench.inputs import CellInputs, Conditions, variables
from benchlake.bench.job import Job
from benchlake.bench.meters.meter import Meter
from benchlake.bench.meters.monitor import Meters, Monitor, find_meters, sysfs_root
from benchlake.bench.runner import Cell, RunnerSetup, Step, StepValues
from benchlake.bench.versions import PlannedWork, choose_version
from benchlake.bench.watched import WatchedPaths
from benchlake.bench.worker import Worker
from benchlake.errors import BenchlakeError, UsageError
from benchlake.lake.records import Run
from benchlake.lake.secrets import masked, masked_output
from benchlake.notices import Option, Phrase

_START_S = 600
# The workers of a plan's first sweeps wait between their turns. The others start anew, so that memory stays bounded.
MAX_IDLE_WORKERS = 4


@dataclass
class _CellState:
    """How far a cell has come. `details` are committed with each of its steps."""

    key: CaptureKey
    meter: Meter | None
    details: CaptureDetails
    done: frozenset[int] = frozenset()
    started_at: datetime | None = None
    device: str | None = None  # what really ran


class SweepLoop:
    """`tell` gets what the user should know, often twice. Call `prepare`, `run` and, come what may, `close`."""

    def __init__(self, job: Job, folder: Path, experiment: str, tell: Callable[[str], None]) -> None:
        self.job, self.experiment, self._folder = job, masked(experiment), folder
        self._runner, self._settings = job.runner, job.settings
        self.cells, self.steps = job.schedule()
        self.failures: dict[Cell, str] = {}
        self._worker = Worker(job.runner)
        self._tell = tell
        self._pending: list[FinishedStep] = []
        self._committed, self._has_measured = monotonic(), False

    @property
    def keys(self) -> list[CaptureKey]:
        return [state.key for state in self._states.values()]

    @property
    def reused(self) -> int:
        return sum(0 <= step < self.steps for state in self._states.values() for step in state.done)

    @property
    def missing(self) -> int:
        return len(self.cells) * self.steps - self.reused

    def prepare(self, warn: bool = True) -> None:
        """Refuse what cannot be measured, and find what need not be. Nothing is written."""
        captures = read_captures(self._folder, self.experiment)
        local = {} if self._runner.on_board else machine.this_machine(sysfs_root())
        setup = self._start_worker()
        self._env = {**local, **setup.env, **({} if self._runner.sets_commit else machine.git_state())}
        if self._env.get("git_dirty"):
            self._env["git_changes"] = machine.git_changes(but=self._folder)
        self._conditions = Conditions.of(self._env)
        self._host = masked(self._settings.host or self._env["machine"])
        self._meters = Meters([], {}) if self._runner.on_board else find_meters()
        self._files = self._watch("digests", (path for cell in self.cells for path in cell.files))
        self._other_paths = self._watch("quick_digests", (path for cell in self.cells for path in cell.other_paths))
        self._states = {cell: self._new_state(cell, setup) for cell in self.cells}
        self._resume(captures)
        for message in (*setup.messages, *machine.warnings(self._env)) if warn else ():
            self._tell(message)

    def run(self, progress: Callable[[int, int], None]) -> None:
        run_in_turn([self], progress)

    def turn(self, number: int) -> Iterator[None]:
        """Measure one step of each cell that lacks it, and yield after each."""
        for cell, state in self._states.items():
            if number in state.done:
                continue
            if cell not in self.failures:
                if self._has_measured:
                    sleep(self._settings.pause_s)
                self._pending.append(self._step(cell, state, number))
                self._has_measured = True
            if monotonic() - self._committed + self._settings.pause_s >= self._runner.commit_every_s:
                self.commit()
            yield

    def profile(self) -> None:
        """The cells that were measured and have no profile yet. One that fails here keeps its latencies."""
        for cell, state in self._states.items() if self._runner.profiles else ():
            if cell in self.failures or PROFILE_STEP in state.done:
                continue
            started_at = datetime.now()
            try:
                self._require_worker()
                run = self._worker.call("layer_times", cell, self._worker.scratch, timeout_s=self._settings.timeout_s)
                self._files.require_unchanged(cell.files)
                if not run.layers:
                    raise StepFailed("its runtime reports no layers on this device")
            except BenchlakeError as error:
                self._fail(cell, StepFailed(Phrase("its times are stored, but profiling failed: {}", error.text)))
                continue
            values = StepValues(replace(run, params=state.details.applied or cell.params, device=state.device))
            self._pending.append(self._finished(cell, PROFILE_STEP, values, started_at))
            self.commit()
        self.close()

    def commit(self) -> None:
        """Store the steps that have finished."""
        if self._pending:
            commit(self._folder, self.experiment, self._pending)
            self._pending = []
        self._committed = monotonic()

    def close(self) -> None:
        """End the worker. Another starts if there is more to do."""
        self._worker.close()

    def source_ids(self) -> dict[Cell, int]:
        captures = read_captures(self._folder, self.experiment)
        texts = {cell: state.key.text for cell, state in self._states.items()}
        return {cell: captures[text].source_id for cell, text in texts.items() if text in captures}

    def _start_worker(self) -> RunnerSetup:
        try:
            setup: RunnerSetup = self._worker.call("start", timeout_s=_START_S)
        except StepFailed as error:
            cause = Phrase("{} could not start: {}\n{}", self._runner.tool, error.text, self._worker.output_tail())
            raise StepFailed(cause) from error
        return setup

    def _require_worker(self) -> None:
        if not self._worker.running:
            self._start_worker()

    def _watch(self, method: str, paths: Iterable[str]) -> WatchedPaths:
        return WatchedPaths(paths, partial(self._worker.call, method, timeout_s=_START_S))

    def _new_state(self, cell: Cell, setup: RunnerSetup) -> _CellState:
        params = {**cell.params, "sitting": cell.sitting} if cell.sitting else cell.params
        key = CaptureKey(self._host, self._runner.tool, cell.model, cell.device, params)
        meter = choose_meter(self.job, self._meters, cell.device, setup.meters.get(cell.device), self._tell)
        return _CellState(key, meter, CaptureDetails(key.text, self._inputs(cell, meter)))

    def _inputs(self, cell: Cell, meter: Meter | None) -> CellInputs:
        found = self._other_paths.digests
        return CellInputs(
            options={**self._runner.pinned(), "meter": (meter and meter.domain) or "none"},
            files=[(path, self._files.digests.get(path)) for path in cell.files],
            other_paths={path: found[path] for path in cell.other_paths if path in found},
            variables=None if self._runner.on_board else variables(cell.words, cell.files),
        ).without_secrets()

    def _resume(self, captures: Mapping[str, Capture]) -> None:
        commits = {cell.params.get(COMMIT) for cell in self.cells}
        if self._runner.sets_commit:  # all the commits of a history must be of one version
            commits |= {capture.key.params.get(COMMIT) for capture in captures.values()} - {None}
        work = PlannedWork(
            self._host,
            self._conditions,
            inputs={state.key.cell: state.details.pins for state in self._states.values()},
            own_commits=commits,
        )
        version, changed = choose_version(work, captures.values())
        if changed:
            self._tell(_kept_apart(self.experiment, changed, version))
        for state in self._states.values():
            state.key = replace(state.key, version=version)
            state.details = replace(state.details, cell=state.key.text)
            if (earlier := captures.get(state.key.text)) and earlier.done:
                state.details, state.done, state.started_at = earlier.details, earlier.done, earlier.started_at
                state.device = earlier.device

    def build(self) -> None:
        """All that is to be measured, before any of it is, so that no round follows hard on a compiler."""
        if (limit_s := self._runner.build_limit_s) is None:
            return
        broken: dict[object, str] = {}  # the cells of one commit share its build
        for cell, state in self._states.items():
            if (number := next((n for n in range(self.steps) if n not in state.done), None)) is None:
                continue
            started_at, own_commit, built = datetime.now(), cell.params.get(COMMIT), False
            if own_commit in broken:
                self.failures[cell] = broken[own_commit]
            else:
                try:
                    self._require_worker()
                    is_new, built = self._worker.call("build", cell, timeout_s=limit_s, limit="build_timeout"), True
                    if is_new:  # its first run fills caches, and would count against it
                        self._measure(cell, replace(state), number)
                except BenchlakeError as error:
                    said = self._fail(cell, error)
                    broken |= {} if built else {own_commit: said}
            if cell in self.failures:
                self._pending.append(self._finished(cell, number, self._failure(cell), started_at))
                self.commit()

    def _step(self, cell: Cell, state: _CellState, number: int) -> FinishedStep:
        started_at = datetime.now()
        try:
            values = self._measure(cell, state, number)
            inputs, state.device = self._inputs(cell, state.meter), values.run.device
            state.details = CaptureDetails(state.key.text, inputs, values.run.params, values.memo)
        except BenchlakeError as error:
            self._fail(cell, error)
            values = self._failure(cell)
        for message in values.messages:
            self._tell(message)
        if self._runner.needs_fresh_worker:
            self.close()
        return self._finished(cell, number, values, started_at)

    def _failure(self, cell: Cell) -> StepValues:
        applied = self._states[cell].details.applied
        return StepValues(Run(params=applied or cell.params, error=self.failures[cell]))

    def _finished(self, cell: Cell, number: int, values: StepValues, started_at: datetime) -> FinishedStep:
        state = self._states[cell]
        key = state.key

        def labelled(run: Run) -> Run:
            env = {**self._env, **cell.env, "command": shlex.join(cell.command), **run.env}
            return replace(
                run, host=key.host, params={**key.version.params, **run.params}, env=env, started_at=started_at
            )

        own = replace(labelled(values.run), tool=key.tool, model=cell.model, device=values.run.device or cell.device)
        return FinishedStep(key, number, own, list(map(labelled, values.others)), state.details, self._conditions)

    def _measure(self, cell: Cell, state: _CellState, number: int) -> StepValues:
        self._require_worker()
        state.started_at = state.started_at or datetime.now()
        t_s = (datetime.now() - state.started_at).total_seconds()
        monitor = Monitor(self._meters.found, state.meter, self._settings.poll_s)
        step = Step(cell, number, state.details.memo, self._worker.scratch)
        values: StepValues = self._worker.call("measure", step, timeout_s=self._settings.timeout_s, monitor=monitor)
        run = values.run
        if (before := state.details.applied) not in (None, run.params):
            remedy = Phrase("Name a new {}", Option("experiment"))
            raise StepFailed(f"its settings were {before} and are now {run.params}.", remedy)
        run = replace(run, samples=[replace(s, t_s=t_s) for s in run.samples], readings=monitor.readings(t_s))
        self._files.set_outputs_aside(cell.files)
        self._other_paths.set_outputs_aside(cell.other_paths)
        if not self._runner.on_board:  # where asking after every step would be slow
            self._files.require_unchanged(cell.files)
        return replace(values, run=run, messages=[*values.messages, *monitor.messages])

    def _fail(self, cell: Cell, cause: BenchlakeError) -> str:
        tail = self._worker.output_tail(cell.secrets)
        self.close()  # whatever went wrong may have left it in a bad state
        context = f"\nCommand: {shlex.join(cell.command)}" + (f"\nIts output ended:\n{tail}" if tail else "")
        self.failures[cell] = error = masked_output(str(cause), cell.secrets) + context
        said = cause.text if error.startswith(cause.text) else error.removesuffix(context)  # masking loses the options
        self._tell(Phrase("Failed: {}: {}{}", cell.name, said, context.replace("\n", "\n    ")))
        return error


def run_in_turn(sweeps: Sequence[SweepLoop], progress: Callable[[int, int], None]) -> None:
    """A step of every cell of every sweep in turn, so that a machine that drifts favours no runtime.

    `progress` is told between steps how many of the missing ones are done, and of how many.
    """
    missing, passed = sum(sweep.missing for sweep in sweeps), count(1)
    progress(0, missing)
    with ExitStack() as stack:
        for sweep in sweeps:
            stack.callback(sweep.commit)
            stack.callback(sweep.close)
            sweep.build()
        for number in range(max(sweep.steps for sweep in sweeps)):
            for place, sweep in enumerate(left := [sweep for sweep in sweeps if number < sweep.steps]):
                for _ in sweep.turn(number):
                    progress(next(passed), missing)
                if place >= MAX_IDLE_WORKERS or number == sweep.steps - 1:
                    sweep.close()
                if len(left) > 1 or number == sweep.steps - 1:  # the next turn may take hours
                    sweep.commit()
        for sweep in sweeps:
            sweep.profile()


def refuse_overlap(sweeps: Sequence[SweepLoop]) -> None:
    """Two sweeps of one cell would pass for one, although they may differ in their command or their calls."""
    seen = set()
    for sweep in sweeps:
        for key in sweep.keys:
            if (sweep.experiment, key.cell) in seen:
                raise UsageError(f"Two sweeps have the cell {key.name}.", "Give one another model or experiment.")
            seen.add((sweep.experiment, key.cell))


def _kept_apart(experiment: str, changed: str, version: InputsVersion) -> str:
    labels = " and ".join(f"{name}={value}" for name, value in version.params.items())
    place = f"are kept apart from the earlier ones by {labels}" if labels else "go with its first ones"
    return Phrase("Since {} was last measured, {} changed. So these runs {}.", experiment, changed, place)
