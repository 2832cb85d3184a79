import json

from pytest import approx

OLD, NEW = "a1" * 20, "b2" * 20


def saved(commit, mean, dirty=False, node="builder", cases=(("test_a.py::test_sort", None),)):
    benchmarks = [{"fullname": name, "params": params, "stats": {"mean": mean, "rounds": 5}} for name, params in cases]
    machine = {"node": node, "python_compiler": "GCC", "python_version": "3.10.4"}
    info = {"id": commit, "dirty": dirty}
    return json.dumps({"machine_info": machine, "commit_info": info, "benchmarks": benchmarks})


def autosaved(number, commit):
    return f"{number:04}_{commit}_20310304_05060{number}.json"


def test_raw_data_is_one_round_and_the_commit_is_kept(read, sample):
    sort, load = read({"0001_before.json": sample("pytest_benchmark")})
    assert (sort["model"], sort["host"], sort["started_at"][:19]) == ("test_sort", "builder", "2031-03-05T06:07:08")
    assert sort["params"] == {
        "n": 100,
        "commit": "5c1d7e0a",
        "saved_as": "0001_before",
        "python": "3.12",
        "model_path": "tests/test_speed.py",
    }
    assert sort["rounds"] == {"latency_s": [[0.004, 0.002, 0.003]]}
    assert sort["env"]["git_commit"] == "5c1d7e0a9b3f4c2d8e6f1a0b7c9d3e5f2a4b6c8d"
    assert (sort["env"]["git_commit_time"], sort["env"]["git_dirty"]) == ("2031-03-04T08:00:00+00:00", False)
    assert (load["rounds"], load["figures"]["latency_s.mean"], load["figures"]["latency_s.p75"]) == ({}, 0.125, 0.13)


def test_saves_of_one_clean_commit_are_repeats_and_two_commits_compare(benchlake, read):
    times = [(OLD, 1.0), (OLD, 1.01), (OLD, 0.99), (NEW, 1.1), (NEW, 1.11), (NEW, 1.09)]
    read({autosaved(n, commit): saved(commit, mean) for n, (commit, mean) in enumerate(times, 1)})
    (row,) = benchlake.rows("compare", "--base", "commit = 'a1a1a1a1'", "--new", "commit = 'b2b2b2b2'")
    assert (row["ratio"], row["verdict"]) == (approx(1.1), "slower")


def test_saves_of_a_changed_or_unversioned_tree_stay_apart(read):
    files = {autosaved(n, OLD): saved(OLD, n, dirty=True) for n in (1, 2)}
    files[autosaved(3, "unversioned")] = saved("unversioned", 3)
    labels = [(run["params"]["saved_as"], run["params"].get("commit")) for run in read(files)]
    assert labels == [("0001", "a1a1a1a1"), ("0002", "a1a1a1a1"), ("0003", None)]


def test_parameters_become_labels_that_hold_between_sessions(read):
    cases = [
        ("a.py::test_x[f0]", {"f": "UNSERIALIZABLE[<function quick at 0x7f01>]", "shape": [2, 3], "device": "cpu"}),
        ("a.py::test_x[data0]", {"data": "UNSERIALIZABLE[<Data object at 0x7f02>]"}),
        ("b.py::test_x[data0]", {"data": {"rows": 1}}),
    ]
    runs = read({"r.json": saved("unknown", 1, node="fv-az12-345", cases=cases)})
    common = {"saved_as": "r", "python": "3.10"}
    assert [(run["host"], run["device"], run["params"]) for run in runs] == [
        (None, "CPU", {**common, "model_path": "a.py", "f": "quick", "shape": "2x3"}),
        (None, None, {**common, "model_path": "a.py", "case": "data0"}),
        (None, None, {**common, "model_path": "b.py", "case": "data0"}),
    ]


def test_the_table_is_found_after_a_long_log(read, sample):
    small, large = read({"ci.log": "a test passed\n" * 5000 + sample("pytest_benchmark_console")})
    assert (small["model"], small["params"]["case"], large["params"]["case"]) == ("test_sort", 100, 9000)
    assert large["figures"] == {"latency_s.min": 0.00125, "latency_s.mean": 0.0014005}


def test_each_table_has_its_own_unit_and_compared_rows_name_their_save(read):
    log = """Name (time in ms)   Median
------
test_a[x (y)] (0001_old)   2.0000 (1.0)
test_a[x (y)] (NOW)   3.0000 (>1000.0)
------
Name (time in s)   Median  Rounds
------
test_b   4.0000  5
------
"""
    assert [(run["model"], run["params"], run["figures"]) for run in read({"ci.log": log})] == [
        ("test_a", {"saved_as": "0001_old", "case": "x (y)"}, {"latency_s.median": 0.002}),
        ("test_a", {"saved_as": "NOW", "case": "x (y)"}, {"latency_s.median": 0.003}),
        ("test_b", {"saved_as": "ci"}, {"latency_s.median": 4}),
    ]


def test_the_csv_is_in_seconds(read, sample):
    sort, load = read({"compared.csv": sample("pytest_benchmark_csv")})
    assert (sort["params"]["n"], sort["figures"]["latency_s.std"], load["model"]) == (100, 0.001, "test_load")
