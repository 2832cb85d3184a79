"""How the lake knows a measured cell again: its key, and the details that are stored with it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from benchlake.bench.inputs import CellInputs
from benchlake.lake.labels import to_json
from benchlake.lake.records import Param

COMMIT, INPUTS_VERSION = "commit", "inputs_version"


@dataclass(frozen=True)
class InputsVersion:
    """One state of an experiment's inputs. The first has no label, and each later one has parameters of its own."""

    commit: str | None = None
    number: int = 1

    @property
    def params(self) -> dict[str, Param]:
        params: dict[str, Param] = {COMMIT: self.commit} if self.commit else {}
        return params | ({INPUTS_VERSION: self.number} if self.number > 1 else {})


FIRST_VERSION = InputsVersion()


@dataclass(frozen=True)
class CaptureKey:
    """What tells a capture from the others of its experiment: its cell as it was asked for, where, and on what."""

    host: str
    tool: str
    model: str
    device: str | None
    params: Mapping[str, Param]
    version: InputsVersion = FIRST_VERSION

    @cached_property
    def cell(self) -> str:
        """The key without its version, as text."""
        return to_json({name: value for name, value in asdict(self).items() if name != "version"})

    @cached_property
    def text(self) -> str:
        return to_json(asdict(self)) if self.version.params else self.cell

    @property
    def name(self) -> str:
        params = {**self.params, **self.version.params}
        return " ".join(filter(None, [self.model, self.device, *(f"{k}={v}" for k, v in params.items())]))


@dataclass(frozen=True)
class CaptureDetails:
    """A capture's `details` in `sources`, as of its latest step.

    `cell` is its key's text, `applied` the settings as they really were, and `memo` the runner's own.
    `other_runs` counts the runs of other tools that were read from the program's output.
    """

    cell: str
    pins: CellInputs
    applied: Mapping[str, Param] | None = None
    memo: Any = None
    other_runs: int = 0
