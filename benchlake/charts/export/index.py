"""A report's HTML page. It has no script and names no other host, so it works offline."""

from collections.abc import Sequence
from html import escape
from itertools import groupby
from pathlib import Path
from string import Template

import polars as pl

from benchlake.analysis.findings import Finding
from benchlake.charts.figure import Figure
from benchlake.charts.readable import readable_table
from benchlake.charts.tables import as_csv, cells, right_aligned

_TABLE_ROWS = 40


def write_index(
    folder: Path, about: str, findings: Sequence[Finding], figures: Sequence[Figure], tables: dict[str, pl.DataFrame]
) -> Path:
    """Write the page, and `tables`, which belong to no one figure, as CSV."""
    for name, table in tables.items():
        (folder / f"{name}.csv").write_text(as_csv(table), encoding="utf-8")
    kinds = {kind: list(own) for kind, own in groupby(figures, lambda figure: figure.kind)}
    page = Template(Path(__file__).with_name("index.html").read_text(encoding="utf-8")).substitute(
        about=escape(about),
        contents=" ".join(f'<a href="#{kind}">{kind} ({len(own)})</a>' for kind, own in kinds.items()),
        tables=" ".join(_link(f"{name}.csv", f"{name}.csv") for name in tables),
        findings="".join(
            f"<h2>{escape(topic)}</h2><ul>{''.join(f'<li>{escape(f.text)}{_notes(f.notes)}</li>' for f in own)}</ul>"
            for topic, own in groupby(findings, lambda finding: finding.topic)
        ),
        figures="\n".join(f'<h2 id="{kind}">{kind}</h2>\n{"".join(map(_figure, own))}' for kind, own in kinds.items()),
    )
    (folder / "index.html").write_text(page, encoding="utf-8")
    return folder / "index.html"


def _figure(figure: Figure) -> str:
    links = " ".join(_link(f"{figure.name}.{format}", format.upper()) for format in ("pdf", "png", "csv"))
    return (
        f'<figure><img loading="lazy" src="{figure.name}.png" alt="{escape(figure.title)}">'
        f"<figcaption>{_notes(figure.remarks)}<code>{figure.name}</code> {links}"
        f"<details><summary>Numbers</summary>{_table(readable_table(figure.table, figure.metric))}</details>"
        "</figcaption></figure>\n"
    )


def _table(table: pl.DataFrame) -> str:
    starts = ['<td class="number">' if right else "<td>" for right in right_aligned(table)]
    rows = [
        "".join(f"{start}{escape(cell)}</td>" for start, cell in zip(starts, row, strict=True))
        for row in cells(table.head(_TABLE_ROWS))
    ]
    header = "".join(f"<th>{escape(name)}</th>" for name in table.columns)
    more = _notes([f"The CSV has all {table.height:,} rows."] if table.height > _TABLE_ROWS else [])
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in [header, *rows])}</table>{more}"


def _notes(notes: Sequence[str]) -> str:
    return "".join(f'<p class="note">{escape(note)}</p>' for note in notes)


def _link(name: str, text: str) -> str:
    return f'<a href="{name}">{text}</a>'
