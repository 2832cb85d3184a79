"""Logs of TVM's auto_scheduler (Ansor). `key` is a string that holds the JSON `[name, *args]`.

{"i": [[key, target, ...], [stages, steps]], "r": [costs, code, all_cost, timestamp], "v": "v0.6"}
"""

import re
from functools import lru_cache
from typing import Any

import msgspec

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.tvm.lines import decoder, encode, first_record
from benchlake.ingest.readers.tvm.tasks import Task, spell_target, spell_workload
from benchlake.ingest.readers.tvm.trials import LoggedTrial, TrialResult, runs

_OPENING = re.compile(r'\{\s*"[irv]"\s*:')
_INPUT = re.compile(r'"i"\s*:\s*\[\s*\[\s*"\[')
_HASH = re.compile(r"[0-9a-fA-F]{32}")


class _SearchTask(msgspec.Struct, array_like=True, gc=False):
    key: str
    target: str


class _AnsorRecord(msgspec.Struct, gc=False):
    i: tuple[_SearchTask, tuple[msgspec.Raw, list[Any]]]
    r: TrialResult


_record, _key = decoder(_AnsorRecord), decoder(list[Any])


def recognise(log: Log) -> bool:
    return bool((line := first_record(log, _OPENING)) and (_INPUT.search(line) or _INPUT.search(log.head)))


def parse(line: str) -> LoggedTrial:
    record = _record(line)
    search, (_, steps) = record.i
    return LoggedTrial(_task(search.key, search.target), encode({"steps": steps}), record.r)


@lru_cache(maxsize=4096)
def _task(key: str, target: str) -> Task:
    """A task cut from a network is named by the hash of its graph, which tells no operator."""
    name, *args = _key(key)
    return Task(spell_target(target), spell_workload(name, args), None if _HASH.fullmatch(name) else name)


READER = Reader(
    "ansor", "TVM auto_scheduler (Ansor) tuning logs", recognise, lambda log: runs(log, parse), marks=('"i"',)
)
