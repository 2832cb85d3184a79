"""Labels that keep a tool's results apart, where the benchmark's name is the same: commit, file and place."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from benchlake.ingest import dates
from benchlake.ingest.log import Log
from benchlake.lake.labels import device_name, to_json
from benchlake.lake.records import Param, Run

PROCESS_MEMORY: Mapping[str, Param] = {"memory_domain": "process"}

_SHORT_HASH = 8
_HASH = re.compile(r"[0-9a-f]{7,64}")
_EXTENSION = re.compile(r"(?:\.[a-z][a-z_]*)?(?:\.gz)?$", re.IGNORECASE)
_REPEAT = re.compile(r"(?:^|[-_. ])(?:run|rep|repeat|trial|round)[-_ ]?\d+$", re.IGNORECASE)
_CAPTURED = "output"  # what `bench cmd` calls the output that it hands to a reader
# GitHub and GitLab give each job a machine with a new name, which would make every result a series of its own.
_HOSTED_RUNNER = re.compile(r"fv-az\d+-\d+|(?:runnervm|pkrvm)\w+|runner-.+-project-\d+-concurrent-.+")


@dataclass(frozen=True)
class Revision:
    """The commit that was measured. Tools write words such as `unversioned` where there is none."""

    id: str | None
    time: datetime | None = None
    message: str | None = None
    dirty: bool | None = None
    branch: str | None = None

    @property
    def known(self) -> bool:
        return bool(self.id and _HASH.fullmatch(self.id))

    @property
    def params(self) -> dict[str, Param]:
        """Series are told apart by their parameters, so two commits would pool if only `env` named them."""
        return {"commit": self.id[:_SHORT_HASH]} if self.id and self.known else {}

    @property
    def env(self) -> dict[str, Param]:
        facts = {
            "git_commit": self.id,
            "git_commit_time": self.time.replace(tzinfo=UTC).isoformat() if self.time else None,
            "git_subject": self.message and self.message.strip().partition("\n")[0].strip(),
            "git_dirty": self.dirty,
            "git_branch": self.branch,
        }
        return {name: fact for name, fact in facts.items() if fact is not None} if self.known else {}


def stem(name: str) -> str:
    return _EXTENSION.sub("", os.path.basename(name), count=1)


def saved_as(log: Log) -> dict[str, Param]:
    """The file's name, which is often all that tells `before.json` from `after.json`. `a_run2` is a repeat of `a`."""
    name = _REPEAT.sub("", stem(log.path))
    return {"saved_as": name} if name and log.name != _CAPTURED else {}


def host_name(name: object) -> str | None:
    return name if isinstance(name, str) and not _HOSTED_RUNNER.fullmatch(name) else None


def moment(written: object) -> datetime | None:
    """A date, or milliseconds since 1970, in UTC."""
    if not isinstance(written, int | float):
        return dates.in_utc(str(written))
    try:
        return datetime.fromtimestamp(written / 1000, UTC).replace(tzinfo=None)
    except (ValueError, OverflowError, OSError):
        return None


def with_device(run: Run) -> Run:
    """A parameter named `device` is the run's device."""
    params = dict(run.params)
    device = params.pop("device", None)
    return replace(run, device=device_name(device), params=params) if isinstance(device, str) else run


def occurrences(labels: Sequence[object]) -> Iterator[dict[str, Param]]:
    """A number for each of a file's results whose labels another has too. The file does not say how they differ."""
    totals, seen = Counter(labels), Counter[object]()
    for label in labels:
        seen[label] += 1
        yield {"occurrence": seen[label]} if totals[label] > 1 else {}


def numbered(runs: Sequence[Run]) -> Iterator[Run]:
    """The runs, with their `occurrences`."""
    numbers = occurrences([(run.model, run.device, to_json(run.params)) for run in runs])
    for run, number in zip(runs, numbers, strict=True):
        yield replace(run, params={**run.params, **number}) if number else run
