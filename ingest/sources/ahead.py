"""Reading many small files in other processes, ahead of the one that decides what becomes of each.

A helper process changes nothing. Whatever it does not deliver is read in the usual way, which also reports any fault.
"""

from __future__ import annotations

import copyreg
import gc
import pickle
import random
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, cycle, repeat
from statistics import fmean
from subprocess import DEVNULL, PIPE, Popen

from benchlake.ingest import formats
from benchlake.ingest.options import Options
from benchlake.ingest.reader import Reader
from benchlake.ingest.sources.finding import InputFile
from benchlake.ingest.sources.parsing import FileReading, Recipe
from benchlake.ingest.sources.previews import Opened, Preview, previews
from benchlake.processes import start_module, usable_cores

FILES_PER_HELPER = 1_000  # fewer would not repay its start
_MOST_HELPERS = 4  # more would wait for the process that decides
_SAMPLED = 30
_WORK_IF_UNREAD = 0.2  # as a share of the work for a file that is read
_BATCH = 50
_PIPE_BYTES = 2**20

Ahead = FileReading | Preview


@contextmanager
def read_ahead(files: Sequence[InputFile], options: Options) -> Iterator[Iterator[Ahead]]:
    """For each file in turn its reading, if there is enough work for helpers, or else its preview."""
    count = _helpers_needed(files, options)
    if count < 2:
        yield previews(files, options)
        return
    batches = [files[start : start + _BATCH] for start in range(0, len(files), _BATCH)]
    with ExitStack() as stack:
        helpers = []
        with suppress(OSError):
            for place in range(count):
                helpers.append(stack.enter_context(_started(batches[place::count], options)))
                stack.callback(helpers[-1].kill)
        yield _results(helpers, batches) if len(helpers) == count else previews(files, options)


def _helpers_needed(files: Sequence[InputFile], options: Options) -> int:
    """A sample shows how many of the files need more than a first look, which in a project's folder is few."""
    most = min(usable_cores(), len(files) // FILES_PER_HELPER, _MOST_HELPERS)
    if most < 2:
        return 0
    sample = previews(random.Random(0).sample(files, min(len(files), _SAMPLED)), options)
    work = fmean(_WORK_IF_UNREAD if isinstance(preview, str) else 1 for preview in sample)
    return min(most, int(work * len(files) / FILES_PER_HELPER))


def _started(batches: Sequence[Sequence[InputFile]], options: Options) -> Popen[bytes]:
    with tempfile.TemporaryFile() as job:  # a pipe would make this process wait for the helper's start
        pickle.dump((batches, options), job)
        job.seek(0)
        return start_module(__name__, stdin=job, stdout=PIPE, stderr=DEVNULL, pipesize=_PIPE_BYTES)


def _results(helpers: Sequence[Popen[bytes]], batches: Sequence[Sequence[InputFile]]) -> Iterator[Ahead]:
    """The helpers take the batches in turn. A full pipe stops each one from running far ahead."""
    for batch, helper in zip(batches, cycle(helpers)):
        assert helper.stdout
        try:
            yield from pickle.load(helper.stdout)
        except (EOFError, pickle.UnpicklingError):  # it has died
            yield from repeat(None, len(batch))


def _read(file: InputFile, preview: Preview, options: Options) -> Ahead:
    """Only a file that is held in memory has a reader yet. Its checksum is then of the very bytes that were read."""
    if not (isinstance(preview, Opened) and preview.reader):
        return preview
    with suppress(Exception):
        reading = FileReading(preview.log, preview.reader, Recipe.of_call(file, file.options or options))
        preview.log.sequel = None
        return None if reading.rows.on_disk else reading
    return None


def _serve() -> None:
    gc.set_threshold(200_000)
    copyreg.pickle(Reader, lambda reader: (formats.named, (reader.name,)))
    batches, options = pickle.load(sys.stdin.buffer)
    in_turn = previews(list(chain(*batches)), options)
    for batch in batches:
        sys.stdout.buffer.write(pickle.dumps([_read(file, next(in_turn), options) for file in batch]))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
