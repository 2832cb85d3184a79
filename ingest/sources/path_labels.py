"""The labels of a table that names no model, from its path: `resnet50/int8/bs8_run1.csv`.

No name is cut to find a model in it, because `resnet50_pruned` and `wide_resnet50_2` are not `resnet50`.
"""

import os
import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from benchlake.file_words import SETTING, WORD, bare, setting_of, stem, tidy, timeless
from benchlake.ingest.options import Labels
from benchlake.ingest.readers.table import roles
from benchlake.ingest.sources.finding import InputFile
from benchlake.ingest.sources.folder_names import DEVICE_KINDS, folders_of
from benchlake.ingest.spelling import normalised
from benchlake.lake.given import flattened
from benchlake.lake.labels import param_value
from benchlake.lake.records import Param, Run

_ARITHMETIC = {"precision", "quantization", "dtype", "torch_dtype"}
_DEVICE = re.compile(rf"(?<![^\W_])(?:{'|'.join(DEVICE_KINDS)})(?![^\W_])", re.IGNORECASE)
_BATCH = re.compile(r"(batch[-_ ]?)\d+", re.IGNORECASE)
_SIZE = re.compile(
    r"tiny|nano|mini|small|medium|base|large|huge|x+l|instruct|chat|(?:un)?cased|[bhlmstvx]?[\d.]*[bm]?", re.IGNORECASE
)
_NO_MODEL = re.compile(r"(?:ro|her|gil|hil|lam|nor)berto?|(?:llama|whisper)(?:cpp|file|bench)", re.IGNORECASE)

_Said = dict[str, Param]


@dataclass(frozen=True)
class PathLabels:
    """Those that were `settled` when a file was first read, or else those of its path, which few files are asked for.

    A user who names a file or a folder, and gives it a model or a parameter, has said what its name would.
    """

    settled: Labels | None = None
    file: InputFile | None = None
    is_root_labelled: bool = False

    @classmethod
    def of(cls, file: InputFile, given: Labels) -> "PathLabels":
        return cls(None, file, bool(given.model or given.params))

    @cached_property
    def labels(self) -> Labels:
        if self.file is None:
            return self.settled or Labels()
        paths = [self.file.path]
        for _ in () if self.file.named else folders_of(self.file):
            paths.append(os.path.dirname(paths[-1]))
        paths = paths[:-1] if self.is_root_labelled else paths
        return _labels(self.file.root, *paths) if paths else Labels()

    def lacked_by(self, run: Run, given: Labels) -> Labels | None:
        """A run with no parameter went by its path, so `saved_as` keeps the rest of its name, or its folder."""
        if not ((own := self.labels).model or own.params):
            return None
        taken = {*run.params, *(() if _ARITHMETIC.isdisjoint(run.params) else _ARITHMETIC)}
        taken |= set() if run.params == given.params else {"saved_as"}
        params = {name: value for name, value in own.params.items() if name not in taken}
        model, device = (None if run.model else own.model), (None if run.device else own.device)
        return Labels(model=model, device=device, params=params) if model or params else None

    def contradict(self, other: "PathLabels") -> bool:
        """A name's other words do not count, such as the `backup` that a copy gains."""
        own = flattened(self.labels.given())
        others = flattened(other.labels.given()) if own else {}
        return any(own[name] != others[name] for name in (own.keys() & others.keys()) - {"params.saved_as"})


def _labels(root: str, file: str, *folders: str) -> Labels:
    """The nearest name that gives a label counts."""
    said, rest = _of_name(file, stem(os.path.basename(file)))
    place = ""
    for folder in folders:
        own, more = _of_name(folder, os.path.basename(folder))
        if more and folder != root and "model" not in said | own and _is_among_models(folder, more):
            own, more = {"model": more} | own, ""
        said = said if more else own | said  # `int8_study` may hold the baseline too
        place = place or (more if folder != root else "")
    rest = rest or ("" if "model" in said else place)
    params = {key: value for key, value in said.items() if key not in ("model", "device")}
    if not (params or "model" in said):
        return Labels()
    model, device = (str(said[key]) if key in said else None for key in ("model", "device"))
    return Labels(model=model, device=device, params=params | ({"saved_as": rest} if rest else {}))


def _is_among_models(folder: str, name: str) -> bool:
    """`mynet/` is a model beside `resnet50/` and `vit/`, and `old/` or `onnx/` is not."""
    if roles.rival(name) not in (None, "model") or not any(map(str.isalpha, timeless(name))):
        return False
    return _holds_models(parent := os.path.dirname(folder), os.stat(parent).st_mtime_ns)


@lru_cache(maxsize=64)
def _holds_models(folder: str, changed_at: int) -> bool:
    with os.scandir(folder) as entries:
        own = ["model" in _spelt(entry.name)[0] for entry in entries if entry.is_dir() and entry.name[0] != "."]
    return any(own) and 3 * sum(own) >= len(own)


def _of_name(path: str, name: str) -> tuple[_Said, str]:
    said, rest = _spelt(name)
    return ({}, name) if list(said) == ["batch_size"] and _may_count_batches(path) else (said, rest)


def _may_count_batches(path: str) -> bool:
    """`batch_1` is a size beside `batch_8`, and otherwise may be the first batch of results."""
    folder, name = os.path.split(path)
    if not _BATCH.search(name):
        return False
    numbers = (0, 3, *(2**power for power in range(2, 11)))
    beside = {n for n in numbers if os.path.exists(os.path.join(folder, _BATCH.sub(rf"\g<1>{n}", name)))}
    return not beside or not beside.isdisjoint({0, 3})


@lru_cache(maxsize=1024)
def _spelt(name: str) -> tuple[_Said, str]:
    """A name's labels, and its other words. A label with two values, as in `fp16_vs_fp32`, says nothing."""
    found = [(*_setting(match), match) for match in SETTING.finditer(name)]
    blanked = SETTING.sub(lambda match: "/" * len(match[0]), name)
    found += [("device", match[0].upper(), match) for match in _DEVICE.finditer(blanked)]
    keys, said = [key for key, _, _ in found], _Said()
    for key, value, match in sorted(found, key=lambda each: -each[2].start()):
        if keys.count(key) == 1:
            name = f"{name[: match.start()]}/{name[match.end() :].lstrip(',')}"
            said = ({} if roles.ROUND.fullmatch(key) or roles.DATE.fullmatch(key) else {key: value}) | said
    first, *others = bare({name: name})[name].split("/")
    if "model" not in said and _is_model(first) and all(map(str.isdigit, others)):
        return {"model": first} | said, "_".join(others)
    return said, tidy("_".join([first, *others]))


def _is_model(name: str) -> bool:
    """A well-known family, and then only its version and size. A last digit may count repeats, as in `bert_1`."""
    family, *sizes = WORD.findall(name) or [""]
    if roles.rival(family) != "model" or _NO_MODEL.fullmatch(family):
        return False
    return all(map(_SIZE.fullmatch, sizes)) and not (sizes and sizes[-1].isdigit() and len(sizes[-1]) == 1)


def _setting(match: re.Match[str]) -> tuple[str, Param]:
    key, value = setting_of(match)
    return roles.parameter(key := normalised(key), tokens=False) or key, param_value(value)
