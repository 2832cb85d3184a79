"""A first look at new files, many at a time, which is all that most files of a project ever need."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from benchlake.errors import BenchlakeError
from benchlake.ingest import formats, unread
from benchlake.ingest.log import Log
from benchlake.ingest.options import Options
from benchlake.ingest.reader import Reader
from benchlake.ingest.refusals import Declined
from benchlake.ingest.sources.finding import InputFile
from benchlake.ingest.sources.parsing import Recipe

_AT_A_TIME = 250


class Opened(NamedTuple):
    """A file that is too long to be held in memory has no `reader` yet."""

    log: Log
    reader: Reader | None = None


# A text is the reason why no reader takes the file. None is a fault, which reading it in the usual way will report.
Preview = Opened | str | None


def previews(files: Sequence[InputFile], options: Options) -> Iterator[Preview]:
    """A file is recognised only when its turn comes, so that its reader can go on from there.

    Meanwhile another thread searches the next batch for marks.
    """
    batches = (list(_opened(files[n : n + _AT_A_TIME], options)) for n in range(0, len(files), _AT_A_TIME))
    with ThreadPoolExecutor(1) as thread:
        searches = ((batch, thread.submit(formats.shortlists, [f.log for f in batch if f])) for batch in batches)
        following = next(searches, None)
        while following:
            (batch, search), following = following, next(searches, None)
            shortlists = iter(search.result())
            for file in batch:
                yield _recognised(file, next(shortlists)) if file else None


def _opened(files: Sequence[InputFile], options: Options) -> Iterator[Opened | None]:
    """The files of a folder are opened alike. Each is read by a recipe of its own, which has its name's labels."""
    for _, neighbours in groupby(files, attrgetter("folder", "root", "top", "options")):
        recipe = None
        for file in neighbours:
            recipe = recipe or Recipe.of_call(file, file.options or options)
            try:
                yield Opened(recipe.open(file.path, file.top))
            except (OSError, BenchlakeError):
                yield None


def _recognised(file: Opened, asked: Sequence[Reader]) -> Preview:
    if not file.log.is_held:
        return file
    try:
        reader = formats.first_taker(file.log, asked)
        return file._replace(reader=reader) if reader else unread.reason(file.log)
    except Declined as declined:
        return declined.text
    except (OSError, BenchlakeError):
        return None
