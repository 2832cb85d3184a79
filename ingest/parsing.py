"""One recognised file, turned into what the lake stores."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ingest import formats
from ingest.finding import Found
from ingest.known import Earlier, identity, machine
from ingest.log import Log
from ingest.options import Options
from ingest.outcome import Fate, Outcome
from ingest.reader import BadFile, Reader
from lake.labels import to_json
from lake.records import Run, Source

if TYPE_CHECKING:
    from lake.store import Entry


@dataclass(frozen=True)
class Parsed:
    """Two files have one `fingerprint` when they give the very same records."""

    entry: Entry
    outcome: Outcome
    fingerprint: str


def open_log(found: Found, options: Options, earlier: Earlier | None) -> Log:
    """The file, with the labels and hints of the last time that it was read under those given now."""
    labels, hints, direct = options.labels, options.hints, found.direct
    if earlier:
        direct = direct if labels.model or labels.device else earlier.details.get("direct", direct)
        labels, hints = labels.over(earlier.details.get("labels", {})), hints.over(earlier.details.get("hints", {}))
    return Log(found.path, labels, hints, direct=direct, growing=options.growing, top=options.uploads or "")


def parse(
    found: Found, log: Log, reader: Reader, stamp: tuple[str, int], options: Options, earlier: Earlier | None
) -> Parsed:
    """`stamp` is the file's SHA-256 and size, taken before reading, so that a file that grows is read again."""
    from lake.rows import Rows
    from lake.store import Entry

    facts = hashlib.sha256()
    rows = Rows(_fingerprinted(formats.read(reader, log), facts))
    if options.strict and log.skipped:
        raise BadFile(f"{log.problems[0]}. Mend it, or leave out --strict to skip bad lines")
    given = {"labels": log.labels.given(), "hints": log.hints.given(), "companions": log.companions}
    facts.update(to_json({**given, "sha256": stamp[0], "format": reader.name}).encode())
    details = {**given, "direct": log.direct, "held_back": log.held_back, "problems": log.problems}
    source = Source(
        path=identity(found.path, options),
        format=reader.name,
        experiment=log.labels.experiment or (earlier.experiment if earlier else found.experiment(log.label_folders)),
        kind="upload" if options.uploads else "file",
        machine=machine(options),
        sha256=stamp[0],
        bytes=stamp[1],
        skipped_lines=log.skipped,
        details={name: value for name, value in details.items() if value or name == "direct"}
        | {"fingerprint": facts.hexdigest()},
    )
    outcome = Outcome(
        found.path,
        Fate.READ,
        format=reader.name,
        runs=len(rows.runs),
        failed_runs=sum(row["status"] == "failed" for row in rows.runs),
        skipped_lines=log.skipped,
        problems=log.problems,
        messages=log.messages,
    )
    newly = _changed_labels(options, earlier) if earlier else []
    entry = Entry(source, rows, replaces=earlier.source_id if earlier else None, labelled=newly)
    return Parsed(entry, outcome, facts.hexdigest())


def _changed_labels(options: Options, earlier: Earlier) -> list[str]:
    """The labels that now say something new, and so win over an earlier `lake relabel`."""
    before, now = earlier.details.get("labels", {}), options.labels
    columns = [name for name, value in now.given().items() if name != "params" and before.get(name) != value]
    return columns + [f"params.{k}" for k, value in now.params.items() if before.get("params", {}).get(k) != value]


def _fingerprinted(runs: Iterable[Run], facts: hashlib._Hash) -> Iterator[Run]:
    """Note what a path can add to equal bytes: labels, the time, the metric and the step's number."""
    for run in runs:
        series = [(s.metric, s.iteration[:1] if isinstance(s.iteration, Sized) else s.iteration) for s in run.samples]
        facts.update(ascii((run.tool, run.model, run.device, run.host, run.params, run.started_at, series)).encode())
        yield run
