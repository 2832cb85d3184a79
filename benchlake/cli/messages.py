"""Messages and progress, which go to standard error so that rows can be piped."""

import math
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

import typer

from benchlake.charts.terminal import printable
from benchlake.notices import Option, worded


def as_flag(option: Option) -> str:
    """An option of the library, as a command takes it."""
    flag, value = "--" + option.name.rstrip("_").replace("_", "-"), option.value
    if isinstance(value, Mapping):
        return " ".join(f"{flag} {shlex.quote(f'{key}={item}')}" for key, item in value.items())
    return flag if value is None or value is True else f"{flag} {_quoted(str(value))}"


def _quoted(text: str) -> str:
    """For a shell. SQL is easier to read in double quotes, where nothing in it is special."""
    return f'"{text}"' if "'" in text and set(text).isdisjoint('"$`\\!') else shlex.quote(text)


def in_words(text: str) -> str:
    """Text from below, with the flags for the options that it names."""
    return printable(worded(text, as_flag))


def say(message: str, colour: str | None = None) -> None:
    typer.secho(in_words(message), fg=colour, err=True)


def warn(message: str) -> None:
    say(message, "yellow")


@contextmanager
def progress_bar(label: str, animated: bool = True) -> Iterator[Callable[[int, int], None]]:
    """Gives a function of (done, total). The bar is drawn only on a terminal.

    One that is not `animated` is drawn only by that function: a thread of its own would disturb a measurement.
    """
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        transient=True,
        auto_refresh=animated,
        speed_estimate_period=math.inf,  # one step may take longer than any window
    ) as progress:
        task = progress.add_task(label, total=None)
        yield lambda done, total: progress.update(task, completed=done, total=total, refresh=not animated)
