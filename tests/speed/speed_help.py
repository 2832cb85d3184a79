"""Start-up: `--help` against importing Typer."""

import sys

from harness import BENCHLAKE, alternate, ratio, timed


def measure(scratch, large):
    ours, baseline = alternate(
        lambda: timed([*BENCHLAKE, "--help"]), lambda: timed([sys.executable, "-c", "import typer"]), repeats=9
    )
    yield ratio("--help, against importing Typer", ours, baseline, at_most=5)
