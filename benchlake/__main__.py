"""The launcher: `benchlake ...` once installed, `python benchlake.py ...` in a checkout."""

import gc
import os
import sys


def main() -> None:
    # The folders import one another by their plain names, in a wheel as in a checkout.
    sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
    # A command makes many objects and few cycles. Seeking those, as it runs and ends, would take a tenth of its time.
    gc.set_threshold(200_000)
    from cli.main import run

    try:
        run()
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
