"""The manual's tables of options, formats and metrics, from the code. `make docs` writes them."""

import inspect
import re
from enum import Enum
from pathlib import Path

import typer

from benchlake.cli.main import cli
from benchlake.ingest.formats import readers
from benchlake.metrics import BUILT_IN, DERIVED, UNITS

FOLDER = Path(__file__).resolve().parents[1] / "docs" / "reference"
SHARED = ("--lake", "--format", "--debug")


def commands(command=None, words=()):
    command = command or typer.main.get_command(cli)
    if not hasattr(command, "commands"):
        return {" ".join(words): command}
    return {k: v for name, below in command.commands.items() for k, v in commands(below, (*words, name)).items()}


def table(header, rows):
    lines = [header, ["---"] * len(header), *([cell.replace("|", r"\|") for cell in row] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def code(*names):
    return ", ".join(f"`{name}`" for name in names)


def prose(text):
    """Help is plain text, which Markdown would take for emphasis or tags."""
    return re.sub(r"([*<]|(?<!\w)_)", r"\\\1", " ".join((text or "").split()))


def option_row(option):
    is_argument = option.param_type_name == "argument"
    choices = type(option.default) if isinstance(option.default, Enum) else ()
    value = "|".join(choice.value for choice in choices) or option.metavar or ""
    names = [option.name.upper()] if is_argument else [f"{name} {value}".strip() for name in option.opts]
    default = getattr(option.default, "value", option.default)
    is_set = isinstance(default, str | int | float | Path) and default is not False and default != ""
    return code(*names), prose(option.help), "required" if option.required else code(default) if is_set else ""


def options_page():
    shared, sections = {}, []
    for name, command in sorted(commands().items()):
        own = [option for option in command.params if not getattr(option, "hidden", False)]
        shared = {option.opts[0]: option_row(option) for option in own if option.opts[0] in SHARED} | shared
        rows = [option_row(option) for option in own if option.opts[0] not in SHARED]
        about = "\n\n".join(map(prose, inspect.cleandoc(command.help).split("\n\n")))
        example = command.epilog.partition("Example: ")[2].splitlines()[0]
        options = f"\n{table(('Option', 'Meaning', 'Default'), rows)}" if rows else ""
        sections.append(f"## {name}\n\n{about}\n\n```text\n{example}\n```\n{options}")
    start = "# Commands and options\n\n`benchlake COMMAND --help` says the same. Most commands also take these:\n\n"
    return "\n".join([start + table(("Option", "Meaning", "Default"), shared.values()), *sections])


def formats_page():
    rows = [(code(name), prose(reader.description)) for name, reader in sorted(readers().items())]
    about = "`ingest` finds a file's format by itself. These names are for `--as`, and stand in `sources.format`."
    details = "[Reading logs](../reading.md#formats) leads to each format's details."
    return f"# Formats\n\n{about}\n{details}\n\n{table(('Format', 'Is'), rows)}"


def metrics_page():
    units = [(code(unit.suffix), unit.symbol, code(*unit.spellings)) for unit in UNITS]
    metrics = []
    for name, known in BUILT_IN.items():
        derived = f". Else derived from {code(*DERIVED[name].sources)}" if name in DERIVED else ""
        about = prose(known.description or known.title) + derived
        metrics.append((code(name), about, known.better or "", code(*known.spellings)))
    return f"""# Metrics

A metric's name ends in the unit in which it is stored. A name with none of these endings has no unit.

{table(("Ending", "Stored in", "Converted from"), units)}
A metric of your own works wherever a built-in one does. Its direction follows from its name where that is plain,
as for a time, a rate, an accuracy or a loss. For any other, store it with
`benchlake lake metric NAME --better higher`.

{table(("Metric", "Is", "Better", "A table's column may be called"), metrics)}"""


def pages():
    made = {"commands.md": options_page(), "formats.md": formats_page(), "metrics.md": metrics_page()}
    return {FOLDER / name: f"<!-- Written by `make docs`. -->\n{text}" for name, text in made.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
