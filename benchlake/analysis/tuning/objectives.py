"""What a search can be judged by, and the short name of a workload."""

import hashlib
import re
from dataclasses import dataclass

import polars as pl

from benchlake.analysis.naming import cut
from benchlake.errors import UsageError


@dataclass(frozen=True)
class Objective:
    """A workload's FLOP count is a constant, so ranking needs only the least `cost`, known count or not."""

    column: str
    cost: str

    @property
    def higher_is_better(self) -> bool:
        return self.column != self.cost


OBJECTIVES = {
    column: Objective(column, cost)
    for column, cost in (
        ("gflops_per_watt", "energy_j"),
        ("gflops", "mean_cost_s"),
        ("energy_j", "energy_j"),
        ("mean_cost_s", "mean_cost_s"),
    )
}


def objective(name: str) -> Objective:
    if name not in OBJECTIVES:
        raise UsageError(f"There is no objective '{name}'.", f"Choose from: {', '.join(OBJECTIVES)}.")
    return OBJECTIVES[name]


def workload_label(workload: str, operator: str | None) -> str:
    """Such as `conv2d_NCHWc 1×3×224×224 #3fa2`. It depends on the workload alone, so it is the same in every lake."""
    name = (operator or workload.partition("(")[0]).partition(".")[0]
    name = name[:8] if re.fullmatch(r"[0-9a-f]{16,}", name) else cut(name, 24, head=1)
    shape = re.search(r"\[(\d+(?:,\d+)*)\]", workload)
    mark = hashlib.sha256(workload.encode()).hexdigest()[:4]
    return " ".join(filter(None, [name, shape and shape[1].replace(",", "×"), f"#{mark}"]))


def with_labels(frame: pl.DataFrame) -> pl.DataFrame:
    """Add `workload_label` to a frame that has `workload` and `operator`."""
    names = [workload_label(workload, operator) for workload, operator in frame.select("workload", "operator").rows()]
    return frame.with_columns(workload_label=pl.Series(names, dtype=pl.String))
