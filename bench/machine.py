"""Facts about the machine that is measured, for `env`, and what in them spoils a measurement."""

import os
import platform
import re
import socket
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

GOVERNORS = "devices/system/cpu/cpu[0-9]*/cpufreq/scaling_governor"
_STEADY_GOVERNORS = {"performance", "userspace"}
_BUSY_SHARE = 0.4


def describe(cpuinfo: str, governors: str, **facts: Any) -> dict[str, Any]:
    """The facts that are known, with those in /proc/cpuinfo and in the governors' files."""
    named = (re.search(rf"^{key}\s*: *(.+)", cpuinfo, re.MULTILINE) for key in ("Hardware", "Model", "model name"))
    facts["cpu"] = next((match[1].strip() for match in named if match), facts.get("arch"))
    facts["governor"] = ",".join(sorted(set(governors.split())))
    return {name: value for name, value in facts.items() if value not in (None, "")}


def this_machine(sysfs: Path) -> dict[str, Any]:
    import psutil

    return describe(
        _text(Path("/proc/cpuinfo")),
        " ".join(map(_text, sysfs.glob(GOVERNORS))),
        machine=socket.gethostname(),
        os=f"{platform.system()} {platform.release()}",
        arch=platform.machine(),
        cores=os.cpu_count(),
        load=round(psutil.getloadavg()[0], 2),
        cpu_busy_pct=psutil.cpu_percent(0.2),
        python=platform.python_version(),
    )


def git_state() -> dict[str, Any]:
    """The working folder's commit, and whether tracked files differ from it."""
    with suppress(OSError, subprocess.SubprocessError):
        command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--untracked-files=no"]
        status = subprocess.run(command, capture_output=True, timeout=10).stdout.decode(errors="replace")
        if commit := re.search(r"^# branch\.oid ([0-9a-f]+)$", status, re.MULTILINE):
            return {"git_commit": commit[1], "git_dirty": any(line[:1] != "#" for line in status.splitlines())}
    return {}


def warnings(env: Mapping[str, Any]) -> Iterator[str]:
    # The load average still holds our own last sweep, so it serves only where nothing fresher is known.
    busy = env["cpu_busy_pct"] / 100 if "cpu_busy_pct" in env else env.get("load", 0) / env.get("cores", 1)
    if busy > _BUSY_SHARE:
        yield (
            f"Warning: the machine is loaded: other work keeps {min(busy, 1):.0%} of its cores busy, so times will be "
            "longer and noisier. Stop that work (`top` shows it), or wait."
        )
    if saving := set(env.get("governor", "performance").split(",")) - _STEADY_GOVERNORS:
        yield (
            f"Warning: the CPU governor is {', '.join(sorted(saving))}, which saves power by changing the clock. "
            "For steady times, run `sudo cpupower frequency-set -g performance` on the measured machine."
        )


def _text(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""
