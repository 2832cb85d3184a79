"""Tuning records to runs of trials: a run a target, in pieces, so that a log of any length streams."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, Any

import msgspec

from benchlake.ingest.log import Log
from benchlake.ingest.readers.tvm.lines import encode, parsed_blocks
from benchlake.ingest.readers.tvm.tasks import Task, device_of
from benchlake.ingest.refusals import BadFile
from benchlake.lake.labels import storable
from benchlake.lake.records import Run
from benchlake.notices import Option, Phrase

if TYPE_CHECKING:
    import polars as pl

_UNKNOWN = "unknown_error"
_ERRORS: dict[float | None, str] = {
    1: "instantiation_error",
    2: "compile_host",
    3: "compile_device",
    4: "runtime_device",
    5: "wrong_answer",
    6: "build_timeout",
    7: "run_timeout",
}
_SENTINEL_S = 1e9  # AutoTVM's cost for a failure; the others write 1e10


class TrialResult(msgspec.Struct, array_like=True, gc=False):
    """Seconds for one run of the kernel, and joules for all of them together. A failure's energy is a word."""

    costs: list[float | None] | None
    code: float | None
    all_cost: msgspec.Raw = msgspec.Raw()
    timestamp: msgspec.Raw = msgspec.Raw()
    energy: float | bool | str | list[Any] | dict[str, Any] | None = None


class LoggedTrial(msgspec.Struct, gc=False):
    task: Task
    config: bytes  # JSON
    result: TrialResult


@dataclass
class _Target:
    """What the earlier pieces of a run have shown."""

    iterations: dict[str, Iterator[int]] = field(default_factory=lambda: defaultdict(count))  # by workload
    versions: set[str] = field(default_factory=set)
    succeeded: bool = False


def runs(log: Log, parse: Callable[[str], LoggedTrial]) -> Iterator[Run]:
    """`parse` takes one line."""
    user_flop = _user_flop(log, parse)
    targets: dict[str | None, _Target] = defaultdict(_Target)
    yield from _pieces(log, parse, user_flop, targets)
    if user_flop is None:  # which holds only until a second workload comes
        log.sequel = lambda: list(_pieces(log, parse, None, targets))


def _pieces(
    log: Log, parse: Callable[[str], LoggedTrial], user_flop: float | None, targets: dict[str | None, _Target]
) -> Iterator[Run]:
    domain = storable(str(log.labels.params.get("energy_domain", ""))) or None
    for numbers, trials in parsed_blocks(log, parse, log.skip):
        tasks = [trial.task for trial in trials]
        iterations = [next(targets[task.target].iterations[task.workload]) for task in tasks]
        frame = _task_columns(tasks, user_flop).hstack(_outcome_columns(trials, numbers, iterations, domain))
        for (target,), piece in frame.partition_by("target", as_dict=True).items():
            seen = targets[target]
            seen.versions.update(piece["tvm_version"].drop_nulls().unique())
            seen.succeeded = seen.succeeded or piece["error"].has_nulls()
            yield Run(
                tool="tvm",
                device=target and device_of(target),
                env={"tvm_version": ", ".join(sorted(seen.versions))} if seen.versions else {},
                error=None if seen.succeeded else "all its trials failed",
                trials=piece.drop("tvm_version"),
                key=target or "",
            )


def _user_flop(log: Log, parse: Callable[[str], LoggedTrial]) -> float | None:
    """The parameter `flop`. That the log has one workload only is known at its end, so this takes its own pass."""
    flop = log.labels.params.get("flop")
    if flop is None:
        return None
    if isinstance(flop, str | bool) or flop <= 0:
        raise BadFile(Phrase("{} must be a number above 0, such as 2.1e9", Option("param", {"flop": str(flop)})))
    workloads = set()
    for _, trials in parsed_blocks(log, parse, lambda line, cause: None):
        workloads |= {trial.task.workload for trial in trials}
        if len(workloads) > 1:
            log.say("the parameter flop gives no FLOP count here, because this log holds more than one workload")
            return None
    return float(flop)


def _task_columns(tasks: Sequence[Task], user_flop: float | None) -> pl.DataFrame:
    import polars as pl

    places = {task: place for place, task in enumerate(dict.fromkeys(tasks))}
    texts = ("target", "workload", "operator", "flop_source", "tvm_version")
    distinct = pl.DataFrame(
        {name: [(text := getattr(task, name)) and storable(text) for task in places] for name in texts},
        schema=dict.fromkeys(texts, pl.String),
    ).with_columns(flop=pl.Series([task.flop for task in places], dtype=pl.Float64))
    if user_flop:
        distinct = distinct.with_columns(pl.col("flop").fill_null(user_flop), pl.col("flop_source").fill_null("user"))
    return distinct[pl.Series([places[task] for task in tasks], dtype=pl.UInt32)]


def _outcome_columns(
    trials: Sequence[LoggedTrial], lines: list[int], iterations: list[int], domain: str | None
) -> pl.DataFrame:
    import polars as pl

    results = [trial.result for trial in trials]
    errors = [_error(result) for result in results]
    # Polars makes a Series of each inner list that Python hands it. By way of JSON they take a twentieth of the time.
    costs = [None if error else encode(result.costs) for result, error in zip(results, errors, strict=True)]
    logged = pl.DataFrame(
        {
            "line": pl.Series(lines, dtype=pl.Int64),
            "iteration": pl.Series(iterations, dtype=pl.Int64),
            "config": pl.Series([trial.config for trial in trials], dtype=pl.Binary).cast(pl.String),
            "status": pl.Series(["failed" if error else "ok" for error in errors], dtype=pl.String),
            "error": pl.Series(errors, dtype=pl.String),
            "costs_s": pl.Series(costs, dtype=pl.Binary).cast(pl.String).str.json_decode(pl.List(pl.Float64)),
            # The fork that logs energy does not handle a counter that wraps, and then the figure is negative.
            "energy_j": pl.Series(
                [r.energy if type(r.energy) is float and r.energy > 0 else None for r in results], dtype=pl.Float64
            ),
        }
    )
    energy_j = pl.col("energy_j") / pl.col("costs_s").list.len()
    return logged.with_columns(
        energy_j=energy_j,
        mean_cost_s=pl.col("costs_s").list.mean(),
        energy_domain=pl.when(energy_j.is_not_null()).then(pl.lit(domain, pl.String)),
    )


def _error(result: TrialResult) -> str | None:
    """MetaSchedule has no code, so the costs must tell too."""
    if result.code != 0:
        return _ERRORS.get(result.code, _UNKNOWN)
    for cost in result.costs or [None]:
        if cost is None or not 0 < cost < _SENTINEL_S:
            return _UNKNOWN
    return None
