"""`ingest` of a torch trace of 100 MB: its memory, and its time against a tenth of the events."""

import json
import shutil

from harness import BENCHLAKE, Figure, alternate, ratio, timed

STEPS, OPERATORS_A_STEP = 270, 500


def write_trace(path, steps):
    """Made-up events in the shape of a GPU's: an operator within another, its launch and its kernel. It is one line."""

    def events():
        for step in range(steps):
            start = 1.7e12 + step * 60 * OPERATORS_A_STEP
            yield "user_annotation", f"ProfilerStep#{step + 1}", 1, start, 60 * OPERATORS_A_STEP, {}
            for place in range(OPERATORS_A_STEP):
                at, number = start + 60 * place + 0.125, step * OPERATORS_A_STEP + place
                shapes = {"Input Dims": [[8, 128, 384], [384, 384], [384]], "Input type": ["float"] * 3}
                yield "cpu_op", "aten::linear", 1, at, 50.5, {"External id": 2 * number + 1, **shapes}
                yield "cpu_op", f"aten::op{place % 50}", 1, at + 2, 40.25, {"External id": 2 * number + 2, **shapes}
                yield "cuda_runtime", "cudaLaunchKernel", 1, at + 9, 6.5, {"correlation": number}
                yield "kernel", f"gemm_{place % 80}", 7, at + 20, 31.75, {"correlation": number, "grid": [96, 1, 1]}

    with open(path, "w") as file:
        file.write('{"schemaVersion": 1, "deviceProperties": [], "traceEvents": [')
        for count, (cat, name, tid, ts, dur, args) in enumerate(events()):
            event = {"ph": "X", "cat": cat, "name": name, "pid": tid, "tid": tid, "ts": ts, "dur": dur, "args": args}
            file.write(", " * bool(count) + json.dumps(event))
        file.write("]}")


def measure(scratch, large):
    def ingest(path):
        shutil.rmtree(scratch / "lake", ignore_errors=True)
        return timed([*BENCHLAKE, "ingest", path, "--lake", scratch / "lake"])

    whole, tenth = scratch / "whole.json", scratch / "tenth.json"
    write_trace(whole, STEPS)
    write_trace(tenth, STEPS // 10)
    long, short = alternate(lambda: ingest(whole), lambda: ingest(tenth))
    name = f"ingest of a trace of {whole.stat().st_size / 1e6:.0f} MB"
    yield Figure(f"{name}, peak memory", long.peak_mib, "MiB", at_most=1024)
    yield ratio(f"{name}, against a tenth of its events", long, short, at_most=12)
