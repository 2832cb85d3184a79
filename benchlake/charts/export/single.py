"""A report as one HTML file, which opens offline and stays small enough to send."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from benchlake.analysis import inventory
from benchlake.analysis.findings import findings
from benchlake.analysis.scope import Scope
from benchlake.charts import catalogue
from benchlake.charts.export import embedded, origins, page, selection
from benchlake.charts.figure import Choices, Figure
from benchlake.charts.headlines import headlines
from benchlake.charts.kind import FigureEntry
from benchlake.errors import BenchlakeError
from benchlake.lake.quoting import one_of
from benchlake.notices import Notice, Option, Phrase, counted, some

MOST_BYTES = 10_000_000
MOST_CHARTS = 80
_MOST_FINDINGS = 200
_SPARE_BYTES = 100_000  # for the headings of sections, and for the account of what was left out
_LEFT_OUT = ("left_out", "Left out")

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Request:
    """`scope` has the metrics that get findings and figures, and `whole` has all. `where` is as the user gave it."""

    scope: Scope
    whole: Scope
    choices: Choices
    only: Sequence[str]
    where: str | None


@dataclass(frozen=True)
class Single:
    """The file's content, the figures that it holds, and what its author must be told."""

    content: bytes
    figures: list[Figure]
    notices: list[Notice]


@dataclass
class _Budget:
    """The cards that fit, in the order in which they were offered."""

    room: int
    cards: dict[FigureEntry, page.ChartCard] = field(default_factory=dict)
    failures: list[Notice] = field(default_factory=list)

    def offer(self, entry: FigureEntry) -> None:
        try:
            figure = entry.figure()
            # Two findings may each have a figure of one name, about other runs.
            twins = sum(card.figure.name == figure.name for card in self.cards.values())
            card = page.ChartCard(figure.name + f"--{twins + 1}" * bool(twins), figure, embedded.picture(figure))
        except (BenchlakeError, ValueError) as error:
            self.failures.append(Notice("not_drawn", f"{entry.name} cannot be drawn: {error}", level="error"))
            return
        if self._take(page.most_bytes(card)):
            self.cards[entry] = card

    def add_downloads(self) -> int:
        """With the room that is left, the smallest first. Gives the number of cards that have none."""
        links = {entry: embedded.download(card.figure) for entry, card in self.cards.items()}
        for entry, link in sorted(links.items(), key=lambda pair: len(pair[1])):
            if self._take(len(link.encode())):
                self.cards[entry] = replace(self.cards[entry], links=link)
        return sum(not card.links for card in self.cards.values())

    def _take(self, size: int) -> bool:
        if fits := size <= self.room:
            self.room -= size
        return fits


def single(request: Request, progress: Progress) -> Single:
    """With `only`, it has just those figures and their runs' origins, and no findings."""
    scope, notices = request.scope, list[Notice]()
    listed = list(catalogue.entries(scope, request.choices, request.only, notices.append))
    leading, found = ([], []) if request.only else (list(headlines(scope)), list(findings(scope)))
    told = [page.Told(headline.finding, None, embedded.small_picture(headline)) for headline in leading]
    told += [page.Told(finding, None) for finding in selection.weightiest(found, _MOST_FINDINGS)]
    behind = list(selection.behind([one.finding for one in told], scope, request.choices))
    wanted = selection.most_telling_first(behind, listed, scope)

    whole = replace(_frame(request, request.whole), headlines=told[: len(leading)], findings=told[len(leading) :])
    budget = _Budget(MOST_BYTES - _SPARE_BYTES - len(whole.html().encode()))
    for done, entry in enumerate(wanted[:MOST_CHARTS]):
        progress(done, min(len(wanted), MOST_CHARTS))
        budget.offer(entry)
    without_csv = budget.add_downloads()
    cards = list(budget.cards.values())
    if request.only:
        whole = _frame(request, _runs_of(cards, request.whole))

    anchors: dict[FigureEntry | None, str] = {entry: card.anchor for entry, card in budget.cards.items()}
    told = [replace(one, anchor=anchors.get(entry)) for one, entry in zip(told, behind, strict=True)]
    whole = replace(whole, cards=cards, headlines=told[: len(leading)], findings=told[len(leading) :])
    gaps = _gaps(request, [entry for entry in wanted if entry not in budget.cards], without_csv, len(found))
    content = _with_gaps(whole, [*gaps, *budget.failures]).html().encode()
    return Single(content, [card.figure for card in cards], [*notices, *budget.failures, *gaps])


