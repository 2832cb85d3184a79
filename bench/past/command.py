"""The runner of `bench cmd`, with a cell for each commit."""

from __future__ import annotations

import hashlib
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from benchlake.bench import options
from benchlake.bench.capture_keys import COMMIT
from benchlake.bench.digests import quick_digest
from benchlake.bench.errors import MissingRequirement, StepFailed
from benchlake.bench.inputs import IN_WORKTREE, variables
from benchlake.bench.meters.window import MeterLink
from benchlake.bench.past.carrying import Carried
from benchlake.bench.past.ranges import UserRepository
from benchlake.bench.past.relocating import Relocation, environment_of, in_repository
from benchlake.bench.past.worktrees import check_out, remove
from benchlake.bench.runner import Cell, RunnerSetup, Step, StepValues
from benchlake.bench.runners.cmd import Command, SweptParam, possible_paths
from benchlake.bench.worker import ending
from benchlake.errors import UsageError
from benchlake.lake.secrets import masked_value, masked_words, secrets_in
from benchlake.notices import Option, Phrase

_PLACEHOLDER = f"{{{COMMIT}}}"
_FOR_A_SHELL = re.compile(r"&&|\|\|?|\d?>>?(&\d)?|<")
_INSTALLS = re.compile(r"\b(pip3?|poetry|maturin|setup\.py) (install|develop)\b(?!.* (-t|--target)\b)")


def _build_steps(typed: Sequence[str]) -> list[list[str]]:
    try:
        steps = [shlex.split(line) for line in typed]
    except ValueError as error:
        raise UsageError(Phrase("{} cannot be split into words: {}.", Option("build"), str(error))) from error
    if not all(steps):
        raise UsageError(Phrase("{} needs a command, such as 'make -j'.", Option("build")))
    if any(words[0] == "cd" or "=" in words[0] or any(map(_FOR_A_SHELL.fullmatch, words)) for words in steps):
        remedy = "Give it once for each step, or start a shell yourself: sh -c '...'"
        raise UsageError(Phrase("No shell reads {}.", Option("build")), remedy)
    return steps


