"""AutoTVM logs, versions 0.2 and 0.1, and those of the fork that adds `flop` and `energy`.

{"input": [target, name, args, kwargs, flop?], "config": {"entity": knobs}, "result": result, "tvm_version": "0.9"}
{"i": [target, name, args, kwargs, [name, *args], {"t": template, "e": knobs}], "r": result, "v": 0.1}

A knob is `[name, kind, value]`, and a result `[costs, code, all_cost, timestamp, energy?]`.
"""

import math
import re
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Raw

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.tvm.formulas import nominal_flop
from benchlake.ingest.readers.tvm.lines import decoder, encode, first_record
from benchlake.ingest.readers.tvm.tasks import Task, spell_target, spell_workload
from benchlake.ingest.readers.tvm.trials import LoggedTrial, TrialResult, runs
from benchlake.ingest.refusals import Declined

_OPENING = re.compile(r'\{\s*"(?:input|config|result|version|tvm_version|i|r|v)"\s*:')
_INPUT = re.compile(r'"(i|input)"\s*:\s*\[\s*"(?:[^"\\]|\\.)*+"\s*,\s*"[^"]*"\s*,\s*\[')
_DTYPE = re.compile(r"(?:u?int|b?float|bool)\w*")

_Knobs = list[tuple[str, Raw, Any]]


class _Config(msgspec.Struct, gc=False):
    entity: _Knobs


class _OldConfig(msgspec.Struct, gc=False):
    e: _Knobs
    t: str | None = None


class _AutoTvmRecord(msgspec.Struct, gc=False):
    """Of either version, since one file may hold both. What many lines repeat stays raw, to be decoded once."""

    input: Raw = Raw()
    config: _Config | None = None
    result: TrialResult | None = None
    tvm_version: str | float | None = None
    i: tuple[str, str, Raw, Raw, Raw, _OldConfig] | None = None
    r: TrialResult | None = None


class _Input(msgspec.Struct, array_like=True):
    target: str | dict[str, Any]
    name: str
    args: list[Any]
    kwargs: Any = None
    flop: Any = None


_record, _input, _anything = decoder(_AutoTvmRecord), decoder(_Input), decoder(list[Any])


def recognise(log: Log) -> bool:
    if log.first_line == "{" and _OPENING.match(log.head) and '"entity"' in log.head and _INPUT.search(log.head):
        raise Declined("its AutoTVM records have been spread over many lines. `jq -c .` puts each back on one")
    line = first_record(log, _OPENING)
    # The lines below count too, since the first may be cut short.
    if not (line and (match := _INPUT.search(line) or _INPUT.search(log.head))):
        return False
    result = '"r"' if match[1] == "i" else '"result"'
    return result in line or result in log.head


def parse(line: str) -> LoggedTrial:
    record = _record(line)
    if record.config and record.result:
        knobs = {name: value for name, _, value in record.config.entity}
        return LoggedTrial(_task(bytes(record.input), record.tvm_version), encode(knobs), record.result)
    if record.i and record.r:
        target, name, args, _, workload, config = record.i
        knobs = {name: value for name, _, value in config.e}
        if config.t:
            knobs["template"] = config.t
        return LoggedTrial(_old_task(target, name, bytes(args), bytes(workload)), encode(knobs), record.r)
    raise ValueError("it lacks input, config or result")


@lru_cache(maxsize=4096)
def _task(raw: bytes, version: str | float | None) -> Task:
    return _spelt(_input(raw), None if version is None else str(version))


@lru_cache(maxsize=4096)
def _old_task(target: str, name: str, args: bytes, workload: bytes) -> Task:
    """The workload has the shapes in a fixed order, which the task's own name and arguments may lack."""
    if workload == b"null":
        return _spelt(_Input(target, name, _anything(args)))
    name, *flat = _anything(workload)
    return _spelt(_Input(target, str(name), [_as_new(arg) for arg in flat]))


def _as_new(arg: Any) -> Any:
    """Version 0.1 writes a tensor as `[*shape, dtype]`."""
    match arg:
        case [*shape, str(dtype)] if _DTYPE.fullmatch(dtype) and all(type(size) is int for size in shape):
            return ["TENSOR", shape, dtype]
    return arg


def _spelt(given: _Input, version: str | None = None) -> Task:
    logged = type(given.flop) in (int, float) and 0 < given.flop < math.inf
    flop = float(given.flop) if logged else nominal_flop(given.name, given.args)
    source = "log" if logged else "formula" if flop else None
    return Task(spell_target(given.target), spell_workload(given.name, given.args), given.name, flop, source, version)


READER = Reader(
    "autotvm",
    "TVM AutoTVM tuning logs, with or without energy",
    recognise,
    lambda log: runs(log, parse),
    marks=('"input"', '"i"'),
)
