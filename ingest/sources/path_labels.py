"""The labels of a table that names no model, from its path: `resnet50/int8/bs8_run1.csv`."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice

from benchlake.file_words import WORD, stem, timeless, without
from benchlake.ingest.options import Labels
from benchlake.ingest.readers.table import roles
from benchlake.ingest.sources.finding import InputFile
from benchlake.ingest.sources.folder_names import folders_of
from benchlake.ingest.sources.spelt_labels import Spelt, spelt
from benchlake.lake.given import flattened
from benchlake.lake.records import Param, Run

_MOST_NEIGHBOURS = 200
_ARITHMETIC = {"precision", "quantization", "dtype", "torch_dtype"}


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
        return _labels(paths[:-1] if self.is_root_labelled else paths, self.file.root)

    def lacked_by(self, run: Run, given: Labels) -> Labels | None:
        """A run with no parameter went by its path, so `saved_as` keeps the rest of its name."""
        if not ((own := self.labels).model or own.params):
            return None
        taken = {*run.params, *(() if _ARITHMETIC.isdisjoint(run.params) else ["precision"])}
        taken |= set() if run.params == given.params else {"saved_as"}
        params = {name: value for name, value in own.params.items() if name not in taken}
        model, device = (None if run.model else own.model), (None if run.device else own.device)
        return Labels(model=model, device=device, params=params) if model or params else None

    def contradict(self, other: "PathLabels") -> bool:
        """A name's other words do not count, such as the `backup` that a copy gains."""
        own = flattened(self.labels.given())
        others = flattened(other.labels.given()) if own else {}
        return any(own[name] != others[name] for name in (own.keys() & others.keys()) - {"params.saved_as"})


def _labels(paths: list[str], root: str) -> Labels:
    """Of a file and the folders above it. The nearest name that gives a label counts."""
    said, rest = dict[str, Param](), ""
    for path in paths:
        is_file = path is paths[0]
        name = _name(os.path.basename(path), is_file)
        if name.rest and "model" not in name.said | said and (is_file or path != root):
            name = _among_models(name, os.path.dirname(path), is_file)
        if is_file:
            said, rest = name.said, name.rest
        elif not name.rest:  # `int8_study` may hold the baseline too
            said = name.said | said
    params = {key: value for key, value in said.items() if key not in ("model", "device")}
    if not (params or "model" in said):
        return Labels()
    model, device = (str(said[key]) if key in said else None for key in ("model", "device"))
    return Labels(model=model, device=device, params=params | ({"saved_as": rest} if rest else {}))


def _name(name: str, is_file: bool) -> Spelt:
    return spelt(stem(name) if is_file else name)


def _among_models(name: Spelt, folder: str, is_file: bool) -> Spelt:
    """`mynet_before` has the model `mynet`, beside `resnet50_before` and `vit_after`."""
    others = _beside_models(folder, is_file, os.stat(folder).st_mtime_ns)
    if others is None or not any(map(str.isalpha, model := timeless(without(others, name.rest)))):
        return name
    if roles.rival(model):  # a tool, a board or a variant
        return name
    return Spelt({"model": model} | name.said, without(WORD.findall(model), name.rest))


@lru_cache(maxsize=64)
def _beside_models(folder: str, of_files: bool, changed_at: int) -> frozenset[str] | None:
    """The other words of those of its files or folders that name a known model. None if under a third of them do."""
    names: list[str] = []
    with suppress(OSError), os.scandir(folder) as entries:
        names = sorted(entry.name for entry in entries if entry.is_file() == of_files and entry.name[0] != ".")
    some = (_name(name, of_files) for name in islice(names, 0, None, len(names) // _MOST_NEIGHBOURS + 1))
    telling = [name for name in some if name.rest or "model" in name.said]
    known = [name for name in telling if "model" in name.said]
    if not known or 3 * len(known) < len(telling):
        return None
    return frozenset(word for name in known for word in WORD.findall(name.rest))
