"""Timing Python functions in this process, a round of each in turn."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import repeat
from time import perf_counter

from benchlake.api.recording.link import COMMIT_EVERY_S, WriterLink
from benchlake.api.recording.recorder import Recorder, Sync, cuda_sync, new_experiment
from benchlake.errors import UsageError
from benchlake.lake.quoting import literal
from benchlake.lake.records import Run
from benchlake.notices import Notice

METRIC = "latency_s"
MOST = 1_000_000  # rounds, and calls in a round

_ROUND_S, _MOST_SAMPLES = 0.1, 1000
_SHORTEST_S = 1e-5  # of a sample, so that reading the clock is under 1% of it
_TRIAL_S = 0.02

Function = Callable[[], object]


@dataclass(frozen=True)
class Effort:
    """`calls` are those of a round, if given, and `warmup` those that come before any is timed."""

    rounds: int
    calls: int | None
    warmup: int

    def __post_init__(self) -> None:
        for name, count in vars(self).items():
            if count is not None and not 1 <= count <= MOST:
                raise UsageError(f"`{name}` cannot be {count!r}.", f"Give a whole number from 1 to {MOST:,}.")


@dataclass(frozen=True)
class Measurement:
    """`condition` picks out its runs."""

    condition: str
    notices: list[Notice]


@dataclass
class _Contender:
    """A round has `samples` values, each the mean of `batch` calls. `rounds` has those not yet handed to the lake."""

    function: Function
    labels: Run
    samples: int = 1
    batch: int = 1
    rounds: list[list[tuple[float, float]]] = field(default_factory=list)

    def calibrate(self, effort: Effort, sync: Sync | None) -> None:
        """These calls warm the function up, and are not stored."""
        result = self.function()
        if inspect.isawaitable(result) or inspect.isgenerator(result) or inspect.isasyncgen(result):
            getattr(result, "close", lambda: None)()
            remedy = "Pass one that runs it to its end, such as lambda: asyncio.run(f()) or lambda: list(f())."
            raise UsageError(
                "A function only returns a coroutine or a generator, so none of its work is timed.", remedy
            )
        for _ in range(effort.warmup - 1):
            self.function()
        if effort.calls:
            self.samples = effort.calls
            return
        sync, count = sync or cuda_sync(), 1
        while (each := self._sample(count, sync)[0]) * count < _TRIAL_S:
            count *= 4
        self.batch = 1 if sync else math.ceil(_SHORTEST_S / each)
        self.samples = max(min(round(_ROUND_S / (each * self.batch)), _MOST_SAMPLES), 1)

    def run_round(self, sync: Sync | None) -> None:
        sync = sync or cuda_sync()
        self.rounds.append([self._sample(self.batch, sync) for _ in range(self.samples)])

    def hand_over(self, recorder: Recorder) -> None:
        rounds, self.rounds = self.rounds, []
        for samples in rounds:
            for seconds, start in samples:
                recorder._add(METRIC, seconds, start)
            recorder.next_round()

    def _sample(self, count: int, sync: Sync | None) -> tuple[float, float]:
        function, calls = self.function, repeat(None, count)
        if sync:
            sync()
        start = perf_counter()
        for _ in calls:
            function()
        if sync:
            sync()
        return (perf_counter() - start) / count, start


def measure(
    link: WriterLink,
    functions: Function | Mapping[str, Function],
    effort: Effort,
    experiment: str | None,
    labels: Run,
    sync: Sync | None,
) -> Measurement:
    """If a function raises, its run has failed, and the finished rounds of all of them are kept."""
    from benchlake.bench import machine

    contenders, experiment = _contenders(functions, labels), experiment or new_experiment("measure")
    notices = [Notice("machine", text) for text in machine.warnings(link.machine())]
    for contender in contenders:
        try:
            contender.calibrate(effort, sync)
        except UsageError:
            raise
        except Exception as error:
            Recorder(link, experiment, contender.labels, sync).close(error)
            raise
    with ExitStack() as stack:
        runs = []
        for contender in contenders:
            own = replace(contender.labels, env={"calls_per_sample": contender.batch})
            runs.append((contender, recorder := Recorder(link, experiment, own, sync)))
            stack.callback(recorder.close)
        _take_turns(link, runs, effort.rounds, sync)
    if batched := sum(contender.batch > 1 for contender in contenders):
        message = f"{batched} of the functions took under 10 µs, so each of their values is the mean of several calls."
        notices.append(Notice("batched_calls", message, level="info"))
    return Measurement(" OR ".join(f"ends_with(path, {literal(recorder._token)})" for _, recorder in runs), notices)


def _take_turns(link: WriterLink, runs: list[tuple[_Contender, Recorder]], rounds: int, sync: Sync | None) -> None:
    """Each round starts with the next function. Commits fall between rounds, so that they disturb no call."""

    def hand_over() -> None:
        for contender, recorder in runs:
            contender.hand_over(recorder)

    committed = perf_counter()
    for number in range(rounds):
        first = number % len(runs)
        for contender, recorder in runs[first:] + runs[:first]:
            try:
                contender.run_round(sync)
            except BaseException as error:
                hand_over()
                recorder.close(error if isinstance(error, Exception) else None)  # Ctrl-C is no fault of the function
                raise
        if perf_counter() - committed > COMMIT_EVERY_S:
            hand_over()
            link.catch_up()
            committed = perf_counter()
    hand_over()


def _contenders(functions: Function | Mapping[str, Function], labels: Run) -> list[_Contender]:
    if callable(functions):
        name = getattr(functions, "__name__", type(functions).__name__).strip("<>")
        return [_Contender(functions, replace(labels, model=labels.model or name))]
    if not (isinstance(functions, Mapping) and functions and all(map(callable, functions.values()))):
        remedy = 'Pass them without calling them, as in {"old": f, "new": lambda: g(x)}.'
        raise UsageError("`measure` takes a function, or a dictionary of functions by name.", remedy)
    if len(set(map(str, functions))) < len(functions):
        raise UsageError("Two of the functions' names are the same as text.", "Give each a name of its own.")
    if labels.model is None:
        return [_Contender(function, replace(labels, model=str(name))) for name, function in functions.items()]
    return [
        _Contender(function, replace(labels, params={**labels.params, "variant": str(name)}))
        for name, function in functions.items()
    ]
