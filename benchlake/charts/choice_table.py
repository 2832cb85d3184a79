"""A choice's rows as people read them."""

import math

import polars as pl

from benchlake.analysis.choosing.choice import Choice
from benchlake.analysis.units import readable


def choice_table(found: Choice) -> pl.DataFrame:
    table = found.table
    margins = (table["ci_high"] - table["ci_low"]) / 2 / table["value"].abs()
    ranks = table.select(
        pl.format("{}{}", "rank", pl.when("tie").then(pl.lit(" (tie)")).otherwise(pl.lit("")))
    ).to_series()
    columns = {
        "rank": ranks.to_list(),
        "configuration": table["label"].to_list(),
        found.best.name: [readable(found.best.metric.name, value) for value in table["value"]],
        "meets": table["meets"].to_list(),
        **{name: [readable(own.metric.name, value) for value in table[name]] for name, own in found.others.items()},
        "pareto": ["yes" * on_front for on_front in table["pareto"]],
        "reason": table["reason"].to_list(),
        "±95%": [f"{share:.1%}" if share is not None and math.isfinite(share) else None for share in margins],
    }
    return pl.DataFrame({name: cells for name, cells in columns.items() if any(cells)}, infer_schema_length=None)
