"""One recognised file, turned into what the lake stores."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from benchlake.ingest import formats
from benchlake.ingest.log import Log, Stamp
from benchlake.ingest.options import Options
from benchlake.ingest.outcome import Fate, Outcome
from benchlake.ingest.reader import BadFile, Reader
from benchlake.ingest.sources.finding import MACHINE, Found
from benchlake.ingest.sources.known import Details, Earlier
from benchlake.lake.labels import to_json
from benchlake.lake.records import Run, Source
from benchlake.lake.rows import Rows
from benchlake.lake.store import Entry


@dataclass(slots=True)
class Candidate:
    """A file to read. Its `stamp` is taken before reading, so that one that grows meanwhile is read again."""

    found: Found
    log: Log
    reader: Reader
    stamp: Stamp
    earlier: Earlier | None


@dataclass(slots=True)
class Parsed:
    """Two files have one `fingerprint` when they give the very same records."""

    found: Found
    stamp: Stamp
    entry: Entry
    fingerprint: str


def open_log(found: Found, options: Options, earlier: Earlier | None) -> Log:
    """The file, with the labels and hints of the last time that it was read under those given now."""
    labels, hints, direct = options.labels, options.hints, found.direct
    if earlier:
        direct = direct if labels.model or labels.device else earlier.details.direct
        labels = labels.over(earlier.details.labels)
        if not (options.replace and hints.given()):
            hints = (hints if found.named or options.replace else hints.for_tables()).over(earlier.details.hints)
    return Log(found.path, labels, hints, direct=direct, growing=options.growing, top=found.top, named=found.named)


def parse(candidate: Candidate, options: Options) -> tuple[Parsed, Outcome]:
    found, log, reader, earlier = candidate.found, candidate.log, candidate.reader, candidate.earlier
    sha256, size = candidate.stamp
    facts = hashlib.sha256(f"{sha256} {reader.name}".encode())
    rows = Rows(_fingerprinted(formats.read(reader, log), facts))
    if options.strict and log.skipped:
        raise BadFile(f"{log.problems[0]}. Mend it, or leave out --strict to skip bad lines")
    labels, hints = log.labels.given(), log.hints.given()
    for given in (labels, hints and log.hints.for_tables().given(), log.companions):
        facts.update(to_json(given).encode())
    details = Details(facts.hexdigest(), log.direct, log.held_back, labels, hints, log.companions, log.problems)
    source = Source(
        path=found.name,
        format=reader.name,
        experiment=log.labels.experiment or (earlier.experiment if earlier else found.experiment(log.label_folders)),
        kind="upload" if found.top else "file",
        machine=None if found.top else MACHINE,
        sha256=sha256,
        bytes=size,
        skipped_lines=log.skipped,
        details=details.as_mapping(),
    )
    outcome = Outcome(
        found.name,
        Fate.READ,
        named=found.named,
        format=reader.name,
        runs=len(rows.runs),
        failed_runs=[row["status"] for row in rows.runs].count("failed"),
        skipped_lines=log.skipped,
        problems=log.problems,
        messages=log.messages,
        companions=tuple(log.companions),
        decisions=log.decisions,
        metrics=log.metrics,
    )
    return Parsed(
        found, candidate.stamp, in_place_of(earlier, Entry(source, rows), options), details.fingerprint
    ), outcome


def in_place_of(earlier: Earlier | None, entry: Entry, options: Options) -> Entry:
    """Labels that now say something new win over an earlier `lake relabel`."""
    if earlier is None:
        return entry if entry.replaces is None else Entry(entry.source, entry.rows)
    before, now = earlier.details.labels, options.labels
    columns = [name for name, value in now.given().items() if name != "params" and before.get(name) != value]
    params = [f"params.{name}" for name, value in now.params.items() if before.get("params", {}).get(name) != value]
    return replace(entry, replaces=earlier.source_id, labelled=columns + params, afresh=options.replace)


def _fingerprinted(runs: Iterable[Run], facts: hashlib._Hash) -> Iterator[Run]:
    """Note what a path can add to equal bytes: labels, the time, the metric and the step's number."""
    for run in runs:
        series = [(s.metric, _first(s.round), _first(s.iteration)) for s in run.samples]
        facts.update(ascii((run.tool, run.model, run.device, run.host, run.params, run.started_at, series)).encode())
        yield run


def _first(numbers: Iterable[int] | int | None) -> int | None:
    return numbers if numbers is None or isinstance(numbers, int) else next(iter(numbers), None)
