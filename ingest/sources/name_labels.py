"""The labels that one file's or folder's name spells out, as `resnet50_a100_bs8_run1` does.

No name is cut to find a model in it, because `resnet50_pruned` and `wide_resnet50_2` are not `resnet50`.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

from benchlake.file_words import SETTING, WORD, bare, setting_of, tidy, timeless, without
from benchlake.ingest.readers.table import roles
from benchlake.ingest.sources.folder_names import DEVICE_KINDS
from benchlake.ingest.spelling import normalised
from benchlake.lake.labels import device_name, param_value
from benchlake.lake.records import Param
from benchlake.metrics import TERMS

_KIND_OF_DEVICE = re.compile(rf"(?<![^\W_])(?:{'|'.join(DEVICE_KINDS)})(?![^\W_])", re.IGNORECASE)
_OF_ANY_RESULTS = {*TERMS, "bench", "benchmark", "benchmarks", "perf", "eval", "log", "logs", "data", "ms", "us"}
_PART_OF_A_MODEL = roles.words("base nano pruned quantized flash custom pixel triton arm metal python rust java")
_NO_NAME_ALONE = roles.words(
    "base dense sparse pruned distilled quantized tuned inference final test sweep flash custom"
)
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
        return all(map(_SIZE.fullmatch, sizes)) and not (sizes and sizes[-1].isdigit() and len(sizes[-1]) == 1)

    def sorted_out(self, known: Collection[str] = ()) -> tuple[dict[str, Param], str]:
        """With the model and the hardware, and apart from those its tools, variants and counts.

        The model is one of its parts or, if it begins with one of the `known` models, that one.
        """
        subjects, hardware, others = list[str](), list[str](), list[str]()
        for part in self.parts:
            kinds = {word: _kind(word) for word in WORD.findall(part)}
            subjects.append(without({word for word, kind in kinds.items() if kind}, part))
            hardware += [word for word, kind in kinds.items() if kind == "device" and "device" not in self.said]
            others += [word for word, kind in kinds.items() if kind and word not in hardware]
        named = [own for own in subjects if any(map(str.isalpha, without(_NO_NAME_ALONE, timeless(own).lower())))]
        whole = max(named, key=lambda own: roles.rival(own) == "model", default="")
        model = max((own for own in known if re.match(f"{re.escape(own)}[-_ ]", whole)), key=len, default=whole)
        others += [own.removeprefix(model) if own is whole else own for own in subjects]
        found = {"model": model, "device": hardware and device_name("_".join(hardware))}
        return {key: value for key, value in found.items() if value} | self.said, tidy("_".join(others))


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
