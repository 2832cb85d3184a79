"""The readers on offer, and which of them takes a file."""

import importlib
import math
import pkgutil
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from benchlake.errors import BenchlakeError, UsageError, unknown
from benchlake.ingest import outcome, unread
from benchlake.ingest import readers as package
from benchlake.ingest.log import Log, plain_name
from benchlake.ingest.reader import Reader
from benchlake.ingest.refusals import BadFile, Declined
from benchlake.lake.labels import storable
from benchlake.lake.records import Run
from benchlake.notices import Option, Phrase

NOT_A_LOG = outcome.NOT_A_LOG
_TOO_DEEP = "its JSON is nested past the limit of about 1,000 levels, which no log is"
_NEVER_LOGS = re.compile(
    r"\.(?:jpe?g|png|gif|bmp|webp|tiff?|svg|pdf|mp[34]|wav|avi|pyc?|pyi|ipynb|c|cc|cpp|cu|h|hpp|js|ts|css|java|rs|go"
    r"|o|a|so|dll|exe|whl|np[yz]|onnx|tflite|safetensors|gguf|engine|pb|h5)",
    re.IGNORECASE,
)


@cache
def readers() -> dict[str, Reader]:
    """By name, in the order in which they are asked."""
    found: list[Reader] = []
    for info in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        module = importlib.import_module(info.name)
        found += [module.READER] if hasattr(module, "READER") else getattr(module, "READERS", [])
    found.sort(key=lambda reader: (reader.last_resort, reader.name == "table", reader.name))
    return {reader.name: reader for reader in found}


def named(name: str) -> Reader:
    if name not in readers():
        raise UsageError(str(unknown("format", name, readers())))
    return readers()[name]


def may_be_log(path: str) -> bool:
    """False for pictures, code and models, which are most of a project's files and need not be opened.

    github-action-benchmark keeps its history in a script, `data.js`.
    """
    return not _NEVER_LOGS.fullmatch(path, path.rfind(".")) or plain_name(path) == "data.js"


def shortlists(logs: Sequence[Log]) -> list[list[Reader]]:
    """For each file the readers to ask: those that have no marks, and those with a mark that it shows, in any case.

    One search finds all marks in all files, in far less time than it takes to call each reader.
    """
    places = defaultdict(list)
    for place, reader in enumerate(ordered := list(readers().values())):
        for mark in reader.marks:
            places[mark.lower()].append(place)
    unmarked = {place for place, reader in enumerate(ordered) if not reader.marks}

    @cache
    def shortlist(shown: frozenset[str]) -> list[Reader]:
        return [ordered[place] for place in sorted(unmarked.union(*(places[mark.lower()] for mark in shown)))]

    found = _marks_in([_name_and_text(log) for log in logs], places)
    return [ordered if shown is None else shortlist(frozenset(shown)) for shown in found]


def _marks_in(texts: list[str | None], marks: Collection[str]) -> list[list[str] | None]:
    """JSON's keys are searched apart, since Polars takes twice as long for over 100 words as for fewer."""
    import polars as pl

    keys = {mark for mark in marks if mark.startswith('"')}
    groups = (pl.lit(list(group), pl.List(pl.String)) for group in (keys, {*marks} - keys))
    found = (pl.col("text").str.extract_many(group, ascii_case_insensitive=True, overlapping=True) for group in groups)
    frame = pl.DataFrame({"text": texts}, {"text": pl.String})
    return frame.select(pl.concat_list(found).list.unique()).to_series().to_list()


def _name_and_text(log: Log) -> str | None:
    """None unless all of the text is at hand, since some readers look far beyond the head."""
    with suppress(UnicodeError):
        if log.is_held:
            return storable(f"{log.name}\n{log.first_mib() if log.is_text else ''}")
    return None


def recognise(log: Log) -> Reader:
    """The file's reader, or `Declined`."""
    if reader := first_taker(log, readers().values()):
        return reader
    raise Declined(unread.reason(log))


def first_taker(log: Log, asked: Iterable[Reader]) -> Reader | None:
    """One that knows the format, but cannot read this file, raises `Declined`."""
    if log.hints.format:
        return named(log.hints.format)
    for reader in asked:
        try:
            if reader.recognise(log):
                return reader
        except (BenchlakeError, OSError):
            raise
        except RecursionError as error:
            raise Declined(_TOO_DEEP) from error
        except Exception:  # it has something of this format's look, but not the structure
            continue
    return None


def read_on(reader: Reader, log: Log, added: str) -> list[Run] | None:
    """As `read`, for whole lines that a file has gained. None if the whole file has to be read, as for any fault."""
    with suppress(BenchlakeError):
        if pieces := log.go_on(added):
            return list(read(replace(reader, read=lambda log: pieces), log))
    return None


def read(reader: Reader, log: Log) -> Iterator[Run]:
    """The file's runs, with the user's labels filled in. Whatever is wrong with the file ends as `BadFile`."""
    empty = True
    try:
        for run in reader.read(log):
            empty = False
            _check_finite(run)
            log.metrics.update(record.metric for records in (run.samples, run.summaries) for record in records)
            log.metrics.update(() if run.trials is None else ("mean_cost_s",))
            yield log.labels.fill(
                replace(run, device=log.folder_device) if log.folder_device and not run.device else run
            )
    except (BenchlakeError, OSError):
        raise
    except RecursionError as error:
        raise BadFile(_TOO_DEEP) from error
    except MemoryError as error:
        raise BadFile("there is not enough memory to read it. Split it") from error
    except Exception as error:  # so that readers need not check each step, and no file stops the others
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
        said = "it looks like {}, but does not hold what that format should ({}). Check that it is whole, or pass {}"
        raise BadFile(Phrase(said, reader.name, cause[:200], Option("as_", "FORMAT"))) from error
    if empty and log.problems:
        raise BadFile(f"no line could be read as {reader.name}; {log.problems[0]}")
    if empty and not reader.may_be_empty:
        raise BadFile(f"it looks like {reader.name}, but holds no measurement. Check that the run finished")


def _check_finite(run: Run) -> None:
    """A number that is finite in a log may overflow on its way to the stored unit."""
    series = [(s.metric, s.values) for s in run.samples] + [(r.metric, r.values) for r in run.readings]
    for metric, values in series + [(s.metric, [s.value]) for s in run.summaries]:
        if not math.isfinite(sum(values)):
            raise BadFile(f"one of its numbers is too large to be a {metric}. Mend or remove that line")
