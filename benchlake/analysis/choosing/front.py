"""The Pareto front: the rows that no other beats in one respect without losing in another."""

from collections.abc import Mapping

import numpy as np
import polars as pl


def on_front(table: pl.DataFrame, higher_is_better: Mapping[str, bool]) -> pl.Series:
    """By some columns. A missing value is the worst, and a row that lacks the first column's is on no front."""
    costs = table.select(
        (-pl.col(name) if up else pl.col(name)).fill_null(np.inf) for name, up in higher_is_better.items()
    )
    distinct, places = np.unique(costs.to_numpy().reshape(costs.shape), axis=0, return_inverse=True)
    kept, left = np.zeros(len(distinct), bool), np.flatnonzero(np.isfinite(distinct[:, 0]))
    while left.size:  # they are sorted, so nothing that is left beats the first
        kept[left[0]] = True
        left = left[(distinct[left] < distinct[left[0]]).any(axis=1)]
    return pl.Series(kept[places.ravel()], dtype=pl.Boolean)
