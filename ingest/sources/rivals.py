"""Files of one folder that hold the same results, and which of them gives way."""

import fnmatch
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Generic, TypeVar

from benchlake.ingest import formats
from benchlake.ingest.log import plain_name
from benchlake.ingest.reader import Rival
from benchlake.ingest.sources.index import StoredSource

T = TypeVar("T")


class NameIndex(Generic[T]):
    """Items to be looked up by the format and the name of their file."""

    def __init__(self) -> None:
        self._items: dict[str, dict[str, list[T]]] = defaultdict(lambda: defaultdict(list))

    def add(self, format: str, name: str, item: T) -> None:
        self._items[format][name].append(item)

    def matching(self, rivals: Iterable[Rival]) -> Iterator[T]:
        for rival in rivals:
            by_name = self._items[rival.format]
            # Most rivals are one exact name, and a folder may hold thousands.
            is_glob = any(sign in rival.name for sign in "*?[")
            for name in fnmatch.filter(by_name, rival.name) if is_glob else [rival.name]:
                yield from by_name.get(name, ())


class Neighbours:
    """The files of one folder whose results the lake has, is about to have, or has had removed."""

    def __init__(self, stored: Sequence[StoredSource]) -> None:
        self._stored = stored

    def add(self, format: str, path: str) -> None:
        self._present.add(format, plain_name(path), path)

    def winner(self, path: str, rivals: Iterable[Rival]) -> str | None:
        """The name of a file that this one gives way to."""
        return next((os.path.basename(other) for other in self._present.matching(rivals) if other != path), None)

    def repeated_by(self, format: str, path: str) -> list[str]:
        """The names of the files in the lake that would have given way to this one, had it come first."""
        return [
            os.path.basename(other)
            for other, rival in self._yielding.get(format, ())
            if other != path and fnmatch.fnmatchcase(plain_name(path), rival.name)
        ]

    @cached_property
    def _present(self) -> NameIndex[str]:
        index: NameIndex[str] = NameIndex()
        for source in self._stored:
            index.add(source.format, plain_name(source.location.path), source.location.path)
        return index

    @cached_property
    def _yielding(self) -> dict[str, list[tuple[str, Rival]]]:
        found = defaultdict(list)
        for source in self._stored:
            if not source.removed and (reader := formats.readers().get(source.format)):
                for rival in reader.gives_way_to(plain_name(source.location.path)):
                    found[rival.format].append((source.location.path, rival))
        return found
