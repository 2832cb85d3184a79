from fractions import Fraction
from itertools import product

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy import optimize, stats

from benchlake.analysis.fitting.fit import fit, term_parameters
from benchlake.analysis.fitting.law import find_law
from benchlake.analysis.fitting.terms import parse
from benchlake.errors import BenchlakeError, UsageError
from benchlake.lake.records import Run
from tests.analysis.sampled import sampled, scope_of, steady, summarised

SIZES = 2.0 ** np.arange(1, 8)
GRID = list(product([10, 20, 40, 80], [1, 5, 10, 30]))


def sweep(law, model="m", noise=0.01, grid=GRID):
    return [sampled(model, steady(law(n, i), n + i, 2, 3, noise), n=n, i=i) for n, i in grid]


def law_of(terms, x, y, **options):
    return find_law(terms and parse(terms, str), {"x": np.asarray(x, float)}, np.asarray(y, float), **options)


@pytest.mark.parametrize(
    ("text", "spelt", "value"),
    [
        ("1", "1", 1),
        (" n * i ", "n*i", 12),
        ("n^-1", "n^-1", 0.25),
        ("n ^ (3/2)", "n^(3/2)", 8),
        ("n^(-1/2)*i**2", "n^(-1/2)*i^2", 4.5),
        ("n^0.5*log2( n )^2", "n^0.5*log2(n)^2", 8),
    ],
)
def test_terms_are_read(text, spelt, value):
    (term,) = parse(text, str)
    assert (term.text, term.at({"n": np.array([4.0]), "i": np.array([3.0])}, 1)[0]) == (spelt, approx(value))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("log(n)", "nearest: log2(n)."),
        ("sqrt(n)", "nearest: n^(1/2)."),
        ("n^3/2", "nearest: n^(3/2)."),
        ("1/n", "nearest: n^-1."),
        ("n + 1", "nearest: n, 1."),
        ("n i", "nearest: n*i."),
        ("n^(1/0)", "cannot be read"),
        ("2*n", "cannot be read"),
        ("__import__('os')", "cannot be read"),
        (" , ", "Give 1 to 32 terms"),
    ],
)
def test_other_text_is_refused_with_the_nearest_term(text, said):
    with pytest.raises(UsageError) as refusal:
        parse(text, str)
    assert said in str(refusal.value)


@pytest.mark.parametrize("weights", ["none", "relative"])
def test_estimates_and_errors_agree_with_curve_fit_on_round_means(benchlake, weights):
    fits = fit(scope_of(benchlake, *sweep(lambda n, i: 0.5 * n + 0.04 * n * i + 2)), "n, n*i, 1", weights=weights)
    points = fits.points.with_columns(cell=pl.mean("value").over("n", "i"))
    sigma = points["cell"].to_numpy() if weights == "relative" else None
    x, y = points.select("n", "i").to_numpy().T, points["value"].to_numpy()
    best, covariance = optimize.curve_fit(lambda x, a, b, c: a * x[0] + b * x[0] * x[1] + c, x, y, sigma=sigma)
    errors = np.diag(covariance) ** 0.5
    assert fits.table["points"].to_list() == [32] * 3
    assert fits.table["estimate"].to_list() == approx(best, rel=1e-5)
    assert fits.table["ci_high"].to_list() == approx(best + stats.t.ppf(0.975, 29) * errors, rel=1e-5)
    assert fits.table["r2"][0] == approx(1 - (points["residual"] ** 2).sum() / (32 * y.var()))
    assert fits.notices == []


def test_a_high_polynomial_keeps_its_digits():
    x = np.arange(1000, 21001, 1000)
    exact = [Fraction(1, 1000**power) for power in range(6)]
    y = [sum(c * int(v) ** power for power, c in enumerate(exact)) for v in x]
    estimates = law_of("1, x, x^2, x^3, x^4, x^5", x, y).solution.estimates
    assert estimates == approx(np.array(exact, float), rel=1e-8, abs=0)


def test_r2_is_about_zero_without_a_constant():
    assert law_of("x", [1, 2, 3], [3, 3, 4]).r2 == approx(21**2 / 14 / 34)


