"""Tables and notes as HTML, in which a user's text stays text."""

from collections.abc import Iterable
from html import escape

import polars as pl

from benchlake.charts.tables import cells, right_aligned


def table(frame: pl.DataFrame, most_rows: int) -> str:
    sides = ["right" if right else "left" for right in right_aligned(frame)]

    def row(tag: str, texts: Iterable[str]) -> str:
        placed = zip(sides, texts, strict=True)
        return (
            "<tr>" + "".join(f'<{tag} style="text-align: {s}">{escape(text)}</{tag}>' for s, text in placed) + "</tr>"
        )

    body = "".join(row("td", texts) for texts in cells(frame.head(most_rows)))
    more = [f"These are the first {most_rows:,} of {frame.height:,} rows."] if frame.height > most_rows else []
    return f'<table class="tex2jax_ignore mathjax_ignore">{row("th", frame.columns)}{body}</table>{notes(more)}'


def notes(texts: Iterable[str]) -> str:
    """The last two classes keep a notebook from reading `$` as the start of a formula."""
    return "".join(f'<p class="note tex2jax_ignore mathjax_ignore">{escape(text)}</p>' for text in texts)
