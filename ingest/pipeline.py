"""`ingest`: files and folders into a lake, once or for as long as they grow."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from benchlake.ingest import formats
from benchlake.ingest.options import Options
from benchlake.ingest.outcome import Outcome
from benchlake.ingest.sources.call import Progress
from benchlake.ingest.sources.finding import InputFile, find
from benchlake.ingest.sources.following import Follower
from benchlake.ingest.sources.job import ingest_files

WATCH_PAUSE_S = 1.0
_REST_PER_WORK = 3  # a watcher shares its machine with what is being measured


def ingest(
    folder: Path,
    paths: Iterable[str | os.PathLike[str]],
    options: Options = Options(),  # noqa: B008 - frozen
    progress: Progress = lambda done, total: None,
) -> list[Outcome]:
    """Read files and folders into the lake at `folder`. One bad file never stops the others."""
    check(options)
    files, others = find(paths)
    return others + ingest_files(folder, files, options, progress)


def check(options: Options) -> None:
    """Raise `UsageError` for options that are wrong whatever the files."""
    options.check()
    if options.hints.format:
        formats.named(options.hints.format)


class Watcher:
    """Follows files and folders. `latest` has each file's last outcome."""

    def __init__(self, folder: Path, paths: Sequence[str | os.PathLike[str]], options: Options) -> None:
        check(options)
        self.latest: dict[str, Outcome] = {}
        self._folder, self._paths, self._options = folder, paths, replace(options, growing=True)
        self._follower = Follower(folder)
        self._seen: dict[str, tuple[int, ...]] = {}

    def follow(self) -> Iterator[list[Outcome]]:
        """The news of each look, without end."""
        while True:
            start = time.process_time()
            yield self.look()
            time.sleep(max(WATCH_PAUSE_S, (time.process_time() - start) * _REST_PER_WORK))

    def look(self) -> list[Outcome]:
        """Read what has been written since the last look, and return the outcomes that are news."""
        files, others = find(self._paths)
        due = [file for file in files if self._is_due(file)]
        followed = self._follower.read_on(due)
        due = [file for file in due if file.path not in followed]
        outcomes = others + list(followed.values())
        outcomes += ingest_files(self._folder, due, self._options, follower=self._follower) if due else []
        before, present = self.latest, {file.path for file in files}
        self.latest = {path: o for path, o in before.items() if path in present} | {o.path: o for o in outcomes}
        self._seen = {path: facts for path, facts in self._seen.items() if path in present}
        self._follower.keep_only(present)
        return [news for outcome in outcomes if (news := outcome.since(before.get(outcome.path)))]

    def _is_due(self, file: InputFile) -> bool:
        """Whether the file, or one that was opened beside it, has been touched. That takes no reading."""
        beside = self.latest[file.path].companions if file.path in self.latest else ()
        facts = _touched(file.path) + tuple(n for name in beside for n in _touched(os.path.join(file.folder, name)))
        changed, self._seen[file.path] = self._seen.get(file.path) != facts, facts
        return changed


def _touched(path: str) -> tuple[int, ...]:
    try:
        facts = os.stat(path)
    except OSError:
        return (0,)
    return facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns, facts.st_ino
