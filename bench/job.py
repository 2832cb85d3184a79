"""A runner, with the options that all runners share."""

from dataclasses import dataclass

from benchlake.bench.runner import Cell, Runner, limit_cells
from benchlake.errors import UsageError

MAX_STEPS = 1_000_000


@dataclass(frozen=True)
class Job:
    """`meter` names the energy meter, or is `none`; without it, one is chosen. A `poll_s` of 0 turns telemetry off."""

    runner: Runner
    rounds: int
    timeout_s: float
    pause_s: float = 0.0
    poll_s: float = 0.5
    experiment: str | None = None
    host: str | None = None
    meter: str | None = None

    def layout(self) -> tuple[list[Cell], int]:
        """The cells and the steps that each takes, or a refusal of too many."""
        cells, steps = self.runner.layout(self.rounds)
        limit_cells(len(cells))
        if len(cells) * steps > MAX_STEPS:
            raise UsageError(
                f"This sweep has {len(cells) * steps:,} {self.runner.step_name}s in all, and the limit is "
                f"{MAX_STEPS:,}. Split it, or ask for fewer."
            )
        return cells, steps
