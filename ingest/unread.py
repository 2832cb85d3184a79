"""Why no reader took a file, and whether that is worth telling: code and configs are not, and a log with times is."""

import os
import re
from collections.abc import Callable
from functools import lru_cache
from itertools import islice

from benchlake.ingest import text
from benchlake.ingest.log import HEAD_BYTES, Log
from benchlake.ingest.outcome import EMPTY, NO_TEXT, NOT_A_LOG
from benchlake.metrics import SECONDS, TERMS
from benchlake.notices import Option, Phrase

_ARCHIVES, _OLD_WORKBOOKS = (".zip", ".tar", ".tgz", ".7z", ".xz", ".bz2", ".zst"), (".xls", ".ods")
_LOGS = (".log", ".out", ".txt", ".err", ".stdout", ".stderr", ".csv", ".tsv", ".dat", ".profile", ".prof")
_SAMPLED_BYTES = 2**17  # at each end

_OF_SPEED = r"bench(?!lake)|(?<![a-z])perf(?!ect|orm(?!ance))|timing|latenc|throughput"
_SPEED = re.compile(_OF_SPEED)
_RESULTS = re.compile(
    rf"{_OF_SPEED}|result|accurac|perplexit|measurement|experiment|profil(?:ing|er)"
    r"|(?<![a-z])(?:evals?|evaluations?|metrics|runs|sweeps?|times|speed|scaling)(?![a-z])"
)
_OF_TESTS = frozenset(("test", "tests", "testdata", "fixtures", "__tests__", "datasets"))
_OF_MANUALS = frozenset(("doc", "docs", "man"))
_MANUAL = re.compile(r"\.(?:txt|\d)$")
_OF_A_PACKAGE = re.compile(r"readme|change|licen[cs]e|news|history|notice|makefile|pkg-info|cmakelists|metadata")

# Each starts with a letter that the search can skip to, and only then looks behind it.
_FIGURE = re.compile(
    r"s(?<=[\d mµμunp/]s)(?:(?<=\d[mµμun]s)|(?<=\d [mµμun]s)|(?<=\.\d\ds)|(?<=\.\d\d\ds)|(?<=\d\d s)"
    r"|(?<=\d s)ec(?:ond)?s?|(?<=\d [fqt]ps)|(?<=[a-zB]/s)(?:ec)?)(?![\w/.-]\w)(?!\w)"
)
_AFTER_A_NUMBER = re.compile(r"(?<![\w.])\d[\d.,]* ?[^\W\d]*/?s[a-z]*$")
_UNIT_IN_A_HEADER = re.compile(r"\([mµμun]s\)[^\n]{0,200}\n(?:[-=+| ]+\n)?[^\n]{0,200}\d\.\d")
_SURE_TERMS = [word for word, term in TERMS.items() if term.weight > 1 or term.unit is SECONDS]
_NAMED_FIGURE = re.compile(r"[:=](?<![<>=!~]=)\s*\d+\.\d")
_QUANTITY_BEFORE = re.compile(rf"(?<![a-z])(?:{'|'.join(_SURE_TERMS)})(?![a-z])[^\d:=]{{0,25}}$", re.IGNORECASE)


def is_where_results_lie(path: str) -> bool:
    """Whether a file's name, or one of the two folders above it, speaks of results."""
    folder, _, name = path.lower().rpartition(os.sep)
    words, said = _telling_words(folder)
    return said or words.search(name) is not None


@lru_cache(maxsize=64)
def _telling_words(folder: str) -> tuple[re.Pattern[str], bool]:
    """The words that count here, and whether the folders have one. A test's `results` are what it expects."""
    parts = folder.split(os.sep)
    words = _RESULTS if _OF_TESTS.isdisjoint(parts[-5:]) else _SPEED
    return words, words.search("/".join(parts[-2:])) is not None


def reason(log: Log) -> str:
    if not log.head_bytes:
        return EMPTY
    if log.name.endswith(_ARCHIVES) and not _lies_among(log, _OF_TESTS):
        return "it is an archive. Unpack it, and ingest the folder"
    if log.name.endswith(_OLD_WORKBOOKS) and (log.named or is_where_results_lie(log.path)):
        return "it is a workbook of a kind that is not read. Save it as XLSX or CSV"
    if not log.is_text or "\0" in log.head:
        is_plain = log.name.endswith(_LOGS[:-3]) and not _lies_among(log, _OF_TESTS)
        return text.not_text(log.hints.encoding) if log.named or is_plain else NO_TEXT
    if _may_be_a_log(log) and not _is_a_manual(log) and (line := _measured_line(log)):
        cause = "{}. It has measurements, such as '{}': save them as a table, or name its format with {}"
        return Phrase(cause, NOT_A_LOG, line, Option("as_"))
    return NOT_A_LOG


def _lies_among(log: Log, folders: frozenset[str]) -> bool:
    """Whether it is part of a project's tests or manual, and nothing points to it."""
    inside = not folders.isdisjoint(log.path.lower().split(os.sep)[-6:-1])
    return inside and not log.direct and not is_where_results_lie(log.path)


def _is_a_manual(log: Log) -> bool:
    return _MANUAL.search(log.name) is not None and _lies_among(log, _OF_MANUALS)


def _may_be_a_log(log: Log) -> bool:
    """By its name, which may end in a job's number or in nothing. Manuals, licences and scripts quote times too."""
    stem, extension = os.path.splitext(log.name)
    if _OF_A_PACKAGE.match(stem):
        return False
    if extension in (".yaml", ".yml", ".json", ".md"):
        return re.search("bench|result", stem) is not None and is_where_results_lie(log.path)
    return (extension in _LOGS or not extension[1:].isalpha()) and not log.head.startswith("#!")


def _measured_line(log: Log) -> str | None:
    sample = log.head + log.beyond_head(_SAMPLED_BYTES, last=False)
    if 4 * len(sample) > _SAMPLED_BYTES and os.path.getsize(log.path) > HEAD_BYTES + _SAMPLED_BYTES:
        sample += log.beyond_head(_SAMPLED_BYTES, last=True)
    place = _first(sample, _FIGURE, _AFTER_A_NUMBER, re.Match.end)
    if place is None and "." in sample:
        headed = _UNIT_IN_A_HEADER.search(sample)
        place = headed.start() if headed else _first(sample, _NAMED_FIGURE, _QUANTITY_BEFORE, re.Match.start)
    if place is None:
        return None
    start = max(sample.rfind("\n", 0, place) + 1, place - 50)
    return " ".join(sample[start : start + 80].partition("\n")[0].split())


def _first(
    sample: str, cheap: re.Pattern[str], before: re.Pattern[str], edge: Callable[[re.Match[str]], int]
) -> int | None:
    """The first place that `cheap` finds and that has `before` just before it."""
    places = map(edge, islice(cheap.finditer(sample), 1000))
    return next((place for place in places if before.search(sample, max(0, place - 40), place)), None)
