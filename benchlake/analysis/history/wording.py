"""Changes as people are told them: one in all of a machine's series is told once."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, time
from statistics import median, mode
from typing import Any

import polars as pl

from benchlake.analysis.commits import abbreviated
from benchlake.analysis.history.history import History
from benchlake.analysis.history.tracks import OF_A_MACHINE
from benchlake.analysis.units import digits, readable


@dataclass(frozen=True)
class Event:
    """`rows` are its changes, the worst first, and `typical` is one of them. `name` says whose they are."""

    name: str
    rows: pl.DataFrame
    typical: dict[str, Any]

    @property
    def is_shared(self) -> bool:
        return self.rows.height > 1

    @property
    def when(self) -> str:
        return _point(self.typical["commit"], self.typical["date"])

    @property
    def previous(self) -> str:
        return _point(self.typical["previous"], self.typical["previous_date"])

    @property
    def ratio(self) -> float | None:
        ratios = self.rows["ratio"].drop_nulls().to_list()
        return median(ratios) if ratios else None

    @property
    def also_changed(self) -> str:
        return str(mode([text for text in self.rows["also_changed"] if text] or [""]))

    @property
    def flags(self) -> list[str]:
        row = self.typical
        marks = {name: row[name] for name in ("provisional", "gradual", "all_series", "dirty")}
        marks["range"] = _suspects(row) > 1 or row["earliest"] != row["latest"]
        return [name for name, marked in marks.items() if marked]


def events(history: History, rows: pl.DataFrame | None = None, most: int | None = None) -> list[Event]:
    """Of all its changes or of these, the worst first."""
    rows = history.table if rows is None else rows
    rows = rows.filter(pl.col("event").is_in(rows["event"].unique(maintain_order=True)[:most].implode()))
    found = []
    for own in rows.partition_by("event"):
        commonest = mode(own["commit"])
        typical = min((row for row in own.rows(named=True) if row["commit"] == commonest), key=_suspects)
        found.append(Event(_whose(history, own) if own.height > 1 else typical["label"], own, typical))
    return found


def title(history: History, event: Event) -> str:
    """Such as `resnet18: latency_s is 20% slower since 5c1d2e3f`."""
    return f"{event.name}: {history.metric.name} {_change(event)} since {event.when}"


def sentence(history: History, event: Event) -> str:
    subject = f" “{event.typical['subject']}”" if event.typical["subject"] else ""
    return " ".join([f"{title(history, event)}{subject}.", *details(history, event)])


def details(history: History, event: Event) -> list[str]:
    row, ratios = event.typical, event.rows["ratio"].drop_nulls().to_list()
    before, after = (readable(history.metric.name, row[level]) for level in ("before", "after"))
    if event.is_shared:
        span = f", by {digits(min(ratios))}× to {digits(max(ratios))}×" if ratios else ""
        said = [f"They changed at once{span}, so the cause may be the machine and not the code."]
    else:
        interval = f" (95% interval: {digits(row['ci_low'])}× to {digits(row['ci_high'])}×)" if ratios else ""
        said = [f"It went from {before} to {after}{interval}."]
    if event.also_changed:
        said.append(f"This changed there too: {event.also_changed}.")
    if "range" in event.flags:
        said.append(_range(event))
    if row["dirty"]:
        said.append("It was measured with changes that were not committed.")
    if row["provisional"]:
        said.append("This is provisional: too few values have followed to tell a step from a slow spell.")
    return said


def _suspects(row: dict[str, Any]) -> int:
    return row["suspects"] or 1


def _change(event: Event) -> str:
    row, ratio = event.typical, event.ratio
    rose = row["after"] > row["before"]
    word = row["verdict"] or ("higher" if rose else "lower")
    if not ratio:
        return f"is {word}"
    if (factor := max(ratio, 1 / ratio)) >= 2:
        return f"is {digits(factor, 2)} times {word}"
    return f"is {abs(ratio - 1):.0%} {word}" if factor >= 1.095 else f"is {abs(ratio - 1):.1%} {word}"


def _range(event: Event) -> str:
    row = event.typical
    if row["gradual"]:
        ends = (row[end] for end in ("earliest", "latest"))
        first, last = (abbreviated(end) if row["commit"] else _point(None, datetime.fromisoformat(end)) for end in ends)
        return f"It changed little by little, from about {first} to {last}, so there is no one cause to name."
    if not row["commit"]:
        earliest, latest = (_point(None, datetime.fromisoformat(row[end])) for end in ("earliest", "latest"))
        return f"Noise blurs the date: it may be any from {earliest} to {latest}."
    if row["earliest"] == row["latest"]:
        return f"The cause is one of the {row['suspects']:,} commits after {event.previous}: the others have no value."
    first, last = abbreviated(row["earliest"]), abbreviated(row["latest"])
    return f"Noise blurs the place: {row['suspects']:,} commits are suspects, and it shows between {first} and {last}."


def _whose(history: History, rows: pl.DataFrame) -> str:
    series = history.groups.only(rows["group_id"].to_list())
    keys = dict.fromkeys(["host", *(key for key in series.keys if key.lower() in OF_A_MACHINE)])
    names = [str(own[0]) for key in keys if len(own := series.members[key].unique()) == 1 and own[0] is not None]
    among = max(rows["among"])
    count = f"All {rows.height:,}" if rows.height >= among else f"{rows.height:,} of the {among:,}"
    return f"{count} series" + (f" of {', '.join(names)}" if names else "")


def _point(commit: str | None, date: datetime) -> str:
    if commit:
        return abbreviated(commit)
    return f"{date:%Y-%m-%d}" if date.time() == time() else f"{date:%Y-%m-%d %H:%M}"
