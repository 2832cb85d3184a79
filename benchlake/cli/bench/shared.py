"""The options that every runner's command has, and the parsing of comma lists."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from benchlake.cli.options import DEFAULT_LAKE, Format, FormatOption, LakeOption, comma_list
from benchlake.errors import UsageError

if TYPE_CHECKING:
    from benchlake.bench.job import Job
    from benchlake.bench.runner import Runner


@dataclass(frozen=True)
class Request:
    """What a command asks for. Commands return it and do not measure, so that a plan can parse them all first."""

    jobs: Sequence[Job]
    lake: Path
    dry_run: bool
    format: Format


def _fulfil(request: Request | None) -> None:
    if request:
        from benchlake.cli.bench.running import fulfil

        fulfil(request)


commands = typer.Typer(
    help="Measure, into the lake.",
    epilog="Example: benchlake bench openvino relu_act big_dense --batch-size 1,4,16",
    no_args_is_help=True,
    result_callback=_fulfil,
)


def option(help: str, metavar: str | None = None, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, **settings)


def _shared(help: str, metavar: str | None = None, *names: str, **settings: Any) -> Any:
    return option(help, metavar, *names, rich_help_panel="The sweep", **settings)


def within(least: float, most: int = 1_000_000) -> Callable[[float], float]:
    """An option's check. Typer's own would clutter the help, and lets `nan` through."""

    def check(value: float) -> float:
        if not least <= value <= most:
            raise typer.BadParameter(f"{value} is not between {least} and the limit of {most:,}.")
        return value

    return check


ExperimentOption = Annotated[str | None, _shared("Give an earlier one to resume it. By default, a new name.", "NAME")]
HostOption = Annotated[str | None, _shared("By default, the ssh or adb target, or this machine's name.", "NAME")]
DryRunOption = Annotated[bool, _shared("List the cells, and measure nothing.", None, "--dry-run")]
_SHARED: dict[str, tuple[Any, Any]] = {
    "experiment": (ExperimentOption, None),
    "rounds": (Annotated[int, _shared("Fresh loads of each cell.", "N", callback=within(1))], 10),
    "pause": (Annotated[float, _shared("Seconds to cool down between cells.", "S", callback=within(0))], 0.0),
    "timeout": (Annotated[float, _shared("Seconds for a round, or a trial.", "S", callback=within(0.001))], 600.0),
    "host": (HostOption, None),
    "meter": (Annotated[str | None, _shared("For energy: rapl, ina3221, gpu0, gpu1... or none.", "NAME")], None),
    "poll": (Annotated[float, _shared("Seconds between sensor readings; 0 for none.", "S", callback=within(0))], 0.5),
    "dry_run": (DryRunOption, False),
    "lake": (LakeOption, DEFAULT_LAKE),
    "format": (FormatOption, Format.TABLE),
}


def runner_command(example: str, **defaults: Any) -> Callable[[Callable[..., Runner]], None]:
    """Make a command, with the shared options, of a function that turns its own options into a runner."""

    def register(make_runner: Callable[..., Runner]) -> None:
        @wraps(make_runner, assigned=("__name__", "__doc__"))
        def command(**options: Any) -> Request:
            from benchlake.bench.job import Job

            given = {name: options.pop(name) for name in _SHARED}
            pace = given["rounds"], given["timeout"], given["pause"], given["poll"]
            job = Job(make_runner(**options), *pace, given["experiment"], given["host"], given["meter"])
            return Request([job], given["lake"], given["dry_run"], given["format"])

        parameters = [*inspect.signature(make_runner).parameters.values()]
        for name, (kind, default) in _SHARED.items():
            keyword = inspect.Parameter.KEYWORD_ONLY
            parameters.append(inspect.Parameter(name, keyword, default=defaults.get(name, default), annotation=kind))
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        commands.command(epilog=f"Example: benchlake bench {make_runner.__name__} {example}")(command)

    return register


def words(name: str, text: str | None) -> list[str]:
    """A comma list. An option that is given needs a value."""
    if (items := comma_list(text)) == []:
        raise UsageError(f"{name} needs a value, or several with commas between.")
    return items or []


def counts(name: str, text: str | None) -> list[int]:
    from benchlake.lake.labels import param_value

    values = [param_value(word) for word in words(name, text)]
    if any(type(value) is not int or value < 1 for value in values):
        raise UsageError(f"{name} takes whole numbers above 0, such as 1,2,4, and not '{text}'.")
    return list(map(int, values))


def choices(name: str, text: str | None, *known: str, **aliases: str) -> list[str]:
    """A comma list of known words in any letter case, spelt as they are known."""
    spellings = {word.lower(): word for word in known} | aliases
    if wrong := [word for word in words(name, text) if word.lower() not in spellings]:
        raise UsageError(f"{name} takes {', '.join(known)}, and not '{wrong[0]}'.")
    return [spellings[word.lower()] for word in words(name, text)]
