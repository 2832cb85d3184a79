"""The command: `benchlake ...`, or `python -m benchlake ...`."""

import gc


def main() -> None:
    # A command makes many objects and few cycles. Seeking those, as it runs and ends, would take a tenth of its time.
    gc.set_threshold(200_000)
    from benchlake.cli.main import run

    try:
        run()
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
