"""What a runner is: it lists cells, and measures one step of a cell. The sweep does all the rest."""

from __future__ import annotations

import itertools
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from benchlake.bench.digests import file_digest, quick_digest
from benchlake.bench.meters.window import MeterLink
from benchlake.bench.runtimes import Runtime
from benchlake.bench.settings import SweepSettings
from benchlake.errors import UsageError
from benchlake.lake.records import Param, Run, Samples
from benchlake.notices import Option

MAX_CELLS = 10_000
PROCESSOR_METERS = ("ina3221", "rapl")


@dataclass(frozen=True, eq=False)
class Cell:
    """One configuration, as it was asked for.

    `command` is a command line that measures it alone. It is resumed only while its `files` keep their bytes,
    and its `other_paths` look as they did. Those may be folders, outputs, or words that name nothing at all.

    `words` are the program to run and its arguments, if any. They alone may hold `secrets`, and are never stored.

    `env` has facts that are its own. With another `sitting`, it is measured anew, into a run with the same labels.
    """

    model: str
    device: str | None
    params: Mapping[str, Param]
    command: Sequence[str]
    files: Sequence[str] = ()
    other_paths: Sequence[str] = ()
    words: Sequence[str] = field(default=(), repr=False)
    secrets: Sequence[str] = field(default=(), repr=False)
    env: Mapping[str, Any] = field(default_factory=dict)
    sitting: str | None = None

    @property
    def name(self) -> str:
        return " ".join(filter(None, [self.model, self.device, *(f"{k}={v}" for k, v in self.params.items())]))


@dataclass(frozen=True)
class Step:
    """A cell's round, or trial, counted from 0. `memo` is what its last step left. `scratch` is a folder to work in."""

    cell: Cell
    number: int
    memo: Any
    scratch: str


@dataclass(frozen=True)
class StepValues:
    """`run` has a step's values, and in `params` the settings as they were applied. The sweep labels and numbers it.

    It has a `device` only where that is not the cell's.

    `others` are runs of other tools, read from a program's output. `memo` is JSON, and is committed with the values.
    """

    run: Run
    others: Sequence[Run] = ()
    messages: Sequence[str] = ()
    memo: Any = None


@dataclass(frozen=True)
class RunnerSetup:
    """What `Runner.start` found: facts for `env`, and by device the meters that cover it, the best first.

    Where one of the facts, such as a version, differs from an earlier sweep's, that one is not resumed.
    """

    env: Mapping[str, Any] = field(default_factory=dict)
    meters: Mapping[str | None, Sequence[str]] = field(default_factory=dict)
    messages: Sequence[str] = ()


class Runner(ABC):
    """A frozen dataclass, whose fields declare its options as `bench.options` shows.

    The first paragraph of its docstring is its command's help. `start` and `measure` run in the worker, which is sent
    a copy.
    """

    name: ClassVar[str]  # of its command, and of its tables in a plan
    example: ClassVar[str]  # the words after that name, for the help
    runtime: ClassVar[Runtime | None] = None  # with one, it is in the list of devices
    defaults: ClassVar[SweepSettings] = SweepSettings()
    step_name: ClassVar[str] = "round"
    # A process's peak memory never falls, so one that measures its own cannot serve twice.
    needs_fresh_worker: ClassVar[bool] = False
    # Steps that are cheap to repeat share a commit.
    commit_every_s: ClassVar[float] = 0.0
    # Whether its cells are commits of their own, so that the state of the working folder does not matter.
    sets_commit: ClassVar[bool] = False

    @abstractmethod
    def cells(self) -> list[Cell]:
        """Check the options, as far as that takes no runtime, and give their product."""

    @abstractmethod
    def start(self) -> RunnerSetup:
        """Load the runtime, or raise `MissingRequirement`. Every worker calls this first."""

    @abstractmethod
    def measure(self, step: Step, meters: MeterLink) -> StepValues:
        """Measure one step, or raise."""

    def layer_times(self, cell: Cell, scratch: str) -> Run:
        """Load the model afresh and profile it, or raise. The run has only layers, and their `env`."""
        raise NotImplementedError

    @property
    def profiles(self) -> bool:
        """Whether `layer_times` is called for each cell, once all the timed steps are over."""
        return False

    def build(self, cell: Cell) -> bool:
        """Make a cell ready to be measured, or raise. It gives whether there was anything to do."""
        return False

    @staticmethod
    def find_devices() -> dict[str, str]:
        """The devices that its runtime can use here, each with its full name. This runs in a worker too."""
        return {"CPU": ""}

    @property
    def tool(self) -> str:
        """The label of its runs."""
        return self.name

    def schedule(self, rounds: int) -> tuple[list[Cell], int]:
        """The cells, and the steps that each takes."""
        return self.cells(), rounds

    def pinned(self) -> dict[str, Param]:
        """The options that are no parameters and yet change what is measured. With other values, it starts anew."""
        return {}

    def digests(self, files: Sequence[str]) -> dict[str, str]:
        """The SHA-256 of those of the cells' files that exist."""
        return {path: found for path in files if (found := file_digest(path))}

    def quick_digests(self, paths: Sequence[str]) -> dict[str, str]:
        """A digest of each of the cells' other paths that exists, for which no large file is read."""
        return {path: found for path in paths if (found := quick_digest([path]))}

    @property
    def build_limit_s(self) -> float | None:
        """How long `build` may take. With None, it is not called."""
        return None

    @property
    def on_board(self) -> bool:
        """Whether it measures another machine, of which this one's meters say nothing."""
        return False

    @property
    def needs_energy(self) -> Option | None:
        """The option that was given and cannot do without an energy meter."""
        return None


def grid(axes: Mapping[str, Sequence[Any]]) -> Iterator[dict[str, Any]]:
    """Every choice of one value an axis. An axis without values is left out, and a repeated value counts once."""
    given = {name: list(dict.fromkeys(values)) for name, values in axes.items() if values}
    limit_cells(math.prod(map(len, given.values())))
    return (dict(zip(given, values, strict=True)) for values in itertools.product(*given.values()))


def limit_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise UsageError(f"This sweep has {count:,} cells, and the limit is {MAX_CELLS:,}.", "Split it, or list less.")


def own_command(runner: str, subject: str, options: Mapping[str, Any]) -> list[str]:
    """The `benchlake bench` line for one cell. A list is a repeated option, and True a flag."""
    words = ["benchlake", "bench", runner, subject]
    for name, given in options.items():
        for value in given if isinstance(given, list) else [given]:
            if value is not None and value is not False:
                words += ["--" + name.replace("_", "-"), *([] if value is True else [str(value)])]
    return words


def model_names(paths: Sequence[str], keep_suffix: bool = False) -> dict[str, str]:
    """By path, the file's name; or the path as spelt, where two share a name as do FP16/net.xml and FP32/net.xml."""
    names = {path: os.path.basename(path if keep_suffix else os.path.splitext(path)[0]) for path in paths}
    return {path: name if list(names.values()).count(name) == 1 else path for path, name in names.items()}


def single_values(**values: float | None) -> list[Samples]:
    """A sample for each metric whose value is known."""
    return [Samples(metric, [value]) for metric, value in values.items() if value is not None]
