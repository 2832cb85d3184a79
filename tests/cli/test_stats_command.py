import pytest
from pytest import approx

from tests.analysis.sampled import sampled, steady, summarised


def test_the_columns_are_those_of_the_manual(benchlake):
    benchlake.store(sampled("m", [[1, 2], [3, 6]], batch_size=128), sampled("m", [5], batch_size=16))
    first, second = benchlake.rows("stats", "--metric", "latency_s")
    assert " ".join(first) == (
        "batch_size count min mean median max std std_pop q1 q3 p90 p99 whisker_lo whisker_hi runs basis "
        "unit units unit_mean ci_low ci_high flags"
    )
    assert (first["batch_size"], second["batch_size"], second["median"]) == (16, 128, 2.5)


def test_the_table_has_readable_units_and_explains_each_flag_once(benchlake):
    benchlake.store(*(sampled(model, steady(0.000274, rounds=3, noise=1e-4), note="A warm start.") for model in "ab"))
    result = benchlake("stats")
    assert result.out.count("274 µs") >= 4 and "3 rounds" in result.out
    assert result.err.count("few_rounds: The interval rests on") == result.err.count("Note: A warm start.") == 1


def test_pooling_is_never_silent(benchlake):
    benchlake.store(sampled("m", [1], threads=1), experiment="monday")
    benchlake.store(sampled("m", [2], threads=2), experiment="tuesday")
    said = benchlake("stats", "--by", "model").said
    assert "differ in threads" in said and "several experiments: monday, tuesday" in said


def test_each_summary_is_a_row_with_its_run(benchlake):
    benchlake.store(summarised("m", {"mean": 1}), summarised("m", {"mean": 3}))
    rows = benchlake.rows("stats", "--by", "model")
    assert [(row["mean"], row["basis"], row["ci_low"]) for row in rows] == [(1, "summary", None), (3, "summary", None)]
    assert [(row["run_id"],) for row in rows] == benchlake.sql("SELECT run_id FROM runs ORDER BY 1")


def test_warmup_drops_first_calls_and_says_when_none_is_left(benchlake):
    benchlake.store(sampled("long", [[9, 1], [9, 2]]), sampled("short", [9]))
    assert [row["mean"] for row in benchlake.rows("stats", "--warmup", 1)] == [approx(1.5), None]
    assert "short: There is no value after" in benchlake("stats", "--warmup", 1).err


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["--metric", "latency"], 1, "The nearest: latency_s"),
        (["--metric", "latency_s", "--by", "devise"], 1, "The nearest: device"),
        (["--metric", "latency_s", "--where", "thread > 1"], 1, "The nearest: threads"),
        (["--metric", "latency_s", "--where", "threads > 9"], 1, "No run with latency_s meets the condition"),
        (["--metric", "latency_s", "--warmup", "-1"], 2, "--warmup"),
    ],
)
def test_bad_input(benchlake, words, status, said):
    benchlake.store(sampled("m", [1], threads=2), sampled("m", [1], "energy_j"))
    result = benchlake("stats", *words)
    assert (result.status, said in result.said) == (status, True), result.said
