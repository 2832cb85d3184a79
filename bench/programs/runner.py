"""What the runners of other programs share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from benchlake.bench import options
from benchlake.bench.errors import StepFailed
from benchlake.bench.meters.window import MeterLink
from benchlake.bench.programs.board import Board
from benchlake.bench.programs.site import ProgramExit, Site, ThisMachine
from benchlake.bench.runner import Runner, Step
from benchlake.bench.worker import STREAMS, ending
from benchlake.errors import UsageError
from benchlake.ingest.log import Log
from benchlake.ingest.options import Hints, Labels
from benchlake.notices import Option, Phrase


@dataclass(frozen=True, kw_only=True)
class ProgramRunner(Runner):
    ssh: Annotated[str | None, options.text("Run on this board, which must need no password.", "HOST")] = None
    adb: Annotated[bool, options.switch("Run on adb's device; ANDROID_SERIAL picks one of several.")] = False

    @property
    def on_board(self) -> bool:
        return self.adb or self.ssh is not None

    @property
    def site(self) -> Site:
        if self.adb and self.ssh is not None:
            raise UsageError(Phrase("{} and {} each name the board.", Option("ssh"), Option("adb")), "Choose one.")
        return Board(self.ssh) if self.on_board else ThisMachine()

    def digests(self, files: Sequence[str]) -> dict[str, str]:
        return self.site.digests(files)

    def quick_digests(self, paths: Sequence[str]) -> dict[str, str]:
        return self.site.quick_digests(paths)

    def run_program(self, command: Sequence[str], step: Step, meters: MeterLink, not_found: str = "") -> ProgramExit:
        """`not_found` is the remedy for status 127, which is what a missing shared library gives."""
        ran = self.site.run(command, step.scratch, meters)
        if ran.status:
            raise StepFailed(f"the program {ending(ran.status)}.", not_found if ran.status == 127 else "")
        return ran


def printed(step: Step) -> list[bytes]:
    """The program's standard output and standard error."""
    return [Path(step.scratch, stream).read_bytes() for stream in STREAMS]


def as_log(output: bytes, step: Step, labels: Labels | None = None, format: str | None = None) -> Log:
    """Output for a reader. A stray byte must not cost a measurement, and no label may come from the scratch folder."""
    path = Path(step.scratch, "output")
    path.write_text(output.decode(errors="replace") + "\n", encoding="utf-8")
    return Log(str(path), labels or Labels(), Hints(format), top=step.scratch)
