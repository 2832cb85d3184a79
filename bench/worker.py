"""The child process in which all measuring happens, so that a crash or a hang costs one cell and not the sweep.

The worker leads a session of its own. Whatever it starts is in that session, and ends with it, however the sweep ends.
"""

from __future__ import annotations

import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchlake.bench.errors import MissingRequirement, StepFailed
from benchlake.bench.meters.window import MeterLink, WindowEdge
from benchlake.errors import BenchlakeError
from benchlake.lake.secrets import masked_output
from benchlake.notices import Option, Phrase

if TYPE_CHECKING:
    from benchlake.bench.meters.monitor import Monitor

MAX_OUTPUT_BYTES = 128 * 2**20
STREAMS = ("stdout", "stderr")
_START_S = 60
_TAIL_CHARACTERS = 1500
_MASKED_BYTES = 2**16  # far more, so that the cut parts no secret from the name that announces it
_OUT_OF_MEMORY = ("can't allocate memory", "out of memory", "bad_alloc", "failed to allocate", "memoryerror")


class Worker:
    """Calls methods of a copy of `subject`, in a process that starts when it is first needed.

    What the process and its children print lands in the files `STREAMS` of the folder `scratch`.
    """

    def __init__(self, subject: object) -> None:
        self._subject = subject
        self._process: BaseProcess | None = None
        self.scratch = ""

    @property
    def running(self) -> bool:
        return self._process is not None

    def call(
        self, method: str, *arguments: Any, timeout_s: float, monitor: Monitor | None = None, limit: str = "timeout"
    ) -> Any:
        """The method's result, or `StepFailed`. With a `monitor`, its last argument is the `MeterLink` to it.

        `limit` is the option that sets `timeout_s`.
        """
        if not self.running:
            self._start()
        for stream in STREAMS:
            Path(self.scratch, stream).write_bytes(b"")
        with suppress(OSError):  # if it has died, the wait says how
            self._pipe.send((method, arguments, monitor and monitor.info()))
        return self._wait(timeout_s, monitor, limit)

    def output_tail(self, secrets: Sequence[str] = ()) -> str:
        """The last lines that were printed during the last call, without any secret that they announce or repeat."""
        tails = []
        for stream in STREAMS:
            with suppress(OSError), open(Path(self.scratch, stream), "rb") as file:
                file.seek(max(file.seek(0, os.SEEK_END) - _MASKED_BYTES, 0))
                printed = masked_output(file.read().decode(errors="replace"), secrets)
                tails += printed[-_TAIL_CHARACTERS:].strip().splitlines()[-12:]
        return "\n".join(tails)

    def close(self) -> None:
        if self._process is not None:
            process, self._process = self._process, None
            _end_session(process.pid or 0)
            process.kill()  # in case it was not yet a leader
            process.join()
            self._pipe.close()
            shutil.rmtree(self.scratch, ignore_errors=True)

    def _start(self) -> None:
        require_posix()
        self.scratch = tempfile.mkdtemp(prefix="benchlake-")
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(self._subject, theirs, self.scratch))
        # Until it has left our session, a Ctrl-C would reach it too, and make it print a traceback.
        resource_tracker.ensure_running()  # first, as this lifts the block
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            process.start()
            self._process = process
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        theirs.close()
        self._wait(_START_S, None)

    def _wait(self, timeout_s: float, monitor: Monitor | None, limit: str = "timeout") -> Any:
        deadline = time.monotonic() + timeout_s
        while (left := deadline - time.monotonic()) > 0:
            if self._pipe.poll(min(left, 1.0, monitor.poll() if monitor else 1.0)):
                answer = self._receive()
                if isinstance(answer, BenchlakeError):
                    raise answer
                if not (monitor and isinstance(answer, WindowEdge)):
                    return answer
                with suppress(OSError):
                    self._pipe.send(monitor.at(answer))
            elif self._process and not self._process.is_alive():  # a child of its own may hold the pipe open
                raise self._death()
            elif sum(file.stat().st_size for file in Path(self.scratch).glob("std*")) > MAX_OUTPUT_BYTES:
                raise StepFailed(f"it printed over {MAX_OUTPUT_BYTES >> 20} MiB, the limit for one round")
        raise StepFailed(f"it timed out after {timeout_s:g} s.", Phrase("If it is only slow, raise {}", Option(limit)))

    def _receive(self) -> Any:
        try:
            return self._pipe.recv()
        except (EOFError, OSError):
            raise self._death() from None

    def _death(self) -> StepFailed:
        assert self._process is not None
        deadline = time.monotonic() + 5
        while self._process.is_alive() and time.monotonic() < deadline:
            time.sleep(0.01)
        return StepFailed(f"the measuring process {ending(self._process.exitcode or 0)}")


