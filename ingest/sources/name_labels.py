"""The labels that one file's or folder's name spells out, as `resnet50_a100_bs8_run1` does.

Only settings, hardware, tools and variants are taken out of it, because `wide_resnet50_2` is not `resnet50`.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from types import MappingProxyType

from benchlake.file_words import SETTING, WORD, bare, setting_of, tidy, timeless, without
from benchlake.ingest.readers.table import roles
from benchlake.ingest.sources.folder_names import DEVICE_KINDS
from benchlake.ingest.spelling import normalised
from benchlake.lake.labels import device_name, param_value
from benchlake.lake.records import Param
from benchlake.metrics import TERMS

_KIND_OF_DEVICE = re.compile(rf"(?<![^\W_])(?:{'|'.join(DEVICE_KINDS)})(?![^\W_])", re.IGNORECASE)
_OF_ANY_RESULTS = {*TERMS, "bench", "benchmark", "benchmarks", "perf", "eval", "log", "logs", "data", "ms", "us"}
_PART_OF_A_MODEL = roles.words("base nano pruned quantized flash custom pixel arm metal python rust java")
_NO_NAME_ALONE = re.compile(
    r"(?<![^\W_])(?:base|dense|sparse|pruned|distilled|quantized|tuned|inference|final|test|sweep|flash|custom"
    r"|[a-z]{1,2}\d+)(?![^\W_])",
    re.IGNORECASE,
)
_LONGEST_TERM = 2  # words, as in `jetson_orin`
_OF_A_JOB = re.compile(r"main|master|\d{5,}|v?\d+\.\d+\.\d+|t4", re.IGNORECASE)  # a T4 may be four threads
_VERSION = re.compile(r"\d+\.[\d.]+$")
_SIZE = re.compile(
    r"tiny|nano|mini|small|medium|base|large|huge|x+l|instruct|chat|(?:un)?cased|[bhlmsvx]?[\d.]*[bkm]?|t",
    re.IGNORECASE,
)
_NO_MODEL = re.compile(r"(?:ro|her|gil|hil|lam|nor)berto?|(?:llama|whisper)(?:cpp|file|bench)", re.IGNORECASE)


@dataclass(frozen=True)
class NameLabels:
    """`said` has its settings and its kind of device. `parts` are its other words, as those part them."""

    said: dict[str, Param]
    parts: tuple[str, ...] = ()

    @property
    def rest(self) -> str:
        return "_".join(self.parts)

    @property
    def is_known_model(self) -> bool:
        """A well-known family, and then only its version and size. A last digit may count repeats, as in `bert_1`."""
        family, *sizes = WORD.findall(self.rest) or [""]
        if len(self.parts) != 1 or roles.rival(family) != "model" or _NO_MODEL.fullmatch(family):
            return False
        if not all(map(_SIZE.fullmatch, sizes)) or "device" in map(_kind, sizes):
            return False
        return not (sizes and sizes[-1].isdigit() and len(sizes[-1]) == 1)

    def sorted_out(self, learnt: Mapping[str, str] = MappingProxyType({})) -> tuple[dict[str, Param], str]:
        """With the model, which is one of its parts, and the hardware. Apart from those, its tools and variants.

        `learnt` has the kinds of more words.
        """
        subjects, hardware, others = list[str](), list[str](), list[str]()
        for part in self.parts:
            kinds = {word: _kind(word) or learnt.get(word) for word in WORD.findall(part)}
            subjects.append(without({word for word, kind in kinds.items() if kind}, part))
            hardware += [word for word, kind in kinds.items() if kind == "device" and "device" not in self.said]
            others += [word for word, kind in kinds.items() if kind and word not in hardware]
        named = [own for own in subjects if any(map(str.isalpha, _NO_NAME_ALONE.sub("", timeless(own))))]
        model = max(named, key=lambda own: roles.rival(own) == "model", default="")
        others += [own for own in subjects if own is not model]
        found = {"model": model, "device": hardware and device_name("_".join(hardware))}
        return {key: value for key, value in found.items() if value} | self.said, tidy("_".join(others))


def learnt_kinds(names: Iterable[NameLabels]) -> dict[str, str]:
    """A word is of the kind of a known one whose place it takes: `net_rk3588` has a device beside `net_rpi5`."""
    rows = {tuple(WORD.findall(name.rest)): name for name in names}
    places = {
        (words[:start], words[end:]): kind
        for words in rows
        for start, end in _stretches(words)
        if len(kinds := set(map(_kind, words[start:end]))) == 1 and (kind := kinds.pop())
    }
    if any(name.is_known_model for name in rows.values()):  # beside those, a whole name is a model
        places.pop(((), ()), None)
    learnt = dict[str, str]()
    for words, name in rows.items():
        own = set(map(_kind, words))
        for start, end in () if name.is_known_model else _stretches(words):
            if (kind := places.get((words[:start], words[end:]))) and kind not in own:
                is_variant = any(word.isalpha() and _NO_NAME_ALONE.match(word) for word in words[start:end])
                learnt |= dict.fromkeys(words[start:end], "variant" if is_variant else kind)
    return {word: kind for word, kind in learnt.items() if roles.rival(word) != "model"}


def _stretches(words: Sequence[str]) -> Iterator[tuple[int, int]]:
    return ((start, end) for start, end in combinations(range(len(words) + 1), 2) if end - start <= _LONGEST_TERM)


@lru_cache(maxsize=4096)
def _kind(word: str) -> str | None:
    """None for a word of a model's name."""
    if _OF_A_JOB.fullmatch(word):
        return "variant"
    kind = roles.rival(word) or roles.rival(_VERSION.sub("", word))
    return None if kind == "model" or word.lower() in _PART_OF_A_MODEL else kind


@lru_cache(maxsize=1024)
def name_labels(name: str) -> NameLabels:
    """A label with two values, as in `fp16_vs_fp32`, says nothing."""
    found = [(*_setting(match), match) for match in SETTING.finditer(name)]
    blanked = SETTING.sub(lambda match: "/" * len(match[0]), name)
    found += [("device", match[0].upper(), match) for match in _KIND_OF_DEVICE.finditer(blanked)]
    keys, said = [key for key, _, _ in found], dict[str, Param]()
    for key, value, match in sorted(found, key=lambda each: -each[2].start()):
        if keys.count(key) == 1:
            name = f"{name[: match.start()]}/{name[match.end() :].lstrip(',')}"
            said = ({} if roles.ROUND.fullmatch(key) or roles.DATE.fullmatch(key) else {key: value}) | said
    rest = bare({name: name})[name]
    rest = without({word for word in WORD.findall(rest) if word.lower() in _OF_ANY_RESULTS}, rest)
    return NameLabels(said, tuple(filter(None, rest.split("/"))))


def _setting(match: re.Match[str]) -> tuple[str, Param]:
    key, value = setting_of(match)
    return roles.parameter(key := normalised(key), tokens=False) or key, param_value(value)
