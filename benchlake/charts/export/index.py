"""A report's HTML page. It has no script and names no other host, so it works offline."""

from collections.abc import Sequence
from html import escape
from itertools import groupby
from pathlib import Path
from string import Template

import polars as pl

from benchlake.analysis.findings import Finding
from benchlake.charts import html
from benchlake.charts.export.folder import ReportFolder
from benchlake.charts.figure import Figure
from benchlake.charts.readable import readable_table
from benchlake.charts.tables import as_csv

PAGE = "index.html"
_TABLE_ROWS = 40


def write_index(
    folder: ReportFolder,
    about: str,
    findings: Sequence[Finding],
    figures: Sequence[Figure],
    tables: dict[str, pl.DataFrame],
) -> None:
    """Write the page, and `tables`, which belong to no one figure, as CSV."""
    for name, table in tables.items():
        folder.write(f"{name}.csv", as_csv(table).encode())
    kinds = {kind: list(own) for kind, own in groupby(figures, lambda figure: figure.kind)}
    page = Template(Path(__file__).with_name("index.html").read_text(encoding="utf-8")).substitute(
        about=escape(about),
        contents=" ".join(f'<a href="#{kind}">{kind} ({len(own)})</a>' for kind, own in kinds.items()),
        tables=" ".join(_link(f"{name}.csv", f"{name}.csv") for name in tables),
        findings="".join(
            f"<h2>{escape(topic)}</h2><ul>{''.join(map(_finding, own))}</ul>"
            for topic, own in groupby(findings, lambda finding: finding.topic)
        ),
        figures="\n".join(f'<h2 id="{kind}">{kind}</h2>\n{"".join(map(_figure, own))}' for kind, own in kinds.items()),
    )
    folder.write(PAGE, page.encode())


def _finding(finding: Finding) -> str:
    return f"<li>{escape(finding.text)}{html.notes(map(str, finding.notes))}</li>"


def _figure(figure: Figure) -> str:
    links = " ".join(_link(f"{figure.name}.{format}", format.upper()) for format in ("pdf", "png", "csv"))
    numbers = html.table(readable_table(figure.table, figure.metric), _TABLE_ROWS)
    return (
        f'<figure><img loading="lazy" src="{figure.name}.png" alt="{escape(figure.title)}">'
        f"<figcaption>{html.notes(figure.remarks)}<code>{figure.name}</code> {links}"
        f"<details><summary>Numbers</summary>{numbers}</details>"
        "</figcaption></figure>\n"
    )


def _link(name: str, text: str) -> str:
    return f'<a href="{name}">{text}</a>'
