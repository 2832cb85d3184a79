import pytest

from benchlake.lake.records import Run
from tests.analysis.sampled import sampled, steady

SIDES = ("--base", "experiment = 'main'", "--new", "experiment = 'change'")


def store_sides(benchlake, main, change):
    """Each side is {model: level}, or a list of runs."""
    for seed, (name, side) in enumerate((("main", main), ("change", change))):
        runs = side if isinstance(side, list) else [sampled(m, steady(level, seed)) for m, level in side.items()]
        benchlake.store(*runs, experiment=name)


@pytest.mark.parametrize(
    ("change", "status", "said"),
    [
        ({"a": 1, "b": 0.5}, 0, "1 faster, 1 same"),
        ({"a": 1, "b": 1, "added": 1}, 0, "added: The base has no value"),
        ({"a": 1, "b": 2}, 3, "Slower: b (latency_s)"),
        ({"a": 1}, 1, "no new results: b (latency_s)"),
        ({"a": 2}, 3, "b: The new side has no value"),
    ],
)
def test_the_gate(benchlake, change, status, said):
    store_sides(benchlake, {"a": 1, "b": 1}, change)
    result = benchlake("compare", *SIDES, "--gate")
    assert (result.status, said in result.said) == (status, True), result.said
    assert benchlake("compare", *SIDES).status == 0


def test_the_gate_will_not_judge_a_mixed_group(benchlake):
    store_sides(benchlake, {"a": 1}, [sampled("a", steady(2), threads=threads) for threads in (1, 2)])
    result = benchlake("compare", *SIDES, "--by", "model", "--gate")
    assert result.status == 1 and "differ in threads" in result.err and "Add what varies to --by" in result.err


def test_metrics_may_be_repeated(benchlake):
    def runs(rate):
        return [sampled("m", steady(1)), sampled("m", steady(rate), "throughput_per_s")]

    store_sides(benchlake, runs(100), runs(50))
    words = ("compare", *SIDES, "--metric", "latency_s", "--metric", "throughput_per_s", "--by", "model", "--gate")
    rows = benchlake.rows(*words)
    released = "model metric base_mean new_mean ratio ci_low ci_high verdict flags rounds_needed reason"
    assert " ".join(rows[0]).startswith(f"{released} statistic")
    assert [row["verdict"] for row in rows] == ["same", "slower"]
    assert (benchlake(*words).status, benchlake(*words, "--lower-is-better").status) == (3, 0)


def test_markdown_is_a_whole_comment_in_which_names_stay_text(benchlake):
    noted = [sampled("@all|<b>", steady(0.002, rounds=3), note="See [this](x)"), sampled("a", steady(0.001))]
    store_sides(benchlake, {"a": 0.001, "@all|<b>": 0.001}, noted)
    headline, _, header, _, worst, _, _, *remarks = benchlake(
        "compare", *SIDES, "--format", "markdown"
    ).out.splitlines()
    assert headline == "**2 comparisons at a threshold of 3%: 1 slower, 1 same.**"
    assert header == "| model | verdict | ratio | 95% interval | base | new | flags |"
    assert worst.startswith(r"| \@all\|\<b\> | slower | 2.00× |") and "| 1.00 ms | 2.00 ms |" in worst
    assert remarks[0].startswith("- The geometric mean of latency_s over 2 benchmarks is 1.4")
    assert r"- Note: \@all\|\<b\>: See \[this\](x)" in remarks


def test_a_comment_says_why_the_gate_did_not_pass(benchlake):
    store_sides(benchlake, {"a": 1}, [sampled("a", steady(1)), Run(model="a", error="crashed")])
    result = benchlake("compare", *SIDES, "--gate", "--format", "markdown")
    assert (result.status, result.out.count("fails more often than the base: ")) == (1, 1)


def test_new_may_be_repeated_and_the_geometric_means_printed(benchlake):
    store_sides(benchlake, {"a": 1, "b": 1}, {"a": 2, "b": 8})
    benchlake.store(sampled("a", steady(0.5)), sampled("b", steady(0.5)), experiment="other")
    words = ("compare", *SIDES, "--new", "experiment = 'other'", "--geomeans")
    assert [(row["experiment"], round(row["ratio"], 1)) for row in benchlake.rows(*words)] == [
        ("change", 4),
        ("other", 0.5),
    ]
    assert "experiment = 'other' latency_s faster" in benchlake(*words).said


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["--new", "experiment = 'typo'"], 1, "meets the condition for the new side"),
        (["--where", "false"], 1, "for the base or the new side"),
        (["--by", "experiment"], 1, "paired by experiment"),
        (["--new", "experimnt = 'change'"], 1, "The nearest: experiment"),
        (["--new", " "], 2, "condition"),
        (["--metric", "latency_s", "--metric", "latancy_s"], 1, "The nearest: latency_s"),
        (["--statistic", "mode"], 2, "such as p99"),
        (["--threshold", "-1"], 2, "such as 0.05 for 5%"),
        (["--noise", "nan"], 2, "such as 0.05 for 5%"),
    ],
)
def test_bad_input(benchlake, words, status, said):
    store_sides(benchlake, {"a": 1}, {"a": 1})
    result = benchlake("compare", *(SIDES[:2] if "--new" in words else SIDES), *words)
    assert (result.status, said in result.said) == (status, True), result.said
