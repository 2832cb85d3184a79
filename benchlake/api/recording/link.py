"""The user's end of the pipe to a lake's writer process."""

from __future__ import annotations

import os
import pickle
import subprocess
import threading
import time
import warnings
import weakref
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Protocol

from benchlake.api.recording.messages import Commit, Message, Reply
from benchlake.errors import BenchlakeError, LakeError
from benchlake.processes import start_module

COMMIT_EVERY_S = 2.0
_FACTS_FRESH_S = 60
_MOST_UNCOMMITTED = 12


class OpenRun(Protocol):
    def _drain(self) -> Iterable[Message]:
        """What it has gathered since it was last asked."""

    def _shut(self, reason: str) -> None:
        """Refuse further values, for this reason."""


class WriterLink:
    """The writer starts with the first run, and ends with this object or this process."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._reset()

    def _reset(self) -> None:
        self._runs: list[OpenRun] = []
        self._process: subprocess.Popen[bytes] | None = None
        self._uncommitted = 0  # messages
        self._ticking = False
        self._facts: tuple[float, dict[str, Any]] | None = None
        self._lock = threading.Lock()
        self._thread = ThreadPoolExecutor(1, "benchlake-pipe")

    def machine(self) -> dict[str, Any]:
        """What `bench` stores of the machine. Seeing how busy it is takes 0.2 s, so runs in a loop share that."""
        from benchlake.bench import machine
        from benchlake.bench.meters.monitor import sysfs_root

        if self._facts is None or time.monotonic() > self._facts[0] + _FACTS_FRESH_S:
            self._facts = time.monotonic(), machine.this_machine(sysfs_root())
        return self._facts[1] | machine.git_state()

    def open(self, run: OpenRun) -> None:
        """Store the run's start, and from then on what it gathers. A lake that cannot be written says so now."""

        def work() -> None:
            self._runs.append(run)
            try:
                self._commit()
            except BenchlakeError:
                self._forget(run)
                raise
            if not self._ticking:
                self._ticking = True
                threading.Thread(target=self._tick, name="benchlake-commits", daemon=True).start()

        self._uninterrupted(work)

    def close(self, run: OpenRun) -> None:
        def work() -> None:
            try:
                self._commit()
            finally:
                self._forget(run)

        self._uninterrupted(work)

    def send(self) -> None:
        """Hand what the runs have gathered to the writer, which stores them once it holds many."""
        self._uninterrupted(self._send if self._uncommitted < _MOST_UNCOMMITTED else self._commit)

    def catch_up(self) -> None:
        """Wait until all that the runs have gathered is in the lake, or raise why it is not."""
        if self._runs:
            self._uninterrupted(self._commit)

    def _uninterrupted(self, work: Callable[[], None]) -> None:
        """Only the main thread gets a Ctrl-C, which in the middle of a message would spoil the pipe."""

        def locked() -> None:
            with self._lock:
                work()

        try:
            done = self._thread.submit(locked)
        except RuntimeError:  # Python is exiting, and starts no more work in threads
            locked()
        else:
            done.result()

    def _tick(self) -> None:
        """A failed commit must not end a day's training. The writer keeps the values, and tries again."""
        while True:
            time.sleep(COMMIT_EVERY_S)
            with self._lock:
                self._ticking = bool(self._runs)
                if not self._ticking:
                    return
                try:
                    self._commit()
                    continue
                except BenchlakeError as error:
                    trouble = str(error)
            warnings.warn(f"The last values are not in the lake. {trouble}", RuntimeWarning, stacklevel=1)

    def _send(self) -> None:
        for message in [message for run in self._runs for message in run._drain()]:
            self._uncommitted += 1
            self._exchange(message)

    def _commit(self) -> None:
        self._send()
        if self._uncommitted:
            self._exchange(Commit())
            self._uncommitted = 0

    def _exchange(self, message: Message) -> None:
        try:
            process = self._process or self._start()
            assert process.stdin and process.stdout
            pickle.dump(message, process.stdin, pickle.HIGHEST_PROTOCOL)
            process.stdin.flush()
            reply: Reply = pickle.load(process.stdout) if isinstance(message, Commit) else Reply(None)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            ended = f"The process that writes to {self.folder} has ended, and the last values were not stored."
            for run in self._runs:
                run._shut(ended)
            self._runs, self._process, self._uncommitted = [], None, 0
            raise LakeError(ended, "Start a new recording.") from error
        if reply.error:
            raise reply.error

    def _forget(self, run: OpenRun) -> None:
        self._runs = [other for other in self._runs if other is not run]

    def _start(self) -> subprocess.Popen[bytes]:
        # In a session of its own, it outlives a Ctrl-C or a kill of the user's, and stores what it has.
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "start_new_session": True}
        self._process = start_module("benchlake.api.recording.writer", str(self.folder), **pipes)
        self._stop = weakref.finalize(self, _stop, self._process)
        _links().add(self)
        return self._process

    def _after_fork(self) -> None:
        """The writer and the runs stay the parent's, and the writer must see its pipe close when the parent ends."""
        for run in self._runs:
            run._shut("This run belongs to the process that started it.")
        if self._process and self._stop.detach():
            null = os.open(os.devnull, os.O_RDWR)
            for pipe in filter(None, (self._process.stdin, self._process.stdout)):
                os.dup2(null, pipe.fileno(), inheritable=False)  # closing it would send the parent's buffer again
            os.close(null)
            self._process.returncode = 0  # it is not this process's to wait for
        self._reset()


def _stop(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        process.communicate()


@cache
def _links() -> weakref.WeakSet[WriterLink]:
    """Those with a writer. The hook is set by the first, since importing must change nothing."""
    links: weakref.WeakSet[WriterLink] = weakref.WeakSet()

    def after_fork() -> None:
        for link in list(links):
            link._after_fork()

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=after_fork)
    return links
