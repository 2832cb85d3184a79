"""The recipe for CI, as the manual prints it, on programs that print seeded figures."""

import shlex
import sys
from pathlib import Path

import pytest

MANUAL = (Path(__file__).parents[2] / "docs" / "statistics.md").read_text()
RECIPE = "\n".join(line for line in MANUAL.splitlines() if "--lake ci-lake" in line)
LATENCY, THROUGHPUT = "latency_s:ms=took ([0-9.]+) ms", "throughput_per_s=([0-9.]+) items/s"
PROGRAM = """
import pathlib, random
calls = pathlib.Path("calls")
with calls.open("a") as counter:
    counter.write(".")
rng = random.Random(calls.stat().st_size)
level = {cost} * rng.lognormvariate(0, 0.03)
for _ in range(5):
    took = level * rng.lognormvariate(0, 0.05)
    print(f"took {{took:.3f}} ms, {{1000 / took:.1f}} items/s")
"""


@pytest.mark.slow
@pytest.mark.parametrize(("extraction", "cost", "status"), [(LATENCY, 10, 0), (LATENCY, 20, 3), (THROUGHPUT, 20, 3)])
def test_the_gate_fails_only_for_a_slower_program(benchlake, monkeypatch, extraction, cost, status):
    for build, milliseconds in (("base", 10), ("new", cost)):
        program = benchlake.write(f"{build}/benchmark.py", PROGRAM.format(cost=milliseconds))
    monkeypatch.chdir(program.parents[1])
    assert extraction in MANUAL
    recipe = RECIPE.replace("python3", shlex.quote(sys.executable)).removesuffix(" > comment.md")
    if extraction == THROUGHPUT:
        recipe = recipe.replace(LATENCY, THROUGHPUT).replace("latency_s", "throughput_per_s")
    measure, judge = (benchlake(*shlex.split(line)[1:]) for line in recipe.splitlines())
    assert (measure.status, judge.status) == (0, status), measure.said + judge.said
    assert ("| slower |" in judge.out) == bool(status)
