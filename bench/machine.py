"""Facts about the machine that is measured, for `env`, and what in them spoils a measurement."""

import hashlib
import os
import platform
import re
import socket
import subprocess
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

GOVERNORS = "devices/system/cpu/cpu[0-9]*/cpufreq/scaling_governor"
_STEADY_GOVERNORS = {"performance", "userspace"}
_BUSY_SHARE = 0.4
_GIT_S = 60


@dataclass(frozen=True)
class MachineFacts:
    """Each field that is known is a key of `env`. For a board, `machine` is how it is reached."""

    machine: str | None = None
    hostname: str | None = None
    os: str | None = None
    arch: str | None = None
    cpu: str | None = None
    cores: int | None = None
    governor: str | None = None
    load: float | None = None
    cpu_busy_pct: float | None = None
    python: str | None = None

    @classmethod
    def of(cls, env: Mapping[str, Any]) -> Self:
        return cls(**{field.name: env.get(field.name) for field in fields(cls)})

    def with_cpu(self, cpuinfo: str, governors: str) -> Self:
        """These facts, and those in /proc/cpuinfo and in the governors' files."""
        named = (re.search(rf"^{key}\s*: *(.+)", cpuinfo, re.MULTILINE) for key in ("Hardware", "Model", "model name"))
        cpu = next((match[1].strip() for match in named if match), self.arch)
        return replace(self, cpu=cpu, governor=",".join(sorted(set(governors.split()))))

    def env(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value not in (None, "")}


def this_machine(sysfs: Path) -> dict[str, Any]:
    """This machine's facts, for `env`."""
    import psutil

    facts = MachineFacts(
        machine=socket.gethostname(),
        os=f"{platform.system()} {platform.release()}",
        arch=platform.machine(),
        cores=os.cpu_count(),
        load=round(psutil.getloadavg()[0], 2),
        cpu_busy_pct=psutil.cpu_percent(0.2),
        python=platform.python_version(),
    )
    return facts.with_cpu(_text(Path("/proc/cpuinfo")), " ".join(map(_text, sysfs.glob(GOVERNORS)))).env()


def git_state() -> dict[str, Any]:
    """The working folder's commit, and whether tracked files differ from it."""
    status = _git("status", "--porcelain=v2", "--branch", "--untracked-files=no").decode(errors="replace")
    if commit := re.search(r"^# branch\.oid ([0-9a-f]+)$", status, re.MULTILINE):
        return {"git_commit": commit[1], "git_dirty": any(line[:1] != "#" for line in status.splitlines())}
    return {}


def git_changes(but: Path) -> str | None:
    """A digest of how the tracked files differ from the commit, if any do outside the folder `but`."""
    top, but = Path(os.fsdecode(_git("rev-parse", "--show-toplevel").rstrip(b"\n"))), but.resolve()
    left_out = [f":(top,exclude,literal){but.relative_to(top)}"] if top in but.parents else []
    # With the full index, the patch of a binary file tells its bytes too.
    patch = _git("diff-index", "--patch", "--full-index", "--submodule=diff", "HEAD", "--", ":/", *left_out)
    return hashlib.sha256(patch).hexdigest()[:12] if patch else None


def warnings(env: Mapping[str, Any]) -> Iterator[str]:
    facts = MachineFacts.of(env)
    # The load average still holds our own last sweep, so it serves only where nothing fresher is known.
    busy = (facts.load or 0) / (facts.cores or 1) if facts.cpu_busy_pct is None else facts.cpu_busy_pct / 100
    if busy > _BUSY_SHARE:
        yield (
            f"Warning: the machine is loaded: other work keeps {min(busy, 1):.0%} of its cores busy, so times will be "
            "longer and noisier. Stop that work (`top` shows it), or wait."
        )
    if saving := set((facts.governor or "performance").split(",")) - _STEADY_GOVERNORS:
        yield (
            f"Warning: the CPU governor is {', '.join(sorted(saving))}, which saves power by changing the clock. "
            "For steady times, run `sudo cpupower frequency-set -g performance` on the measured machine."
        )


def _git(*arguments: str) -> bytes:
    """Its output, or nothing where there is no git or no repository."""
    try:
        return subprocess.run(["git", "--no-optional-locks", *arguments], capture_output=True, timeout=_GIT_S).stdout
    except (OSError, subprocess.SubprocessError):
        return b""


def _text(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""
