"""Measuring some commits of a range side by side, again and again."""

from __future__ import annotations

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path

from benchlake.bench.errors import MissingRequirement
from benchlake.bench.job import Job
from benchlake.bench.past.carrying import Carried, find_carried, is_built
from benchlake.bench.past.command import BuiltCommand, PastCommand, Workplace
from benchlake.bench.past.ranges import PastCommit, UserRepository
from benchlake.bench.past.relocating import environment_of, in_repository
from benchlake.bench.past.worktrees import temporary_home
from benchlake.bench.programs.site import ThisMachine
from benchlake.bench.runners.cmd import possible_paths
from benchlake.bench.settings import SweepSettings
from benchlake.bench.sweep import SweepLoop
from benchlake.bench.worker import require_posix
from benchlake.errors import BenchlakeError
from benchlake.lake.secrets import masked
from benchlake.notices import Option, Phrase

SIDE_BY_SIDE = 10  # the most worktrees that a history has at once
NOT_MEASURED = Phrase(
    "The errors are above. If the command needs a file that git does not track, bring it with {}.", Option("carry")
)


@dataclass(frozen=True)
class Onlooker:
    """`tell` gets how the work goes, and `warn` what the user should know, often twice.

    `progress` takes a label, and gives a function of (done, total) for the time of one sweep.
    """

    tell: Callable[[str], None]
    warn: Callable[[str], None]
    progress: Callable[[str], AbstractContextManager[Callable[[int, int], None]]]


@dataclass(frozen=True)
class PastWork:
    """A command, and the commits to measure it at, the oldest first. Nothing has been written or started yet."""

    asked: BuiltCommand
    settings: SweepSettings
    repository: UserRepository
    commits: Sequence[PastCommit]

    def experiment(self, kind: str) -> str:
        """By default the same work gets the same name, and so is resumed."""
        model = re.sub(r"[^\w.]+", "-", self.asked.cells()[0].model)
        return masked(self.settings.experiment or f"{kind}-{model}-{self.asked.digest(self.repository)[:6]}")

    def job(self, workplace: Workplace, commits: Sequence[PastCommit], sitting: str | None = None) -> Job:
        given = {field.name: getattr(self.asked, field.name) for field in fields(self.asked)}
        runner = PastCommand(**given, workplace=workplace, commits=[c.hash for c in commits], sitting=sitting)
        return Job(runner, self.settings)

    def whole_job(self) -> Job:
        """To count or list the cells. It has no place to run in."""
        return self.job(Workplace(self.repository, Path(), Carried(), ""), self.commits)

    @contextmanager
    def bench(self, lake: Path, experiment: str, onlooker: Onlooker) -> Iterator[PastBench]:
        require_posix()
        asked, repository = self.asked, self.repository
        words = [] if asked.on_board else [cell.words for cell in asked.cells()]
        named = possible_paths([word for own in words for word in own])
        carried = find_carried(repository, self.commits, named, asked.build_paths, asked.carry)
        for program in dict.fromkeys(own[0] for own in words):
            self._require_program(program, carried)
        ThisMachine().survey([own[0] for own in asked.build_steps if os.sep not in own[0]])
        if repository.is_dirty:
            onlooker.warn("Only commits are measured, so your uncommitted changes are left out, and left as they are.")
        for message in carried.messages():
            onlooker.tell(message)
        with temporary_home() as home:
            workplace = Workplace.of(asked, repository, home, carried)
            carried.keep(repository.top, workplace.store)
            yield PastBench(self, workplace, lake.absolute(), experiment, onlooker)

    def _require_program(self, program: str, carried: Carried) -> None:
        """Refuse now what would fail at every commit."""
        if self.asked.build_steps:
            return
        top, found = self.repository.top, shutil.which(program) or program
        inside = in_repository(self.repository, found)
        if inside and (inside in carried.named or self.repository.first_with(inside, self.commits)):
            return
        ThisMachine().survey([program])
        if inside and not environment_of(top, inside) and is_built(top, inside):
            cause = f"{program} was built from your checkout, and so is none of these commits."
            remedy = Phrase("Say how to build it, as in {}.", Option("build", "make"))
            raise MissingRequirement(cause, remedy)


class PastBench:
    """`failed` are the commits that did not build or run."""

    def __init__(self, work: PastWork, workplace: Workplace, lake: Path, experiment: str, onlooker: Onlooker) -> None:
        self.work, self.lake, self.experiment, self.onlooker = work, lake, experiment, onlooker
        self.failed: set[PastCommit] = set()
        self._workplace, self._is_first = workplace, True
        self._kept: set[PastCommit] = set()

    def measure(
        self, commits: Sequence[PastCommit], rounds: int, label: str, sitting: str | None = None
    ) -> dict[PastCommit, list[int]]:
        """A round of each commit in turn, as far as the lake lacks it. It gives the ids of each one's captures."""
        self._kept.update(commits)
        job = self.work.job(self._workplace, commits, sitting)
        job = replace(job, settings=replace(job.settings, rounds=rounds))
        with closing(SweepLoop(job, self.lake, self.experiment, self.onlooker.warn)) as sweep:
            sweep.prepare(warn=self._is_first)
            self._is_first = False
            wanted = len(sweep.cells) * rounds
            reused = f"; reused {sweep.reused:,} from the lake" if sweep.reused else ""
            self.onlooker.tell(f"{label}: {wanted - sweep.reused:,} of {wanted:,} rounds to measure{reused}.")
            with self.onlooker.progress(label) as progress:
                sweep.run(progress)
        by_hash, sources = {commit.hash: commit for commit in commits}, defaultdict(list)
        self.failed.update(by_hash[cell.env["git_commit"]] for cell in sweep.failures)
        for cell, source_id in sweep.source_ids().items():
            sources[by_hash[cell.env["git_commit"]]].append(source_id)
        return sources

    def keep_only(self, *commits: PastCommit) -> None:
        """Free the disk of the other commits' worktrees."""
        for commit in self._kept.difference(commits):
            self._workplace.discard(commit.hash)
        self._kept.intersection_update(commits)

    def measure_all(self) -> dict[PastCommit, list[int]]:
        """Each batch is spread over the whole range, so that a machine that drifts makes noise, and no step."""
        commits, sources = self.work.commits, dict[PastCommit, list[int]]()
        batches = -(-len(commits) // SIDE_BY_SIDE)
        for number in range(batches):
            batch = commits[::-1][number::batches][::-1]
            label = f"Commits {len(sources) + 1:,} to {len(sources) + len(batch):,} of {len(commits):,}"
            sources |= self.measure(batch, self.work.settings.rounds, label)
            self.keep_only()
            if self.failed == set(sources):
                raise BenchlakeError("None of the commits that were tried could be measured.", NOT_MEASURED)
        return {commit: sources[commit] for commit in commits}
