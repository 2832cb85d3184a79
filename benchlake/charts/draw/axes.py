"""A metric's axis: its unit, its scale and its ticks."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import altair as alt
import polars as pl

from benchlake.analysis.units import DisplayUnit, title, unit_for

SCALES = ("auto", "log", "linear")
_WIDE = 25  # a ratio past which a linear axis flattens the smaller values


@dataclass(frozen=True)
class Axis:
    """`low`, `high` and `knee` are in `unit`. A log axis that reaches 0 is `symlog`: linear within `knee` of 0."""

    name: str
    unit: DisplayUnit
    kind: str
    low: float
    high: float
    knee: float = 1.0
    zero: bool = False

    @property
    def title(self) -> str:
        return self.unit.axis(self.name)

    def of(self, column: str) -> pl.Expr:
        """A column of stored values in this axis's unit. What a log axis cannot show becomes NULL."""
        value = pl.col(column) / self.unit.size
        return pl.when(value > 0).then(value) if self.kind == "log" else value

    def end(self, column: str) -> pl.Expr:
        """As `of`, for an interval's end on a `clamped` channel. Any end past the plot, even 0 or less, has a place."""
        far = 1e6 * (max(abs(self.low), abs(self.high)) or 1)
        return (pl.col(column) / self.unit.size).clip(self.low / 1e6 if self.kind == "log" else -far, far)

    def clamped(self, channel: Any, field: str) -> Any:
        """A channel that spans just `low` to `high` and its margins. A line that goes further stops at its edge."""
        made = self.channel(channel, field)
        made["scale"]["clamp"] = True
        if self.kind == "linear":
            made["scale"]["domain"] = [self.low, self.high]
        return made

    def channel(self, channel: Any, field: str, ticks: int = 7, narrow: bool = False) -> Any:
        """`channel` is `alt.X` or `alt.Y`. Under a `narrow` panel the title takes two lines."""
        title = self.title if self.kind == "linear" else f"{self.title}, log scale"
        lines = [self.name, title.removeprefix(self.name).strip(" ,")] if narrow else title
        if self.kind == "linear":
            scale = alt.Scale(zero=self.zero, nice=self.zero, padding=0 if self.zero else 10)
            return channel(f"{field}:Q", title=lines, scale=scale, axis=alt.Axis(tickCount=ticks))
        if self.kind == "log":
            margin = max((self.high / self.low) ** 0.04, 1.02)
            scale = alt.Scale(type="log", domain=[self.low / margin, self.high * margin], nice=False)
        else:
            scale = alt.Scale(
                type="symlog", constant=self.knee, domain=[min(self.low, 0) * 1.3, max(self.high, 0) * 1.3]
            )
        axis = alt.Axis(
            values=self._ticks(ticks) or alt.Undefined, format=",~r", labelOverlap="greedy", labelSeparation=4
        )
        return channel(f"{field}:Q", title=lines, scale=scale, axis=axis)

    def tooltip(self, field: str, name: str | None = None) -> alt.Tooltip:
        return tooltip(f"{field}:Q", self.unit.axis(name or self.name), format=",.6~r")

    def _ticks(self, most: int) -> list[float]:
        top = max(abs(self.low), abs(self.high))
        if self.kind == "symlog":
            decades = [10.0**e for e in range(round(math.log10(self.knee)) + 1, math.ceil(math.log10(top)) + 1)]
            return sorted(tick for tick in [0, *decades, *(-d for d in decades)] if self.low <= tick <= self.high)
        exponents = range(math.floor(math.log10(self.low)), math.ceil(math.log10(top)) + 1)
        for steps in ((1, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
            ticks = [
                float(f"{s}e{e}") for e in exponents for s in steps if self.low / 1.02 <= s * 10.0**e <= top * 1.02
            ]
            if len(ticks) <= most:
                break
        return ticks if len(ticks) > 1 else []


def axis_for(metric: str, values: Iterable[float | None], scale: str = "auto", zero: bool = False) -> Axis:
    """By default the scale is logarithmic where the values are positive and far apart."""
    known = sorted(value for value in values if value is not None and math.isfinite(value)) or [0.0]
    sizes = sorted(abs(value) for value in known if value) or [1.0]
    logarithmic = scale == "log" or (scale == "auto" and known[0] > 0 and known[-1] > _WIDE * known[0])
    unit = unit_for(metric, math.sqrt(sizes[0] * sizes[-1]) if logarithmic and known[0] > 0 else sizes[-1] / 3)
    kind = "linear" if not logarithmic else "log" if known[0] > 0 else "symlog"
    knee = 10.0 ** math.floor(math.log10(max(sizes[len(sizes) // 10], sizes[-1] / 1e4) / unit.size))
    return Axis(title(metric), unit, kind, known[0] / unit.size, known[-1] / unit.size, knee, zero)


def cells(frame: pl.DataFrame, *columns: str) -> list[float | None]:
    """The values of some columns, to fit an axis to."""
    return [value for name in columns for value in frame[name].to_list()]


def counter(field: str, name: str) -> alt.X:
    """An axis of whole numbers from 0."""
    return alt.X(
        f"{field}:Q",
        title=name,
        axis=alt.Axis(tickMinStep=1, format=",d", tickCount=8),
        scale=alt.Scale(nice=False, padding=8),
    )


def tooltip(field: str, name: str, **options: Any) -> alt.Tooltip:
    # Vega fetches the value of an entry called `image`, and a user's parameter may be so named.
    return alt.Tooltip(field, title=f"{name} " if name in ("image", "title") else name, **options)
