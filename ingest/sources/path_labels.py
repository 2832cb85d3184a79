"""The labels of a table that names no model, from its path: `resnet50/int8/bs8_run1.csv`."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from benchlake.file_words import stem, tidy
from benchlake.ingest.options import Labels
from benchlake.ingest.sources.finding import InputFile
from benchlake.ingest.sources.folder_names import folders_of
from benchlake.ingest.sources.name_labels import NameLabels, learnt_kinds, name_labels
from benchlake.lake.given import flattened
from benchlake.lake.records import Param, Run

_ARITHMETIC = {"precision", "quantization", "dtype", "torch_dtype"}
_BATCH = re.compile(r"(batch[-_ ]?)\d+", re.IGNORECASE)
_MOST_NEIGHBOURS = 1000


@dataclass(frozen=True)
class PathLabels:
    """Those that were `settled` when a file was first read, or else those of its path, which few files are asked for.

    A user who names a file or a folder, and gives it a parameter, has said what its name would.
    """

    settled: Labels | None = None
    file: InputFile | None = None
    is_root_labelled: bool = False

    @classmethod
    def of(cls, file: InputFile, given: Labels) -> "PathLabels":
        return cls(None, file, bool(given.params))

    @cached_property
    def labels(self) -> Labels:
        if self.file is None:
            return self.settled or Labels()
        paths = [self.file.path]
        for _ in () if self.file.named else folders_of(self.file):
            paths.append(os.path.dirname(paths[-1]))
        return _labels(self.file, paths[:-1] if self.is_root_labelled else paths)

    def lacked_by(self, run: Run, given: Labels) -> Labels | None:
        """A run with no parameter went by its path, so `saved_as` keeps the rest of its name."""
        if not ((own := self.labels).model or own.params):
            return None
        taken = {*run.params, *(() if _ARITHMETIC.isdisjoint(run.params) else _ARITHMETIC)}
        taken |= set() if run.params == given.params else {"saved_as"}
        params = {name: value for name, value in own.params.items() if name not in taken}
        model, device = (None if run.model else own.model), (None if run.device else own.device)
        return Labels(model=model, device=device, params=params) if model or params else None

    def contradict(self, other: "PathLabels") -> bool:
        """Words that a copy has gained do not count, such as `backup`."""
        own = flattened(self.labels.given())
        others = flattened(other.labels.given()) if own else {}
        if "model" in own and str(others.get("model")).startswith(f"{own['model']}_"):
            del own["model"]
        return any(own[name] != others[name] for name in (own.keys() & others.keys()) - {"params.saved_as"})


def _labels(file: InputFile, paths: Sequence[str]) -> Labels:
    """Of the file and the folders above it. The nearest name that gives a label counts."""
    names = {path: _of_name(path, is_file=path == file.path) for path in paths}
    names = {path: own for path, own in names.items() if path == file.path or _speaks_for_all(path, own, file.root)}
    has_setting = any(own.said.keys() - {"model", "device"} for own in names.values())
    said, rest = dict[str, Param](), ""
    for path, name in names.items():
        own, more = name.said, name.rest
        if name.is_known_model:
            own, more = {"model": more} | own, ""
        elif path == file.path and has_setting:
            own, more = _of_file(path, name, any(own.is_known_model for own in names.values()))
        elif path != file.path and ("model" in said or path == file.root):
            more = ""
        elif more and _is_model(path, name, path == file.path, has_setting):
            own, more = {"model": more} | own, ""
        said, rest = own | said, rest or more
    params = {key: value for key, value in said.items() if key not in ("model", "device")}
    if not (params or "model" in said):
        return Labels()
    model, device = (str(said[key]) if key in said else None for key in ("model", "device"))
    return Labels(model=model, device=device, params=params | ({"saved_as": rest} if rest else {}))


def _of_file(path: str, name: NameLabels, has_model: bool) -> tuple[dict[str, Param], str]:
    """Where a folder is a well-known model, as in `resnet50/flashattn_bs8.csv`, the file names a variant of it."""
    said, rest = name.sorted_out(_beside(path, are_files=True).kinds)
    if has_model and "model" not in name.said:
        rest = tidy(f"{said.pop('model', '')}_{rest}")
    return said, rest


def _speaks_for_all(folder: str, name: NameLabels, root: str) -> bool:
    """`int8_study` may hold the baseline too, and `FP16` beside `AWQ` and `Ours` is a method."""
    if name.said and name.parts and not name.is_known_model:
        return False
    if list(name.said) != ["precision"] or folder == root:
        return True
    return _beside(folder, are_files=False).are_settings


def _of_name(path: str, is_file: bool) -> NameLabels:
    text = stem(os.path.basename(path)) if is_file else os.path.basename(path)
    name = name_labels(text)
    is_lone_batch = list(name.said) == ["batch_size"] and not name.is_known_model and _BATCH.search(text)
    return NameLabels({}, (text,)) if is_lone_batch and _may_count_batches(path) else name


def _may_count_batches(path: str) -> bool:
    """`batch_1` is a size beside `batch_8`, and otherwise may be the first batch of results."""
    folder, name = os.path.split(path)
    numbers = (0, 3, *(2**power for power in range(2, 11)))
    beside = {n for n in numbers if os.path.exists(os.path.join(folder, _BATCH.sub(rf"\g<1>{n}", name)))}
    return not beside or not beside.isdisjoint({0, 3})


def _is_model(path: str, name: NameLabels, is_file: bool, has_setting: bool) -> bool:
    """`mynet` is one above `bs8.csv`, or beside `resnet50` and `vit`. `old`, `onnx` and `build_17` are not."""
    if name.sorted_out()[0].get("model") != name.rest:
        return False
    if has_setting and not any(map(str.isdigit, name.rest)):
        return True
    return _beside(path, is_file).are_models


@dataclass(frozen=True)
class _Neighbours:
    """The names of a folder's files or folders, or of a sample of them."""

    names: list[NameLabels]

    @cached_property
    def kinds(self) -> dict[str, str]:
        return learnt_kinds(self.names)

    @cached_property
    def are_models(self) -> bool:
        known = [own.is_known_model for own in self.names if own.parts]
        return any(known) and 3 * sum(known) >= len(known)

    @cached_property
    def are_settings(self) -> bool:
        labelled = [bool(own.said) for own in self.names if own.said or own.parts]
        return 2 * sum(labelled) > len(labelled)


def _beside(path: str, are_files: bool) -> _Neighbours:
    folder = os.path.dirname(path)
    return _listed(folder, are_files, os.stat(folder).st_mtime_ns)


@lru_cache(maxsize=64)
def _listed(folder: str, are_files: bool, changed_at: int) -> _Neighbours:
    _, folders, files = next(os.walk(folder), (folder, [], []))  # nothing, if it may not be listed
    texts = sorted(text for text in (files if are_files else folders) if text[0] != ".")
    sample = texts[:: len(texts) // _MOST_NEIGHBOURS + 1]
    return _Neighbours([name_labels(stem(text) if are_files else text) for text in sample])
