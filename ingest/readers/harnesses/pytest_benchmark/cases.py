"""A test's name and parameters as a run's labels."""

import re
from collections.abc import Mapping
from dataclasses import replace

from benchlake.ingest.readers.harnesses.values import finite
from benchlake.ingest.readers.labels import with_device
from benchlake.lake.labels import param_value
from benchlake.lake.records import Param, Run

# Each statistic, and pytest-benchmark's name for it.
STATISTICS = {"min": "min", "max": "max", "mean": "mean", "std": "stddev", "median": "median", "p25": "q1", "p75": "q3"}

_LONGEST_VALUE = 60
_NAMED_OBJECT = re.compile(r"UNSERIALIZABLE\[<(?:built-in )?(?:function|class|module) '?([\w.]+)['> ].*")


def case_run(full_name: str, params: Mapping[str, object] | None = None) -> Run:
    """`tests/test_a.py::test_sum[10]` is the model `test_sum`. Its id, `10`, stands in for parameters that are
    unknown or make no label, such as an object with its address."""
    test, bracket, case = full_name.partition("[")
    path, _, function = test.rpartition("::")
    values = {name: _label(value) for name, value in (params or {}).items()}
    labels = {name: value for name, value in values.items() if value is not None}
    if bracket and (not labels or len(labels) < len(values)):
        labels["case"] = param_value(case.removesuffix("]"))
    run = with_device(Run(tool="pytest_benchmark", model=function, params=labels))
    return replace(run, params={**run.params, "model_path": path}) if path else run


def _label(value: object) -> Param | None:
    if isinstance(value, list) and all(isinstance(item, int) for item in value):
        value = "x".join(map(str, value))
    if value is None or isinstance(value, bool):
        return "None" if value is None else value
    if isinstance(value, int | float):
        return None if finite(value) is None else param_value(repr(value))
    if not isinstance(value, str):
        return None
    if value.startswith("UNSERIALIZABLE["):
        named = _NAMED_OBJECT.fullmatch(value)
        return named and named[1]
    return value if len(value) <= _LONGEST_VALUE else None
