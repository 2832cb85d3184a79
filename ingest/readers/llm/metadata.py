"""Fields that a user added to a tool's results, such as vLLM's metadata or a column in llama-bench's table."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from benchlake.ingest.readers.figures import once
from benchlake.ingest.spelling import normalised
from benchlake.lake.labels import device_name, param_value
from benchlake.lake.records import Param, Run
from benchlake.metrics import TERMS, Quantity, metric

_SECRET = re.compile(r"(?:^|_)(?:key|token|secret|password|auth|authorization|headers?)$")
_COMMIT = re.compile(r"(?:git_)?(?:commit|sha)(?:_hash|_id|_sha)?")
# These differ between repeats.
_OF_THE_SITTING = re.compile(
    r"(?:.*_)?(?:date|datetime|time|timestamp|at|uuid|seed|port|dir|file|filename)"
    r"|(?:run|job|trial|repeat|rep|iteration|round)(?:_id|_index|_idx|_number|_num)?"
)
_URL = re.compile(r"\w+://(?:[^/]*@)?([^/?#:]*).*", re.DOTALL)
_DEVICES = ("device", "gpu", "gpu_type", "gpu_name", "hardware", "accelerator")
_RENAMED = {
    **dict.fromkeys(("input_len", "input_length", "isl"), "prompt_tokens"),
    **dict.fromkeys(("output_len", "output_length", "osl"), "output_tokens"),
    **dict.fromkeys(("tp", "tp_size", "tensor_parallel_size"), "tensor_parallel"),
    "quant": "quantization",
}


def setting(value: Any) -> Param | None:
    """A plain value as a parameter. Of a URL only the host is kept, since the rest may hold a secret."""
    if value is None or isinstance(value, dict | list) or str(value) in ("", "None"):
        return None
    return param_value(_URL.sub(r"\1", str(value)))


def _is_measured(name: str, value: float, given: Any) -> bool:
    """A setting such as `gpu_memory_utilization=0.9` has few digits, and its name tells of no quantity."""
    if not (isinstance(value, float) or isinstance(given, float)):
        return False
    known = metric(name)
    # A unit alone does not tell, as `cpu_offload_gb` is a setting.
    is_amount = known.quantity is Quantity.TIME or known.is_cost
    is_named = not TERMS.keys().isdisjoint(name.split("_")) if is_amount else known.quantity is not Quantity.OTHER
    is_quantity = name.endswith("_ms") or known.unit or is_named
    return bool(is_quantity) or (isinstance(value, float) and float(f"{value:.4g}") != value)


def with_metadata(run: Run, fields: Mapping[str, Any]) -> Run:
    """Each field becomes a label, a fact of the sitting or a measurement."""
    params, env, measured, device, host = dict(run.params), dict(run.env), {}, run.device, run.host
    for key, given in fields.items():
        name, value = normalised(key), setting(given)
        if value is None or not name or _SECRET.search(name):
            continue
        if not isinstance(value, str) and _is_measured(name, value, given):
            is_ms = name.endswith("_ms")
            measured[name.removesuffix("ms") + "s" if is_ms else name] = value / 1e3 if is_ms else value
        elif _COMMIT.fullmatch(name):
            env["git_commit"] = str(given)
        elif _OF_THE_SITTING.fullmatch(name):
            env[name] = value
        elif name in _DEVICES and isinstance(value, str):
            device = device_name(value)
        elif name in ("host", "hostname"):
            host = str(value)
        else:
            params[_RENAMED.get(name, name)] = value
    taken = {series.metric for series in run.samples}
    samples = [*run.samples, *(series for series in once(**measured) if series.metric not in taken)]
    return replace(run, device=device, host=host, params=params, env=env, samples=samples)
