"""What benchlake has to tell its user, in a form that the library, the command and the app can each word."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

_MOST_NAMED = 4


@dataclass(frozen=True)
class Option:
    """Something that a user can set, by its keyword in the library, perhaps with the value to give it."""

    name: str
    value: str | float | bool | Mapping[str, str] | None = None

    def __str__(self) -> str:
        return f"`{self.name}`" if self.value is None else f"`{self.name}={self.value!r}`"


@dataclass(frozen=True)
class NamedCommand:
    """A command that a `Phrase` advises. A page that can do the same names its own control instead."""

    name: str
    arguments: str = ""

    def __str__(self) -> str:
        return f"`benchlake {self.name} {self.arguments}".rstrip() + "`"


Spelling = Callable[[Option], str]


class Phrase(str):
    """Text that names options. As a string it is in the library's words; `worded` gives a command's or a page's.

        Phrase("Pass {} to drop the old rows of {}.", Option("replace", True), path)

    The template is a constant, and a user's text goes in the parts. An f-string keeps only the library's words, so
    build longer text from a `Phrase` with another `Phrase`, or with `joined`.
    """

    template: str
    parts: tuple[object, ...]

    def __new__(cls, template: str, *parts: object) -> Self:
        phrase = super().__new__(cls, template.format(*parts))
        phrase.template, phrase.parts = template, parts
        return phrase

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.template, *self.parts)


def worded(text: str, spell: Spelling) -> str:
    """The text, with each option that it names spelt by `spell`."""
    if not isinstance(text, Phrase):
        return text
    parts = (spell(p) if isinstance(p, Option) else worded(p, spell) if isinstance(p, str) else p for p in text.parts)
    return text.template.format(*parts)


def options_in(text: str) -> Iterator[Option]:
    """The options that a text names, for a front that offers them beside it."""
    for part in text.parts if isinstance(text, Phrase) else ():
        if isinstance(part, Option):
            yield part
        elif isinstance(part, str):
            yield from options_in(part)


def joined(texts: Iterable[str], separator: str = " ") -> str:
    """As `str.join`, but it leaves out empty texts and keeps the options of phrases."""
    kept = [text for text in texts if text]
    return Phrase(separator.join(["{}"] * len(kept)), *kept)


@dataclass(frozen=True)
class Notice:
    """A flag, a caveat or a remark that belongs to an answer.

    `code` names its kind, for programs. `subjects` are the labels of the rows that it is about, if not all. The
    `level` is `info` for what helps to read the answer, `flag` for a word of the column `flags`, `warning` where the
    answer may mislead, and `error` where a part of it is missing.
    """

    code: str
    message: str
    remedy: str = ""
    subjects: tuple[str, ...] = ()
    level: Literal["info", "flag", "warning", "error"] = "warning"

    @property
    def cause(self) -> str:
        """The message, after what it is about. For a flag that is its name, since a table shows which rows have it."""
        about = self.code if self.level == "flag" else some(self.subjects)
        return joined([about and f"{about}:", self.message])

    @property
    def text(self) -> str:
        return joined([self.cause, self.remedy])

    def __str__(self) -> str:
        return str(self.text)


def gathered(notices: Iterable[Notice]) -> list[Notice]:
    """Each distinct notice once, with the subjects of all its copies."""
    subjects: dict[tuple[Any, ...], dict[str, None]] = {}
    for notice in notices:
        key = (notice.code, notice.message, notice.remedy, notice.level)
        subjects.setdefault(key, {}).update(dict.fromkeys(notice.subjects))
    return [Notice(code, text, remedy, tuple(own), level) for (code, text, remedy, level), own in subjects.items()]


def some(labels: Sequence[str], most: int = _MOST_NAMED) -> str:
    """The first few labels, and how many more there are."""
    first = labels[:most]
    listed = ("; " if any(", " in label for label in first) else ", ").join(first)
    return listed + (f" and {len(labels) - most:,} more" if len(labels) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
