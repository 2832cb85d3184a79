"""Figures of where a profile's time goes, and of where two differ."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from benchlake.analysis import identity
from benchlake.analysis.caveats import caveats
from benchlake.analysis.groups import Groups
from benchlake.analysis.layers import wording
from benchlake.analysis.layers.breakdown import BY, Breakdown, Breakdowns, layers
from benchlake.analysis.layers.profiles import profile_groups
from benchlake.analysis.layers.wording import time
from benchlake.analysis.scope import Scope
from benchlake.analysis.units import digits
from benchlake.charts.draw import layers as draw
from benchlake.charts.figure import Choices, Figure, figure_name
from benchlake.charts.figures import common
from benchlake.charts.kind import FigureEntry, Kind
from benchlake.lake.quoting import one_of
from benchlake.notices import counted, joined

SETTINGS = ("by", "clock", "top", "profile", "against", "base", "new")
_PROFILES = ("profile", "against")
TOP, MOST_BARS = 20, 100
_MOST_PROFILES = 20
_SLOWEST = f"""SELECT group_id FROM grouped GROUP BY group_id
               ORDER BY sum(time_s) / count(DISTINCT run_id) DESC, group_id LIMIT {_MOST_PROFILES}"""


def breakdowns(scope: Scope, choices: Choices) -> Iterator[FigureEntry]:
    """Of a `profile`, perhaps `against` another, or of the sides `base` and `new`.

    Without a choice, those of the slowest profiles, and the difference of each model that has just two.
    """
    profiled = scope.of("layers")
    if profiled.runs.is_empty():
        return
    groups = profile_groups(profiled)
    named, labels = identity.of_groups(groups), groups.table["label"].to_list()
    for asked in _subjects(groups, choices):
        places = {key: common.places(Choices(asked), key, named, labels)[0] for key in _PROFILES if key in asked}
        subject = asked | {key: labels[place] for key, place in places.items()}
        stable = asked | {key: named.names[place] for key, place in places.items()}
        for by in choices.each_of("by", BY):
            found = chosen_layers(profiled, by, Choices({**choices.given, **subject}))
            if not found.parts:
                choices.refuse("by", joined(notice.text for notice in found.notices if notice.level == "error"))
            top = int(choices.number("top", TOP, 1, MOST_BARS))
            own = Choices(choices.keeping("clock", "top", "page", by=by, **stable))
            for part in found.parts:
                name = figure_name("layers", by, " ".join(subject.values()), _title(part) * (len(found.parts) > 1))
                yield FigureEntry(name, _title(part), partial(_figure, found, part, top, own))


def _subjects(groups: Groups, choices: Choices) -> list[dict[str, str]]:
    if given := choices.keeping("base", "new") or choices.keeping(*_PROFILES):
        return [given]
    shown = groups.table
    if shown.height > _MOST_PROFILES:
        shown = shown.join(groups.frame(_SLOWEST), "group_id", "semi", maintain_order="left")
    models = shown.partition_by("model") if shown.height > 2 else [shown]
    pairs = [{"profile": two["label"][1], "against": two["label"][0]} for two in models if two.height == 2]
    return [*pairs, *({"profile": label} for label in shown["label"])]


def chosen_layers(profiled: Scope, by: str, choices: Choices) -> Breakdowns:
    clock = choices.get("clock")
    if choices.get("base") or choices.get("new"):
        return layers(profiled, by, choices.get("base"), choices.get("new"), clock)
    groups = profile_groups(profiled)
    names = groups.table["label"].to_list()

    def runs_of(choice: str) -> str:
        group = groups.table.filter(label=choices.one_of(choice, names))["group_id"].to_list()
        return one_of("run_id", groups.only(group).members["run_id"])

    if choices.get("against"):
        return layers(profiled, by, runs_of("against"), runs_of("profile"), clock)
    found = layers(profiled.narrowed(runs_of("profile")), by, clock=clock)
    label = choices.one_of("profile", names)
    return replace(found, parts=[replace(p, new=replace(p.new, label=label)) for p in found.parts])


def figures_of(found: Breakdowns, top: int) -> Iterator[Figure]:
    for part in found.parts:
        yield replace(_figure(found, part, min(top, MOST_BARS), Choices()), name="layers", title=_title(part))


def _title(part: Breakdown) -> str:
    return f"{'Change' if part.base else 'Time'} by {part.by}: {part.label}"


def _figure(found: Breakdowns, part: Breakdown, top: int, choices: Choices) -> Figure:
    """A page of the layers, and a row for the sum of those on later pages. The table has a row for each bar."""
    runs = pl.concat([profile.runs for profile in part.profiles], how="diagonal_relaxed")
    top += part.table.height == top + 1
    pages = max(-(-part.table.height // top), 1)
    page = min(choices.page, pages)
    skipped = (page - 1) * top
    first, later = part.table.slice(skipped, top), part.table.slice(skipped + top)
    name = pl.lit(f"({counted(later.height, f'other {part.by}')})").alias(part.by)
    rest = part.summed(later).select(name, pl.all()).head(later.height)
    outside, amount = _outside(part), "delta_s" if part.base else "time_s"
    lines = [_line(part, row) for row in first.iter_rows(named=True)]
    lines += [_line(part, row) | {"label": draw.REST} for row in rest.iter_rows(named=True)] + outside
    rows = common.numbered(pl.DataFrame(lines, infer_schema_length=None).cast({"time_s": pl.Float64}))
    beyond = [pl.DataFrame({part.by: [line["name"]], amount: [line["time_s"]]}) for line in outside]
    table = common.numbered(pl.concat([first, rest, *beyond], how="diagonal_relaxed"))
    own = found.scope.narrowed(one_of("run_id", runs["run_id"]))
    size = f"{skipped + 1:,} to {skipped + first.height:,}" if skipped else f"{first.height}"
    size = f"{size} of {part.table.height:,}" if pages > 1 else "All"
    said = [*wording.caveats(part), *caveats(runs), *(n for n in found.notices if n.code.startswith("pooled"))]
    return Figure(
        subtitle=f"{size} {part.by}s, the {'largest difference' if part.base else 'slowest'} first.",
        draw=partial(draw.bars, rows, "New − base" if part.base else "Own time"),
        table=table.with_columns(run_ids=pl.lit(runs["run_id"].to_list())),
        sql=own.sql(["run_id", "model", "clock", "position", "layer", "operator", "time_s", "calls"]),
        choices=choices.keeping(*SETTINGS, page=str(page) if pages > 1 else None),
        remarks=[
            wording.summary(part),
            *(() if skipped else _spread(part, first)),
            *(notice.cause for notice in said if notice.level == "info"),
        ],
        notes=[notice.text for notice in said if notice.level != "info"],
        pages=pages,
    )


def _line(part: Breakdown, row: dict[str, Any]) -> dict[str, Any]:
    name = row[part.by]
    if part.base is None:
        share = "" if row["share_pct"] is None else f" · {digits(row['share_pct'], 2)}%"
        return {"name": name, "time_s": row["time_s"], "text": time(row["time_s"]) + share, "label": "time"}
    delta, change = row["delta_s"] or 0.0, row.get("change")
    if change == "unlisted":
        return {"name": name, "time_s": 0.0, "text": "cut off on one side", "label": draw.REST}
    how = change or (row.get("ratio") and f"{digits(row['ratio'])}×")
    text = " · ".join(filter(None, [time(delta, True), how]))
    return {"name": name, "time_s": delta, "text": text, "label": change or ("slower" if delta > 0 else "faster")}


def _spread(part: Breakdown, first: pl.DataFrame) -> list[str]:
    column = "delta_s" if part.base else "time_s"
    if part.by == "operator" or 2 * first[column].abs().sum() >= part.table[column].abs().sum():
        return []
    return ["Most of it is spread over small layers, whose sum has no bar if it dwarfs these. Operators gather them."]


def _outside(part: Breakdown) -> list[dict[str, Any]]:
    """The time that the profile does not account for, or its change."""
    *base, new = [profile.unaccounted_s for profile in part.profiles]
    if new is None or None in base or (part.is_cut if base else new <= 0):  # two cut sides have a row for it
        return []
    time_s = new - sum(filter(None, base))
    name = f"(in no {'listed ' * part.is_cut}layer)"
    return [{"name": name, "time_s": time_s, "text": time(time_s, bool(base)), "label": draw.REST}]


KINDS = {
    "layers": Kind(breakdowns, SETTINGS),
}
