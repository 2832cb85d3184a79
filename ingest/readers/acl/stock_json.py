"""What stock ACL's `benchmark_graph_*` programs write with `--json-file`: every timed call.

{"CommandLine" : "./benchmark_graph_tiny --iterations=3 --example_args=--target=NEON,--threads=4",
 "Iterations" : "3", "tests" : {"Examples/benchmark_graph_tiny" : {"errors" : [],
 "measurements" : {"Wall clock/Wall clock time" : {"raw" : [40.9000, 41.1000], "unit" : "ms"}}}}}
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from benchlake.ingest.log import Log
from benchlake.ingest.reader import Reader
from benchlake.ingest.readers.acl.stock import NO_OPENCL, WALL_CLOCK, labelled_run, say_untimed
from benchlake.ingest.refusals import BadFile
from benchlake.ingest.spelling import integer, number, seconds
from benchlake.lake.records import Run, Samples
from benchlake.notices import Phrase

_ADVICE = (
    "ACL itself breaks its JSON with --log-format=json (use --json-file), and when an error's message holds quotes"
)


def recognise(log: Log) -> bool:
    if log.first_line[:1] != "{" or '"tests"' not in log.head:
        return False
    # When another program has put the tests first, the command line may lie beyond the head.
    return '"CommandLine"' in log.head or '"Wall clock' in log.head


def read(log: Log) -> Iterator[Run]:
    try:
        content = log.json()
    except BadFile as error:
        raise BadFile(Phrase("{}. {}", error.text, _ADVICE)) from error
    command = content["CommandLine"]
    target, threads = _option(command, "target"), _option(command, "threads")
    iterations = integer(str(content.get("Iterations") or _option(command, "iterations") or 1))
    for name, test in content["tests"].items():
        run = labelled_run(name, target, integer(threads) if threads else None)
        clocks = [clock for label, clock in test.get("measurements", {}).items() if WALL_CLOCK.fullmatch(label)]
        if test.get("errors"):
            yield replace(run, error=str(test["errors"][0]).strip() or "the test failed")
        elif run.device == "GPU" and content.get("CL_DEVICE_VERSION") == "Unavailable":
            yield replace(run, error=NO_OPENCL)
        elif clocks:
            values = [seconds(number(str(value)), clocks[0]["unit"]) for value in clocks[0]["raw"]]
            first = 1 if iterations > 1 else 0  # with more than one iteration, the first call is not timed
            yield replace(run, samples=[Samples("latency_s", values, iteration=range(first, first + len(values)))])
        else:
            say_untimed(log)
            yield run


def _option(command: str, name: str) -> str | None:
    """Its last value. One inside `--example_args` wins over the framework's own, as it does in the program."""
    examples = re.findall(r"--example_args=\S+", command)
    values = re.findall(rf"--{name}=([^\s,\"']+)", " ".join([command, *examples]))
    return values[-1] if values else None


READER = Reader(
    "acl_json",
    "Arm Compute Library benchmark_graph_* --json-file",
    recognise,
    read,
    marks=('"CommandLine"', '"Wall clock'),
)
