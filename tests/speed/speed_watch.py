"""`ingest --watch`: 100 lines added to a log of a million, against the same for a log of a thousand.

A watcher mostly sleeps, so this takes the processor time of its process, from the addition until it is stored.
"""

import json
import random
import statistics
import subprocess
from itertools import islice, pairwise

import psutil
from harness import BENCHLAKE, Figure
from speed_tvm_ingest import write_log

ADDED, REPEATS = 100, 7
SIZES = (1_000, 1_000_000)


def write_csv(path, lines):
    rng = random.Random(0)
    with open(path, "w") as file:
        file.write("model,device,batch_size,latency_ms\n")
        file.writelines(f"net{n % 4},CPU,{2 ** (n % 3)},{rng.uniform(4, 5):.4f}\n" for n in range(lines - 1))


def write_json_lines(path, lines):
    rng = random.Random(0)
    rows = ({"model": f"net{n % 4}", "batch_size": 2 ** (n % 3), "latency_ms": rng.uniform(4, 5)} for n in range(lines))
    with open(path, "w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def cpu_s_of_an_addition(path, write, lines):
    write(path, lines + ADDED * REPEATS)
    with open(path, "r+b") as file:
        size = sum(map(len, islice(file, lines)))
        later = file.readlines()
        file.truncate(size)
    command = [*BENCHLAKE, "ingest", path, "--watch", "--lake", path.with_name(f"{path.name}-lake")]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as child:
        try:
            stored, spent = (line for line in child.stderr if f"{path.name}: " in line and " run" in line), []
            for start in range(0, len(later) + 1, ADDED):
                next(stored)
                spent.append(sum(psutil.Process(child.pid).cpu_times()[:2]))
                with open(path, "ab") as file:
                    file.writelines(later[start : start + ADDED])
        finally:
            child.terminate()
    path.unlink()
    return statistics.median(after - before for before, after in pairwise(spent))


def measure(scratch, large):
    for kind, ending, write in (
        ("CSV", "csv", write_csv),
        ("JSON Lines", "jsonl", write_json_lines),
        ("AutoTVM", "log", write_log),
    ):
        short, long = (cpu_s_of_an_addition(scratch / f"{lines}.{ending}", write, lines) for lines in SIZES)
        name = f"ingest --watch of {ADDED} more lines of {kind}, after a million against after a thousand"
        yield Figure(name, long / short, at_most=3, detail=f"{long:.2f} against {short:.2f} CPU seconds")
