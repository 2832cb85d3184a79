"""An answer: its table, what must be said about it, and its chart."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

from benchlake.errors import BenchlakeError
from benchlake.notices import Notice, joined

if TYPE_CHECKING:
    import altair as alt
    import polars as pl

    from benchlake.analysis.statistics.gate import Gate
    from benchlake.charts.figure import Choices, Figure
    from benchlake.charts.standalone import Figures

_SHOWN_ROWS = 40


def _no_figures(choices: Choices) -> Iterable[Figure]:
    return ()


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """`table` has the columns of the command's `--format json`, in stored units. `readable` has the main ones, as the
    command prints them. Printed, or last in a notebook's cell, a result shows itself with its notices.
    """

    table: pl.DataFrame
    notices: Sequence[Notice]
    readable: pl.DataFrame
    _figures: Figures = _no_figures

    @property
    def errors(self) -> list[Notice]:
        """The notices that say what is missing from the answer. With any, the command ends with status 1."""
        return [notice for notice in self.notices if notice.level == "error"]

    def chart(self, width: int = 640, most: int = 12) -> alt.TopLevelMixin:
        """The page's Altair chart, with its title and caveats. `width` is that of the plot, in pixels.

        Series that one chart cannot hold go in further charts below it, up to `most` in all.
        """
        from benchlake.charts.standalone import standalone

        return standalone(self._figures, width, max(most, 1))

    def _with(self, notices: Sequence[Notice]) -> Self:
        return replace(self, notices=[*self.notices, *notices])

    def _or_raise(self, answered: bool) -> Self:
        """A script must not carry on with nothing."""
        if not answered:
            raise Unanswered(self.errors, self)
        return self

    def __getstate__(self) -> dict[str, object]:
        """A chart is drawn from the open lake, so a pickled result has none."""
        return vars(self) | {"_figures": _no_figures}

    def __repr__(self) -> str:
        from benchlake.charts import tables, terminal

        shown, rows = self.readable.head(_SHOWN_ROWS), self.readable.height
        parts = shown.columns, tables.cells(shown), tables.right_aligned(shown)
        lines = [terminal.text_table(*parts).text] if shown.width else []
        lines += [f"These are the first {_SHOWN_ROWS} of {rows:,} rows."] if rows > _SHOWN_ROWS else []
        return "\n".join([*lines, *map(terminal.printable, self._said())])

    def _said(self) -> list[str]:
        """What the command prints below the table. Some kinds of result start that with a headline."""
        return [text for text in (getattr(self, "headline", ""), *(notice.text for notice in self.notices)) if text]

    def _repr_html_(self) -> str:
        from benchlake.charts import html
        from benchlake.charts.standalone import picture

        parts = [html.table(self.readable, _SHOWN_ROWS), html.notes(self._said())]
        with suppress(BenchlakeError):  # there is no chart, or its files have left the lake since
            parts.append(picture(self._figures))
        return "".join(parts)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CompareResult(Result):
    """`headline` counts the verdicts. `gate.passed` says whether `compare --gate` would let the change through.

    `geomeans` has a row for each new side and metric: the geometric mean of its benchmarks' ratios, with its interval.
    """

    headline: str
    gate: Gate
    geomeans: pl.DataFrame


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class HistoryResult(Result):
    """`headline` counts the changes. `gate.passed` says whether `history --gate` would let the newest commits by."""

    headline: str
    _gate: Callable[[], Gate]

    @cached_property
    def gate(self) -> Gate:
        return self._gate()


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ChooseResult(Result):
    """`headline` is the answer in one sentence. The winner, if there is one, is the row of `rank` 1."""

    headline: str


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LayersResult(Result):
    """`totals` has a row for each profile or side: `layers_s`, the time `unaccounted_s` for, and their `total_s`."""

    totals: pl.DataFrame


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class IngestResult(Result):
    """`columns` says what each column of each table became, and why. A dry run shows that."""

    columns: pl.DataFrame


class Unanswered(BenchlakeError):
    """Nothing, or not all, of what was asked could be done. `result` has what there is, and the reasons as notices."""

    def __init__(self, reasons: Sequence[Notice], result: Result) -> None:
        *first, last = reasons
        super().__init__(joined([*(reason.text for reason in first), last.cause]), last.remedy)
        self.result, self._reasons = result, reasons

    def __reduce__(self) -> tuple[type[Self], tuple[Sequence[Notice], Result]]:
        return type(self), (self._reasons, self.result)


class GateFailed(Unanswered):
    """A comparison or a history did not pass its gate."""
