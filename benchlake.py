"""The launcher: `benchlake ...` once installed, `python benchlake.py ...` in a checkout."""

import os
import sys


def main() -> None:
    # The folders import one another by their plain names, in a wheel as in a checkout.
    sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
    from cli.main import run

    run()


if __name__ == "__main__":
    main()
