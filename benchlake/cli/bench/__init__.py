"""`benchlake bench`: a command a runner, plans of several, and the list of devices."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import typer
from typer.core import TyperGroup

if TYPE_CHECKING:
    from benchlake.cli.bench.request import BenchRequest


class _LazyGroup(TyperGroup):
    """Finds its commands when they are first asked for. Importing the runners would double the start of all others."""

    _commands: Any

    @property
    def commands(self) -> Any:
        if not self._commands:
            from benchlake.cli.bench.subcommands import subcommands

            self._commands = subcommands()
        return self._commands

    @commands.setter
    def commands(self, given: Any) -> None:
        self._commands = given


def _fulfil(request: BenchRequest | None) -> None:
    if request:
        from benchlake.cli.bench.running import fulfil

        fulfil(request)


commands = typer.Typer(
    cls=_LazyGroup,
    help="Measure, into the lake.",
    epilog="Example: benchlake bench openvino relu_act big_dense --batch-size 1,4,16",
    no_args_is_help=True,
    result_callback=_fulfil,
)
