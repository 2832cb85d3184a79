"""What a reader is."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from benchlake.ingest.log import Log
from benchlake.lake.records import Run


@dataclass(frozen=True)
class Rival:
    """A fuller file of the same folder that may hold the same runs: its format, and a glob for its lower-case name.

    The values must agree in any case. Under another name, or other labels, more of them must. `is_part` says that a
    run here has only one of the values of the run there.
    """

    format: str
    name: str = "*"
    is_part: bool = False


@dataclass(frozen=True)
class Reader:
    """One format.

    `recognise` may see every file of a folder, so it looks at `log.head` and `log.name` and stays cheap. With `marks`
    it is spared most: those are ASCII words, one of which is in the name or text of any file that it takes or declines.

    `recognise` and `read` may raise `Declined` or `BadFile`. `gives_way_to` maps a file's `log.name` to the files that
    may be stored in its place. A `last_resort` is asked after all others. A file that yields no run has failed,
    unless its format `may_be_empty`.
    """

    name: str
    description: str
    recognise: Callable[[Log], bool]
    read: Callable[[Log], Iterable[Run]]
    gives_way_to: Callable[[str], Sequence[Rival]] = lambda name: ()
    last_resort: bool = False
    may_be_empty: bool = False
    marks: Sequence[str] = ()
