"""A choice in one sentence."""

from typing import Any

import polars as pl

from benchlake.analysis.choosing.choose import Choice
from benchlake.analysis.choosing.meeting import NO, UNSURE
from benchlake.analysis.statistics.verdicts import in_percent
from benchlake.analysis.units import readable
from benchlake.notices import some


def headline(found: Choice) -> str:
    table = found.table.filter(~pl.col("failed")).drop_nulls("value")
    if table.is_empty():
        return "Every run failed, so there is nothing to choose." if found.table["value"].count() else ""
    first, budget = table.row(0, named=True), " and ".join(need.text for need in found.requirements)
    if first["meets"] == NO:
        return f"Nothing meets {budget}; the nearest is {first['label']}, where {first['reason']}."
    if first["meets"] == UNSURE:
        maybe = f"the best that may is {first['label']}, with {_amount(found, first)}"
        return f"Nothing is sure to meet {budget}; {maybe}, but {_doubt(first)}."
    best = f"{'highest' if found.higher['value'] else 'lowest'} {found.best.words}"
    text = f"{first['label']} has the {best}, {_amount(found, first)}" + (f", of those with {budget}" if budget else "")
    if table["tie"].any():
        text += f", tied with {some(table.filter('tie')['label'].to_list(), 3)}"
        text += f" at a threshold of {in_percent(found.threshold)}"
    better = pl.col("value") > first["value"] if found.higher["value"] else pl.col("value") < first["value"]
    if (doubtful := table.filter(better, meets=UNSURE)).height:
        rival = doubtful.row(0, named=True)
        text += f"; {rival['label']} has {_amount(found, rival)}, but {_doubt(rival)}"
    return f"{text}."


def _amount(found: Choice, row: dict[str, Any]) -> str:
    return readable(found.best.metric.name, row["value"]) or ""


def _doubt(row: dict[str, Any]) -> str:
    reason: str = row["reason"]
    return f"it has {reason}" if reason.startswith(("no ", "too few")) else reason
