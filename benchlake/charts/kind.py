"""A kind of figure: what makes its figures, and the choices that it takes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from benchlake.analysis.scope import Scope
from benchlake.charts.figure import Choices, Figure

Figures = Callable[[Scope, Choices], Iterator[Figure]]


@dataclass(frozen=True)
class Kind:
    """`unasked` gives a whole report fewer figures, where another kind repeats some."""

    figures: Figures
    settings: tuple[str, ...]
    unasked: Figures | None = None
