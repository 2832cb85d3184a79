"""Answers depend on the values and the parameters, and not on how they lie in the lake."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from benchlake.analysis.groups import split
from benchlake.analysis.statistics.describe import describe
from benchlake.errors import LakeError
from benchlake.lake.quoting import identifier
from benchlake.lake.records import Run, Samples
from tests.analysis.sampled import groups_of, sampled, scope_of

SHARES = {"q1": 0.25, "median": 0.5, "q3": 0.75, "p90": 0.9, "p99": 0.99}


@pytest.mark.parametrize("where", [None, "iteration >= 0"])
@pytest.mark.parametrize("rounds", [1, 4])
def test_the_order_of_storing_changes_no_figure(benchlake, where, rounds):
    rng = np.random.default_rng(0)
    number, call = np.indices((rounds, 60)).reshape(2, -1)
    values = rng.lognormal(0, 0.01, len(call)) * np.where(call < 8, 2, 1)
    orders = {
        "in order": np.arange(len(call)),
        "in turns": np.lexsort((number, call)),
        "later half first": np.argsort(call < 30, stable=True),
        "shuffled": rng.permutation(len(call)),
    }
    runs = [
        Run(model=name, samples=[Samples("latency_s", *(own[order].tolist() for own in (values, number, call)))])
        for name, order in orders.items()
    ]
    table = describe(groups_of(benchlake, *runs, where=where)).drop("group_id", "label", "model")
    assert "warmup" in table["flags"][0]
    assert table.rows() == [table.row(0)] * len(orders)


def test_many_values_have_numpys_quantiles(benchlake):
    rng = np.random.default_rng(0)
    values = {f"m{n}": rng.lognormal(0, 1, count) for n, count in enumerate([1, 2, 7, 7, 5000, *[135_000] * 8])}
    awkward = {"ticks": rng.integers(0, 3, 9000), "spikes": rng.pareto(0.3, 9000), "tiny": rng.normal(0, 1e-310, 9000)}
    values |= {"flat": np.r_[np.ones(9000), rng.normal(1, 1, 20)], "in turns": np.tile([1, *range(50, 84)], 256)}
    values = {name: own.astype(float) for name, own in (values | awkward).items()}
    table = describe(groups_of(benchlake, *(sampled(model, [own]) for model, own in values.items())))
    assert table.height == len(values)
    for row in table.iter_rows(named=True):
        own = values[row["model"]]
        wanted = [len(own), own.mean(), own.std(), *np.quantile(own, list(SHARES.values()))]
        assert [row[name] for name in ("count", "mean", "std_pop", *SHARES)] == pytest.approx(wanted, rel=1e-12)


def test_an_earlier_question_changes_no_later_answer(benchlake):
    rng = np.random.default_rng(0)
    calls = [rng.lognormal(0, 0.01, (3, 40)) * np.where(np.arange(40) < n, 2, 1) for n in range(6)]
    scope = scope_of(benchlake, *(sampled(f"m{n // 2}", own, size=n % 2) for n, own in enumerate(calls)))
    for where, by, warmup in [("model = 'm2'", None, 0), (None, None, 0), ("size = 1", ["model"], 0), (None, None, 4)]:
        afresh = describe(groups_of(benchlake, by=by, where=where), warmup)
        assert_frame_equal(describe(split(scope.narrowed(where), by), warmup), afresh)


def test_a_short_series_has_the_mean_that_sql_gives_to_the_last_bit(benchlake):
    values = np.random.default_rng(0).integers(100, 200, (30, 6)) / 1e5
    table = describe(groups_of(benchlake, *(sampled(f"m{n:02}", own) for n, own in enumerate(values))))
    assert table.select("mean").rows() == benchlake.sql("SELECT mean FROM results ORDER BY model")


def test_equal_values_have_no_spread(benchlake):
    [row] = describe(groups_of(benchlake, sampled("net", [[0.1] * 3] * 7))).to_dicts()
    assert (row["std"], row["p99"], row["whisker_lo"]) == (0, 0.1, 0.1)


def test_a_file_that_goes_before_the_scan_is_named(benchlake):
    groups = groups_of(benchlake, sampled("net", [[1, 2, 3]]))
    [path] = groups.scope.lake.manifest.tables["samples"]
    (benchlake.lake / path).unlink()
    with pytest.raises(LakeError, match="missing"):
        describe(groups)


def test_a_parameters_column_is_what_a_condition_sees(benchlake):
    settings = [
        {"mixed": 1e-7, "number": 1, "huge": 2**70, "flag": True, "a/b~c": "é", "model": "x", "Case": 1},
        {"mixed": True, "number": 0.5, "huge": 3, "case": "one", "nested": {"a": [1, "b"]}},
        {"mixed": 'say "1"', "flag": False},
        {},
    ]
    scope = scope_of(benchlake, *(Run(params=own, samples=[Samples("latency_s", [1.0])]) for own in settings))
    typed = ", ".join(f"{own.sql} AS {identifier(column)}" for column, own in scope.parameters.items())
    wanted = scope.lake.frame(f"SELECT {typed} FROM runs ORDER BY run_id")
    assert wanted.width == 9
    assert pl.DataFrame([scope.runs[name] for name in wanted.columns]).equals(wanted)
