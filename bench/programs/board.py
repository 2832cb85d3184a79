"""A board behind `ssh` or `adb`. It needs a POSIX shell and no Python.

Both tools hand their arguments to a shell there, so each gets one quoted string, in which users' words are
arguments of a fixed script and never part of it.
"""

from __future__ import annotations

import math
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchlake.bench import machine
from benchlake.bench.digests import MAX_FOLDER_FILES, MAX_QUICK_BYTES
from benchlake.bench.errors import MissingRequirement, StepFailed
from benchlake.bench.meters.window import MeterLink
from benchlake.bench.programs.site import ProgramExit, Site
from benchlake.bench.worker import STREAMS
from benchlake.errors import UsageError
from benchlake.notices import Option, Phrase

_CONNECT_S = 120
_NEXT = "benchlake-next"
_FACTS = (
    *("uname -n", "uname -sr", "uname -m", "grep -c ^processor /proc/cpuinfo", "cat /proc/loadavg"),
    *("cat /proc/cpuinfo", f"cat /sys/{machine.GOVERNORS}"),
    'for p; do f=$(command -v "$p") && [ -f "$f" -a -x "$f" -o "$f" = "$p" -a "${p#*/}" = "$p" ] || echo "$p"; done',
)
_DIGESTS = """for p; do f=$(command -v "$p"); [ -f "$f" ] || f=$p; echo "-$({ sha256sum <"$f"; } 2>/dev/null)"; done"""
_QUICK_DIGESTS = f"""
for p; do
  f=$p; [ -e "$f" ] || f=$(command -v "$p")
  if [ -f "$f" ] && [ -z "$(find -L "$f" -size +{MAX_QUICK_BYTES // 512})" ]; then sum=$(sha256sum <"$f")
  elif [ -f "$f" ] || [ -d "$f" ]; then sum=$(ls -lLnR "$f" | head -n {MAX_FOLDER_FILES} | sha256sum)
  else sum=; fi 2>/dev/null
  echo "-$sum"
done
"""
# The board's own clocks time the program, since ours would count the connection. The watcher is armed by a first line
# of input, and when the input then ends, as it does if the sweep dies, it kills what would otherwise run on.
# Some builds of `time` take the kernel's KiB for pages, so it is first tried on a shell that tells its own peak.
_RUN = """
probe='x=x; while [ ${#x} -lt 2000000 ]; do x=$x$x$x$x$x$x$x$x; done
while read -r name size rest; do [ "$name" = VmHWM: ] && echo "benchlake-held $size"; done </proc/self/status; true'
if tried=$(LC_ALL=C /usr/bin/time -f 'benchlake-told %M' sh -c "$probe" 2>&1); then
  echo "$tried" >&2; set -- /usr/bin/time -f 'benchlake-peak %M' "$@"
fi
exec 3<&0
{ read -r line && { read -r line; kill -9 -$$; }; } <&3 >/dev/null 2>&1 &
watcher=$!
read -r up0 rest </proc/uptime; date0=$(date +%s.%N)
env "$@" </dev/null 3<&-
status=$?; date1=$(date +%s.%N); read -r up1 rest </proc/uptime
kill $watcher 2>/dev/null
echo "benchlake-ran $status,$date0,$date1,$up0,$up1" >&2
"""
_MARK = re.compile(rb"benchlake-(held|told|peak|ran) (\S+)\r?\n")
_SIGNAL = re.compile(rb"Command (?:terminated by signal (\d+)|exited with non-zero status \d+)\r?\n(?=benchlake-peak)")
_TICK_S = 0.01


