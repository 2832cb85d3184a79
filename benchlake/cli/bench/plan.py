"""A plan: several `bench` commands in one TOML file. Each table is parsed by its command, so the two cannot differ.

experiment = "nightly"

[[openvino]]
models = ["relu_act", "dense"]
batch_size = [1, 4]
"""

import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import typer

from benchlake.bench.job import Job
from benchlake.cli.bench.runners import runner_commands
from benchlake.errors import BenchlakeError, UsageError, unknown
from benchlake.notices import Phrase

_OF_THE_WHOLE_PLAN = ("lake", "format", "dry_run")


def read_plan(path: Path, given: Mapping[str, str]) -> list[Job]:
    """Keys above the first table apply to every table that has such an option. What is `given` overrides all."""
    try:
        plan = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise UsageError(f"{path} is not TOML in UTF-8: {error}.") from error
    runners = runner_commands()
    tables = {name: value for name, value in plan.items() if _are_tables(value)}
    defaults = {name.replace("-", "_"): value for name, value in plan.items() if name not in tables}
    if not tables:
        raise UsageError(f"{path} has no sweep. Start each with a line such as [[openvino]].")
    for name in tables.keys() - runners.keys():
        raise UsageError(f"{path}: {unknown('runner', name, runners)}")
    known = {key for name in tables for key in _options(runners[name])}
    for key in defaults.keys() - known:
        raise UsageError(f"{path}: {unknown('option', key, known)}")
    jobs = []
    for name, value in tables.items():
        inherited = {key: setting for key, setting in defaults.items() if key in _options(runners[name])}
        for number, table in enumerate(value if isinstance(value, list) else [value], 1):
            own = {key.replace("-", "_"): setting for key, setting in table.items()}
            try:
                jobs.append(_job(runners[name], inherited | own | dict(given)))
            except BenchlakeError as error:
                raise type(error)(Phrase("{}, [[{}]] number {}: {}", path, name, number, error.text)) from error
    return jobs


def _are_tables(value: object) -> bool:
    items = value if isinstance(value, list) else [value]
    return bool(items) and all(isinstance(item, dict) for item in items)


def _options(command: Any) -> dict[str, Any]:
    return {option.name.rstrip("_"): option for option in command.params if option.name not in _OF_THE_WHOLE_PLAN}


def _job(command: Any, table: Mapping[str, Any]) -> Job:
    options, arguments, flags = _options(command), list[str](), list[str]()
    for key, value in table.items():
        if key not in options:
            raise unknown("option", key, options, UsageError)
        if options[key].param_type_name != "argument":
            flags += _flags(options[key], value)
        elif key == "command" and not isinstance(value, list):
            raise UsageError('command is a list of words, as in ["gzip", "-9", "file"], since no shell splits it.')
        else:
            arguments = [_word(item) for item in (value if isinstance(value, list) else [value])]
    try:
        with command.make_context(command.name, [*flags, "--", *arguments]) as context:
            job: Job = command.invoke(context).jobs[0]
    except typer.BadParameter as error:
        raise UsageError(error.format_message()) from error
    job.schedule()
    return job


def _flags(option: Any, value: Any) -> Iterator[str]:
    flag = option.opts[0]
    if option.is_flag:
        if not isinstance(value, bool):
            raise UsageError(f"{option.name} is true or false, and not {value!r}.")
        yield from [flag] * value
    elif option.multiple and isinstance(value, dict):
        yield from (f"{flag}={key}={_word(item)}" for key, item in value.items())
    else:
        yield from (f"{flag}={_word(item)}" for item in (value if option.multiple and type(value) is list else [value]))


def _word(value: Any) -> str:
    if isinstance(value, list):
        words = [_word(item) for item in value]
        if split := [word for word in words if "," in word]:
            raise UsageError(f"'{split[0]}' has a comma, which would make two values of it.")
        return ",".join(words)
    return str(value).lower() if isinstance(value, bool) else str(value)
