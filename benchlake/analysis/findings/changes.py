"""What changed: the worst few steps of a metric's history."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from benchlake.analysis.caveats import caveats
from benchlake.analysis.findings.census import stored
from benchlake.analysis.findings.finding import MOST, Finding, Tone, Trace, size_of
from benchlake.analysis.history.reach import has_history
from benchlake.analysis.scope import Scope
from benchlake.metrics import Metric
from benchlake.notices import Notice, counted

if TYPE_CHECKING:
    from benchlake.analysis.history.history import History
    from benchlake.analysis.history.wording import Event

TOPIC = "What changed"
REGRESSION = 0.5  # the weight that only a regression reaches
_AROUND = 30  # values drawn on each side of a step
_TONES: dict[str | None, Tone] = {"slower": "bad", "worse": "bad", "faster": "good", "better": "good", None: "plain"}


def changes(scope: Scope, metric: Metric) -> Iterator[Finding]:
    if not has_history(values := stored(scope, metric)):
        return
    from benchlake.analysis.history import history, names, wording  # only now, as SciPy is slow to load

    found = history.history(values)
    for notice in found.line.notices:
        if notice.code == "no_order":
            text = f"It is not known whether {metric.name} changed."
            yield Finding(TOPIC, text, "history", {"metric": metric.name}, [notice])
    events = wording.events(found, most=MOST)
    rest = found.table["event"].n_unique() - len(events)
    for event, name in zip(events, names.of_changes(found, events).names, strict=True):
        notes = caveats(found.groups.only(event.rows["group_id"].to_list()).members)
        if rest and event is events[-1]:
            notes.append(Notice("more", f"The history has {counted(rest, 'more change')}.", level="info"))
        yield Finding(
            TOPIC,
            wording.sentence(found, event),
            "history",
            {"metric": metric.name, "change": name},
            notes,
            chart="change",
            weight=_weight(found, event),
            brief=" ".join([f"{wording.title(found, event)}.", *_doubts(found, event)]),
            numbers=partial(_trace, found, event),
        )


def _weight(found: History, event: Event) -> float:
    """A regression that still stands weighs more than a half, and anything else less."""
    row = event.typical
    size = (size_of(event.ratio) or 0.1) / (2 if row["provisional"] else 1) / (2 if event.is_shared else 1)
    return (size + (_TONES[row["verdict"]] == "bad" and not _is_undone(found, event))) / 2


def _is_undone(found: History, event: Event) -> bool:
    """Whether the series has since come back to its level before the step."""
    row = event.typical
    now: float = found.points.filter(group_id=row["group_id"])["level"].drop_nulls()[-1]
    way = 1 if row["after"] > row["before"] else -1
    margin = min(found.threshold * abs(row["before"]), abs(row["after"] - row["before"]) / 2)
    return bool(way * (now - row["before"]) <= margin)


def _doubts(found: History, event: Event) -> Iterator[str]:
    """What a headline cannot leave out without misleading."""
    if _is_undone(found, event):
        yield "A later change undid that."
    if event.is_shared:
        yield "The cause may be the machine."
    elif "range" in event.flags:
        yield "It changed little by little." if event.typical["gradual"] else "The exact place is unsure."
    if event.typical["provisional"]:
        yield "This is provisional."


def _trace(found: History, event: Event) -> Trace:
    """The series from its step before this one to its step after, so that both levels hold for all that is drawn."""
    row = event.typical
    own = found.points.with_row_index("at").filter(group_id=row["group_id"])
    steps, at = found.table.filter(group_id=row["group_id"])["at"].to_list(), row["at"]
    first = max(own["at"][0], at - _AROUND, *(step for step in steps if step < at))
    end = min(own["at"][-1] + 1, at + _AROUND, *(step for step in steps if step > at))
    return Trace(
        f"{row['label']}, by {'commit' if row['commit'] else 'date'}",
        _TONES[row["verdict"]],
        found.metric.name,
        found.points["value"][first:end].to_list(),
        at - first,
        (row["before"], row["after"]),
    )
