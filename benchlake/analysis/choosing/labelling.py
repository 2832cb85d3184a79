"""The labels by which runs of two metrics are matched, in one spelling."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from benchlake.analysis.choosing.arithmetic import QUANTIZATION, Labels, in_one_spelling, named_in
from benchlake.analysis.groups import CONFIGURATION
from benchlake.analysis.saved_as import SAVED_AS
from benchlake.analysis.seeds import is_seed
from benchlake.file_words import WORD, stem, subject_of

RUN = ("run_id", "experiment", "source_id", "path", *CONFIGURATION, "params")


def labels_by_run(runs: pl.DataFrame) -> dict[int, Labels]:
    """A run whose file names no arithmetic has that of its variant, tool, path or experiment, as in `int8/a.csv`.

    What all of a model's runs have in their paths says nothing of any.
    """
    settings = runs.group_by(RUN[1:]).agg("run_id").to_dicts()
    labels = [_labels(run) for run in settings]
    paths = [re.split(r"[/\\]", stem(run["path"] or ""))[::-1] for run in settings]
    models = {"".join(WORD.findall(own["model"])): own["model"] for own in labels if "model" in own}
    labels = [_with_model(own, path, models) for own, path in zip(labels, paths, strict=True)]
    naming_files = {run["source_id"] for run, own in zip(settings, labels, strict=True) if QUANTIZATION in own}
    places = [
        [own.get("variant", ""), own.get("tool", ""), *path, run["experiment"]]
        for run, own, path in zip(settings, labels, paths, strict=True)
    ]
    of_models: dict[str | None, list[set[str]]] = defaultdict(list)
    for own, names in zip(labels, places, strict=True):
        of_models[own.get("model")].append(set(names))
    common = {model: set.intersection(*names) for model, names in of_models.items()}
    found: dict[int, Labels] = {}
    for run, own, names in zip(settings, labels, places, strict=True):
        telling = [name for name in names if name not in common[own.get("model")]]
        named = {} if run["source_id"] in naming_files else named_in(telling)
        found |= {run_id: {**own, **named} for run_id in run["run_id"]}
    return found


def _with_model(labels: Labels, path: Sequence[str], models: Mapping[str, str]) -> Labels:
    """The model of other runs that the file is named after or, if its name says nothing, one of its folders.

    A run that has a model takes only a longer one, as `net` saved as `pruned` takes `net_pruned`.
    """
    if not models or ("model" in labels and SAVED_AS not in labels):
        return labels
    names = [subject_of(f"{labels.get('model', '')}_{labels.get(SAVED_AS, '')}")]
    if "model" not in labels:
        own = subject_of(path[0]).lstrip("0123456789")
        names += [own] if own else map(subject_of, path[1:])
    model = next(filter(None, map(models.get, names)), None)
    if model in (None, labels.get("model")):
        return labels
    return {**{name: value for name, value in labels.items() if name != SAVED_AS}, "model": model}


def _labels(run: Mapping[str, Any]) -> Labels:
    """`INT8` is `int8`, and 8.0 is 8."""
    given = {**json.loads(run["params"]), **{name: run[name] for name in CONFIGURATION}}
    whole = {name: int(v) if isinstance(v, float) and v.is_integer() else v for name, v in given.items()}
    return in_one_spelling({n.lower(): str(v).casefold() for n, v in whole.items() if v is not None and not is_seed(n)})
