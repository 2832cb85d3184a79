"""What became of each file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum


class Fate(StrEnum):
    READ = "read"
    UNCHANGED = "unchanged"
    DUPLICATE = "duplicate"
    NOT_RECOGNISED = "not recognised"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class Outcome:
    """`reason` says why a file added no rows. `named` is a file that the user named, not one found in a folder.

    `companions` names the files beside it that were looked for.
    """

    path: str
    fate: Fate
    reason: str = ""
    named: bool = False
    format: str | None = None
    runs: int = 0
    failed_runs: int = 0
    skipped_lines: int = 0
    problems: Sequence[str] = ()
    messages: Sequence[str] = ()
    companions: Sequence[str] = ()

    @property
    def is_fault(self) -> bool:
        return self.fate is Fate.FAILED or (self.fate is Fate.NOT_RECOGNISED and self.named)

    def since(self, before: "Outcome | None") -> "Outcome | None":
        """What there is to tell someone who has seen the file's last outcome, if anything."""
        if before is None:
            return self
        if self.fate is not Fate.READ:
            return None if self.fate is Fate.UNCHANGED or self.reason == before.reason else self
        problems = [problem for problem in self.problems if problem not in before.problems]
        return replace(self, problems=problems, messages=[m for m in self.messages if m not in before.messages])


def succeeded(outcomes: Sequence[Outcome]) -> bool:
    return not any(o.is_fault for o in outcomes) and any(o.fate is not Fate.NOT_RECOGNISED for o in outcomes)