@pytest.mark.parametrize(("proportional", "rounds"), [(False, 3), (True, 3), (True, 2), (True, 1)])
def test_default_prediction_intervals_hold_95_percent_of_new_rounds(proportional, rounds):
    rng, x, held = np.random.default_rng(4), np.repeat(SIZES**2, rounds), []
    for _ in range(400):
        truth = 50 + np.append(x, 30_000)
        y = truth + rng.standard_normal(len(truth)) * (0.02 * truth if proportional else 1)
        value, half = law_of("x, 1", x, y[:-1]).predict({"x": np.array([30_000.0])}, 1)
        held.append(abs(y[-1] - value[0]) <= half[0])
    assert 0.91 < np.mean(held) < 0.98


def test_the_repeated_rounds_choose_the_weights_unless_the_user_does(benchlake):
    shake = np.array([-0.02, 0, 0.02])
    runs = [sampled("grows", n**2 * (1 + shake), n=n) for n in SIZES] + [sampled("even", n + shake, n=n) for n in SIZES]
    scope = scope_of(benchlake, *runs)
    chosen = fit(scope, "n, n^2")
    assert chosen.table["weights"].to_list() == ["none", "none", "relative", "relative"]
    assert [n.subjects for n in chosen.notices if n.code == "weights"] == [("even",), ("grows",)]
    assert set(fit(scope, "n, n^2", weights="none").table["weights"]) == {"none"}


def test_no_time_is_predicted_below_0(benchlake):
    fits = fit(scope_of(benchlake, *(sampled("m", [n - 9.5, n - 8.5], n=n) for n in (10, 20, 30))), "n, 1")
    found = fits.predict(0, pl.DataFrame({"n": [10, 1]}))
    assert found.select("prediction", "prediction_low").rows() == [(approx(1), 0), (None, None)]


def test_a_prediction_outside_the_measured_range_says_so(benchlake):
    fits = fit(scope_of(benchlake, *sweep(lambda n, i: n * i, noise=0)), "n*i")
    found = fits.predict(0, pl.DataFrame({"n": [15, 81, 20], "i": [30.0, 2.0, 0.5]}))
    assert found["prediction"].to_list() == approx([450, 162, 10])
    assert found["extrapolated"].to_list() == [False, True, True]


@pytest.mark.parametrize(
    ("terms", "x", "y", "reason"),
    [
        ("x, 1", [1], [1], "There is 1 point for the terms x, 1."),
        ("x, log2(x)", [0, 1, 2], [1, 2, 3], "log2(x) is not finite"),
        ("x, x^2, 1", [3, 3, 3], [1, 2, 3], "The terms x, x^2, 1 cannot be told apart"),
        ("x, 1, x^1", [1, 2, 3, 4], [1, 2, 3, 4], "The terms x, x^1 cannot be told apart"),
        ("log2(x), 1", [1, 1, 1], [1, 2, 3], "The term log2(x) is 0 at every point"),
        (None, [1, 2, 3, 3], [1, 2, 3, 3], "takes 4 different values of x, and the runs have 3"),
        ("x", [], [], "No run has a value with a number for x"),
    ],
)
def test_no_fit_has_a_reason(terms, x, y, reason):
    law = law_of(terms, x, y)
    assert law.solution is None
    assert reason in law.reason


def test_what_is_undefined_is_null(benchlake):
    runs = [sampled("exact", [n + 1], n=n) for n in (1, 2)] + [sampled("zeros", [0], n=n) for n in (1, 2, 3)]
    scope = scope_of(benchlake, *runs)
    exact, _, zeros, _ = fit(scope, "n, 1").table.rows(named=True)
    assert (exact["estimate"], exact["std_error"], exact["ci_low"]) == (approx(1), None, None)
    assert (zeros["estimate"], zeros["r2"]) == (0, None)
    assert "as many points as terms" in exact["reason"] and "same value" in zeros["reason"]
    assert "one is 0" in fit(scope, "n, 1", weights="relative").laws[1].reason


@pytest.mark.parametrize("weights", ["none", "relative"])
def test_the_error_left_out_equals_refitting_without_each_size(weights):
    x = np.repeat(SIZES, [1, 2, 3, 1, 2, 3, 1])
    y = 3 + x**1.2
    laws = [law_of("x, 1", x[x != size], y[x != size], weights=weights) for size in SIZES]
    fitted = [law.predict({"x": np.array([size])}, 1)[0][0] for law, size in zip(laws, SIZES, strict=True)]
    missed = 1 - fitted / (3 + SIZES**1.2)
    assert law_of("x, 1", x, y, weights=weights).cv_error == approx(np.sqrt(np.mean(np.square(missed))))


