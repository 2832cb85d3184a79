"""Reports on whole processes, of which a log may hold many."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from benchlake.lake.records import Readings, Run, Samples


@dataclass(frozen=True)
class Process:
    """One start of a command, with a value for each metric."""

    command: str | None
    values: Mapping[str, float] = field(default_factory=dict)
    error: str | None = None
    started_at: datetime | None = None
    readings: Sequence[Readings] = ()


def as_rounds(labels: Run, processes: Iterable[Process]) -> Iterator[Run]:
    """A run for each command, with a round for each of its processes, and a failed run for each that failed."""
    by_command: dict[str | None, list[Process]] = defaultdict(list)
    for process in processes:
        by_command[process.command].append(process)
    for command, own in by_command.items():
        run = replace(labels, model=command, started_at=own[0].started_at)
        rounds: dict[str, dict[int, float]] = defaultdict(dict)
        for place, process in enumerate(own):
            if process.error:
                yield replace(run, error=process.error, key=f"{command} failure {place}")
            for metric, value in () if process.error else process.values.items():
                rounds[metric][place] = value
        if rounds:
            samples = [Samples(metric, list(values.values()), list(values)) for metric, values in rounds.items()]
            yield replace(run, samples=samples, readings=own[0].readings if len(own) == 1 else (), key=str(command))
