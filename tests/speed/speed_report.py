"""`ingest` and `report` against the plotting script that they replace, on its own published CSVs.

Those belong to their authors, so this runs only where they lie beside the checkout.
"""

import os
import shutil
import sys

from harness import BENCHLAKE, ROOT, Timing, alternate, ratio, timed

SHARED = ROOT.parent / "shared"
SCRIPT = SHARED / "originals/plot_avg_sync_results.py.txt"


def measure(scratch, large):
    if not SCRIPT.exists():
        print("skipped report: the original script and its CSVs are not beside the checkout")
        return
    for path in SHARED.glob("corpus/infer/latency_csv/*/*-Measurements/*/avg_*_sync_*.csv"):
        copy = scratch.joinpath(*path.parts[-3:])
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    inputs = sorted(scratch.iterdir())
    for name in ("logs", "plots", "violin_plots"):
        (scratch / name).mkdir()

    def ours():
        shutil.rmtree(scratch / "benchlake-data", ignore_errors=True)
        steps = [timed([*BENCHLAKE, *words], scratch) for words in (["ingest", *inputs], ["report", "figures"])]
        return Timing(sum(step.wall_s for step in steps), max(step.peak_mib for step in steps))

    timings = alternate(ours, lambda: timed([sys.executable, SCRIPT], scratch), repeats=3 if large else 1)
    drawn = [name.partition("-")[0] for name in os.listdir(scratch / "figures") if name.endswith(".pdf")]
    assert (drawn.count("rounds"), drawn.count("across")) == (41, 9)  # 41 × 3 violins and 9 families: all its 132
    yield ratio("ingest and report, against plot_avg_sync_results.py", *timings, at_most=1 / 3)
