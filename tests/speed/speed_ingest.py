"""`ingest` of many small CSVs, of one long table, and of a folder that holds no log."""

import random
import shutil
import sys

from harness import BENCHLAKE, Figure, alternate, ratio, timed

FILES, ROWS = 10_000, 100

CSV_INTO_LISTS = """
import csv, os, sys
labels, values = [], []
for folder, _, names in os.walk(sys.argv[1]):
    for name in names:
        with open(os.path.join(folder, name), newline="") as file:
            rows = csv.reader(file)
            next(rows)
            for row in rows:
                labels.append(row[0])
                values.append(float(row[-1]))
"""
FIRST_8_KIB = """
import os, sys
for folder, _, names in os.walk(sys.argv[1]):
    for name in names:
        with open(os.path.join(folder, name), "rb") as file:
            file.read(8192)
"""


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


def write_tables(folder, rng):
    for n in range(FILES):
        rows = (f"net{n // 100},CPU,{n % 100 + 1},{rng.uniform(1, 9):.4f}\n" for _ in range(ROWS))
        write(folder / f"net{n // 100}" / f"{n}.csv", "model,device,batch,latency_ms\n" + "".join(rows))


def write_latencies(folder, rng):
    for n in range(FILES):
        rows = (f"{rng.uniform(0.002, 0.003)},{rng.uniform(0.001, 0.002)}\r\n" for _ in range(ROWS))
        write(folder / f"net{n // 100}" / f"avg_CPU_tool{n % 100}_sync.csv", "first,avgTail\r\n" + "".join(rows))


def write_unrelated(folder, rng):
    """What lies about in a project: images, code, notes, settings, other logs and tables, and a model."""
    words = "the model time value of in Results GPU Running Images: [INFO] (ms) #12 TensorRT MLP a/b 50% n=4 Start"
    words = words.split()
    kinds = {
        "jpg": lambda: b"\xff\xd8\xff\xe0" + rng.randbytes(12_000),
        "npy": lambda: b"\x93NUMPY" + rng.randbytes(3_000),
        "py": lambda: "".join(f"{rng.choice(words)}_{i} = load({i})\n" for i in range(200)),
        "txt": lambda: "".join(" ".join(rng.choices(words, k=10)) + "\n" for _ in range(100)),
        "log": lambda: "".join(f"12:00:07 INFO {rng.choice(words)} {rng.getrandbits(32)}\n" for _ in range(300)),
        "json": lambda: "{\n" + ",\n".join(f'  "key{i}": {rng.random()}' for i in range(50)) + "\n}\n",
        "csv": lambda: "id,label\n" + "".join(f"{rng.getrandbits(32)},{rng.choice(words)}\n" for _ in range(200)),
    }
    for n in range(FILES):
        suffix = list(kinds)[n % len(kinds)]
        write(folder / f"part{n // 100}" / f"{n}.{suffix}", kinds[suffix]())
    with open(folder / "model.bin", "wb") as model:
        model.truncate(2 * 10**9)


def ingest(folder, lake, fresh=True, statuses=(0,)):
    if fresh:
        shutil.rmtree(lake, ignore_errors=True)
    return timed([*BENCHLAKE, "ingest", folder, "--lake", lake], statuses=statuses)


def many_csvs(name, folder, lake):
    first, again, baseline = alternate(
        lambda: ingest(folder, lake),
        lambda: ingest(folder, lake, fresh=False),
        lambda: timed([sys.executable, "-c", CSV_INTO_LISTS, folder]),
    )
    yield ratio(f"ingest of {FILES:,} {name} of {ROWS} rows, against csv into lists", first, baseline, at_most=6)
    yield ratio(f"the same {name}, unchanged", again, baseline, at_most=2)


def one_table(folder, lake, rows, rng):
    folder.mkdir()
    with open(folder / "long.csv", "w") as file:
        file.write("model,device,batch,latency_ms\n")
        file.writelines(f"net{n % 20},CPU,{n % 3 + 1},{rng.uniform(1, 9):.4f}\n" for n in range(rows))
    ours, baseline = alternate(
        lambda: ingest(folder, lake), lambda: timed([sys.executable, "-c", CSV_INTO_LISTS, folder])
    )
    yield ratio(f"ingest of one table of {rows:,} rows, against csv into lists", ours, baseline, at_most=6)
    yield Figure("its peak memory", ours.peak_mib, "MiB", at_most=1024)


def unrelated(folder, empty, lake):
    empty.mkdir()
    full, idle, reading, starting = alternate(
        lambda: ingest(folder, lake, statuses=(1,)),
        lambda: ingest(empty, lake, statuses=(1,)),
        lambda: timed([sys.executable, "-c", FIRST_8_KIB, folder]),
        lambda: timed([sys.executable, "-c", FIRST_8_KIB, empty]),
        repeats=5,
    )
    ours = full.wall_s - idle.wall_s
    yield Figure(
        f"ingest of {FILES:,} unrelated files and a 2 GB model, less start-up, against reading 8 KiB of each",
        ours / reading.wall_s,
        at_most=5,
        detail=f"{ours:.2f} s against {reading.wall_s:.2f} s, of which Python starts in {starting.wall_s:.2f} s",
    )


def measure(scratch, large):
    rng, lake = random.Random(0), scratch / "lake"
    for name, writer in (("tables", write_tables), ("latency CSVs", write_latencies)):
        writer(scratch / name, rng)
        yield from many_csvs(name, scratch / name, lake)
    yield from one_table(scratch / "one", lake, 5_000_000 if large else 2_000_000, rng)
    write_unrelated(scratch / "project", rng)
    yield from unrelated(scratch / "project", scratch / "empty", lake)
