"""What a `bench` command asks for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchlake.bench.job import Job
from benchlake.cli.options import Format


@dataclass(frozen=True)
class BenchRequest:
    """Commands return it and do not measure, so that a plan can parse them all first."""

    jobs: Sequence[Job]
    lake: Path
    dry_run: bool
    format: Format
