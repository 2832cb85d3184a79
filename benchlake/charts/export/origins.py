"""The part of a report's page that says which runs it is about, and where they came from."""

from importlib.metadata import version

import polars as pl

from benchlake.analysis import inventory, provenance
from benchlake.analysis.caveats import SYNTHETIC, caveats
from benchlake.analysis.scope import Scope
from benchlake.charts.export import page
from benchlake.notices import counted

SECTION = ("origins", "Where it came from")
_ROWS, _BYTES = 1000, 250_000
_OPEN_ROWS = 20


def about(scope: Scope, where: str | None) -> str:
    """A line of HTML for under the title."""
    runs = scope.runs
    counts = {noun: runs[noun].drop_nulls().n_unique() for noun in ("model", "device", "experiment")}
    held = ", ".join(counted(count, noun) for noun, count in counts.items() if count)
    chosen = f" where {where}" if where else ""
    return page.aside(f"{counted(runs.height, 'run')}{chosen}: {held}. Written by benchlake {version('benchlake')}.")


def has_made_up(scope: Scope) -> bool:
    return SYNTHETIC in caveats(scope.runs)


def origins(scope: Scope) -> str:
    experiments = inventory.experiments(scope).select("experiment", "runs", "failed", "models", "devices", "tools")
    tables = {
        "Experiments": experiments,
        "Formats": provenance.formats(scope),
        "Machines": provenance.machines(scope),
        "Versions": provenance.versions(scope),
        "Files": provenance.files(scope),
        "Failed runs": provenance.failures(scope),
    }
    lead = page.aside("An empty cell is a fact that the logs do not give. Home folders are shown as ~.")
    return f'<div class="origins">{lead}{"".join(_part(*each) for each in tables.items() if each[1].height)}</div>'


def _part(title: str, rows: pl.DataFrame) -> str:
    shown = page.table(rows.select(c.name for c in rows if c.null_count() < rows.height), _ROWS, _BYTES)
    anchor = title.lower().replace(" ", "_")
    if rows.height > _OPEN_ROWS and anchor != page.FAILED_RUNS:
        shown = f"<details><summary>{counted(rows.height, 'row')}</summary>{shown}</details>"
    return f'<h3 id="{anchor}">{title}</h3>{shown}'
