"""What the runners of other programs share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchlake.bench.meters.window import Windows
from benchlake.bench.programs.site import Here, Ran, Site
from benchlake.bench.runner import Failed, Runner, Step
from benchlake.bench.worker import STREAMS, ending
from benchlake.ingest.log import Log
from benchlake.ingest.options import Hints, Labels


@dataclass(frozen=True)
class ProgramRunner(Runner):
    site: Site

    @property
    def on_board(self) -> bool:
        return not isinstance(self.site, Here)

    def digests(self, files: Sequence[str]) -> dict[str, str]:
        return self.site.digests(files)

    def run_program(self, command: Sequence[str], step: Step, meters: Windows, not_found: str = "") -> Ran:
        """`not_found` is the remedy for status 127, which is what a missing shared library gives."""
        ran = self.site.run(command, step.scratch, meters)
        if ran.status:
            raise Failed(f"the program {ending(ran.status)}{not_found if ran.status == 127 else ''}")
        return ran


def printed(step: Step) -> list[bytes]:
    """The program's standard output and standard error."""
    return [Path(step.scratch, stream).read_bytes() for stream in STREAMS]


def as_log(output: bytes, step: Step, labels: Labels | None = None, format: str | None = None) -> Log:
    """Output for a reader. A stray byte must not cost a measurement, and no label may come from the scratch folder."""
    path = Path(step.scratch, "output")
    path.write_text(output.decode(errors="replace") + "\n", encoding="utf-8")
    return Log(str(path), labels or Labels(), Hints(format), top=step.scratch)
