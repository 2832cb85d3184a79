"""Options, declared on the fields of a dataclass. Commands and plans are built from these declarations.

    batch_sizes: Annotated[Sequence[int], options.counts("Inputs in one call.", name="batch_size")] = (1,)

An option is named after its field, unless it is given a `name`.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from benchlake.errors import UsageError
from benchlake.lake.labels import param_value
from benchlake.notices import Option, Phrase

MAX_NUMBER = 1_000_000

_Owner = TypeVar("_Owner")


@dataclass(frozen=True)
class OptionSpec:
    """The user types a value of the type `typed_as`, and `parse` makes the field's value of it, or refuses it."""

    help: str
    metavar: str | None = None
    name: str | None = None
    typed_as: Any = str
    parse: Callable[[Option, Any], Any] = lambda option, typed: typed
    positional: bool = False


@dataclass(frozen=True)
class OptionField:
    """A dataclass's field, and the option that fills it."""

    field: str
    option: Option
    spec: OptionSpec


def declared(owner: Any) -> list[OptionField]:
    """A dataclass's options: its own first, and then those that it inherits."""
    hints: dict[str, Any] = {}
    for base in owner.__mro__:
        hints |= {
            name: hint for name, hint in inspect.get_annotations(base, eval_str=True).items() if name not in hints
        }
    specs = ((name, spec) for name, hint in hints.items() for spec in getattr(hint, "__metadata__", ()))
    return [OptionField(name, Option(spec.name or name), spec) for name, spec in specs]


def build(owner: type[_Owner], typed: Mapping[str, Any]) -> _Owner:
    """An instance, from what was typed for each option. None stands for an option that was not given."""
    given = ((own, typed[own.option.name]) for own in declared(owner))
    return owner(**{own.field: own.spec.parse(own.option, value) for own, value in given if value is not None})


def arguments(help: str, split: Callable[[str], list[str]] = lambda word: [word]) -> OptionSpec:
    """What is to be measured: one word or more, with no flag before them."""

    def parse(option: Option, words: Sequence[str]) -> list[str]:
        if not all(parts := [split(word) for word in words]):
            raise UsageError(f"One of the {option.name} is empty.")
        return [item for part in parts for item in part]

    return OptionSpec(help, typed_as=list[str], parse=parse, positional=True)


def text(help: str, metavar: str, name: str | None = None, spell: Callable[[str], str] = str) -> OptionSpec:
    return OptionSpec(help, metavar, name, parse=lambda option, typed: spell(typed))


def switch(help: str) -> OptionSpec:
    return OptionSpec(help, typed_as=bool)


def number(help: str, least: float, metavar: str = "N", name: str | None = None) -> OptionSpec:
    """It is whole if `least` is an `int`."""

    def parse(option: Option, value: float) -> float:
        if not least <= value <= MAX_NUMBER:
            raise UsageError(
                Phrase("{}: {} is not between {} and the limit of {:,}.", option, value, least, MAX_NUMBER)
            )
        return value

    return OptionSpec(help, metavar, name, type(least), parse)


def repeated(help: str, metavar: str, name: str, parse: Callable[[list[str]], Any] = list) -> OptionSpec:
    """An option that may be given several times. `parse` gets all its values."""
    return OptionSpec(f"{help} May be repeated.", metavar, name, list[str], lambda option, typed: parse(typed))


def names(help: str, name: str, spell: Callable[[str], str] = str) -> OptionSpec:
    """A comma list of any words."""
    return OptionSpec(help, "NAME,..", name, parse=lambda option, typed: list(map(spell, listed(option, typed))))


def counts(help: str, name: str | None = None) -> OptionSpec:
    """A comma list of whole numbers above 0."""

    def parse(option: Option, typed: str) -> list[int]:
        values = [param_value(word) for word in listed(option, typed)]
        if any(type(value) is not int or value < 1 for value in values):
            raise UsageError(Phrase("{} takes whole numbers above 0, such as 1,2,4, and not '{}'.", option, typed))
        return list(map(int, values))

    return OptionSpec(help, "N,..", name, parse=parse)


def choices(help: str, name: str, known: Sequence[str], **aliases: str) -> OptionSpec:
    """A comma list of known words in any letter case. They come spelt as they are known."""
    spellings = {word.lower(): word for word in known} | aliases

    def parse(option: Option, typed: str) -> list[str]:
        words = listed(option, typed)
        if wrong := [word for word in words if word.lower() not in spellings]:
            raise UsageError(Phrase("{} takes {}, and not '{}'.", option, ", ".join(known), wrong[0]))
        return [spellings[word.lower()] for word in words]

    return OptionSpec(help, "NAME,..", name, parse=parse)


def at_commas(typed: str) -> list[str]:
    return [item.strip() for item in typed.split(",") if item.strip()]


def listed(option: Option, typed: str) -> list[str]:
    """The items of a comma list. An option that is given needs one."""
    if not (items := at_commas(typed)):
        raise UsageError(Phrase("{} needs a value, or several with commas between.", option))
    return items
