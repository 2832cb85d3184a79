"""TVM's MetaSchedule database: `database_tuning_record.json`, and `database_workload.json` beside it.

[index, [[instructions, decisions], costs, target, args]]      a record; `index` is a line of the workload file
["<decimal hash>", "<base64 module>"]                          a workload
"""

import hashlib
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Raw

from benchlake.ingest.log import HEAD_BYTES, Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.tvm.lines import decoder, encode, first_record, record_lines
from benchlake.ingest.readers.tvm.modules import Module, read_module
from benchlake.ingest.readers.tvm.tasks import Task, spell_target, spell_workload
from benchlake.ingest.readers.tvm.trials import LoggedTrial, TrialResult, runs
from benchlake.ingest.refusals import BadFile
from benchlake.ingest.spelling import NUMBER
from benchlake.lake.records import Run

_RECORD = re.compile(rf'\[\s*{NUMBER}\s*,\s*\[\s*\[\s*\[\s*(?:\[\s*"[A-Z]|\])')
_WORKLOAD = re.compile(r'\[\s*"-?\d+"\s*,\s*"[A-Za-z0-9+/]{6}AAAA')  # the base64 opens with a length, in 64 bits
_OPENING = re.compile(f"{_RECORD.pattern}|{_WORKLOAD.pattern}")
_RECORD_NAME = re.compile("tuning_record", re.IGNORECASE)

_Workloads = dict[float, tuple[str, Module]]  # the hash and the module, by index


class _Measured(msgspec.Struct, array_like=True, gc=False):
    trace: tuple[Raw, list[Any]]
    costs: list[float | None] | None
    target: Raw
    args: Raw


_record, _workload = decoder(tuple[float, _Measured]), decoder(tuple[str, str])
_list = decoder(list[Any])
_context = decoder(tuple[str | dict[str, Any] | None, list[Any] | None])


def recognise(log: Log) -> bool:
    if _is_empty(log):
        return "tuning_record" in log.name or "database_workload" in log.name
    return bool(first_record(log, _OPENING))


def read(log: Log) -> Iterable[Run]:
    if _is_empty(log) or first_record(log, _WORKLOAD):
        return ()
    workloads = _workloads(log)

    @lru_cache(maxsize=4096)
    def task(index: float, raw_target: bytes, raw_args: bytes) -> Task:
        target, args = _context(b"[%b,%b]" % (raw_target, raw_args))
        if not (index.is_integer() and index >= 0):
            raise ValueError(f"{index} is no line of a workload file")
        if workloads and index not in workloads:
            log.say("its workload file is cut short or damaged, so some workloads have no operator and no FLOP count")
        name, module = workloads.get(index, (f"workload{index:.0f}", Module()))
        spelt = spell_target(target) if target else None, spell_workload(name, args or ())
        return Task(*spelt, module.operator, module.flop, "ir" if module.flop else None, module.tvm_version)

    def parse(line: str) -> LoggedTrial:
        index, measured = _record(line)
        instructions, decisions = measured.trace
        config = encode({"sketch": _sketch(bytes(instructions)), "decisions": decisions})
        return LoggedTrial(
            task(index, bytes(measured.target), bytes(measured.args)), config, TrialResult(measured.costs, 0.0)
        )

    return runs(log, parse)


def _is_empty(log: Log) -> bool:
    """As an aborted run leaves its files."""
    return not log.first_line and log.is_text and len(log.head_bytes) < HEAD_BYTES


@lru_cache(maxsize=1024)
def _sketch(instructions: bytes) -> str:
    return hashlib.sha256(encode(_list(instructions))).hexdigest()[:12]


def _workloads(log: Log) -> _Workloads:
    records = re.sub(r"(?i)\.gz$", "", os.path.basename(log.path))
    name = _RECORD_NAME.sub(lambda match: "WORKLOAD" if match[0].isupper() else "workload", records)
    workloads: _Workloads = {}
    try:
        if name != records and (file := log.beside(name)):
            for index, line in enumerate(record_lines(file)):
                with suppress(msgspec.DecodeError):
                    digest, module = _workload(line)
                    workloads[index] = digest, read_module(module)
    except (BadFile, OSError) as error:
        log.say(f"{name} cannot be read: {error}")
    if not workloads:
        log.say("no workload file could be read beside it, so its workloads have no operator and no FLOP count")
    return workloads


READER = Reader(
    "metaschedule", "TVM MetaSchedule tuning records and their workloads", recognise, read, may_be_empty=True
)
