"""`bench openvino` against OpenVINO's own benchmark_app, on the same file, thread count and precision."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from harness import BENCHLAKE, Figure

from benchlake.bench.runners.openvino import OPENVINO
from benchlake.bench.workloads import micro_models

_REPEATS = 15
_QUIET = {**os.environ, "OPENVINO_TELEMETRY_OPTOUT": "1"}


def measure(scratch, large):
    for name in ("simple_conv2d", "relu_act"):
        OPENVINO.load().save_model(micro_models.build(name), scratch / f"{name}.xml", compress_to_fp16=False)
    ours, theirs = _medians(scratch, scratch / "simple_conv2d.xml", 500)
    yield Figure(
        "a convolution, off benchmark_app by", abs(ours / theirs - 1) * 100, "%", 10, detail=_both(ours, theirs)
    )
    ours, theirs = _medians(scratch, scratch / "relu_act.xml", 10_000)
    yield Figure("a tiny ReLU, off benchmark_app by", abs(ours - theirs) * 1e6, "µs", 1, detail=_both(ours, theirs))


def benchmark_app_median(model, calls, shape=None):
    """In seconds, on one thread in f32."""
    command = [Path(sys.executable).with_name("benchmark_app"), "-m", model, "-d", "CPU", "-hint", "none"]
    command += ["-api", "sync", "-nstreams", 1, "-nthreads", 1, "-infer_precision", "f32", "-niter", calls]
    command += ["-shape", f"[{shape.replace('x', ',')}]"] if shape else []
    value, unit = re.search(r"Median:\s+(\S+) (\w+)", _output(command)).groups()
    return float(value) / {"ms": 1e3, "us": 1e6}[unit]


def _medians(scratch, model, calls):
    """Ours and theirs in seconds: the lowest median of runs that take turns, since neighbours only ever slow a run."""
    ours = [*BENCHLAKE, "bench", "openvino", model, "--threads=1", "--precision=f32", "--rounds=1", f"--calls={calls}"]
    ours += ["--lake", scratch / "lake", "--format=json"]
    pairs = []
    for _ in range(_REPEATS):
        row = next(row for row in json.loads(_output(ours)) if row["metric"] == "latency_s")
        pairs.append((row["median"], benchmark_app_median(model, calls)))
    return [min(side) for side in zip(*pairs, strict=True)]


def _both(ours, theirs):
    return f"{ours * 1e6:,.2f} µs against {theirs * 1e6:,.2f} µs"


def _output(command):
    done = subprocess.run(list(map(str, command)), env=_QUIET, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command} ended with {done.returncode}: {(done.stdout + done.stderr)[-2000:]}")
    return done.stdout
