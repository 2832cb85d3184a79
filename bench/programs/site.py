"""Where a program runs. Its output lands in the worker's files, whichever it is."""

from __future__ import annotations

import os
import select
import shutil
import socket
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from benchlake.bench.digests import file_digest, quick_digest
from benchlake.bench.errors import MissingRequirement, StepFailed
from benchlake.bench.meters.window import MeterLink
from benchlake.bench.programs.memory import FamilyMemory

_FLOOR_MARGIN_BYTES = 2**19


@dataclass(frozen=True)
class ProgramExit:
    """A negative `status` is a signal. What could not be measured is None."""

    status: int
    wall_s: float | None = None
    peak_bytes: int | None = None
    joules: float | None = None
    note: str | None = None


class Site(ABC):
    @abstractmethod
    def survey(self, programs: Sequence[str]) -> dict[str, Any]:
        """Check that the programs are there, or raise `MissingRequirement`, and give facts for `env`."""

    @abstractmethod
    def digests(self, files: Sequence[str]) -> dict[str, str]:
        """The SHA-256 of those files, or programs on the PATH, that exist."""

    @abstractmethod
    def quick_digests(self, paths: Sequence[str]) -> dict[str, str]:
        """As `digests`, for folders too. Their files, and large ones, are known by size and date."""

    @abstractmethod
    def run(self, command: Sequence[str], scratch: str, meters: MeterLink) -> ProgramExit: ...

    @abstractmethod
    def output(self, command: Sequence[str]) -> str:
        """What one of the system's own tools prints, whatever its status. It is empty if there is no such tool."""

    @abstractmethod
    def report_path(self, scratch: str) -> str:
        """Where a program may write a file for `take_report`."""

    @abstractmethod
    def take_report(self, scratch: str) -> bytes:
        """That file, which is then deleted; empty if there is none."""

    def spelt(self, command: Sequence[str]) -> list[str]:
        """A command line that a user could type here to run this one."""
        return list(command)


class ThisMachine(Site):
    def survey(self, programs: Sequence[str]) -> dict[str, Any]:
        for program in programs:
            if not shutil.which(program):
                remedy = "Make it executable with chmod +x" if os.path.isfile(program) else "Check its path"
                dotted = f", or write ./{program}" if os.sep not in program and os.path.isfile(program) else ""
                raise MissingRequirement(f"There is no program {program} to run.", f"{remedy}{dotted}.")
        return {}

    def digests(self, files: Sequence[str]) -> dict[str, str]:
        return {name: found for name in files if (found := file_digest(shutil.which(name) or name))}

    def quick_digests(self, paths: Sequence[str]) -> dict[str, str]:
        return {name: found for name in paths if (found := quick_digest(_standing_for(name)))}

    def run(self, command: Sequence[str], scratch: str, meters: MeterLink) -> ProgramExit:
        ours, theirs = socket.socketpair()
        launcher = [sys.executable, "-I", "-S", str(Path(__file__).with_name("launcher.py")), str(theirs.fileno())]
        program = shutil.which(command[0]) or command[0]
        with (
            ours,
            ours.makefile() as lines,
            subprocess.Popen([*launcher, program, *command], pass_fds=[theirs.fileno()]),
        ):
            theirs.close()
            floor, family = int(lines.readline()), FamilyMemory()
            meters.begin()
            ours.send(b".")
            while meters.info.may_poll and not select.select([ours], [], [], family.wait_s)[0]:
                family.read()
            answer = lines.readline().split()
            joules = meters.end().joules
        if not answer:
            raise StepFailed("the process that started the program was killed")
        status, wall_s, peak = int(answer[0]), float(answer[1]), max(int(answer[2]), family.peak_bytes)
        bound = "Its peak memory is an upper bound: the program took no more than the process that started it."
        return ProgramExit(status, wall_s, peak, joules, bound if peak <= floor + _FLOOR_MARGIN_BYTES else None)

    def output(self, command: Sequence[str]) -> str:
        return os.fsdecode(subprocess.run(command, capture_output=True).stdout) if shutil.which(command[0]) else ""

    def report_path(self, scratch: str) -> str:
        return os.path.join(scratch, "report")

    def take_report(self, scratch: str) -> bytes:
        path = Path(self.report_path(scratch))
        content = path.read_bytes() if path.exists() else b""
        path.unlink(missing_ok=True)
        return content


def _standing_for(name: str) -> list[str]:
    """What a word of a command may name. A Python script imports the modules beside it, so those count with it."""
    paths = {name, shutil.which(name) or name}
    if name.endswith(".py") and os.path.isfile(name):
        folder = Path(name).resolve().parent
        packages = [mark.parent for mark in folder.glob("*/__init__.py")]
        paths.update(map(str, chain(folder.glob("*.py"), *(package.rglob("*.py") for package in packages))))
    return sorted(paths)
