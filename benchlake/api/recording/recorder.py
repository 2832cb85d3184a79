"""`Recorder`: one run that a user's own code logs to."""

from __future__ import annotations

import atexit
import os
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import datetime
from time import perf_counter
from types import TracebackType
from typing import Any, NoReturn, Self, SupportsFloat

from benchlake.api.recording.labels import number
from benchlake.api.recording.link import WriterLink
from benchlake.api.recording.messages import NEXT_ROUND, Begin, End, Logged, Message
from benchlake.errors import UsageError
from benchlake.lake.labels import storable
from benchlake.lake.records import Run
from benchlake.metrics import SECONDS, UNITS, metric

Sync = Callable[[], object]

_MOST_CELLS = 3 * 2**15  # past this, `log` waits for the writer, so memory stays flat
_MOST_METRICS, _LONGEST_NAME = 10_000, 200


class Recorder:
    """Values reach the lake every two seconds, and at the end. Threads may share a recorder; a process needs its own.

    `experiment` is the name that the run is stored under.
    """

    def __init__(self, link: WriterLink, experiment: str | None, labels: Run, sync: Sync | None) -> None:
        self.experiment = str(experiment or new_experiment("record"))
        self._link, self._sync, self._token = link, sync, os.urandom(8).hex()
        env = {**link.machine(), **labels.env}
        run = replace(labels, tool=labels.tool or "python", host=labels.host or env["machine"], env=env)
        self._begin: Begin | None = Begin(
            self._token, self.experiment, replace(run, started_at=datetime.now()), perf_counter()
        )
        self._cells: list[Any] = []
        self._end: End | None = None
        self._names: set[str] = set()  # those that were checked; emptied at the end, which sends `log` the slow way
        self._shut_because: str | None = None
        self._cancel_at_exit: Callable[[], None] = lambda: None
        try:
            link.open(self)
        except BaseException as error:
            self.close(error)  # after a Ctrl-C the run has begun all the same, and nobody holds it
            raise
        self._cancel_at_exit = _call_at_exit(self._at_exit)  # set after the writer's own, and so called before it

    def log(self, values: Mapping[str, SupportsFloat] | None = None, /, **named: SupportsFloat) -> None:
        """Add one value to each of these metrics, whose names end in their units. If one is refused, none is added."""
        now, names, cells = perf_counter(), self._names, ()
        for name, value in (named if values is None else self._both(values, named)).items():
            if name not in names:
                self._admit(name)
            cells += (name, value if type(value) is float else number(name, value), now)  # type: ignore[assignment]
        self._cells += cells
        if len(self._cells) > _MOST_CELLS:
            self._link.send()

    def time(self, name: str = "latency_s") -> AbstractContextManager[None]:
        """Log the seconds that a `with` block takes, unless it raises. A name with no unit gains `_s`."""
        if name not in self._names or not name.endswith("_s") or name.endswith("_per_s"):
            name = _name_of_seconds(name)
            self._admit(name)
        return _Timer(self, name)

    def next_round(self) -> None:
        """Start a new round: a repeat that does not depend on the last, such as a fresh load or another seed."""
        self._require_open()
        self._add(NEXT_ROUND, 0.0, 0.0)

    def close(self, error: BaseException | None = None) -> None:
        """End the run, and wait until it is stored. Leaving the `with` does this. With an `error`, it has failed."""
        if self._shut_because is None:
            self._shut("This run has ended.")
            self._end = End(self._token, _failure(error))
            self._cancel_at_exit()
            self._link.close(self)

    def __enter__(self) -> Self:
        self._require_open()
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close(error)

    def __repr__(self) -> str:
        return f"<Recorder of a run in {self.experiment!r}, {'ended' if self._shut_because else 'open'}>"

    def __reduce__(self) -> NoReturn:
        raise UsageError("A run belongs to one process.", "Send the `Lake`, and let each process call `record`.")

    def _add(self, name: str | None, value: float, at: float) -> None:
        self._cells += (name, value, at)
        if len(self._cells) > _MOST_CELLS:
            self._link.send()

    def _admit(self, name: object) -> None:
        self._require_open()
        if not isinstance(name, str) or not 0 < len(name.strip()) <= _LONGEST_NAME or storable(name) != name:
            raise UsageError(f"{name!r:.60} cannot name a metric.", f"Use text of up to {_LONGEST_NAME} characters.")
        if len(self._names) >= _MOST_METRICS:
            remedy = "Log many values under one name, and put what differs in a run's parameters."
            raise UsageError(f"This run has {_MOST_METRICS:,} metrics, the limit.", remedy)
        self._names.add(name)

    def _require_open(self) -> None:
        if self._shut_because:
            raise UsageError(self._shut_because, "Call `record` for a new one.")

    @staticmethod
    def _both(values: object, named: Mapping[str, SupportsFloat]) -> Mapping[str, SupportsFloat]:
        if not isinstance(values, Mapping):
            raise UsageError("`log` takes values by their metrics' names.", "Write log(loss=0.5).")
        if twice := values.keys() & named.keys():
            raise UsageError(f"`log` got two values of {twice.pop()}.", "Call it once for each.")
        return {**values, **named}

    def _drain(self) -> Iterator[Message]:
        """Other threads may go on appending, so this takes only the cells that it has counted."""
        begin, self._begin, end = self._begin, None, self._end
        if begin:
            yield begin
        if count := len(self._cells):
            yield Logged(self._token, self._cells[:count])
            del self._cells[:count]
        if end:
            self._end = None
            yield end

    def _shut(self, reason: str) -> None:
        self._shut_because = reason
        self._names.clear()

    def _at_exit(self) -> None:
        """In a notebook or at a prompt, the last error has long been dealt with."""
        self.close(None if hasattr(sys, "ps1") else sys.exception() or getattr(sys, "last_value", None))