def _with_gaps(whole: page.ReportPage, gaps: Sequence[Notice]) -> page.ReportPage:
    if not gaps:
        return whole
    link = f'<a href="#{_LEFT_OUT[0]}">See what was left out</a>'
    lead = f'<p class="aside">This file holds the most telling part of the results. {link}.</p>'
    closing = {_LEFT_OUT: page.paragraphs("plain", (gap.message for gap in gaps)), **whole.closing}
    return replace(whole, about=whole.about + lead, closing=closing)


def _frame(request: Request, runs: Scope) -> page.ReportPage:
    """The page without its findings and figures."""
    scripts, policy = embedded.scripts()
    licences = f"<details><summary>Licences</summary><pre>{page.asset('licences.txt')}</pre></details>"
    credit = page.aside("The charts are drawn by Vega, which is in this file. It loads nothing from anywhere.")
    return page.ReportPage(
        title="Benchmark results",
        about=origins.about(runs, request.where)
        + '<noscript><p class="note">Charts need JavaScript. Save this file, and open it in a browser.</p></noscript>',
        findings=[],
        cards=[],
        closing={origins.SECTION: f"{origins.origins(runs)}<h3>This file</h3>{credit}{licences}"},
        made_up=origins.has_made_up(runs),
        policy=f"img-src data:; {policy}",
        scripts=scripts,
    )


def _runs_of(cards: Iterable[page.ChartCard], scope: Scope) -> Scope:
    """Whoever sends a few figures does not mean to send the names of all else."""
    tables = [card.figure.table for card in cards if "run_ids" in card.figure.table.columns]
    return scope.narrowed(
        one_of("run_id", {run for table in tables for run in table["run_ids"].explode().drop_nulls()})
    )


def _gaps(request: Request, entries: Sequence[FigureEntry], without_csv: int, found: int) -> list[Notice]:
    """A message is for the file's reader too, and a remedy only for its author."""
    gaps = []
    kept = inventory.stored_metrics(request.scope)
    if others := [name for name in inventory.stored_metrics(request.whole) if name not in kept]:
        message = (
            f"The findings and charts are about {len(kept)} of {len(kept) + len(others):,} metrics: those that have a "
            f"history or rivals, or else the most runs. Left out: {some(others, 8)}."
        )
        remedy = Phrase("{} brings one in.", Option("set", {"metric": others[0]}))
        gaps.append(Notice("left_out", message, remedy, level="info"))
    if entries:
        kinds = Counter(entry.name.partition("-")[0] for entry in entries).most_common()
        message = (
            f"To stay within {MOST_CHARTS} charts and {MOST_BYTES / 1e6:g} MB, the file leaves out the least telling "
            f"{counted(len(entries), 'chart')}: {', '.join(f'{kind} ({count:,})' for kind, count in kinds)}."
        )
        remedy = Phrase("Pick others with {} or {}, or write a folder for all.", Option("only"), Option("where"))
        gaps.append(Notice("left_out", message, remedy, level="info"))
    if without_csv:
        message = f"There was no room for the CSV files of the largest {counted(without_csv, 'chart')}."
        gaps.append(Notice("left_out", message, level="info"))
    if found > _MOST_FINDINGS:
        gaps.append(
            Notice("left_out", f"The file has the {_MOST_FINDINGS} most important of {found:,} findings.", level="info")
        )
    return gaps
