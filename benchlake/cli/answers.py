"""Printing a `Result`: its rows on standard output, and its notices on standard error."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from typing import TYPE_CHECKING, TypeVar, cast

import typer

from benchlake.api.result import Result, Unanswered
from benchlake.cli.messages import in_words, say
from benchlake.cli.options import Format
from benchlake.cli.output import print_rows
from benchlake.cli.waiting import waiting
from benchlake.notices import Notice, Phrase

if TYPE_CHECKING:
    from benchlake.analysis.statistics.gate import Gate

R = TypeVar("R", bound=Result)

_WORSE = 3
_COLOURS = {"warning": "yellow", "error": "red"}


def answered(ask: Callable[[], R], has_own_progress: bool = False) -> R:
    """The result, even one that the library would not return: a command prints what there is, and then fails."""
    try:
        with nullcontext() if has_own_progress else waiting():
            return ask()
    except Unanswered as error:
        return cast(R, error.result)


def print_answer(ask: Callable[[], Result], format: Format) -> None:
    result = answered(ask)
    print_rows(result.table, format, result.readable)
    finish(result.notices)


def print_judged(result: Result, headline: str, gate: Gate | None, format: Format) -> None:
    """Print verdicts, and end with the gate's status. Without a `headline` there is nothing to tell but the errors.

    Markdown is a whole comment or job summary, so what is said about the rows goes with them.
    """
    from benchlake.charts.tables import markdown_text

    errors = [*gate.regressions, *gate.unchecked] if gate is not None else result.errors
    told = {error.code for error in errors}
    remarks = [notice for notice in result.notices if notice.level != "error" and notice.code not in told]
    remarks += gate.excused if gate is not None else ()
    as_comment = format is Format.MARKDOWN and headline
    if as_comment:
        sys.stdout.write(f"**{markdown_text(headline)}**\n" + "\n" * bool(result.readable.width))
    if result.readable.width or format in (Format.JSON, Format.CSV):
        print_rows(result.table, format, result.readable)
    if as_comment:
        said = sorted([*errors, *remarks], key=_place)
        lines = "".join(f"- {markdown_text(in_words(line(notice)))}\n" for notice in said)
        sys.stdout.write(f"\n{lines}" if lines else "")
    elif headline:
        say(headline)
        tell(remarks)
    if gate is not None and gate.regressions:
        tell(errors)
        raise typer.Exit(_WORSE)
    finish(errors)


def _place(notice: Notice) -> tuple[bool, bool, bool]:
    return notice.level != "error", notice.code != "geomean", notice.level != "warning"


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
