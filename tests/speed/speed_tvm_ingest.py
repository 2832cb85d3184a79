"""`ingest` of a long AutoTVM log, against a bare `json.loads` loop over the same lines."""

import json
import random
import shutil
import sys

from harness import BENCHLAKE, Figure, alternate, ratio, timed

TARGET = "cuda -keys=cuda,gpu -arch=sm_80 -max_num_threads=1024 -thread_warp_size=32"
TRIALS_A_WORKLOAD = 1000
BARE_LOOP = "import json, sys\nfor line in open(sys.argv[1]): json.loads(line)"


def write_log(path, lines):
    """Made-up trials in the shape of a tuned network's: about 600 bytes a line, one in ten failed."""
    rng = random.Random(0)

    def split(parts):
        return [-1, *(2 ** rng.randrange(5) for _ in range(parts - 1))]

    with open(path, "w") as file:
        for number in range(lines):
            channels = 8 * (1 + number // TRIALS_A_WORKLOAD)
            tensors = [["TENSOR", [1, channels, 28, 28], "float32"], ["TENSOR", [64, channels, 3, 3], "float32"]]
            knobs = [[f"tile_{axis}", "sp", split(4)] for axis in "fyx"] + [["tile_rc", "sp", split(2)]]
            failed = rng.random() < 0.1
            costs = [1e9] if failed else [rng.uniform(1e-4, 1e-2)]
            record = {
                "input": [TARGET, "conv2d_nchw.cuda", [*tensors, [1, 1], [1, 1, 1, 1], [1, 1], "float32"], {}],
                "config": {"index": number, "code_hash": None, "entity": [*knobs, ["unroll", "ot", rng.randrange(2)]]},
                "result": [costs, 4 if failed else 0, rng.uniform(0.5, 4), 1.7e9 + number + rng.random()],
                "version": 0.2,
                "tvm_version": "0.14.0",
            }
            file.write(json.dumps(record) + "\n")


def measure(scratch, large):
    log, lake = scratch / "autotvm.log", scratch / "tvm-lake"

    def ingest():
        shutil.rmtree(lake, ignore_errors=True)
        return timed([*BENCHLAKE, "ingest", log, "--lake", lake])

    def bare():
        return timed([sys.executable, "-c", BARE_LOOP, log])

    for lines in (200_000, 2_000_000) if large else (200_000,):
        write_log(log, lines)
        ours, baseline = alternate(ingest, bare, repeats=3 if lines < 1_000_000 else 1)
        yield ratio(f"ingest of {lines:,} AutoTVM lines, against a json.loads loop", ours, baseline, at_most=2)
        yield Figure(f"ingest of {lines:,} AutoTVM lines, peak memory", ours.peak_mib, "MiB", at_most=1024)
