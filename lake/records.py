"""What readers and runners hand to the lake."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import polars as pl

Param = str | int | float | bool

# In the `env` of a table's row that failed in one cell: the metrics that it has values of all the same.
SPARED = "also_measured"


@dataclass(frozen=True, slots=True)
class Samples:
    """Values of one metric in its stored unit, in the order of measuring.

    `round`, `iteration` and `t_s` are each one value for all, or one for each of `values`.
    """

    metric: str
    values: Sequence[float]
    round: int | Sequence[int] = 0
    iteration: int | Sequence[int] | None = None
    t_s: float | Sequence[float] | None = None


@dataclass(frozen=True, slots=True)
class Summary:
    """A statistic that a tool printed in place of a round's samples: mean, median, min, max, std, or such as p99.9."""

    metric: str
    statistic: str
    value: float
    count: int | None = None
    round: int = 0


@dataclass(frozen=True, slots=True)
class Readings:
    """One sensor's readings of one metric against time."""

    sensor: str
    metric: str
    t_s: Sequence[float]
    values: Sequence[float]


@dataclass(frozen=True, slots=True)
class Layer:
    """One layer or kernel of a profile. `time_s` is its own time, without its children's, and None if it did not run.

    It is the time in one pass of the model, unless the run's `ProfileFacts` say otherwise. `calls` counts those that
    were measured. Times of two clocks are never added: `launched` is `device` again, by the operator that caused it.
    `kernel` is the runtime's implementation.
    """

    name: str
    operator: str | None
    position: int
    time_s: float | None
    calls: int | None = None
    clock: Literal["host", "device", "launched"] | None = None
    kernel: str | None = None


@dataclass(frozen=True, slots=True)
class Run:
    """One configuration, measured once. It has failed if it has an `error`, and then it has no samples.

    `trials` has the columns of `schema.TABLES["trials"]`, less `run_id`; those left out are NULL.

    A long run may come in pieces that share a `key`. Their values are appended, and the last piece's labels stand.
    The key also tells which run is which when a source is read again. Without one, its place in the source does.
    """

    tool: str | None = None
    model: str | None = None
    device: str | None = None
    host: str | None = None
    params: Mapping[str, Param] = field(default_factory=dict)
    env: Mapping[str, Any] = field(default_factory=dict)
    started_at: datetime | None = None
    note: str | None = None
    error: str | None = None
    samples: Sequence[Samples] = ()
    summaries: Sequence[Summary] = ()
    readings: Sequence[Readings] = ()
    layers: Sequence[Layer] = ()
    trials: pl.DataFrame | None = None
    key: str | None = None


@dataclass(frozen=True, slots=True)
class Source:
    """Where runs came from: a file, an upload or a capture by `bench`.

    `details` is JSON for the one who wrote the source: what it needs to read the file again, or to resume.
    `sha256` and `bytes` are of a file as it lies, and a gzipped one has those of its unpacked bytes too.
    """

    path: str
    format: str
    experiment: str
    kind: str = "file"
    machine: str | None = None
    sha256: str | None = None
    bytes: int | None = None
    skipped_lines: int = 0
    details: Mapping[str, Any] = field(default_factory=dict)
    unpacked_sha256: str | None = None
    unpacked_bytes: int | None = None
