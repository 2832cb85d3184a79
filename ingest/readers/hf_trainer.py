"""The results of a Hugging Face Trainer job: all_results.json, <phase>_results.json or trainer_state.json.

{"train_runtime": 80.0, "train_samples_per_second": 64.0, "train_steps_per_second": 2.0,
 "eval_runtime": 3.5, "eval_samples_per_second": 228.571}

A folder is one job, and its files repeat one another.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from benchlake.ingest.log import HEAD_BYTES, Log
from benchlake.ingest.reader import Reader, Rival
from benchlake.ingest.readers.figures import once, stated, summaries
from benchlake.ingest.refusals import BadFile, Declined
from benchlake.ingest.spelling import number
from benchlake.lake.records import Run, Summary

_PHASES = ("train", "eval", "test", "predict")
_STATE, _ALL = "trainer_state.json", "all_results.json"
_PHASE_FILES = [f"{phase}_results.json" for phase in _PHASES]
_RUNTIME = re.compile(rf'"(?:{"|".join(_PHASES)})_runtime"\s*:')
_MEMORY = ("before_init_mem_gpu", "init_mem_gpu_alloc_delta", "train_mem_gpu_alloc_delta", "train_mem_gpu_peaked_delta")


def recognise(log: Log) -> bool:
    if not log.name.endswith(("_results.json", _STATE)) or not log.first_line.startswith("{"):
        return False
    # Keys are sorted, so the scores of many classes can push the runtime far down.
    is_long = len(log.head_bytes) == HEAD_BYTES and log.name in (_ALL, *_PHASE_FILES)
    return log.name == _STATE or _RUNTIME.search(log.text() if is_long else log.head) is not None


def read(log: Log) -> Iterator[Run]:
    results = log.json()
    is_state = log.name == _STATE or "log_history" in results
    state = results if is_state else _state_beside(log) if "train_runtime" in results else {}
    if is_state and not (results := _closing_entry(state)):
        raise Declined("it is a checkpoint's state, which has no total time. Read the finished job's folder")
    log.claim_folder()
    for phase in ["train"] if is_state else _PHASES:
        if f"{phase}_runtime" not in results:
            continue
        training = phase == "train"
        memory = sum(_figure(results, key) for key in _MEMORY) if training and _MEMORY[-1] in results else 0
        share = _share_that_ran(results, state) if training else 1
        # Until the rate of steps got a key of its own, the "samples" of training were steps.
        counts_samples = not training or "train_steps_per_second" in results
        yield Run(
            tool="hf_trainer",
            params=stated(phase=phase, run_name=log.folder(), memory_domain="tensors" if memory > 0 else None),
            samples=once(
                total_time_s=_figure(results, f"{phase}_runtime"),
                throughput_per_s=_figure(results, f"{phase}_samples_per_second") * share if counts_samples else None,
                peak_memory_bytes=memory,
            ),
            summaries=_step_time(results, _figure(_closing_entry(state), "step"), share) if training else [],
            key=phase,
        )


def _figure(results: Mapping[str, Any], key: str) -> float:
    return number(str(results.get(key) or 0))


def _closing_entry(state: Mapping[str, Any]) -> Mapping[str, Any]:
    """Other entries may hold a running train_runtime, or an evaluation."""
    entries = reversed(state.get("log_history") or [])
    return next((entry for entry in entries if "train_runtime" in entry and "total_flos" in entry), {})


def _state_beside(log: Log) -> Mapping[str, Any]:
    try:
        state = other.json() if (other := log.beside(_STATE)) else {}
        return state if _figure(_closing_entry(state), "step") else {}
    except (BadFile, OSError, ValueError, TypeError, AttributeError):
        log.say(f"{_STATE} beside it cannot be read, so the number of steps is unknown")
        return {}


def _share_that_ran(results: Mapping[str, Any], state: Mapping[str, Any]) -> float:
    """Some releases divide the planned steps by the runtime, even where the job stopped early."""
    steps, planned = _figure(_closing_entry(state), "step"), _figure(state, "max_steps")
    runtime, rate = _figure(results, "train_runtime"), _figure(results, "train_steps_per_second")
    is_of_the_plan = runtime and rate and abs(planned / runtime - rate) <= _resolution(rate)
    return steps / planned if 0 < steps < planned and is_of_the_plan else 1


def _resolution(rate: float) -> float:
    """A rate has three decimals, and the runtime that it was divided by is printed with four."""
    return 0.001 + rate * 1e-4


def _step_time(results: Mapping[str, Any], steps: float, share: float) -> list[Summary]:
    runtime, rate = _figure(results, "train_runtime"), _figure(results, "train_steps_per_second") * share
    # The rate has only three decimals, but a resumed job counts steps that this runtime does not cover.
    if 0 < steps < 2**53 and runtime and (not rate or abs(steps / runtime - rate) <= _resolution(rate)):
        return summaries("step_time_s", {"mean": runtime / steps}, int(steps))
    return summaries("step_time_s", {"mean": rate and 1 / rate})


def gives_way_to(name: str) -> list[Rival]:
    winners = [_ALL, "train_results.json"] if name == _STATE else [_ALL] if name in _PHASE_FILES else []
    return [Rival("hf_trainer", winner) for winner in winners]


READER = Reader(
    "hf_trainer",
    "Hugging Face Trainer's *_results.json and trainer_state.json",
    recognise,
    read,
    gives_way_to,
    marks=("_results.json", _STATE),
)
