"""Each runner of inference against its reference, on all-MiniLM-L6-v2 with 128 tokens, one thread and f32.

A real sweep runs, and after each of its short rounds the reference makes as many calls. The figure is the median of the
pairs' ratios, so a machine that drifts slows both sides of a pair alike. The reference has a session of its own, as
the sweep's worker has, because Linux shares a busy processor out by session.
"""

import multiprocessing
import os
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import cache
from importlib.util import find_spec

import minilm
import numpy as np
from harness import Figure
from speed_bench import benchmark_app_median

from benchlake import Lake
from benchlake.bench.job import Job
from benchlake.bench.registry import runners
from benchlake.bench.settings import SweepSettings
from benchlake.bench.sweep import SweepLoop

PAIRS, CALLS = 25, 9
SHAPE = f"1x{minilm.TOKENS}"


def measure(scratch, large):
    for name, module, subject, side in (
        ("openvino", "openvino", "MiniLM, off benchmark_app", _openvino),
        ("onnxruntime", "onnxruntime", "MiniLM, off a bare loop", _onnxruntime),
        ("torch", "torch", "MiniLM, off a bare loop", _torch),
        ("litert", "ai_edge_litert", "MiniLM's feed-forward layers, off a bare loop", _litert),
    ):
        if not find_spec(module):
            print(f"skipped bench {name}: {module} is not installed")
            continue
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), os.setsid) as process:
            ours, theirs = _pairs(scratch, name, side, process)
        low, middle, high = statistics.quantiles([a / b for a, b in zip(ours, theirs, strict=True)])
        detail = f"{statistics.median(ours) * 1e3:.1f} ms against {statistics.median(theirs) * 1e3:.1f} ms; "
        detail += f"ratio {middle:.3f}, quartiles {low:.3f} to {high:.3f}"
        yield Figure(f"bench {name} on {subject} by", abs(middle - 1) * 100, "%", at_most=5, detail=detail)


def _pairs(scratch, name, side, process):
    """The medians of our rounds, and of the reference's."""
    options, lake, theirs = process.submit(_options, side, scratch).result(), scratch / name, []
    job = Job(runners()[name](threads=[1], calls=CALLS, **options), SweepSettings(rounds=PAIRS))
    with closing(SweepLoop(job, lake, "speed", lambda message: None)) as sweep:
        sweep.prepare()
        sweep.run(lambda done, total: theirs.append(process.submit(_reference, side, scratch).result()))
    if sweep.failures:
        raise RuntimeError(*sweep.failures.values())
    ours = Lake(lake).sql("SELECT median(value) FROM samples WHERE metric = 'latency_s' GROUP BY round ORDER BY round")
    return ours.to_series().to_list(), theirs[1:]  # its first came before any round


@cache
def _loaded(side, scratch):
    """The runner's options, and a function that gives a median of the reference."""
    return side(scratch)


def _options(side, scratch):
    return _loaded(side, scratch)[0]


def _reference(side, scratch):
    return _loaded(side, scratch)[1]()


def _loop(call):
    def median():
        times = []
        for _ in range(CALLS):
            begun = time.perf_counter()
            call()
            times.append(time.perf_counter() - begun)
        return statistics.median(times)

    return median


def _openvino(scratch):
    path = minilm.onnx_file()
    return {"models": [path], "shapes": [SHAPE], "precisions": ["f32"]}, lambda: benchmark_app_median(
        path, CALLS, SHAPE
    )


def _onnxruntime(scratch):
    import onnxruntime

    path, config = minilm.onnx_file(), onnxruntime.SessionOptions()
    config.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, config, ["CPUExecutionProvider"])
    feed = {port.name: np.ones((1, minilm.TOKENS), np.int64) for port in session.get_inputs()}
    return {"models": [path], "shapes": [SHAPE]}, _loop(lambda: session.run(None, feed))


def _torch(scratch):
    import torch

    torch.set_num_threads(1)
    path, ids = minilm.torch_file(scratch), torch.ones(1, minilm.TOKENS, dtype=torch.int64)
    net = torch.export.load(path).module()
    return {"models": [path]}, torch.inference_mode()(_loop(lambda: net(ids)))


def _litert(scratch):
    from ai_edge_litert.interpreter import Interpreter

    path = minilm.tflite_file(scratch)
    interpreter = Interpreter(model_path=path, num_threads=1)
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, np.random.default_rng(0).random((minilm.TOKENS, minilm.WIDTH), np.float32))
    return {"models": [path]}, _loop(interpreter.invoke)
