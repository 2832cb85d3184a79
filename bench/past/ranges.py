"""The user's repository, which is only ever read, and the commits that a range stands for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchlake.errors import BenchlakeError, UsageError
from benchlake.git import GitError, git

_RANGES = "A range is such as v1.2..main or HEAD~20.., and comes before the command."


@dataclass(frozen=True)
class PastCommit:
    hash: str
    parents: tuple[str, ...]
    subject: str

    @property
    def short(self) -> str:
        return self.hash[:8]

    def __str__(self) -> str:
        return f"{self.short} ({self.subject})"


@dataclass(frozen=True)
class UserRepository:
    """`folder` is where the user is, at or below `top`."""

    top: Path
    folder: Path

    @classmethod
    def around(cls, folder: Path) -> UserRepository:
        try:
            top = git(folder, "rev-parse", "--show-toplevel").removesuffix("\n")
        except GitError as error:
            raise GitError(error.cause, error.remedy or "Start in the checkout whose commits you mean.") from error
        return cls(Path(top).resolve(), folder.resolve())

    @property
    def is_dirty(self) -> bool:
        return bool(git(self.top, "--no-optional-locks", "status", "--porcelain", "--untracked-files=no"))

    def commits(self, typed: str, tell: Callable[[str], None]) -> list[PastCommit]:
        """From the oldest to the newest, both included. One name alone stands for all that leads up to it."""
        if "..." in typed or typed.startswith(("-", "^")):
            raise UsageError(f"'{typed}' is no line of commits.", _RANGES)
        first, dots, last = typed.partition("..")
        if not dots:
            if self._is_shallow:
                tell("This clone is shallow, so the range starts where its history does.")
            return self._log("--first-parent", self._hash(typed))
        old, new = self._hash(first or "HEAD"), self._hash(last or "HEAD")
        if not (line := self.line(old, new)):
            remedy = "Name two different ones." if old == new else f"The older comes first: {last or 'HEAD'}..{first}"
            raise BenchlakeError(f"The range {typed} has no commits.", remedy)
        if line[0].hash != old:
            tell(f"{first or 'HEAD'} does not lead to {last or 'HEAD'}, so the range starts at {line[0]}.")
        return line

    def line(self, old: str, new: str) -> list[PastCommit]:
        """`old`, and the first parents of `new` that follow it. If none does, they start where the two parted."""
        own = self._log("--first-parent", new, f"^{old}")
        if following := set(git(self.top, "rev-list", "--ancestry-path", new, f"^{old}", "--").split()):
            return [*self._log("-1", old), *(commit for commit in own if commit.hash in following)]
        return [*self._log("-1", own[0].parents[0]), *own] if own and own[0].parents else own

    def first_with(self, path: str, commits: Sequence[PastCommit]) -> str | None:
        """The first commit of a line that has a file or folder."""
        oldest, newest = commits[0].hash, commits[-1].hash
        if git(self.top, "--literal-pathspecs", "ls-tree", oldest, "--", path):
            return oldest
        touching = git(self.top, "--literal-pathspecs", "rev-list", "--first-parent", newest, f"^{oldest}", "--", path)
        return next(reversed(touching.split()), None)

    @property
    def _is_shallow(self) -> bool:
        return git(self.top, "rev-parse", "--is-shallow-repository").strip() == "true"

    def _hash(self, name: str) -> str:
        try:
            return git(self.top, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}").strip()
        except GitError as error:
            remedy = "This clone is shallow: `git fetch --unshallow` gets the rest." if self._is_shallow else _RANGES
            raise GitError(f"{self.top} has no commit '{name}'.", remedy) from error

    def _log(self, *words: str) -> list[PastCommit]:
        """The oldest first, by parentage and whatever the dates."""
        form = ["--topo-order", "--encoding=UTF-8", "--format=%H%x00%P%x00%s"]
        rows = (line.split("\0") for line in git(self.top, "rev-list", *form, *words, "--").split("\n") if "\0" in line)
        return [PastCommit(full, tuple(parents.split()), subject) for full, parents, subject in rows][::-1]
