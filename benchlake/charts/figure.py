"""What a figure is, and the choices that adjust it."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from benchlake.analysis.naming import text_width
from benchlake.errors import NothingToDraw, UsageError, unknown

MAX_SERIES = 32
MAX_ROWS = 4000  # of marks, which leaves room for a chart's small layers under 5,000 in all
_QUALIFIER = "--"
_LONGEST_NAME = 200  # of a file, which may have 255 with its ending

# An Altair chart or a Matplotlib figure. Their classes share no base, and are too slow to import for a type.
Drawing = Any


@dataclass(frozen=True)
class Style:
    """`width` is that of the plotting area. It and `font` are in pixels on a page and in points in a file."""

    width: float = 760
    font: float = 12
    dark: bool = False

    @property
    def height(self) -> float:
        return min(max(self.width * 0.6, 12 * self.font), 26 * self.font)

    @property
    def label_room(self) -> float:
        """A name beside an axis is cut only past this."""
        return max(self.width * 0.5, 18 * self.font)

    @property
    def ink(self) -> str:
        return "#e6e8ee" if self.dark else "#23262d"

    @property
    def paper(self) -> str:
        return "#171614" if self.dark else "#ffffff"

    def span(self, text: str) -> float:
        """About how wide a text is."""
        return text_width(text) * self.font * 0.56

    def letters(self, room: float) -> int:
        """About how many fit."""
        return max(int(room / self.span("x")), 3)


@dataclass(frozen=True, kw_only=True)
class Figure:
    """`choices` are those that give this very figure again. Its `Entry` gives it a `name` and a `title`.

    `table` is in stored units, and its statistics are of `metric`. A chart's marks carry `row`, a place in `table`,
    whose `run_ids` (and `line`) lead back to the logs. Its CSV file has the rows and columns that are drawn:
    those of `table`, or of `data` where `table` only sums them up or holds more.
    `remarks` read the chart aloud, and `notes` are caveats, which go wherever the chart goes.
    With more series than a chart can hold there are several `pages`, and the choice `page` picks one, from 1.
    """

    name: str = ""
    title: str = ""
    subtitle: str
    draw: Callable[[Style], Drawing]
    table: pl.DataFrame
    sql: str
    choices: Mapping[str, str]
    metric: str | None = None
    data: pl.DataFrame | None = None
    remarks: Sequence[str] = ()
    notes: Sequence[str] = ()
    pages: int = 1

    @property
    def kind(self) -> str:
        return self.name.partition("-")[0]

    @property
    def drawn(self) -> pl.DataFrame:
        return self.table if self.data is None else self.data

    @property
    def page(self) -> int:
        return Choices(self.choices).page


@dataclass(frozen=True)
class Choices:
    """A page's widgets, or a report's settings. What is not chosen has its default; for a subject, that is all."""

    given: Mapping[str, str] = field(default_factory=dict)

    def __hash__(self) -> int:
        return hash(tuple(sorted(self.given.items())))

    def get(self, name: str) -> str | None:
        return self.given.get(name) or None

    @property
    def page(self) -> int:
        text = self.get("page") or "1"
        if not re.fullmatch(r"[1-9][0-9]{0,8}", text):
            raise UsageError(f"page takes a whole number from 1, not '{text}'.")
        return int(text)

    def one_of(self, name: str, options: Sequence[str]) -> str:
        """The chosen option, by default the first."""
        return self.each_of(name, options)[0]

    def each_of(self, name: str, options: Sequence[str]) -> list[str]:
        """The chosen option, by default all."""
        chosen = self.get(name)
        if chosen is not None and chosen not in options:
            raise unknown(name, chosen, options)
        return list(options) if chosen is None else [chosen]

    def several(self, name: str) -> list[str]:
        """A JSON list of texts, or one text."""
        text = self.get(name) or "[]"
        try:
            values = json.loads(text)
        except ValueError:
            return [text]
        return [str(value) for value in values] if isinstance(values, list) else [text]

    def number(self, name: str, default: float, low: float, high: float) -> float:
        try:
            value = float(self.get(name) or default)
        except ValueError:
            value = float("nan")
        if not low <= value <= high:
            raise UsageError(f"{name} takes a number from {low:g} to {high:g}, not '{self.get(name)}'.")
        return value

    def refuse(self, subject: str, reason: str) -> None:
        """Say why a figure cannot be drawn, if its subject was chosen. A report of everything just goes on."""
        if self.get(subject):
            raise NothingToDraw(reason)

    def keeping(self, *names: str, **subject: str | None) -> dict[str, str]:
        """The subject of one figure, and those of `names` that were given."""
        return {k: v for k, v in {**{name: self.get(name) for name in names}, **subject}.items() if v}


def qualified_name(name: str, choices: Mapping[str, str]) -> str:
    """Such as `table-latency_s-device--base-cpu`, so that its files do not replace those of the usual figure."""
    whole = _QUALIFIER.join([name, *(figure_name(choice, value) for choice, value in choices.items())])
    if len(whole) <= _LONGEST_NAME or not choices:
        return whole
    return f"{usual_name(name)}{_QUALIFIER}{hashlib.sha256(whole.encode()).hexdigest()[:8]}"


def usual_name(name: str) -> str:
    return name.partition(_QUALIFIER)[0]


def figure_name(kind: str, *subjects: str | None) -> str:
    """Safe as a file's name on any system, and distinct: a subject that had to be changed gains a hash of itself."""
    parts = [kind]
    for subject in filter(None, subjects):
        plain = re.sub(r"[^a-z0-9_]+", "_", subject.lower()).strip("_")[:48]
        parts.append(plain if plain == subject else f"{plain}.{hashlib.sha256(subject.encode()).hexdigest()[:6]}")
    return "-".join(parts)
