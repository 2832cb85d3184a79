"""A command for each runner, built from the options that the runner declares."""

import inspect
from collections.abc import Callable
from inspect import Parameter
from typing import Annotated, Any, TypeVar

import typer

from benchlake.bench import options
from benchlake.bench.job import Job
from benchlake.bench.registry import runners
from benchlake.bench.runner import Runner
from benchlake.bench.settings import SweepSettings
from benchlake.cli.bench.request import BenchRequest
from benchlake.cli.messages import as_flag
from benchlake.cli.options import DEFAULT_LAKE, Format, FormatOption, LakeOption

_Function = TypeVar("_Function", bound=Callable[..., Any])

SWEEP_PANEL = "The sweep"
DryRunOption = Annotated[
    bool, typer.Option("--dry-run", help="List the cells, and measure nothing.", rich_help_panel=SWEEP_PANEL)
]


def runner_commands() -> dict[str, Any]:
    """The commands by name, ready to parse their words."""
    commands = {}
    for name, runner in runners().items():
        own, summary = typer.Typer(add_completion=False), inspect.cleandoc(runner.__doc__ or "").partition("\n\n")[0]
        own.command(name, help=summary, epilog=f"Example: benchlake bench {name} {runner.example}")(_function(runner))
        commands[name] = typer.main.get_command(own)
    return commands


def _function(runner: type[Runner]) -> Callable[..., BenchRequest]:
    def command(
        *,
        dry_run: DryRunOption = False,
        lake: LakeOption = DEFAULT_LAKE,
        format: FormatOption = Format.TABLE,
        **typed: Any,
    ) -> BenchRequest:
        job = Job(options.build(runner, typed), options.build(SweepSettings, typed))
        return BenchRequest([job], lake, dry_run, format)

    return with_options_of(runner, command)


def with_options_of(runner: type[Runner], command: _Function) -> _Function:
    """Give a function the options of a runner and of the sweep, in place of its `**typed`."""
    *fixed, _ = inspect.signature(command).parameters.values()
    parameters = [
        *(own for own in fixed if own.kind is not Parameter.KEYWORD_ONLY),
        *(_parameter(own, runner) for own in options.declared(runner)),
        *(_parameter(shared, runner.defaults, SWEEP_PANEL) for shared in options.declared(SweepSettings)),
        *(own for own in fixed if own.kind is Parameter.KEYWORD_ONLY),
    ]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def _parameter(declared: options.OptionField, defaults: object, panel: str | None = None) -> Parameter:
    spec, default = declared.spec, getattr(defaults, declared.field, Parameter.empty)
    if isinstance(default, tuple):  # as it would be typed, which is also how the help shows it
        default = (",".join(map(str, default)) if spec.typed_as is str else list(default)) or None
    if spec.positional:
        info = typer.Argument(help=spec.help)
    else:
        info = typer.Option(as_flag(declared.option), help=spec.help, metavar=spec.metavar, rich_help_panel=panel)
    kind = spec.typed_as | None if default is None else spec.typed_as
    return Parameter(declared.option.name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, info])
