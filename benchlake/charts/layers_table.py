"""Layers as people read them: the first few of each profile, and one row for all the rest."""

import polars as pl

from benchlake.analysis.layers.breakdown import Breakdown, Breakdowns
from benchlake.analysis.layers.wording import time
from benchlake.analysis.naming import cut
from benchlake.analysis.units import digits

_LONGEST_NAME = 72


def leading(part: Breakdown, top: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The first rows, and a row that sums the others, if there are any."""
    top += part.table.height == top + 1
    rest = part.table.slice(top)
    name = pl.lit(f"({rest.height:,} other {part.by}s)").alias(part.by)
    sums = part.summed(rest).select(name, pl.all())
    return part.table.head(top), sums.head(rest.height)


def layers_table(found: Breakdowns, top: int) -> pl.DataFrame:
    rows = [
        {"profile": part.label * (len(found.parts) > 1), **_cells(row, part)}
        for part in found.parts
        for row in pl.concat(leading(part, top), how="diagonal").iter_rows(named=True)
    ]
    table = pl.DataFrame(rows, infer_schema_length=None)
    return table.select(column for column in table if any(column))


def _cells(row: dict[str, object], part: Breakdown) -> dict[str, str]:
    def number(name: str) -> float | None:
        return value if isinstance(value := row[name], float) else None

    cells = {name: cut(str(row[name] or ""), _LONGEST_NAME) for name in dict.fromkeys((part.by, "operator"))}
    if part.base is None:
        share = number("share_pct")
        cells |= {"time": time(number("time_s")), "share": "" if share is None else f"{share:.1f}%"}
        return cells | {"layers": str(row.get("layers") or "")}
    ratio = number("ratio")
    cells |= {"base": time(number("base_s")), "new": time(number("new_s")), "difference": time(number("delta_s"), True)}
    cells["change"] = str(row["change"] or "") if ratio is None else f"{digits(ratio)}×"
    ours, theirs = row.get("base_operators"), row.get("new_operators")
    return cells | {"as": cut(f"{ours} → {theirs}", _LONGEST_NAME) if ours and theirs and ours != theirs else ""}
