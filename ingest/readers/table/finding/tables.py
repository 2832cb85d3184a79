"""A table as it was found."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from benchlake.ingest.columnar import Block

MAX_COLUMNS = 2_000
BLOCK_CELLS = 1_000_000


@dataclass(slots=True)
class Table:
    """Some rows of a table. A long one comes in several of these, which share its `number`.

    `line` is its header's. `title` is what tells it from the file's other tables. `above` is the text that may say
    what it holds, the nearest first. `delimiter` is None where numbers are stored as such. A `nested` one was not
    written as rows, but as JSON's keys, like a config. `further` goes on from here, with lines that the log has
    gained since it ended.
    """

    number: int
    line: int
    block: Block
    delimiter: str | None = None
    title: str = ""
    above: tuple[str, ...] = ()
    nested: bool = False
    further: "Callable[[], Iterator[Table]] | None" = None
