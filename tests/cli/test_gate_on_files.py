"""From the tables that people keep to the status of `compare --gate`, with no other option."""

import sys

import pytest

SIDES = ("--base", "build = 'base'", "--new", "build = 'new'", "--gate")


def rows(labels, *levels):
    """Five rounds, each 0.3% above the last."""
    return [f"{labels},{n},{','.join(f'{level * (1 + 0.003 * n):.6g}' for level in levels)}" for n in range(5)]


def calls(build, values):
    return [f"{build},{n},{value * (1 + 0.003 * n):.6g}" for n in range(5) for value in values]


def table(header, *parts):
    return "\n".join([header, *(line for part in parts for line in part)]) + "\n"


def sides(header, old, new):
    return table(header, rows("base", old), rows("new", new))


TIMES = "build,run,latency_ms"
CASES = {
    "quality falls": (3, "accuracy", sides("build,run,accuracy", 0.9, 0.5)),
    "each metric has its own direction": (
        0,
        "accuracy,loss,latency_s",
        table(f"{TIMES},accuracy,loss", rows("base", 10, 0.5, 3), rows("new", 8, 0.9, 2)),
    ),
    "work for a joule doubles": (0, "tokens_per_j", sides("build,run,tokens_per_j", 4, 8)),
    "the new side loses rounds": (
        1,
        "latency_s",
        table(TIMES, rows("base", 10), rows("new", 10)[:2], ["new,2,inf", "new,3,timeout", "new,4,timeout"]),
    ),
    "one model stops": (
        3,
        "throughput_per_s",
        table("model,build,run,fps", rows("a,base", 50), rows("a,new", 50), rows("b,base", 50), rows("b,new", 0)),
    ),
    "far worse, in few rounds": (1, "latency_s", table(TIMES, ["base,0,10", "base,1,10.1", "new,0,80", "new,1,120"])),
    "a mean for each round": (3, "latency_s", sides("build,run,mean_ms", 10, 12)),
    "a seed for each round": (3, "latency_s", sides("build,seed,latency_ms", 10, 14)),
    "rounds of unequal length": (
        3,
        "latency_s",
        table(TIMES, calls("base", [100] + [10] * 9), calls("new", [100] + [15] * 99)),
    ),
    "only the tail is slower": (
        3,
        "latency_s",
        table(TIMES, calls("base", [10] * 200), calls("new", [9.6] * 196 + [30] * 4)),
    ),
}


def gated(benchlake, metric="latency_s"):
    return benchlake("compare", "--metric", metric, *SIDES).status


@pytest.mark.parametrize(("status", "metric", "text"), CASES.values(), ids=CASES)
def test_a_table(benchlake, status, metric, text):
    benchlake.ingest({"t.csv": text})
    assert gated(benchlake, metric) == status


def test_a_direction_that_nobody_gave(benchlake):
    benchlake.ingest({"t.csv": sides("build,run,zork", 9, 5)}, "--value", "zork=zork")
    assert gated(benchlake, "zork") == 1
    assert benchlake("lake", "metric", "zork", "--better", "higher").status == 0
    assert gated(benchlake, "zork") == 3


def test_an_old_set_does_not_pool(benchlake):
    benchlake.ingest({"2023/a.csv": table(TIMES, rows("base", 100)), "2025/b.csv": sides(TIMES, 10, 15)})
    assert gated(benchlake) == 3


@pytest.mark.skipif(sys.platform == "win32", reason="the program is a shell script")
def test_the_new_side_crashes(benchlake):
    script = benchlake.write(
        "p.sh", 'echo >> "$0.$1"; [ $1 = new ] && [ $(wc -l < "$0.$1") -gt 2 ] && exit 9; echo 10 ms'
    )
    words = "--rounds", 4, "--param", "build=base,new", "--extract", "latency_s:ms=([0-9]+) ms"
    assert benchlake("bench", "cmd", *words, "--", "sh", script, "{build}").status == 1
    assert gated(benchlake) == 1


def test_noise_that_grows_with_size(benchlake):
    sweep = [f"{2**k},{n},{1e-7 * 8**k * (1 + 0.01 * (n - 2))}" for k in range(7, 12) for n in range(5)]
    benchlake.ingest({"t.csv": table("size,run,total_time_s", sweep)})
    row = benchlake.rows("fit", "--metric", "total_time_s", "--auto", "size", "--predict", "size=8192")[0]
    truth = 1e-7 * 8192**3
    assert (row["prediction_low"], row["prediction_high"]) == pytest.approx((0.968 * truth, 1.032 * truth), rel=0.005)


@pytest.mark.parametrize(("tail", "new_ms", "status"), [("p99", 30, 3), ("p95", 30, 3), ("p99", 12, 0)])
def test_a_percentile_beside_a_rows_latency_is_that_of_the_calls(benchlake, tail, new_ms, status):
    rows = [f"{side},{n},{10 + n / 100},{ms + n / 50}\n" for side, ms in (("a", 12), ("b", new_ms)) for n in range(8)]
    benchlake("ingest", benchlake.write("r.csv", f"model,round,latency_ms,{tail}_ms\n" + "".join(rows)))
    sides = "compare", "--metric", "latency_s", "--base", "model = 'a'", "--new", "model = 'b'"
    assert benchlake(*sides, "--gate").status == status
    assert benchlake.rows(*sides, "--statistic", tail)[0]["ratio"] == pytest.approx(new_ms / 12, rel=0.01)
