"""The loop that serves all runners: check everything, then measure what is missing, a round of each cell in turn."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from itertools import count
from pathlib import Path
from time import monotonic, sleep
from typing import Any

from benchlake.bench import machine
from benchlake.bench.captures import Capture, FinishedStep, Place, commit, read_captures
from benchlake.bench.errors import MissingRequirement, StepFailed
from benchlake.bench.job import Job
from benchlake.bench.meters.meter import Meter
from benchlake.bench.meters.monitor import Meters, Monitor, find_meters, sysfs_root
from benchlake.bench.pins import Pins
from benchlake.bench.runner import Cell, RunnerSetup, Step, StepValues
from benchlake.bench.worker import Worker
from benchlake.errors import BenchlakeError, UsageError, unknown
from benchlake.lake.records import Run
from benchlake.notices import Option, Phrase

_START_S = 600
_USUAL_METERS = ("ina3221", "rapl")


@dataclass
class _State:
    """How far a cell has come. `details` are committed with each of its steps."""

    meter: Meter | None
    details: dict[str, Any]
    done: frozenset[int]
    started_at: datetime | None


class SweepLoop:
    """`tell` gets what the user should know, often twice. Call `prepare`, `run` and, come what may, `close`."""

    def __init__(self, job: Job, folder: Path, experiment: str, tell: Callable[[str], None]) -> None:
        self.job, self._runner, self._folder, self._experiment = job, job.runner, folder, experiment
        self._settings = job.settings
        self.cells, self.steps = job.schedule()
        self.failures: dict[Cell, str] = {}
        self._worker = Worker(job.runner)
        self._tell = tell
        self._pending: list[FinishedStep] = []

    @property
    def reused(self) -> int:
        return sum(step < self.steps for state in self._states.values() for step in state.done)

    def prepare(self) -> None:
        """Refuse what cannot be measured or resumed. Nothing is written."""
        captures = read_captures(self._folder, self._experiment)
        local = {} if self._runner.on_board else machine.this_machine(sysfs_root())
        ready = self._start_worker()
        self._env = {**local, **ready.env, **machine.git_state()}
        self.place = Place(self._settings.host or self._env["machine"], self._experiment, self._runner.tool)
        self._meters = Meters([], {}) if self._runner.on_board else find_meters()
        files = list(dict.fromkeys(path for cell in self.cells for path in cell.files))
        digests = self._worker.call("digests", files, timeout_s=_START_S)
        self._states = {c: self._state(c, captures.get(self.place.key(c)), digests, ready) for c in self.cells}
        for capture in captures.values():  # other cells too, so that no curve is half of one file and half of another
            if capture.done and capture.host == self.place.host:
                self._refuse(Pins(**capture.details["pins"]).changed_file(digests))
        for message in (*ready.messages, *machine.warnings(self._env)):
            self._tell(message)

    def run(self, progress: Callable[[int, int], None]) -> None:
        """`progress` is told between steps how many of the missing ones are done, and of how many."""
        committed, first, passed = monotonic(), True, count(1)
        missing = len(self.cells) * self.steps - self.reused
        progress(0, missing)
        try:
            for number in range(self.steps):
                for cell, state in self._states.items():
                    if number in state.done:
                        continue
                    if cell not in self.failures:
                        if not first:
                            sleep(self._settings.pause_s)
                        self._pending.append(self._step(cell, state, number))
                        first = False
                    if monotonic() - committed + self._settings.pause_s >= self._runner.commit_every_s:
                        self._commit()
                        committed = monotonic()
                    progress(next(passed), missing)
        finally:
            self.close()
            self._commit()

    def close(self) -> None:
        """End the worker. Another starts if there is more to do."""
        self._worker.close()

    def source_ids(self) -> list[int]:
        captures = read_captures(self._folder, self._experiment)
        return [captures[key].source_id for key in map(self.place.key, self.cells) if key in captures]

    def _start_worker(self) -> RunnerSetup:
        try:
            ready: RunnerSetup = self._worker.call("start", timeout_s=_START_S)
        except StepFailed as error:
            cause = Phrase("{} could not start: {}\n{}", self._runner.tool, error.text, self._worker.output_tail())
            raise StepFailed(cause) from error
        return ready

    def _state(self, cell: Cell, earlier: Capture | None, digests: dict[str, str], ready: RunnerSetup) -> _State:
        pins = Pins(self._runner.pinned(), [(path, digests.get(path)) for path in cell.files])
        if not (earlier and earlier.done):
            return _State(self._meter(cell, ready), {"pins": asdict(pins)}, frozenset(), None)
        self._refuse(Pins(**earlier.details["pins"]).changed(pins))
        return _State(self._meter(cell, ready), earlier.details, earlier.done, earlier.started_at)

    def _refuse(self, changed: str | None) -> None:
        if changed:
            raise BenchlakeError(
                f"Cannot resume the experiment {self._experiment}: {changed} changed since it was measured.",
                Phrase("Undo that, or name a new {}.", Option("experiment")),
            )

    def _meter(self, cell: Cell, ready: RunnerSetup) -> Meter | None:
        asked = self._settings.meter
        meter = self._meters.named([asked] if asked else ready.meters.get(cell.device, _USUAL_METERS))
        if meter and meter.domain:
            return meter
        if self._runner.on_board:
            reason = "this machine's meters say nothing of a board. Run benchlake on the board itself"
        elif asked == "none":
            reason = Phrase("{} is none", Option("meter"))
        elif asked:
            usable = [name for found in self._meters.found if found.domain for name in found.names[:2]]
            raise MissingRequirement(
                f"{unknown('energy meter', asked, usable)} {self._meters.absent.get(asked, '')}".strip()
            )
        else:
            reason = "; ".join(self._meters.absent.values()) or Phrase("choose a meter with {}", Option("meter"))
        if option := self._runner.needs_energy:
            raise MissingRequirement(Phrase("{} needs an energy meter: {}.", option, reason))
        self._tell(Phrase("No energy meter, so energy is NULL: {}.", reason))
        return meter

    def _step(self, cell: Cell, state: _State, number: int) -> FinishedStep:
        started_at = datetime.now()
        labels = {"tool": self._runner.tool, "model": cell.model, "device": cell.device, "host": self.place.host}
        env = {**self._env, "command": shlex.join(cell.command)}
        try:
            measured = self._measure(cell, state, number)
            state.details = state.details | {"applied": dict(measured.run.params), "memo": measured.memo}
        except BenchlakeError as error:
            measured = StepValues(Run(params=state.details.get("applied", cell.params), error=self._fail(cell, error)))
        for message in measured.messages:
            self._tell(message)
        if self._runner.needs_fresh_worker:
            self.close()
        run = replace(measured.run, **labels, env={**env, **measured.run.env}, started_at=started_at)  # type: ignore[arg-type]
        others = [
            replace(other, host=self.place.host, env={**env, **other.env}, started_at=started_at)
            for other in measured.others
        ]
        return FinishedStep(cell, number, run, others, state.details)

    def _measure(self, cell: Cell, state: _State, number: int) -> StepValues:
        if not self._worker.running:
            self._start_worker()
        state.started_at = state.started_at or datetime.now()
        t_s = (datetime.now() - state.started_at).total_seconds()
        monitor = Monitor(self._meters.found, state.meter, self._settings.poll_s)
        step = Step(cell, number, state.details.get("memo"), self._worker.scratch)
        measured: StepValues = self._worker.call("measure", step, timeout_s=self._settings.timeout_s, monitor=monitor)
        run = measured.run
        if (before := state.details.get("applied", run.params)) != run.params:
            remedy = Phrase("Name a new {}", Option("experiment"))
            raise StepFailed(f"its settings were {before} and are now {run.params}.", remedy)
        run = replace(run, samples=[replace(s, t_s=t_s) for s in run.samples], readings=monitor.readings(t_s))
        return replace(measured, run=run, messages=[*measured.messages, *monitor.messages])

    def _fail(self, cell: Cell, cause: BenchlakeError) -> str:
        tail = self._worker.output_tail()
        self.close()  # whatever went wrong may have left it in a bad state
        context = f"\nCommand: {shlex.join(cell.command)}" + (f"\nIts output ended:\n{tail}" if tail else "")
        self.failures[cell] = error = f"{cause}{context}"
        self._tell(Phrase("Failed: {}: {}{}", cell.name, cause.text, context.replace("\n", "\n    ")))
        return error

    def _commit(self) -> None:
        if self._pending:
            commit(self._folder, self.place, self._pending)
            self._pending = []


def refuse_overlap(sweeps: Sequence[SweepLoop]) -> None:
    """Two sweeps of one cell would pass for one, although they may differ in their command or their calls."""
    seen = set()
    for sweep in sweeps:
        for cell in sweep.cells:
            if (key := (sweep.place, sweep.place.key(cell))) in seen:
                raise UsageError(f"Two sweeps have the cell {cell.name}. Give one another model or experiment.")
            seen.add(key)
