"""Nothing pools in silence, and conditions and keys may name parameters."""

import polars as pl
import pytest

from benchlake.analysis.groups import split
from benchlake.analysis.naming import labels, shorten
from benchlake.analysis.scope import Scope
from benchlake.errors import BenchlakeError
from benchlake.lake.records import Run, Samples, Summary
from tests.analysis.sampled import sampled, scope_of


def run(value=1.0, model="net", device="CPU", **params):
    return Run(model=model, device=device, params=params, samples=[Samples("latency_s", [value])])


def scope(benchlake, *conditions):
    return Scope(benchlake.open(), "samples", "latency_s", conditions)


def means(groups):
    found = dict(groups.frame("SELECT group_id, avg(value) FROM grouped GROUP BY 1").rows())
    return {label: found.get(group_id) for group_id, label in groups.table.select("group_id", "label").rows()}


def test_groups_are_split_by_whatever_varies_and_numbers_sort_as_numbers(benchlake):
    benchlake.store(
        run(3, batch_size=128), run(2, batch_size=16), run(4, batch_size=16), run(9, "other", batch_size=16)
    )
    groups = split(scope(benchlake))
    assert groups.keys == ["model", "batch_size"]
    assert list(means(groups).items()) == [
        ("net, batch_size=16", 3),
        ("net, batch_size=128", 3),
        ("other, batch_size=16", 9),
    ]
    assert groups.notices == []


def test_an_old_and_a_new_folder_of_one_configuration_are_two_series(benchlake):
    benchlake.store(run(1), run(5, device="GPU"), experiment="results/new")
    benchlake.store(run(3), experiment="results/old")
    assert means(split(scope(benchlake))) == {"CPU, new": 1, "CPU, old": 3, "GPU": 5}
    assert means(split(scope(benchlake), repeats=True)) == {"CPU": 2, "GPU": 5}


def test_a_folder_for_each_batch_size_makes_one_line_and_says_so(benchlake):
    benchlake.store(run(1, batch_size=1), experiment="b1")
    benchlake.store(run(3, batch_size=2), experiment="b2")
    groups = split(scope(benchlake), axes=["batch_size"])
    assert groups.table["runs"].to_list() == [2]
    assert "experiments: b1, b2" in groups.notices[0].message


def test_runs_with_no_model_and_no_parameters_are_split_by_path(benchlake):
    benchlake.store(run(1, None), path="/logs/a.csv")
    benchlake.store(run(2, None), path="/logs/b.csv")
    assert means(split(scope(benchlake))) == {"a.csv": 1, "b.csv": 2}


def test_a_chosen_grouping_that_mixes_names_what_varied(benchlake):
    benchlake.store(run(1, threads=1), run(3, threads=4))
    groups = split(scope(benchlake), by=["model"])
    assert groups.table["mixed"].to_list() == [True]
    assert "differ in threads" in groups.notices[0].message


def test_printed_summaries_never_pool_with_samples(benchlake):
    benchlake.store(run(1), Run(model="net", device="CPU", summaries=[Summary("latency_s", "mean", 7.0)]))
    assert split(scope(benchlake), by=["model"]).table["basis"].to_list() == ["samples", "summary"]


@pytest.mark.parametrize(
    ("condition", "values"),
    [
        ("batch_size > 20", [2]),
        ("Batch_Size = 16 AND value < 5", [1]),
        ("batch_size = 128 OR value = 1", [1, 2]),
        ("params.model = 'inner'", [2]),
        ("model = 'inner'", []),
        ("\"odd name's\" = 'x' -- a comment", [1]),
        ("(params->>'batch_size')::INT = 16", [1]),
    ],
)
def test_a_condition_names_columns_and_typed_parameters(benchlake, condition, values):
    inner = Run(model="net", params={"batch_size": 128, "model": "inner"}, samples=[Samples("latency_s", [2.0])])
    benchlake.store(run(1, batch_size=16, **{"odd name's": "x"}), inner)
    chosen = scope(benchlake, condition)
    assert split(chosen).frame("SELECT value FROM grouped ORDER BY 1")["value"].to_list() == values
    assert sorted(chosen.lake.ask(chosen.sql(["value"])).frame["value"]) == values


def test_an_unknown_name_lists_the_nearest(benchlake):
    benchlake.store(run(batch_size=1))
    with pytest.raises(BenchlakeError, match="nearest: batch_size"):
        split(scope(benchlake, "batchsize = 1"))


def test_paths_shorten_to_the_part_that_differs():
    assert shorten(["r/2022/x", "r/2023/x", "r/y", "y"]) == ["2022/x", "2023/x", "r/y", "y"]


def test_a_name_holds_every_setting_that_varies_but_an_origin_only_where_it_is_needed():
    rows = [("CPU", "a", 1, "x/new"), ("CPU", "a", 1, "x/old"), ("GPU", "b", 32, "x/new"), (None, "b", None, "x/new")]
    table = pl.DataFrame(rows, ["device", "tool", "batch_size", "experiment"], orient="row")
    names = ["CPU, batch_size=1, new", "CPU, batch_size=1, old", "GPU, batch_size=32", "no device"]
    assert labels(table, table.columns) == names
    assert labels(pl.DataFrame({"model": ["pi", None], "host": [None, "pi"]}), ["model", "host"]) == [
        "pi",
        "other runs",
    ]


@pytest.mark.parametrize(
    ("values", "condition", "chosen"),
    [
        ([2.1, "2.10", 2.9], "x = '2.10'", ["2.10"]),
        ([2.1, "2.10", 2.9], "x = 2.10", ["2.10"]),
        ([2.1, "2.10", 2.9], "x IN (2.1, 2.9)", ["2.1", "2.9"]),
        ([2.1, 2.9], "x = '2.10'", []),
        ([2, 2.5], "x IN ('2', 'auto')", ["2"]),
        ([0.25, "0.50", "10.00"], "x > 0.3 AND x * 2 < 5", ["0.50"]),
        ([0.25, "0.50"], "x = 0.5", ["0.50"]),
        ([2, 16, "auto"], "x BETWEEN 4 AND 32", ["16"]),
    ],
)
def test_a_parameter_keeps_its_spelling_and_still_compares_as_a_number(benchlake, values, condition, chosen):
    scope = scope_of(benchlake, *(sampled(str(x), [1.0], x=x) for x in values), where=condition)
    assert scope.runs["model"].to_list() == chosen


def test_of_many_settings_a_name_has_those_that_the_others_follow_from():
    rows = [
        {"bytes": 4 * w * d, "depth": d, "flops": w * w * d, "kind": "net", "weights": w * d, "width": w}
        for w in (8, 64)
        for d in (1, 3)
    ]
    assert labels(pl.DataFrame(rows), list(rows[0])) == [f"depth={d}, width={w}" for w in (8, 64) for d in (1, 3)]
