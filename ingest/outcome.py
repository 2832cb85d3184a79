"""What became of each file."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from benchlake.ingest.decisions import TableDecisions
from benchlake.notices import NamedCommand, Phrase

# The reasons for passing over a file that shows no sign of results.
CODE = "it is a picture, code or a model, by its name"
EMPTY = "it is empty"
NOT_A_LOG = Phrase("no reader knows it. {} lists what can be read", NamedCommand("formats"))
NO_TEXT = "it is not text, nor in a format that is read"
INSTALLED = "it holds what a tool installed or built. Name it to have it read"
OF_A_REPORT = "`benchlake report` wrote it"
HIDDEN = "it is a hidden folder. Name it to have it read"
_ORDINARY = (CODE, EMPTY, NOT_A_LOG, NO_TEXT, INSTALLED, OF_A_REPORT)
_OF_A_TOOL = re.compile(r"\.(?!.*(?:bench(?!lake)|result|perf))[\w.-]+|__MACOSX")  # such as .git


class Fate(StrEnum):
    READ = "read"
    UNCHANGED = "unchanged"
    DUPLICATE = "duplicate"
    NOT_RECOGNISED = "not recognised"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class Outcome:
    """`reason` says why a file added no rows. `named` is a file that the user named, not one found in a folder.

    `companions` names the files beside it that were looked for. `decisions` has what became of a table's columns, and
    `metrics` what the file's runs measured. `path_labels` are those that only its path gave.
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
    decisions: Sequence[TableDecisions] = ()
    metrics: Collection[str] = ()
    has_layers: bool = False
    path_labels: Mapping[str, object] = field(default_factory=dict)

    @property
    def labels_of_path(self) -> str:
        return ", ".join(f"{name.removeprefix('params.')}={value}" for name, value in self.path_labels.items())

    @property
    def holds_no_results(self) -> bool:
        """Whether it was passed over as what any project has, so that nobody needs to be told."""
        ordinary = self.reason in _ORDINARY or _OF_A_TOOL.fullmatch(os.path.basename(self.path))
        return self.fate is Fate.NOT_RECOGNISED and bool(ordinary)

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
        messages = [message for message in self.messages if message not in before.messages]
        decisions = [table for table in self.decisions if table not in before.decisions]
        spelt = {} if self.path_labels == before.path_labels else self.path_labels
        return replace(self, problems=problems, messages=messages, decisions=decisions, path_labels=spelt)


def succeeded(outcomes: Sequence[Outcome]) -> bool:
    return not any(o.is_fault for o in outcomes) and any(o.fate is not Fate.NOT_RECOGNISED for o in outcomes)
