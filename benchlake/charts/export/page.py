"""A report's page: findings, charts with their tables, caveats and origins. A folder and a single file share it.

Every text of a user's passes through `text`, so it stays text and holds no home folder or secret.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from string import Template

import polars as pl

from benchlake.analysis.caveats import SYNTHETIC
from benchlake.analysis.findings import Finding
from benchlake.analysis.naming import cut
from benchlake.analysis.statistics.flags import EXPLANATIONS
from benchlake.charts.figure import Figure
from benchlake.charts.labels import visible
from benchlake.charts.paper_table import PaperCell, PaperTable
from benchlake.charts.readable import readable_table
from benchlake.charts.tables import cells, right_aligned
from benchlake.lake.upkeep.anonymous import anonymous

# The kinds of figure that answer each question. A kind that is not listed compares.
_COMPARING = "Which is best"
_QUESTIONS = {
    "Over time": ("change", "history"),
    _COMPARING: ("grid", "speedup", "table", "ratios", "across", "tradeoff", "choice"),
    "How values vary": ("rounds", "violin", "histogram", "ecdf", "order"),
    "How it scales": ("curves", "surface", "residuals", "sweep", "share"),
    "Where time goes": ("layers",),
    "Tuning": ("progress", "trials", "pareto", "knobs"),
    "Sensors": ("trace",),
}
FORMATS = {"csv": "CSV", "tex": "LaTeX", "md": "Markdown", "pdf": "PDF", "png": "PNG"}
FAILED_RUNS = "failed_runs"  # the anchor of their table
_FIGURE_ROWS, _FIGURE_BYTES = 60, 40_000
_LONGEST_TEXT, _LONGEST_CELL = 2000, 300
_CHIP_WORDS = 6
_MADE_UP = '<a class="chip made-up" href="#made-up">made-up data</a>'


@dataclass(frozen=True)
class ChartCard:
    """A figure on the page. `picture` and `links` are HTML."""

    anchor: str
    figure: Figure
    picture: str
    links: str = ""


@dataclass(frozen=True)
class Told:
    """A finding on the page, and the anchor of its chart. A headline has a small `picture` too, which is HTML."""

    finding: Finding
    anchor: str | None
    picture: str = ""

    @property
    def notes(self) -> list[str]:
        return [note.text for note in self.finding.notes]

    @property
    def link(self) -> str:
        if self.finding.page == "data":
            return _link(FAILED_RUNS, "See the runs")
        return _link(self.anchor, "See the chart") if self.anchor else ""


@dataclass(frozen=True)
class ReportPage:
    """`about`, `closing` and `scripts` are HTML.

    `closing` holds the last sections, by anchor and title. `policy` is what the page may load, beyond its own styles.
    """

    title: str
    about: str
    findings: Sequence[Told]
    cards: Sequence[ChartCard]
    closing: Mapping[tuple[str, str], str] = field(default_factory=dict)
    headlines: Sequence[Told] = ()
    made_up: bool = False
    policy: str = ""
    scripts: str = ""

    def html(self) -> str:
        notes = [told.notes for told in (*self.headlines, *self.findings)]
        caveats = Caveats([*notes, *(_notes(card.figure) for card in self.cards)])
        found = "".join(_headline(told, caveats) for told in self.headlines)
        found += _findings(self.findings, caveats, folded=bool(found))
        parts = [("findings", "Findings", found, "")] if found else []
        for question, cards in _by_question(self.cards).items():
            anchor = question.lower().replace(" ", "_")
            links = "".join(f'<a href="#{card.anchor}">{text(card.figure.title)}</a>' for card in cards)
            fold = f"<details><summary>{_link(anchor, question)} <small>{len(cards)}</small></summary>{links}</details>"
            parts.append((anchor, question, "".join(_card(card, caveats) for card in cards), fold))
        parts += [("caveats", "Caveats", caveats.html(), "")] if caveats.numbers else []
        parts += [(anchor, title, body, "") for (anchor, title), body in self.closing.items()]
        made_up = f'<p class="note" id="made-up">{text(SYNTHETIC.text)}</p>' * (self.made_up or caveats.made_up)
        return Template(asset("page.html")).substitute(
            policy=f"default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'unsafe-inline'; {self.policy}",
            title=text(self.title),
            style=asset("page.css"),
            contents="\n".join(fold or _link(anchor, title) for anchor, title, _, fold in parts),
            about=self.about + made_up,
            sections="\n".join(f'<section id="{a}"><h2>{title}</h2>\n{body}</section>' for a, title, body, _ in parts),
            scripts=self.scripts,
        )


class Caveats:
    """A caveat of one place stands there. One of several is said once, in a list, and each place refers to it."""

    def __init__(self, places: Iterable[Iterable[str]] = ()) -> None:
        notes = [note for place in places for note in dict.fromkeys(place)]
        # One caveat may stand behind different names, as in `net, big_net: The fan was off.`
        wordings = Counter(ending for note in set(notes) for ending in {note, note.partition(": ")[2]})
        self._endings = {ending for ending, count in wordings.items() if count > 1 and ending[:1].isupper()}
        counts = Counter(self._split(note)[1] for note in notes)
        self.made_up = bool(counts.pop(SYNTHETIC.text, 0))
        shared = [caveat for caveat, count in counts.most_common() if count > 1]
        self.numbers = {caveat: number for number, caveat in enumerate(shared, 1)}

    def chips(self, notes: Sequence[str]) -> str:
        parts = map(self._split, dict.fromkeys(notes))
        shared = [self._chip(names, caveat) for names, caveat in parts if caveat in self.numbers]
        return _MADE_UP * (SYNTHETIC.text in notes) + "".join(shared)

    def own(self, notes: Sequence[str]) -> str:
        lone = [note for note in dict.fromkeys(notes) if self._split(note)[1] not in self.numbers]
        return paragraphs("note", (note for note in lone if note != SYNTHETIC.text))

    def html(self) -> str:
        items = "".join(f'<li id="caveat-{number}">{text(note)}</li>' for note, number in self.numbers.items())
        return f'{aside("Each of these holds for several findings or charts.")}<ol class="caveats">{items}</ol>'

    def _split(self, note: str) -> tuple[str, str]:
        """The names that a note is about, and its caveat."""
        names, _, caveat = note.partition(": ")
        return (names, caveat) if caveat in self._endings else ("", note)

    def _chip(self, names: str, caveat: str) -> str:
        words, number = anonymous(caveat).split(), self.numbers[caveat]
        start = _flag(caveat) or " ".join(words[:_CHIP_WORDS]) + "…" * (len(words) > _CHIP_WORDS)
        return f'<a class="chip" href="#caveat-{number}">{number}. {text(start, 80)}{names and f" ({text(names)})"}</a>'


def most_bytes(card: ChartCard) -> int:
    """No less than the card adds to a page, with its line in the contents and a reference for each caveat."""
    contents = len(card.anchor) + len(text(card.figure.title).encode()) + 20
    return len(_card(card, Caveats()).encode()) + contents + 500 * len(_notes(card.figure))


def _card(card: ChartCard, caveats: Caveats) -> str:
    figure, notes = card.figure, _notes(card.figure)
    numbers = table(readable_table(figure.table.head(10_000), figure.metric), _FIGURE_ROWS, _FIGURE_BYTES, figure.table)
    chips = caveats.chips(notes)
    return (
        f'<figure id="{card.anchor}"><figcaption><h3>{text(figure.title)}</h3>{aside(figure.subtitle)}</figcaption>'
        f"{card.picture}{paragraphs('remark', (remark for remark in figure.remarks if not _flag(remark)))}"
        f"{caveats.own(notes)}{chips and f'<p>{chips}</p>'}"
        f'<footer><p class="tools">{text(figure.name)}{card.links}</p>'
        f"<details><summary>Numbers</summary>{numbers}</details></footer></figure>\n"
    )


def table(frame: pl.DataFrame, most_rows: int, room: int, whole: pl.DataFrame | None = None) -> str:
    """The first rows, and a note if `whole`, which is by default the frame, has more."""
    shown, total = frame.head(most_rows), (frame if whole is None else whole).height
    sides = ["" if right else " class=l" for right in right_aligned(shown)]

    def row(tag: str, texts: Iterable[str]) -> str:  # HTML needs no end tags here, and they would double the size
        return "<tr>" + "".join(f"<{tag}{s}>{text(cell, _LONGEST_CELL)}" for s, cell in zip(sides, texts, strict=True))

    rows = [row("th", shown.columns)]
    for values in cells(shown):
        rows.append(row("td", values))
        if (room := room - len(rows[-1].encode())) < 0:
            break
    more = aside(f"These are the first {len(rows) - 1:,} of {total:,} rows.") if len(rows) - 1 < total else ""
    return f'<div class="rows"><table>{"".join(rows)}</table></div>{more}'


def paper_table(printed: PaperTable) -> str:
    """As a paper would print it, with the best in bold."""

    def cell(one: PaperCell) -> str:
        return f"<td>{f'<b>{text(one.value)}</b>' if one.bold else text(one.value)}{text(one.rest)}"

    head = f"<tr><th class=l>{text(printed.corner)}" + "".join(f"<th>{text(head)}" for head in printed.heads)
    rows = zip(printed.names, printed.rows, strict=True)
    body = "".join(f"<tr><td class=l>{text(name)}{''.join(map(cell, own))}" for name, own in rows)
    return f'<div class="rows paper"><table>{head}{body}</table></div>'


def text(words: str, most: int = _LONGEST_TEXT) -> str:
    clean = anonymous(str(words))
    short = cut(clean[: 4 * most], most, head=1) if len(clean) > most else clean
    return escape(visible(short)).encode(errors="replace").decode()


def paragraphs(look: str, texts: Iterable[str]) -> str:
    return "".join(f'<p class="{look}">{text(words)}</p>' for words in texts if words)


def aside(words: str) -> str:
    return paragraphs("aside", [words])


def asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _headline(told: Told, caveats: Caveats) -> str:
    words = f"<h3>{text(told.finding.topic)}</h3><p>{text(told.finding.brief)}</p>{caveats.own(told.notes)}"
    return (
        f'<article class="headline"><div>{words}<p class="onward">{told.link}{caveats.chips(told.notes)}</p></div>'
        f"<div>{told.picture}</div></article>\n"
    )


def _findings(findings: Sequence[Told], caveats: Caveats, folded: bool) -> str:
    """Below headlines, each topic folds away."""
    topics: dict[str, list[str]] = {}
    for told in findings:
        words = f'{text(told.finding.text)} <span class="onward">{told.link}{caveats.chips(told.notes)}</span>'
        topics.setdefault(told.finding.topic, []).append(f"<li>{words}{caveats.own(told.notes)}</li>")
    parts = [
        f'<details class="topic"{"" if folded else " open"}>'
        f"<summary>{text(topic)} <small>{len(items):,}</small></summary>"
        f"<ul>{''.join(items)}</ul></details>"
        for topic, items in topics.items()
    ]
    return "<h3>All findings</h3>" * (folded and bool(parts)) + "\n".join(parts)


def _by_question(cards: Sequence[ChartCard]) -> dict[str, list[ChartCard]]:
    asked = {kind: question for question, kinds in _QUESTIONS.items() for kind in kinds}
    places = {kind: place for place, kind in enumerate(asked)}
    sections: dict[str, list[ChartCard]] = {question: [] for question in _QUESTIONS}
    for card in sorted(cards, key=lambda card: places.get(card.figure.kind, -1)):
        sections[asked.get(card.figure.kind, _COMPARING)].append(card)
    return {question: own for question, own in sections.items() if own}


def _notes(figure: Figure) -> list[str]:
    """What a flag means is the same under every chart."""
    return [*figure.notes, *filter(_flag, figure.remarks)]


def _flag(remark: str) -> str:
    return name if (name := remark.partition(":")[0]) in EXPLANATIONS else ""


def _link(anchor: str, words: str) -> str:
    return f'<a href="#{anchor}">{words}</a>'
