import pytest
from pytest import approx

from tests.analysis.sampled import sampled, steady


@pytest.fixture
def swept(benchlake):
    benchlake.store(*(sampled("m", steady(2 + 3 * n, n, 3, 1, 1e-4), n=n, i=1) for n in (1, 2, 4, 8, 16)))
    return benchlake


def test_a_row_a_term(swept):
    rows = swept.rows("fit", "--terms", "n, 1", "--by", "model")
    assert " ".join(rows[0]) == "model term estimate std_error ci_low ci_high r2 points cv_error flags reason weights"
    assert [(row["term"], round(row["estimate"], 2), row["points"]) for row in rows] == [("n", 3, 15), ("1", 2, 15)]


@pytest.mark.parametrize(("size", "outside"), [(10, False), (100, True)])
def test_a_prediction_says_when_it_is_outside_the_range(swept, size, outside):
    words = ("fit", "--auto", "n", "--predict", f"n = {size}", "--weights", "relative")
    row = swept.rows(*words)[0]
    assert (row["prediction"], row["extrapolated"]) == (approx(2 + 3 * size, rel=1e-3), outside)
    assert row["prediction_low"] < row["prediction"] < row["prediction_high"]
    assert ("outside the measured range (n from 1 to 16)" in swept(*words).err) == outside


def test_a_group_without_a_fit_leaves_the_others_theirs(swept):
    swept.store(sampled("short", [1], n=1, i=1), experiment="other")
    words = ("fit", "--auto", "n", "--predict", "n=3")
    assert [(row["model"], row["term"]) for row in swept.rows(*words)] == [("m", "n"), ("m", "1"), ("short", None)]
    result = swept(*words)
    assert result.status == 1 and "short: Finding a law takes 4 different values of n" in result.err


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        ([], 2, "or --auto n,i"),
        (["--terms", "n", "--auto", "n"], 2, "or --auto n,i"),
        (["--terms", "log(n)"], 2, "The nearest: log2(n)"),
        (["--terms", "nn"], 1, "The nearest: n"),
        (["--terms", "model"], 1, "no numeric parameter 'model'"),
        (["--auto", ""], 2, "one parameter or two"),
        (["--terms", "n, n*i"], 1, "n, n*i cannot be told apart"),
        (["--terms", "n", "--where", "n > 99", "--predict", "n=1"], 1, "No run with latency_s"),
        (["--terms", "n*i", "--predict", "n=1"], 2, "as in n=80,i=80"),
        (["--terms", "n", "--predict", "n=big"], 2, "one number for each parameter"),
        (["--terms", "n", "--predict", "n=nan"], 2, "one number for each parameter"),
        (["--terms", "log2(n)", "--predict", "n=0"], 0, "there is no prediction"),
    ],
)
def test_bad_input(swept, words, status, said):
    result = swept("fit", *words)
    assert (result.status, said in result.said) == (status, True), result.said