def require_posix() -> None:
    if os.name != "posix":
        remedy = "On Windows, use WSL, or `ingest` your tool's own log."
        raise MissingRequirement("Measuring needs Linux or macOS.", remedy)


def ending(status: int) -> str:
    """How a process ended, in words. A negative status is a signal."""
    if status >= 0:
        return f"exited with status {status}"
    if status == -signal.SIGKILL:
        return "was killed by SIGKILL, which most often means that it ran out of memory"
    name = next((known.name for known in signal.Signals if known == -status), f"signal {-status}")
    return f"crashed with {name} ({signal.strsignal(-status)})"


def _serve(subject: object, pipe: Connection, scratch: str) -> None:
    os.setsid()
    # As in any script. A lock that a runtime made for `spawn` would be reported as leaked when the worker is ended.
    multiprocessing.set_start_method(None, force=True)
    for descriptor, stream in enumerate(STREAMS, 1):
        os.dup2(os.open(Path(scratch, stream), os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.stdout = open(1, "w", buffering=1, errors="backslashreplace", closefd=False)  # noqa: SIM115
    _leave_guard(pipe, scratch)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    # OpenVINO and ONNX Runtime report to their makers as they are imported. This covers programs that we start, too.
    os.environ.update(OPENVINO_TELEMETRY_OPTOUT="1", ORT_DISABLE_TELEMETRY="1")
    with suppress(OSError):  # when memory runs out, the kernel should take this process and not the sweep
        Path("/proc/self/oom_score_adj").write_text("1000")
    with suppress(EOFError, OSError):
        pipe.send(None)
        while True:
            method, arguments, info = pipe.recv()
            pipe.send(_attempt(getattr(subject, method), *arguments, *([MeterLink(pipe, info)] if info else [])))


def _attempt(method: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return method(*arguments)
    except BenchlakeError as error:
        return error
    except Exception as error:
        cause = " ".join(masked_output("".join(traceback.format_exception_only(error))).split())
        short = cause if len(cause) < 700 else f"{cause[:200]} … {cause[-500:]}"
        return StepFailed(
            f"it ran out of memory ({short})" if any(s in cause.lower() for s in _OUT_OF_MEMORY) else short
        )


def _leave_guard(pipe: Connection, scratch: str) -> None:
    """Fork a process that sleeps until the sweep is gone, as after kill -9, and then ends the session.

    A thread would not do: a runtime that hangs may hold the interpreter's lock.
    """
    sweep = multiprocessing.parent_process()
    if sweep and os.fork() == 0:
        try:
            pipe.close()
            sweep.join()
            _end_session(os.getsid(0))
            shutil.rmtree(scratch, ignore_errors=True)
        finally:
            os._exit(0)


def _end_session(leader: int) -> None:
    """Kill a worker's session, and those of its descendants that have left it. The caller is spared."""
    import psutil

    doomed = set()
    with suppress(psutil.Error):
        doomed = {child.pid for child in psutil.Process(leader).children(recursive=True)}
    for _ in range(2):  # again, for any that was forked meanwhile
        for pid in set(psutil.pids()) - {os.getpid()}:
            with suppress(OSError):
                if pid in doomed or os.getsid(pid) == leader:
                    os.kill(pid, signal.SIGKILL)
