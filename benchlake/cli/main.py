"""The `benchlake` command: its subcommands, and errors in plain words."""

import os
import sys
from collections.abc import Callable
from functools import cache

import typer

from benchlake.cli import (
    app,
    bench,
    best,
    choose,
    demo,
    history,
    ingest,
    lake,
    layers,
    metric,
    query,
    report,
    statistics,
)
from benchlake.cli.messages import say
from benchlake.errors import BenchlakeError, UsageError
from benchlake.notices import Phrase

cli = typer.Typer(
    name="benchlake",
    help="Measure ML workloads, keep the logs in a DuckDB lake, and get charts that are right.",
    epilog="Example: benchlake ingest results/ && benchlake app\n\nAdd --debug to any command to see tracebacks.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for module in (demo, app, ingest, query, statistics, choose, history, layers, best, report):
    cli.add_typer(module.commands)
cli.add_typer(bench.commands, name="bench")
lake.commands.add_typer(metric.commands)
cli.add_typer(lake.commands, name="lake")


@cache
def _command() -> Callable[..., object]:
    return typer.main.get_command(cli)


def run(arguments: list[str] | None = None) -> None:
    """Run a command line, and exit with its status."""
    words = sys.argv[1:] if arguments is None else arguments
    ours = words[: words.index("--")] if "--" in words else words
    debug = "--debug" in ours
    try:
        _command()([word for word in ours if word != "--debug"] + words[len(ours) :], prog_name="benchlake")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except Exception as error:
        if debug:
            raise
        if isinstance(error, BenchlakeError):
            say(Phrase("Error: {}", error.text), "red")
        elif isinstance(error, OSError):
            say(f"Error: {error.filename or 'the system says'}: {error.strerror or error}.", "red")
        else:
            say(f"Error: benchlake did not expect this: {error!r}. Run it again with --debug, and report it.", "red")
        sys.exit(2 if isinstance(error, UsageError) else 1)
