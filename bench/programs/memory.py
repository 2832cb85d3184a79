"""The memory that a program's processes hold together. The kernel's own peak is only that of the largest one."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from pathlib import Path

_LEAST_WAIT_S = 0.02
_REST = 100  # times as long as a reading took, so that each kind of reading costs at most 1% of one core
_GROWTH = 1.05


class FamilyMemory:
    """The processes that this one's session starts from now on, and all their descendants. It needs Linux's /proc."""

    def __init__(self) -> None:
        self.peak_bytes, self.wait_s = 0, _LEAST_WAIT_S
        self._seen, self._parents = _pids(), dict[int, int]()
        self._most_resident, self._due = 0, 0.0

    def read(self) -> None:
        """Call it every `wait_s`."""
        begun = time.thread_time()
        resident = self._resident()
        self.wait_s = max(_LEAST_WAIT_S, _REST * (time.thread_time() - begun))
        # Resident sizes are quick to read, but count a shared page once for each process. They say when to look closer.
        total = sum(resident.values())
        if total <= _GROWTH * max(resident.values(), default=0):
            return
        if total > _GROWTH * self._most_resident or time.monotonic() > self._due:
            begun = time.thread_time()
            held = sum(map(_proportional_bytes, resident))
            self._most_resident = max(self._most_resident, total)
            self._due = time.monotonic() + _REST * (time.thread_time() - begun)
            if resident.keys() <= self._resident().keys():  # or the share of one that ended was counted again
                self.peak_bytes = max(self.peak_bytes, held)

    def _resident(self) -> dict[int, int]:
        """The pages of each process."""
        pids = _pids()
        self._parents = {pid: parent for pid, parent in self._parents.items() if pid in pids}
        for pid in sorted(pids - self._seen):
            if status := _text(pid, "stat").rpartition(b")")[2].split():
                parent, session = int(status[1]), int(status[3])
                if parent in self._parents or session == os.getsid(0):
                    self._parents[pid] = parent
        self._seen = pids
        sizes = {pid: _text(pid, "statm").split() for pid in self._parents}
        # Between `vfork` and `exec`, a child shows its parent's memory as its own.
        own = {pid: size for pid, size in sizes.items() if size and size != sizes.get(self._parents[pid])}
        return {pid: int(size[1]) for pid, size in own.items() if int(size[1])}


def _pids() -> set[int]:
    return {int(name) for name in os.listdir("/proc") if name.isdigit()} if os.path.isdir("/proc") else set()


def _proportional_bytes(pid: int) -> int:
    """Its resident memory, with each shared page divided among the processes that share it."""
    words = _text(pid, "smaps_rollup").split()
    return int(words[words.index(b"Pss:") + 1]) * 1024 if b"Pss:" in words else 0


def _text(pid: int, name: str) -> bytes:
    with suppress(OSError):
        return Path(f"/proc/{pid}/{name}").read_bytes()
    return b""
