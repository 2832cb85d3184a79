"""A report folder's page, which shows the folder's images. It has no script, and works offline."""

from collections.abc import Mapping, Sequence

from benchlake.analysis.findings import findings
from benchlake.analysis.scope import Scope
from benchlake.charts.export import origins, page, selection
from benchlake.charts.export.folder import ReportFolder
from benchlake.charts.export.overall import overall_tables
from benchlake.charts.figure import Choices, Figure, usual_name
from benchlake.charts.file_names import file_name
from benchlake.charts.paper_table import TableFigure
from benchlake.charts.tables import as_csv

PAGE = "index.html"


def write_index(folder: ReportFolder, scope: Scope, where: str | None, figures: Sequence[Figure]) -> None:
    """Write the page, and as CSV the tables that belong to no one figure."""
    tables = {
        folder.name_for(name, file_name(name, scope, Choices())): own for name, own in overall_tables(scope).items()
    }
    for name, table in tables.items():
        folder.write(f"{name}.csv", as_csv(table).encode())
    found, names = list(findings(scope)), {usual_name(figure.name): figure.name for figure in figures}
    behind = selection.behind(found, scope, Choices())
    anchors = [_written_as(entry.name, names) if entry else None for entry in behind]
    listed = "".join(f'<li><a href="{name}.csv">{name}.csv</a></li>' for name in tables)
    whole = page.ReportPage(
        title="Benchmark results",
        about=origins.about(scope, where),
        findings=list(map(page.Told, found, anchors)),
        cards=[_card(figure) for figure in figures],
        closing={("tables", "Tables"): f"<ul>{listed}</ul>", origins.SECTION: origins.origins(scope)},
        made_up=origins.has_made_up(scope),
        policy="img-src 'self' file: data:",
    )
    folder.write(PAGE, whole.html().encode())


def _written_as(name: str, names: Mapping[str, str]) -> str | None:
    """A whole report has some of a model's violins in the figure of its rounds."""
    rounds = f"rounds-{name.rpartition('-')[2]}" if name.startswith("violin-") else name
    return next((names[one] for one in (name, rounds) if one in names), None)


def _card(figure: Figure) -> page.ChartCard:
    endings = ["pdf", "png", "csv", *(figure.documents if isinstance(figure, TableFigure) else ())]
    links = "".join(f'<a href="{figure.name}.{ending}">{page.FORMATS[ending]}</a>' for ending in endings)
    image = f'<img loading="lazy" src="{figure.name}.png" alt="{page.text(figure.title)}">'
    shown = page.paper_table(figure.printed) if isinstance(figure, TableFigure) else image
    return page.ChartCard(figure.name, figure, shown, links)
