"""The process that commits recordings. It reads messages until its pipe closes, which is how it learns of a kill."""

import os
import pickle
import sys
from array import array
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from benchlake.api.recording.messages import NEXT_ROUND, Begin, Commit, End, Logged, Message, Reply
from benchlake.errors import BenchlakeError
from benchlake.lake.change import change
from benchlake.lake.labels import storable
from benchlake.lake.records import Run, Samples, Source
from benchlake.lake.rows import Rows
from benchlake.lake.schema import SOURCE_TABLES
from benchlake.lake.store import Entry, store

_KILLED = "The process ended before the run did, as when it is killed or runs out of memory."


class Recording:
    """One run's values since the last commit."""

    def __init__(self, begin: Begin) -> None:
        self.begin = begin
        self.path = storable(f"record://{begin.run.host}/{begin.experiment}/{begin.token}")
        self.source_id: int | None = None
        self.end: End | None = None
        self.samples: list[Samples] = []
        self._round = 0
        self._counts: Counter[str] = Counter()  # of this round's values, by metric

    @property
    def is_due(self) -> bool:
        return bool(self.samples or self.source_id is None or self.end)

    def add(self, cells: list[Any]) -> None:
        series: dict[str, tuple[array[float], array[float]]] = {}
        zero = self.begin.clock
        for name, value, at in zip(cells[::3], cells[1::3], cells[2::3], strict=True):
            if name is NEXT_ROUND:
                self._keep(series)
                # A round with no values is none, so the call may stand at the top of a loop or at its bottom.
                self._round += bool(self._counts)
                series, self._counts = {}, Counter()
                continue
            values, times = series.get(name) or series.setdefault(name, (array("d"), array("d")))
            values.append(value)
            times.append(at - zero)
        self._keep(series)

    def values(self, source_id: int | None) -> Entry:
        return self._entry(replace(self.begin.run, samples=self.samples), source_id)

    def failure(self, source_id: int) -> Entry:
        """Stored after the values and apart from them, since a reader's failed run loses its own."""
        assert self.end
        return self._entry(replace(self.begin.run, error=self.end.error), source_id)

    def _keep(self, series: dict[str, tuple["array[float]", "array[float]"]]) -> None:
        for name, (values, times) in series.items():
            first = self._counts[name]
            self.samples.append(Samples(name, values, self._round, range(first, first + len(values)), times))
            self._counts[name] += len(values)

    def _entry(self, run: Run, extends: int | None) -> Entry:
        source = Source(self.path, "record", self.begin.experiment, "capture", run.env["machine"])
        rows = Rows([replace(run, key="recorded")])
        if not self.end:  # if the machine stops, nobody is left to say so
            rows.runs[0]["status"] = "unfinished"
        return Entry(source, rows, extends=extends, writer=self.begin.token)


def serve(folder: Path, messages: BinaryIO, replies: BinaryIO) -> None:
    recordings: dict[str, Recording] = {}
    for message in _read(messages):
        match message:
            case Begin():
                recordings[message.token] = Recording(message)
            case Logged():
                recordings[message.token].add(message.cells)
            case End():
                recordings[message.token].end = message
            case Commit():
                try:
                    replies.write(pickle.dumps(Reply(_commit(folder, recordings))))
                except OSError:  # the user's process is gone
                    break
    for token, recording in recordings.items():
        recording.end = recording.end or End(token, _KILLED)
    if error := _commit(folder, recordings):
        sys.exit(f"benchlake could not store the last values of a recording. {error}")


def _read(messages: BinaryIO) -> Iterator[Message]:
    try:
        while True:
            yield pickle.load(messages)
    except (EOFError, pickle.UnpicklingError):  # a kill may cut the last message short
        return


def _commit(folder: Path, recordings: dict[str, Recording]) -> BenchlakeError | None:
    """After an error the values stay, for the next try. A run that could not even start is dropped."""
    due = [recording for recording in recordings.values() if recording.is_due]
    try:
        source_ids = _store(folder, due) if due else []
    except BenchlakeError as error:
        for token in [token for token, recording in recordings.items() if recording.source_id is None]:
            del recordings[token]
        return error
    for recording, source_id in zip(due, source_ids, strict=True):
        recording.source_id, recording.samples = source_id, []
    for token in [token for token, recording in recordings.items() if recording.end]:
        del recordings[token]
    return None


def _store(folder: Path, due: list[Recording]) -> list[int]:
    with change(folder) as lake:
        # In a lake that was deleted or restored meanwhile, a remembered id may be that of another source.
        remembered = [recording.source_id for recording in due if recording.source_id]
        rows = [row for table in SOURCE_TABLES for row in lake.rows(table, "source_id", remembered)]
        by_path = {row["path"]: row["source_id"] for row in rows}
        source_ids = store(lake, [recording.values(by_path.get(recording.path)) for recording in due])
        ended = zip(due, source_ids, strict=True)
        if failures := [recording.failure(i) for recording, i in ended if recording.end and recording.end.error]:
            store(lake, failures)
    return source_ids


if __name__ == "__main__":
    # Whatever a library prints must not land among the replies.
    with open(os.dup(1), "wb", buffering=0) as pipe:
        os.dup2(2, 1)
        serve(Path(sys.argv[1]), sys.stdin.buffer, pipe)
