import json

from pytest import approx

NAME = "builder/5c1d7e0a-virtualenv-py3.12.json"


def described(**sort):
    timing = {"code": "", "name": "speed.time_sort", "param_names": ["n", "kind"], "version": "aaaa1111bbbb", **sort}
    return json.dumps({"speed.time_sort": timing, "speed.track_accuracy": {"unit": "percent"}, "version": 2})


def test_format_2_with_the_files_beside_it(benchlake, read, sample):
    machine = json.dumps({"machine": "builder", "ram": "16000", "version": 1})
    files = {NAME: sample("asv"), "builder/machine.json": machine, "benchmarks.json": described(rounds=2, repeat=2)}
    small, failed, large, memory, accuracy = read(files)
    assert small["params"] == {"commit": "5c1d7e0a", "environment": "virtualenv-py3.12", "n": 10, "kind": "list"}
    assert (small["model"], small["host"], small["started_at"][:10]) == ("speed.time_sort", "builder", "2031-03-05")
    assert small["env"]["git_commit_time"] == "2031-03-04T08:00:00+00:00"
    assert small["rounds"] == {"latency_s": [[0.01, 0.02], [0.03, 0.04]]}
    assert (failed["status"], failed["params"]["kind"]) == ("failed", "heap")
    assert large["figures"] == {"latency_s.median": 0.5, "latency_s.p25": 0.45, "latency_s.p75": 0.55}
    assert (memory["rounds"], accuracy["rounds"]) == ({"peak_memory_bytes": [[52428800]]}, {"accuracy_pct": [[91.5]]})
    assert benchlake.sql("SELECT format FROM sources") == [("asv",)]


def test_alone_it_guesses_neither_names_nor_units_nor_rounds(read, sample):
    small, *_, accuracy = read({NAME: sample("asv")})
    assert (small["params"]["param1"], small["params"]["param2"]) == (10, "list")
    assert (small["rounds"], accuracy["rounds"]) == ({"latency_s": [[0.01, 0.02, 0.03, 0.04]]}, {"accuracy": [[91.5]]})


def test_results_of_older_benchmark_code_are_labelled(read, sample):
    small, *_, accuracy = read({NAME: sample("asv"), "benchmarks.json": described(version="9999")})
    assert (small["params"]["benchmark_version"], accuracy["params"].get("benchmark_version")) == ("aaaa1111", None)


def test_format_1_whose_results_fill_the_head(read):
    results = {f"a.time_{n}": None for n in range(600)}
    results["a.time_plain"] = 0.5
    results["a.time_sampled"] = {"result": 0.2, "samples": [0.1, 0.3], "stats": {"mean": 0.2, "repeat": 2}}
    results["a.mem_list"] = {"result": [64, None], "params": [["<A at 0x1f>", "u'b'"]]}
    document = {"results": results, "commit_hash": "5c1d7e0a", "python": "2.7", "requirements": {"numpy": "1.8"}}
    files = {"box/old.json": json.dumps(document), "box/machine.json": '{"machine": "box", "version": 1}'}
    *failed, plain, sampled, size, lost = read(files)
    assert {run["status"] for run in [*failed, lost]} == {"failed"}
    assert (plain["host"], plain["params"]["environment"]) == ("box", "py2.7-numpy1.8")
    assert (plain["figures"], sampled["rounds"]) == ({"latency_s.median": 0.5}, {"latency_s": [[0.1, 0.3]]})
    assert (size["rounds"], size["params"]["param1"], lost["params"]["param1"]) == ({"size_bytes": [[64]]}, "<A>", "b")


def test_two_commits_compare(benchlake, read):
    def result(commit, time):
        document = {"commit_hash": commit, "params": {"machine": "box"}, "result_columns": ["result"]}
        return json.dumps({**document, "results": {"a.time_sort": [[time]], "a.time_load": [[1]]}})

    read({"box/a.json": result("00000001" * 5, 1), "box/b.json": result("12e45678" * 5, 3)})
    rows = benchlake.rows("compare", "--base", "commit = '00000001'", "--new", "commit = '12e45678'")
    assert {row["model"]: row["ratio"] for row in rows} == approx({"a.time_sort": 3, "a.time_load": 1})