@dataclass(frozen=True)
class Board(Site):
    """Without an ssh `host`, it is adb's device."""

    host: str | None = None

    def __post_init__(self) -> None:
        if self.host is not None and not re.fullmatch(r"[^-\s]\S*", self.host):
            cause = Phrase("{} takes a host, such as user@board, not '{}'.", Option("ssh"), self.host)
            raise UsageError(cause, "Options go in ~/.ssh/config.")

    @property
    def _through(self) -> list[str]:
        return ["ssh", self.host] if self.host else ["adb", "shell"]

    def spelt(self, command: Sequence[str]) -> list[str]:
        return [*self._through, shlex.join(command)]

    def survey(self, programs: Sequence[str]) -> dict[str, Any]:
        if not shutil.which(tool := self._through[0]):
            raise MissingRequirement(
                f"There is no {tool} on the PATH.", f"Install {'OpenSSH' if self.host else 'platform-tools'}."
            )
        answer = self._ask("".join(f"echo {_NEXT}; {{ {fact}; }} 2>/dev/null; " for fact in _FACTS), programs)
        parts = [part.strip() for part in answer.decode(errors="replace").split(_NEXT)[1:]]
        if len(parts) != len(_FACTS):
            raise MissingRequirement(f"{' '.join(self._through)} gives no POSIX shell. It answered: {answer[-200:]!r}")
        name, system, arch, cores, load, cpuinfo, governors, missing = parts
        if missing:
            raise MissingRequirement(
                f"The board has no program {missing.splitlines()[0]} to run.", "Give its path on the board."
            )
        facts = machine.MachineFacts(
            machine=self.host or _serial() or name,
            hostname=name,
            os=system,
            arch=arch,
            cores=int(cores or 0) or None,
            load=float(load.split()[0]) if load else None,
        )
        return facts.with_cpu(cpuinfo, governors).env()

    def digests(self, files: Sequence[str]) -> dict[str, str]:
        return self._sums(_DIGESTS, files)

    def quick_digests(self, paths: Sequence[str]) -> dict[str, str]:
        return self._sums(_QUICK_DIGESTS, paths)

    def run(self, command: Sequence[str], scratch: str, meters: MeterLink) -> ProgramExit:
        with subprocess.Popen(self._script(_RUN, command), stdin=subprocess.PIPE, bufsize=0) as connection:
            assert connection.stdin is not None
            connection.stdin.write(b"\n")
            connection.wait()
        marks, signal = dict[bytes, bytes](), None
        for path in (Path(scratch, stream) for stream in STREAMS):  # old adb has one stream for both
            output = path.read_bytes()
            marks.update(_MARK.findall(output))
            signal = signal or next(filter(None, _SIGNAL.findall(output)), None)
            path.write_bytes(_MARK.sub(b"", _SIGNAL.sub(b"", output)))
        if b"ran" not in marks:
            raise StepFailed(f"the connection was lost ({self._through[0]} exited with status {connection.returncode})")
        status, *clocks = marks[b"ran"].decode().split(",")
        return ProgramExit(-int(signal) if signal else int(status), _elapsed(*clocks), _peak_bytes(marks))

    def output(self, command: Sequence[str]) -> str:
        return self._ask('"$@" 2>/dev/null; true', command).decode(errors="replace")

    def report_path(self, scratch: str) -> str:
        return f"{'/tmp' if self.host else '/data/local/tmp'}/{os.path.basename(scratch)}.json"

    def take_report(self, scratch: str) -> bytes:
        return self._ask('cat "$1" 2>/dev/null; rm -f "$1"', [self.report_path(scratch)])

    def _sums(self, script: str, paths: Sequence[str]) -> dict[str, str]:
        sums = re.findall(r"^-([0-9a-f]*)", self._ask(script, paths).decode(errors="replace"), re.MULTILINE)
        return {path: found for path, found in zip(paths, sums, strict=True) if found}

    def _script(self, script: str, arguments: Sequence[str]) -> list[str]:
        return [*self._through, "exec " + shlex.join(["sh", "-c", script, "sh", *arguments])]

    def _ask(self, script: str, arguments: Sequence[str]) -> bytes:
        remedy = f"Check that `{' '.join(self._through)} true` works without a password"
        try:
            done = subprocess.run(self._script(script, arguments), capture_output=True, timeout=_CONNECT_S)
        except subprocess.TimeoutExpired as error:
            raise MissingRequirement(f"The board did not answer within {_CONNECT_S} s.", f"{remedy}.") from error
        if done.returncode:
            raise MissingRequirement(
                f"The board cannot be reached: {done.stderr.decode(errors='replace').strip()}\n{remedy}."
            )
        return done.stdout


def _serial() -> str | None:
    done = subprocess.run(["adb", "get-serialno"], capture_output=True, text=True, timeout=_CONNECT_S)
    return os.environ.get("ANDROID_SERIAL") or (done.stdout.strip() if done.returncode == 0 else None)


def _peak_bytes(marks: Mapping[bytes, bytes]) -> int | None:
    """BusyBox's `time`, and GNU's 1.7, multiply by the KiB in a page: 4, 16 or 64."""
    held, told, peak = (int(marks.get(name, 0)) for name in (b"held", b"told", b"peak"))
    if not (held and told and peak):
        return None
    factor: int = 4 ** max(round(math.log(told / held, 4)), 0)
    return peak * 1024 // factor


def _elapsed(date_before: str, date_after: str, up_before: str, up_after: str) -> float | None:
    """`date` is fine, but may be set meanwhile, or print `%N` or nothing for its nanoseconds. The uptime is steady."""
    steady = round(float(up_after) - float(up_before), 2) if up_before else None
    if all(re.fullmatch(r"\d+\.\d{9}", date) for date in (date_before, date_after)):
        fine = (int(date_after.replace(".", "")) - int(date_before.replace(".", ""))) / 1e9
        if fine > 0 and (steady is None or abs(fine - steady) < 5 * _TICK_S):
            return fine
    return steady or None
