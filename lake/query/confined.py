"""Work in a process of its own, which is killed when it passes its limits.

DuckDB looks at its own limits only between steps, so one call such as `repeat('x', 2e9)` takes a minute and 4 GB
whatever they are.
"""

from __future__ import annotations

import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import psutil

from benchlake.errors import BenchlakeError, QueryError
from benchlake.processes import start_module

T = TypeVar("T")

# What starting Python and loading the libraries may take, on top of the limits.
_START_S = 3
_START_MIB = 256
_POLL_S = 0.01


def run(work: Callable[[], T], seconds: float, memory_mib: int) -> T:
    """The result of `work`, which must pickle. Raises `TimeoutError` or `MemoryError` if it had to be killed."""
    deadline = time.monotonic() + seconds + _START_S
    with tempfile.TemporaryFile() as request:
        pickle.dump(work, request)
        request.seek(0)
        with start_module(__name__, stdin=request, stdout=subprocess.PIPE) as child:
            try:
                reply = _wait(child, deadline, (memory_mib + _START_MIB) * 2**20)
            finally:
                child.kill()
    if child.returncode:
        raise QueryError(f"The query's process ended with status {child.returncode}. Try it with `benchlake sql`.")
    result: T | BenchlakeError = pickle.loads(reply)
    if isinstance(result, BenchlakeError):
        raise result
    return result


def _serve() -> None:
    work = pickle.load(sys.stdin.buffer)
    try:
        result = work()
    except BenchlakeError as error:
        result = error
    pickle.dump(result, sys.stdout.buffer)


def _wait(child: subprocess.Popen[bytes], deadline: float, max_bytes: int) -> bytes:
    watched = psutil.Process(child.pid)
    while time.monotonic() < deadline:
        with suppress(subprocess.TimeoutExpired):
            return child.communicate(timeout=_POLL_S)[0]
        with suppress(psutil.Error):
            if watched.memory_info().rss > max_bytes:
                raise MemoryError
    raise TimeoutError


if __name__ == "__main__":
    _serve()
