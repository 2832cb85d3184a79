"""The labels that a user gave to runs, by `ingest` or by `lake relabel`, as against those that a file states.

They are named as `lake relabel` names them: `host`, `experiment`, `params.commit`.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from benchlake.lake.labels import RELABELLED_COLUMNS, relabel, to_json
from benchlake.lake.records import Param
from benchlake.lake.schema import Row

Given = Mapping[str, Param]

# Set by `lake relabel`, these are said of the runs at hand, and not of what their file gains under other labels.
OF_AN_OCCASION = ("experiment", "note")


def flattened(labels: Mapping[str, Any]) -> dict[str, Param]:
    """From the shape that a source's details keep them in, where the parameters are one nested object."""
    columns = {name: value for name, value in labels.items() if name != "params"}
    return columns | {f"params.{name}": value for name, value in labels.get("params", {}).items()}


def nested(labels: Given) -> dict[str, Any]:
    """The reverse of `flattened`."""
    columns: dict[str, Any] = {name: value for name, value in labels.items() if name in RELABELLED_COLUMNS}
    params = {name.removeprefix("params."): value for name, value in labels.items() if name not in columns}
    return columns | ({"params": params} if params else {})


def remembering(source: Row, labels: Given) -> Row:
    """The source, with these as the labels that it was last given."""
    return source | {"details": to_json(json.loads(source["details"]) | {"labels": nested(labels)})}


def with_given(run: Row, source: Row) -> Row:
    """A run of format 1 does not say what it was given, but then all of a source's runs were given the same."""
    return run if run["given"] else run | {"given": last_given(source)}


def last_given(source: Row) -> str:
    return to_json(flattened(json.loads(source["details"]).get("labels", {})))


def labels_of(run: Row) -> dict[str, Param]:
    """All the labels that a run has, other than its note."""
    columns = {name: run[name] for name in RELABELLED_COLUMNS if name != "note" and run[name] is not None}
    return flattened(columns | {"params": json.loads(run["params"])})


def with_labels(run: Row, changes: Mapping[str, Param | None]) -> Row:
    """As `relabel`, but the run does not remember it as a relabelling."""
    return relabel(run, changes) | {"relabelled": run["relabelled"]} if changes else run


def relabels_of(run: Row) -> dict[str, Param | None]:
    changes: dict[str, Param | None] = json.loads(run["relabelled"] or "{}")
    return changes


def less_relabels(run: Row, names: Collection[str]) -> Row:
    """For another run to inherit from: it does not remember that these were set."""
    return run | {"relabelled": to_json({k: value for k, value in relabels_of(run).items() if k not in names})}


def user_labels(runs: Iterable[Row]) -> dict[str, set[Param]]:
    """By name, the values that these runs have from a user. A label that a file overruled is not among them."""
    found = defaultdict(set)
    for run in runs:
        labels = labels_of(run)
        for name, value in (json.loads(run["given"]) | relabels_of(run)).items():
            if value is not None and labels.get(name) == value:
                found[name].add(value)
    return dict(found)
