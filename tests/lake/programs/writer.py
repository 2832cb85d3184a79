"""Add sources, each by two commits: one of 2 values, then its replacement by one of 3. Usage: writer.py LAKE NAME N."""

import sys
from pathlib import Path

from benchlake.lake.change import change
from benchlake.lake.records import Run, Samples, Source
from benchlake.lake.rows import Rows
from benchlake.lake.store import Entry, store

folder, name, count = sys.argv[1:]
for number in range(int(count)):
    source_id = None
    for size in (2, 3):
        run = Run(model=name, params={"size": size}, samples=[Samples("latency_s", [1.0] * size)])
        with change(Path(folder)) as lake:
            [source_id] = store(lake, [Entry(Source(f"/{name}/{number}", "test", "test"), Rows([run]), source_id)])
