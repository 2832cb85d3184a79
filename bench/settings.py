"""The options that every runner has."""

from dataclasses import dataclass
from typing import Annotated

from benchlake.bench.options import number, text


@dataclass(frozen=True)
class SweepSettings:
    experiment: Annotated[str | None, text("Give an earlier one to resume it. By default, a new name.", "NAME")] = None
    rounds: Annotated[int, number("Fresh loads of each cell.", 1)] = 10
    pause_s: Annotated[float, number("Seconds to cool down between cells.", 0.0, "S", "pause")] = 0.0
    timeout_s: Annotated[float, number("Seconds for a round, or a trial.", 0.001, "S", "timeout")] = 600.0
    host: Annotated[str | None, text("By default, the ssh or adb target, or this machine's name.", "NAME")] = None
    meter: Annotated[str | None, text("For energy: rapl, ina3221, gpu0, gpu1... or none.", "NAME")] = None
    poll_s: Annotated[float, number("Seconds between sensor readings; 0 for none.", 0.0, "S", "poll")] = 0.5