class _Timer:
    __slots__ = ("_name", "_recorder", "_start")

    def __init__(self, recorder: Recorder, name: str) -> None:
        self._recorder, self._name = recorder, name

    def __enter__(self) -> None:
        if sync := self._recorder._sync or cuda_sync():
            sync()
        self._start = perf_counter()

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        if error is None:
            if sync := self._recorder._sync or cuda_sync():
                sync()
            seconds = perf_counter() - self._start
            self._recorder._require_open()
            self._recorder._add(self._name, seconds, self._start)


def _call_at_exit(function: Callable[[], None]) -> Callable[[], None]:
    """Gives what cancels the call. A forked worker of `multiprocessing` skips `atexit`, and has a list of its own."""
    if "multiprocessing" in sys.modules and sys.modules["multiprocessing"].parent_process():
        from multiprocessing.util import Finalize

        return Finalize(None, function, exitpriority=0).cancel
    atexit.register(function)
    return lambda: atexit.unregister(function)


def cuda_sync() -> Sync | None:
    """torch's wait, once the program has used CUDA. Without it, a time would be that of launching the kernels."""
    cuda = sys.modules.get("torch.cuda")
    return cuda.synchronize if cuda and cuda.is_initialized() else None


def new_experiment(kind: str) -> str:
    """Code that is edited and run again has the same labels, so only a name of its own keeps the two apart."""
    return f"{kind}-{datetime.now():%Y%m%d-%H%M%S}-{os.urandom(2).hex()}"


def _name_of_seconds(name: str) -> str:
    unit = metric(name).unit if isinstance(name, str) else None
    if unit is SECONDS:
        return name
    if not isinstance(name, str) or unit or any(name.lower().rpartition("_")[2] in known.spellings for known in UNITS):
        raise UsageError(f"`time` stores seconds, and {name!r} names another unit.", "End the name in _s.")
    return name + SECONDS.suffix if name.strip() else name


def _failure(error: BaseException | None) -> str | None:
    if error is None or isinstance(error, GeneratorExit) or (isinstance(error, SystemExit) and not error.code):
        return None
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    places = [f"{os.path.basename(frame.filename)}, line {frame.lineno}, in {frame.name}" for frame in frames]
    return "\n".join(["".join(traceback.format_exception_only(error)).strip()[:2000], *places])
