"""Printing a `Result`: its rows on standard output, and its notices on standard error."""

from collections.abc import Callable, Iterable
from typing import TypeVar, cast

import typer

from benchlake.api.result import Result, Unanswered
from benchlake.cli.messages import say
from benchlake.cli.options import Format
from benchlake.cli.output import print_rows
from benchlake.notices import Notice, Phrase

R = TypeVar("R", bound=Result)

_COLOURS = {"warning": "yellow", "error": "red"}


def answered(ask: Callable[[], R]) -> R:
    """The result, even one that the library would not return: a command prints what there is, and then fails."""
    try:
        return ask()
    except Unanswered as error:
        return cast(R, error.result)


def print_answer(ask: Callable[[], Result], format: Format) -> None:
    result = answered(ask)
    print_rows(result.table, format, result.readable)
    finish(result.notices)


def line(notice: Notice) -> str:
    lead = "Error: " if notice.level == "error" else "Note: " if notice.code == "note" else ""
    return Phrase("{}{}", lead, notice.text)


def tell(notices: Iterable[Notice]) -> None:
    for notice in notices:
        say(line(notice), _COLOURS.get(notice.level))


def finish(notices: Iterable[Notice]) -> None:
    """Tell the notices, and end with status 1 if one is an error."""
    tell(notices := list(notices))
    if any(notice.level == "error" for notice in notices):
        raise typer.Exit(1)
