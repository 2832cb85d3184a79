"""A stranger's folder: what is read, what is told, and what passes in silence."""

import json

from benchlake.charts.export.folder import ReportFolder
from benchlake.ingest.outcome import Fate
from benchlake.ingest.pipeline import ingest

ORDINARY = {
    "package.json": json.dumps({"name": "site", "timeout_ms": 500, "video": {"fps": 30, "duration_ms": 300}}),
    "tsconfig.json": '{\n  // slow, but sure\n  "max_time_ms": 5,\n}\n',
    "requirements.txt": "onnxruntime>=1.23\n",
    "CHANGELOG.txt": "Start-up takes 40 ms less.\n",
    "data/cars.csv": "model,power,speed,weight\nroadster,130,201.5,1504\nvan,95,160.2,2104\n",
    "data/weather.csv": "date,temp_max,wind_speed,weather\n2031-01-01,12.8,4.7,rain\n2031-01-02,10.6,4.5,sun\n",
    "data/songs.csv": "title,artist,album,year,key,mode,tempo,genre,duration_ms\nx,y,z,2031,5,1,120.5,pop,215031\n",
    "tests/results/expected.csv": "beta,resid\n0.123456,1.234567\n0.223456,1.334567\n",
    "train.py": "print('took 4.2 ms')\n",
    "docs/ref/cache.txt": "Entries expire after 300 seconds.\n",
    "tests/fixtures/site.zip": "PK",
}


def test_code_configs_and_data_sets_give_no_run_and_no_noise(benchlake):
    for name, content in ORDINARY.items():
        benchlake.write(name, content)
    result = benchlake("ingest", benchlake.folder / "input")
    assert (result.status, benchlake.lake.exists()) == (1, False)
    assert [name for name in ORDINARY if name in result.said] == []


def test_what_looks_measured_is_named_with_a_way_to_read_it(benchlake):
    benchlake.write("a.csv", "model,latency_ms\nm,4\n")
    benchlake.write("job.out", "epoch 1\n" * 5000 + "inference took 4.25 ms\n")
    benchlake.write("README.md", "| Model | Latency (ms) |\n|--|--|\n| theirs | 9.5 |\n")
    benchlake.write("layers.csv", "layer,forward_ms,backward_ms\nconv,0.52,0.91\nrelu,0.11,0.13\n")
    said = benchlake("ingest", benchlake.folder / "input").said
    for words in ("a.csv", "job.out", "4.25 ms", "README.md", "layers.csv: it is a profile", "--as table"):
        assert words in said
    assert benchlake.sql("SELECT model FROM runs") == [("m",)]


def test_a_folder_s_name_speaks_for_a_doubtful_table(benchlake):
    for folder, status in (("misc", 1), ("results", 0)):
        path = benchlake.write(f"{folder}/a.csv", "model,time\nm,4.25\n")
        assert benchlake("ingest", path.parent).status == status


def test_a_quantity_with_no_unit_is_kept_and_its_option_is_named(benchlake):
    said = benchlake.ingest({"t.csv": "model,latency\nk,12.5\n"}).said
    assert "--value latency=latency_s:UNIT" in said
    assert benchlake.sql("SELECT metric, value, unit, better FROM samples JOIN metrics USING (metric)") == [
        ("latency", 12.5, None, "lower")
    ]


def test_hidden_results_are_found_but_not_what_tools_installed(benchlake):
    for folder in (".benchmarks/linux", ".asv/results", ".asv/env", ".asv/html", "node_modules/x", "v/site-packages"):
        benchlake.write(f"{folder}/a.csv", f"model,latency_ms\n{folder},4\n")
    benchlake("ingest", benchlake.folder / "input")
    assert benchlake.sql("SELECT model FROM runs ORDER BY 1") == [(".asv/results",), (".benchmarks/linux",)]


def test_a_report_in_the_folder_is_not_read_back(benchlake):
    folder = benchlake.write("a.csv", "model,latency_ms\nm,4\n").parent
    ReportFolder(folder).write("latency.csv", b"model,mean_latency_ms\nm,4\n")
    benchlake("ingest", folder)
    assert benchlake.sql("SELECT count(*) FROM runs") == [(1,)]
    benchlake("ingest", folder, folder / "latency.csv")
    assert benchlake.sql("SELECT count(*) FROM runs") == [(2,)]


def test_round_figures_in_json_are_read_as_results_and_told_as_a_goal(benchlake):
    for name, figure in (("latency.json", 120), ("goals.json", 200), ("latency_budget.json", 300)):
        benchlake.write(f"bench/{name}", json.dumps({"model": "m", "p95_latency_ms": figure}))
    assert "goals.json" in benchlake("ingest", benchlake.folder / "input").said
    assert benchlake.sql("SELECT value FROM summaries") == [(0.12,)]


def test_a_long_log_is_searched_at_its_end_in_any_encoding(benchlake):
    for encoding in ("utf-16", "cp1252"):
        benchlake.write(f"{encoding}.log", ("étape\n" * 40_000 + "inference took 4.25 µs\n").encode(encoding))
    said = benchlake("ingest", benchlake.folder / "input").said
    assert "2 files" in said and "4.25 µs" in said


def test_a_monitor_s_trace_and_a_profile_s_totals_are_told_but_are_no_runs(benchlake):
    benchlake.write("gpu.csv", "timestamp,gpu_utilization,memory_used\n1930464000,37,441\n1930464060,91,1873\n")
    benchlake.write("bench/counters.json", json.dumps({"total_real_time": 0.12345, "total_cpu_time": 0.23456}))
    result = benchlake("ingest", benchlake.folder / "input")
    assert result.status == 1 and "gpu.csv" in result.said and "counters.json" in result.said
    assert benchlake("ingest", benchlake.folder / "input/gpu.csv").status == 0


def test_the_lines_of_a_log_are_not_the_rows_of_one_header(benchlake):
    benchlake.write("results.log", "".join(f"net{n}\t: 0.0{n}125\tsec\t[./net{n}]\n" for n in range(1, 5)))
    assert [one.fate for one in ingest(benchlake.lake, [benchlake.folder / "input"])] == [Fate.NOT_RECOGNISED]


def test_a_repeat_whose_figure_happens_to_be_round_or_a_failure_is_read_with_the_others(benchlake):
    for seed, figure in enumerate((19.8, 20.0, "OOM")):
        benchlake.write(f"net/seed{seed}.json", json.dumps({"latency_ms": figure}))
    benchlake("ingest", benchlake.folder / "input")
    assert benchlake.sql("SELECT value FROM samples ORDER BY 1") == [(0.0198,), (0.02,)]
    assert benchlake.sql("SELECT count(*) FROM runs WHERE status = 'failed'") == [(1,)]
