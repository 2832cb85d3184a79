from pytest import approx


def test_figures_that_round_to_zero_are_left_out(runs, sample):
    [run] = runs({"sorter.json": sample("litert_benchmark")})
    assert (run["tool"], run["model"], run["device"], run["count"]) == ("litert_benchmark", "sorter", "GPU+CPU", 80)
    assert run["params"] == {"model_path": "models/sorter.tflite", "threads": 2}
    ms = {"mean": 0.75, "min": 0.5, "max": 1.25, "median": 0.7, "p5": 0.55, "p95": 1.0}
    ms |= {"compile_time_s": 31.5, "first_latency_s": 2.5}
    assert run["figures"] == approx({name: value / 1e3 for name, value in ms.items()})


def test_text_in_place_of_a_time_fails_the_file(benchlake, sample):
    files = {"sorter.json": sample("litert_benchmark").replace("0.75", '"slow"')}
    assert "'slow' is not a finite number" in benchlake.ingest(files, status=1).said
