"""Ctrl-C during a query. DuckDB looks for it only while the calling thread has no task, and one task can take hours."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

T = TypeVar("T")

_LOOK_EVERY_S = 0.05


def interruptible(cursor: DuckDBPyConnection, work: Callable[[], T]) -> T:
    """The result of `work`, which queries `cursor`. The main thread only waits, and so is free to take a signal."""
    main = threading.main_thread()
    if threading.current_thread() is not main or not main.is_alive():  # once Python exits, it starts no thread
        return work()
    with ThreadPoolExecutor(1, "benchlake-query") as pool:
        answer = pool.submit(work)
        try:
            while not answer.done():  # Polars handles Ctrl-C too, in such a way that a wait with no end goes on
                wait([answer], _LOOK_EVERY_S)
            return answer.result()
        finally:
            while not answer.done():  # an interrupt that comes before the query has started is forgotten
                cursor.interrupt()
                wait([answer], _LOOK_EVERY_S)
