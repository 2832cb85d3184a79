"""`make speed`: run the benchmarks of this folder. A missed target is reported, and the status is then 1."""

import argparse
import importlib
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent


def main():
    names = sorted(path.stem.removeprefix("speed_") for path in HERE.glob("speed_*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help=f"some of: {', '.join(names)}")
    parser.add_argument("--large", action="store_true", help="add the largest sizes")
    options = parser.parse_args()
    missed = 0
    for name in options.only or names:
        with tempfile.TemporaryDirectory() as scratch:
            for figure in importlib.import_module(f"speed_{name}").measure(Path(scratch), options.large):
                bounds = (("at most", figure.at_most), ("at least", figure.at_least))
                target = ", ".join(f"{words} {bound:g}" for words, bound in bounds if bound is not None)
                verdict = "ok    " if figure.met else "MISSED"
                said = f"{figure.value:.4g} {figure.unit} ({target or 'no target'})"
                print(f"{verdict} {figure.name}: {said} {figure.detail}", flush=True)
                missed += not figure.met
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