@pytest.mark.parametrize("term", ["x", "x^2", "log2(x)", "x*log2(x)", "x^-1", "x^(1/2)", "x^(7/3)*log2(x)^2"])
def test_auto_finds_a_law_and_spells_it_as_it_is_typed(term):
    shape = parse(term, str)[0].at({"x": SIZES}, 7)
    y = (1 + 20 * shape / shape.max()) * steady(1, rounds=1, calls=7, noise=0.002)[0]
    assert [found.text for found in law_of(None, SIZES, y).terms] == [term, "1"]


def test_auto_finds_a_constant_and_copes_with_zero_and_negative_numbers():
    assert [term.text for term in law_of(None, SIZES, steady(5, rounds=1, calls=7)[0]).terms] == ["1"]
    assert [term.text for term in law_of(None, range(6), 2 * np.arange(6) - 4).terms] == ["x", "1"]


def test_auto_in_two_parameters_prints_what_the_typed_terms_would(benchlake):
    scope = scope_of(benchlake, *sweep(lambda n, i: 0.5 * n + 0.04 * n * i + 2))
    assert fit(scope, auto=["n", "i"]).table.equals(fit(scope, "n, n*i, 1").table)


def test_a_poor_fit_and_a_needless_term_are_warned_of(benchlake):
    runs = sweep(lambda n, i: n**3, "cubic") + sweep(lambda n, i: 9 + n, "line")
    fits = fit(scope_of(benchlake, *runs), "n, i, 1")
    assert fits.public_table["flags"].to_list() == ["poor_fit"] * 3 + [""] * 3
    assert [*map(str, fits.warnings(1))] == ["The coefficient of i cannot be told from 0. Try a law with fewer terms."]


def test_a_summary_is_one_point_and_a_run_without_a_number_is_none(benchlake):
    runs = [summarised("m", {"mean": 2.0 * n}, 100, n=n) for n in (1, 2, 3)] + [summarised("m", {"mean": 9}, n="auto")]
    fits = fit(scope_of(benchlake, *runs), "n")
    assert fits.table.select("estimate", "points").rows() == [(approx(2), 3)]
    assert [*map(str, fits.warnings(0))] == ["The fit leaves out 1 run without a value, or a number for n."]


def test_two_sweeps_of_one_configuration_are_two_fits(benchlake):
    for name, slope in (("old", 1), ("recent", 2)):
        benchlake.store(*(sampled("m", [slope * n], n=n) for n in (1, 2, 3)), experiment=name)
    table = fit(scope_of(benchlake), "n").table
    assert table.select("experiment", "estimate").rows() == [("old", approx(1)), ("recent", approx(2))]


def test_terms_name_parameters(benchlake):
    scope = scope_of(benchlake, sampled("m", [1], batch_size=1, count=2))
    assert term_parameters(scope, "params.count, BATCH_SIZE*count, 1") == ["params.count", "batch_size"]
    with pytest.raises(BenchlakeError, match=r"no numeric parameter 'batch'\. The nearest: batch_size"):
        term_parameters(scope, "batch")


def test_a_size_at_which_every_run_failed_is_named_and_has_no_time(benchlake):
    runs = [sampled(model, steady(2 + n, n, 3, 1), n=n) for model in "ab" for n in (8, 16, 32, 64)]
    fits = fit(scope_of(benchlake, *runs, Run(model="a", params={"n": 128}, error="OOM")), "n, 1")
    assert ["n=128" in notice.message for notice in fits.notices if notice.code == "never_ran"] == [True]
    at = pl.DataFrame({"n": [100.0, 128, 256]})
    assert [fits.predict(i, at)["prediction"].is_null().to_list() for i in fits.laws] == [
        [False, True, True],
        [False] * 3,
    ]
    assert "failed_size" in [notice.code for notice in fits.predicting("n=128").notices]


def test_a_law_that_misses_the_trend_predicts_nothing_outside_its_range(benchlake):
    runs = sweep(lambda n, i: 100 if n == 20 else 10, grid=[(n, 1) for n in (10, 20, 40, 80)])
    fits = fit(scope_of(benchlake, *runs), "n, 1")
    assert fits.predict(0, pl.DataFrame({"n": [30, 85]}))["prediction"].is_null().to_list() == [False, True]
