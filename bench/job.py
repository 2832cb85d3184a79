"""A runner, with the options that all runners share."""

from dataclasses import dataclass

from benchlake.bench.runner import Cell, Runner, limit_cells
from benchlake.bench.settings import SweepSettings
from benchlake.errors import UsageError

MAX_STEPS = 1_000_000


@dataclass(frozen=True)
class Job:
    runner: Runner
    settings: SweepSettings

    def schedule(self) -> tuple[list[Cell], int]:
        """The cells and the steps that each takes, or a refusal of too many."""
        cells, steps = self.runner.schedule(self.settings.rounds)
        limit_cells(len(cells))
        if len(cells) * steps > MAX_STEPS:
            total = f"{len(cells) * steps:,} {self.runner.step_name}s"
            cause = f"This sweep has {total} in all, and the limit is {MAX_STEPS:,}."
            raise UsageError(cause, "Split it, or ask for fewer.")
        return cells, steps
