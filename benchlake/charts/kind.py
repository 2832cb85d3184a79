"""A kind of figure: what lists its figures, and the choices that it takes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from benchlake.analysis.scope import Scope
from benchlake.charts.figure import Choices, Figure, qualified_name


@dataclass(frozen=True)
class FigureEntry:
    """A figure that the data supports, before the work of building it. A list of figures needs no more.

    Whatever decides that there is no figure is settled before its entry is made, so a list holds just what is built.
    """

    name: str
    title: str
    build: Callable[[], Figure]

    def figure(self) -> Figure:
        figure = self.build()
        name = qualified_name(self.name, {"page": str(figure.page)} if figure.page > 1 else {})
        return replace(figure, name=name, title=self.title)


Entries = Callable[[Scope, Choices], Iterator[FigureEntry]]


@dataclass(frozen=True)
class Kind:
    """`unasked` gives a whole report fewer figures, where another kind repeats some.

    The names of its figures already stand for the settings `in_name`.
    """

    asked: Entries
    own_settings: tuple[str, ...]
    unasked: Entries | None = None
    in_name: tuple[str, ...] = ()

    @property
    def settings(self) -> tuple[str, ...]:
        return (*self.own_settings, "page")

    def entries(self, scope: Scope, choices: Choices, whole_report: bool = False) -> Iterator[FigureEntry]:
        return (self.unasked if whole_report and self.unasked else self.asked)(scope, choices)

    def figures(self, scope: Scope, choices: Choices) -> Iterator[Figure]:
        return (entry.figure() for entry in self.entries(scope, choices))
