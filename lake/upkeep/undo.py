"""The log of removals, replacements, relabellings and merges, and taking the last of them back.

Reading and measuring only add, and are not in the log. Whatever they have added since a change outlasts its undoing.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import groupby
from pathlib import Path

import polars as pl

from benchlake.errors import LakeError
from benchlake.lake import manifest as manifests
from benchlake.lake.change import UNDO_DAYS, change, read_table, undoable_since
from benchlake.lake.journal import ChangeKind
from benchlake.lake.schema import Row
from benchlake.lake.upkeep.reversal import Reversal
from benchlake.notices import NamedCommand, Phrase, counted

_LOG = {
    "change_id": pl.Int64(),
    "at": pl.Datetime("us"),
    "change": pl.String(),
    "runs": pl.Int64(),
    "subject": pl.String(),
    "expires_at": pl.Datetime("us"),
}


@dataclass(frozen=True)
class LoggedChange:
    """What one command did. `subject` names the files, the new labels or the other lake. Times are in UTC."""

    change_id: int
    at: datetime
    kind: ChangeKind
    runs: int
    subject: str

    @property
    def expires_at(self) -> datetime:
        return self.at + timedelta(days=UNDO_DAYS)

    def __str__(self) -> str:
        return in_words(self.kind, self.runs, self.subject)


def in_words(kind: str, runs: int, subject: str) -> str:
    return f"{kind} {counted(runs, 'run')}" + (f": {subject}" if subject else "")


def log(folder: Path) -> list[LoggedChange]:
    """The changes that can be undone, the newest first."""
    return logged_changes(read_table(folder, manifests.require(folder), "changes"))


def undo(folder: Path, change_id: int | None = None) -> LoggedChange:
    """Take back the newest change, and return it. With `change_id`, only if that is still the newest."""
    manifests.require(folder)
    with change(folder) as lake:
        if not (commands := _by_command(lake.read("changes"))):
            raise nothing_to_undo()
        last = _summary(commands[0])
        if change_id not in (None, last.change_id):
            raise LakeError(
                f"The last change is now another one ({last}). Nothing was undone.", "Look at the log again."
            )
        lake.revive_retired()
        for commit in commands[0]:
            Reversal(lake, commit["change_id"]).apply()
        lake.forget_changes([commit["change_id"] for commit in commands[0]])
    return last


def as_frame(changes: Sequence[LoggedChange]) -> pl.DataFrame:
    """The rows of `lake log`. Its times are in UTC, as all the lake's are."""
    rows = [(c.change_id, c.at, c.kind, c.runs, c.subject, c.expires_at) for c in changes]
    return pl.DataFrame(rows, _LOG, orient="row")


def nothing_to_undo() -> LakeError:
    return LakeError(
        f"There is nothing to undo: a removal, replacement, relabelling or merge is kept for {UNDO_DAYS} days.",
        Phrase("What was only read or measured is taken out with {}.", NamedCommand("lake remove")),
    )


def logged_changes(changes: pl.DataFrame) -> list[LoggedChange]:
    return [_summary(commits) for commits in _by_command(changes)]


def _by_command(changes: pl.DataFrame) -> list[list[Row]]:
    """The rows of `changes` that have not expired, the newest first. A large `ingest` makes several commits."""
    rows = changes.filter(pl.col("at") >= undoable_since()).sort("change_id", descending=True).to_dicts()
    return [list(commits) for _, commits in groupby(rows, lambda row: (row["batch"], row["action"]))]


def _summary(commits: Sequence[Row]) -> LoggedChange:
    first = commits[-1]
    at, runs = (
        datetime.fromtimestamp(int(first["at"]), UTC).replace(tzinfo=None),
        sum(commit["runs"] for commit in commits),
    )
    subject = first["subject"] + (" and more" if len({commit["subject"] for commit in commits}) > 1 else "")
    return LoggedChange(commits[0]["change_id"], at, first["action"], runs, subject)
