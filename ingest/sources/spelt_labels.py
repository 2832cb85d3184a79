"""The labels that one file's or folder's name spells out, as `resnet50_bs8_fp16_run1` does."""

import re
from dataclasses import dataclass
from functools import lru_cache

from benchlake.file_words import SETTING, WORD, bare, setting_of, without
from benchlake.ingest.readers.table import roles
from benchlake.ingest.sources.folder_names import DEVICE_KINDS
from benchlake.ingest.spelling import normalised
from benchlake.lake.labels import param_value
from benchlake.lake.records import Param
from benchlake.metrics import TERMS

_ONLY_A_BATCH = re.compile(r"batch[-_ ]?\d", re.IGNORECASE)  # with nothing else, it may count batches of results
_SIZES = r"tiny|nano|mini|small|medium|large|x+l|instruct|(?:un)?cased|v\d+|[bl]\d+|\d+(?:\.\d+)?[bm]"
_SIZE = re.compile(rf"(?:(?:[-_](?:\d(?:\.\d)?[-_])?(?:{_SIZES})|(?<!\d)[-_](?:base|\d\d\d?))(?![^\W_]))*", re.I)
_NO_MODEL = re.compile(
    r"(?:ro|her|gil|hil|lam|nor)berto?(?!a)|(?:llama|whisper)[-_.]?(?:cpp|file|bench)", re.IGNORECASE
)
_OF_ANY_RESULTS = {*TERMS, "bench", "benchmark", "log", "data", "metrics", "times", "timings", "latencies", "ms", "us"}


@dataclass(frozen=True)
class Spelt:
    """`said` has the model, the device and the parameters, and `rest` the other words that tell something."""

    said: dict[str, Param]
    rest: str


@lru_cache(maxsize=1024)
def spelt(name: str) -> Spelt:
    """A label with two values, as in `fp16_vs_fp32`, says nothing."""
    found = [(*_setting(match), match.span()) for match in SETTING.finditer(name)]
    blanked = SETTING.sub(lambda match: "/" * len(match[0]), name)
    for word in WORD.finditer(blanked):
        if word[0].upper() in DEVICE_KINDS:
            found.append(("device", word[0].upper(), word.span()))
        elif _is_model(word) and (size := _SIZE.match(blanked, word.end())):
            found.append(("model", blanked[word.start() : size.end()], (word.start(), size.end())))
    keys, said = [key for key, _, _ in found], dict[str, Param]()
    if keys == ["batch_size"] and _ONLY_A_BATCH.search(name):
        found = []
    for key, value, (start, end) in sorted(found, key=lambda each: each[2], reverse=True):
        if keys.count(key) == 1:
            name = name[:start] + name[end:].lstrip(",")
            said = ({} if roles.ROUND.fullmatch(key) or roles.DATE.fullmatch(key) else {key: value}) | said
    rest = bare({name: name})[name]
    return Spelt(said, without({word for word in WORD.findall(rest) if word.lower() in _OF_ANY_RESULTS}, rest))


def _is_model(word: re.Match[str]) -> bool:
    return roles.rival(word[0]) == "model" and not _NO_MODEL.match(word.string, word.start())


def _setting(match: re.Match[str]) -> tuple[str, Param]:
    key, value = setting_of(match)
    return roles.parameter(key := normalised(key), tokens=False) or key, param_value(value)
