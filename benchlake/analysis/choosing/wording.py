"""A choice in one sentence."""

import polars as pl

from benchlake.analysis.choosing.choice import Choice, Row
from benchlake.analysis.choosing.meeting import NO, UNSURE
from benchlake.analysis.choosing.work import unlike_work
from benchlake.analysis.statistics.verdicts import in_percent
from benchlake.notices import some


def headline(found: Choice) -> str:
    table = found.table.filter(~pl.col("failed")).drop_nulls("value")
    if table.is_empty():
        return "Every run failed, so there is nothing to choose." if found.table["value"].count() else ""
    if found.objection:
        return f"There is no winner, because {found.objection}."
    first, budget = table.row(0, named=True), found.budget
    if first["meets"] == NO:
        return f"Nothing meets {budget}; the nearest is {first['label']}, where {first['reason']}."
    if first["meets"] == UNSURE:
        opening = f"Nothing is sure to meet {budget}; the best that may" if budget else "Nothing is sure; the best"
        return f"{opening} is {first['label']}, with {found.amount(first)}, but {_doubt(first)}."
    text = f"{first['label']} has the {found.superlative}, {found.amount(first)}"
    text += f", of those with {budget}" if budget else ""
    if table["tie"].any():
        text += f", tied with {some(table.filter('tie')['label'].to_list(), 3)}"
        text += f" at a threshold of {in_percent(found.threshold)}"
    better = pl.col("value") > first["value"] if found.higher["value"] else pl.col("value") < first["value"]
    if (doubtful := table.filter(better, meets=UNSURE)).height:
        rival = doubtful.row(0, named=True)
        text += f"; {rival['label']} has {found.amount(rival)}, but {_doubt(rival)}"
    unlike = unlike_work(found, first)
    return f"{text}." + f" But {unlike}." * bool(unlike)


def _doubt(row: Row) -> str:
    reason: str = row["reason"]
    return f"it has {reason}" if reason.startswith(("no ", "too few")) else reason
