"""Showing that a question is still being worked on. How much is left cannot be known, so this shows the time taken."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle
from threading import Event, Thread

PATIENCE_S = 1.5
_FRAME_S = 0.2


@contextmanager
def waiting() -> Iterator[Callable[[], None]]:
    """On a terminal, a line on standard error that a quick answer never shows, and that is gone at the end.

    Gives a function that ends it sooner, for one who prints as the work goes on.
    """
    done, start = Event(), time.monotonic()

    def show() -> None:
        if done.wait(PATIENCE_S):
            return
        for mark in cycle("|/-\\"):
            line = f"{mark} Working, {time.monotonic() - start:.0f} s"
            print(f"\r{line}", end="", file=sys.stderr, flush=True)
            if done.wait(_FRAME_S):
                break
        print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)

    def end() -> None:
        done.set()
        if thread.is_alive():
            thread.join()

    thread = Thread(target=show, daemon=True)
    if sys.stderr.isatty():
        thread.start()
    try:
        yield end
    finally:
        end()
