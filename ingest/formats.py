"""The readers on offer, and which of them takes a file."""

import importlib
import pkgutil
from collections.abc import Iterator
from functools import cache

from ingest import readers as package
from ingest import text
from ingest.log import Log
from ingest.reader import BadFile, Declined, Reader
from lake.errors import UsageError, unknown
from lake.records import Run

NOT_A_LOG = "no reader knows it. `benchlake formats` lists what can be read"
# What a reader raises when a file has the look of its format but not the structure. Readers need not check each step.
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError)


@cache
def readers() -> dict[str, Reader]:
    """By name, in the order in which they are asked."""
    found: list[Reader] = []
    for info in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        module = importlib.import_module(info.name)
        found += [module.READER] if hasattr(module, "READER") else getattr(module, "READERS", [])
    return {reader.name: reader for reader in sorted(found, key=lambda reader: (reader.last_resort, reader.name))}


def named(name: str) -> Reader:
    if name not in readers():
        raise UsageError(str(unknown("format", name, readers())))
    return readers()[name]


def recognise(log: Log) -> Reader:
    """The file's reader, or `Declined`."""
    if log.hints.format:
        return named(log.hints.format)
    for reader in readers().values():
        try:
            if reader.recognise(log):
                return reader
        except (*_MALFORMED, RecursionError):
            continue
    if not log.head_bytes:
        raise Declined("it is empty")
    raise Declined(NOT_A_LOG if log.is_text and "\0" not in log.head else text.not_text(log.hints.encoding))


def read(reader: Reader, log: Log) -> Iterator[Run]:
    """The file's runs, with the user's labels filled in. Whatever is wrong with the file ends as `BadFile`."""
    empty = True
    try:
        for run in reader.read(log):
            empty = False
            yield log.labels.fill(run)
    except RecursionError as error:
        raise BadFile("its JSON is nested past the limit of about 1,000 levels, which no log is") from error
    except _MALFORMED as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
        raise BadFile(
            f"it looks like {reader.name}, but does not hold what that format should ({cause[:200]}). "
            "Check that it is whole, or name its format with --as"
        ) from error
    if empty and log.problems:
        raise BadFile(f"no line could be read as {reader.name}; {log.problems[0]}")
    if empty and not reader.may_be_empty:
        raise BadFile(f"it looks like {reader.name}, but holds no measurement. Check that the run finished")
