"""A test of ACL's own framework, whichever way it was printed."""

import re

from benchlake.ingest.log import Log
from benchlake.lake.records import Run

# Other instruments time single kernels.
WALL_CLOCK = re.compile(r"Wall clock(?:/Wall clock time)?", re.IGNORECASE)

NO_OPENCL = "the board has no OpenCL library, so the GPU was not used"

_DEVICE_OF_TARGET = {"NEON": "CPU", "CL": "GPU"}
_DEVICE_OF_SUITE = {"NEON": "CPU", "EXAMPLES": "CPU", "CL": "GPU"}


def labelled_run(name: str, target: str | None, threads: int | None) -> Run:
    """A test's run, as yet without values."""
    suite, slash, _ = name.upper().partition("/")
    by_name = _DEVICE_OF_SUITE.get(suite) if slash else None
    device = _DEVICE_OF_TARGET.get(target.upper(), target) if target else by_name
    return Run("acl", name.removeprefix("Examples/"), device, params={} if threads is None else {"threads": threads})


def say_untimed(log: Log) -> None:
    log.say("a test has no wall-clock time, so its run holds no value. Run it with --instruments=wall_clock_timer_ms")