@dataclass(frozen=True, kw_only=True)
class BuiltCommand(Command):
    """What the user says: a command, and how to build it."""

    build_steps: Annotated[
        Sequence[Sequence[str]],
        options.repeated("Run once in each commit's worktree. No shell reads it.", "'CMD'", "build", _build_steps),
    ] = ()
    build_timeout_s: Annotated[float, options.number("Seconds for one build.", 0.001, "S", "build_timeout")] = 3600.0
    carry: Annotated[
        Sequence[str], options.repeated("A file or folder that every commit gets as you have it now.", "PATH", "carry")
    ] = ()

    def check(self) -> None:
        """Refuse what would measure something else than the commits."""
        if any(param.name == COMMIT for param in self.params):
            raise UsageError(Phrase("The range sets the parameter commit, so {} cannot.", Option("param")))
        if self.on_board and not any(_PLACEHOLDER in word for word in self.command):
            remedy = f"Let the build copy each commit to a path of its own, and name that with {_PLACEHOLDER}."
            raise UsageError("The board would run the same program for every commit.", remedy)
        if not self.own_environment and any(_INSTALLS.search(" ".join(words)) for words in self.build_steps):
            remedy = (
                "Python code needs no build, as each worktree is on PYTHONPATH. Build extensions in place, "
                "or let the build make an environment first, with `python -m venv .venv`."
            )
            raise UsageError("This build would install each commit over the last, in your own environment.", remedy)

    @property
    def build_paths(self) -> list[str]:
        return possible_paths([word for words in self.build_steps for word in words])

    @property
    def own_environment(self) -> bool:
        return not {"venv", "virtualenv"}.isdisjoint(self.build_paths)

    @property
    def build_line(self) -> str:
        return " && ".join(shlex.join(masked_words(words)) for words in self.build_steps)

    def digest(self, repository: UserRepository, *more: object) -> str:
        """Of what the user has asked for, but for its secrets."""
        folder = str(repository.folder.relative_to(repository.top))
        return hashlib.sha256(ascii([self.pinned(), self.build_line, folder, *more]).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Workplace:
    """Where commits are checked out, and what they are given."""

    repository: UserRepository
    home: Path
    carried: Carried
    inputs_digest: str

    @classmethod
    def of(cls, asked: BuiltCommand, repository: UserRepository, home: Path, carried: Carried) -> Workplace:
        files = quick_digest([str(repository.top / path) for path in [*carried.named, *carried.beside]])
        return cls(repository, home, carried, asked.digest(repository, files, masked_value(variables())))

    @property
    def store(self) -> Path:
        return self.home / "carried"

    def tree(self, commit: str) -> Path:
        return self.home / commit / self.repository.top.name

    def discard(self, commit: str) -> None:
        remove(self.home / commit)


@dataclass(frozen=True, kw_only=True)
class PastCommand(BuiltCommand):
    """`sitting` keeps the rounds of these commits from those that they had beside other commits."""

    sets_commit = True
    commit_every_s = 1.0

    workplace: Workplace
    commits: Sequence[str]
    sitting: str | None = None

    @property
    def build_limit_s(self) -> float:
        return self.build_timeout_s

    def cells(self) -> list[Cell]:
        cells = []
        for commit in self.commits:
            for cell in Command.cells(replace(self, params=[*self.params, SweptParam(COMMIT, [commit])])):
                files, others = (list(filter(self._is_outside, paths)) for paths in (cell.files, cell.other_paths))
                secrets = [*cell.secrets, *(secret for words in self.build_steps for secret in secrets_in(words))]
                own = replace(cell, files=files, other_paths=others, secrets=secrets, sitting=self.sitting)
                cells.append(replace(own, env={"git_commit": commit, "git_dirty": False}))
        return cells

    def start(self) -> RunnerSetup:
        env = self.site.survey([]) | {IN_WORKTREE: True, "inputs_digest": self.workplace.inputs_digest}
        env |= {"build": self.build_line} if self.build_steps else {}
        return RunnerSetup(env, self.meters, self.warnings(COMMIT))

    def build(self, cell: Cell) -> bool:
        commit = cell.env["git_commit"]
        if (done := self.workplace.home / commit / "built").exists():
            return False
        self.workplace.discard(commit)
        place, carried, store = self._relocation(commit), self.workplace.carried, self.workplace.store
        check_out(self.workplace.repository.top, commit, place.tree)
        carried.before_build(store, place.tree)
        for words in self.build_steps:
            with place.entered():
                moved = [place.word(word.replace(_PLACEHOLDER, commit)) for word in words]
                self._require(moved[0])
                if status := subprocess.run(moved).returncode:
                    raise StepFailed(f"it does not build: `{shlex.join(masked_words(words))}` {ending(status)}")
        carried.after_build(store, place.tree)
        done.touch()
        return True

    def measure(self, step: Step, meters: MeterLink) -> StepValues:
        if self.on_board:
            return super().measure(step, meters)
        place = self._relocation(step.cell.env["git_commit"])
        words = [place.word(word) for word in step.cell.words]
        with place.entered():
            self._require(words[0])
            return super().measure(replace(step, cell=replace(step.cell, words=words)), meters)

    def _relocation(self, commit: str) -> Relocation:
        return Relocation(self.workplace.repository, self.workplace.tree(commit), self.own_environment)

    def _require(self, program: str) -> None:
        if not shutil.which(program):
            remedy = Phrase("Make it with {}, or bring your own with {}", Option("build"), Option("carry"))
            raise MissingRequirement(f"this commit has no program {program} to run.", remedy)

    def _is_outside(self, word: str) -> bool:
        """Whether a word names what is the same for all commits, and so is watched as for `bench cmd`."""
        repository = self.workplace.repository
        path = word if os.path.exists(word) else shutil.which(word) or word
        if self.on_board or repository.top.is_relative_to(os.path.realpath(path)):
            return False
        inside = in_repository(repository, path)
        return inside is None or bool(not self.own_environment and environment_of(repository.top, inside))
