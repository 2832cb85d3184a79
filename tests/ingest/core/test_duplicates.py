"""A measurement counts once, whichever files hold it, and a real repeat is never lost."""

import json
import os
import subprocess
import sys

import pytest

from benchlake.ingest.text import is_cut_short

A, B, C = [10.134, 10.587, 10.452], [10.815, 11.62, 10.492], [10.271, 10.903, 10.038]
HYPERFINE_LOG = """Benchmark 1: make app
  Time (mean ± σ):      4.216 s ±  0.104 s    [User: 3.912 s, System: 0.251 s]
  Range (min … max):    4.109 s …  4.317 s    3 runs
"""
TIMES = [4.10873, 4.31702, 4.22161]


def table(*times, model="m", end="\n"):
    return end.join(["model,latency_ms", *(f"{model},{time}" for time in times), ""])


def hyperfine_json(times):
    result = {"command": "make app", "mean": sum(times) / 3, "user": 3.9121, "system": 0.2508, "times": times}
    return json.dumps({"results": [result]})


def stored(benchlake, metric="latency_s"):
    rows = benchlake.sql(f"SELECT value FROM samples WHERE metric = '{metric}' ORDER BY 1")
    return [round(value * 1000, 6) for (value,) in rows]


def ingest_folder(benchlake, files, *words):
    for name, content in files.items():
        benchlake.write(name, content)
    result = benchlake("ingest", benchlake.folder / "input", *words)
    assert result.status == 0, result.said
    return result.said


@pytest.mark.parametrize(
    ("first", "later", "expected"),
    [
        ({"a.csv": table(*A), "excel.csv": table(*A, end="\r\n")}, {"old/sorted.csv": table(*sorted(A))}, A),
        ({"a.csv": table(*A), "b.csv": table(*B), "all.csv": table(*A, *B)}, {}, A + B),
        ({"b.csv": table(*B)}, {"all.csv": table(*A, *B, *C)}, A + B + C),
        ({"all.csv": table(*A, *B)}, {"b.csv": table(*B)}, A + B),
        ({"a.csv": table(*A)}, {"a.csv": table(*A, *B), "b.csv": table(*B)}, A + B),
    ],
)
def test_the_same_values_in_another_file_count_once(benchlake, first, later, expected):
    for files in (first, later):
        ingest_folder(benchlake, files)
    assert stored(benchlake) == sorted(expected)


def test_real_repeats_with_equal_values_are_stored(benchlake):
    scored = "model,accuracy,latency_ms\n" + "".join(f"scored,0.{n}12345,{{}}\n" for n in (7, 8, 9))
    files = {"scored1.csv": scored.format(*A), "scored2.csv": scored.format(*B)}
    for model, times in {"coarse": [11, 12, 13], "steady": [10.01, 10.02, 10.03], "few": A[:2]}.items():
        files |= {f"{model}1.csv": table(*times, model=model), f"{model}2.csv": table(*times[::-1], model=model)}
    files |= {"own.csv": table(*C, model="own"), "other.csv": table(*C, model="other")}
    ingest_folder(benchlake, files)
    counts = dict(benchlake.sql("SELECT model, count(*) FROM samples GROUP BY 1"))
    assert counts == {"scored": 12, "coarse": 6, "steady": 6, "few": 4, "own": 3, "other": 3}


def test_a_duplicate_stays_out_under_later_labels_until_it_is_kept(benchlake):
    ingest_folder(benchlake, {"a.csv": table(*A)})
    ingest_folder(benchlake, {"b.csv": table(*A, end="\r\n")})
    assert "same results as a.csv" in ingest_folder(benchlake, {"c.csv": table(*C)}, "--param", "commit=tonight")
    assert stored(benchlake) == sorted(A + C)
    benchlake("ingest", benchlake.folder / "input" / "b.csv", "--keep")
    assert stored(benchlake) == sorted(A + A + C)


@pytest.mark.parametrize(("times", "formats"), [(TIMES, 1), ([4.10873, 4.31702, 4.25161], 2)])
def test_a_log_gives_way_to_json_by_its_values_and_not_by_its_name(benchlake, times, formats):
    name = "results.json" if formats == 1 else "console.json"
    ingest_folder(benchlake, {"console.txt": HYPERFINE_LOG, name: hyperfine_json(times)})
    assert benchlake.sql("SELECT count(*) FROM sources") == [(formats,)]
    assert len(stored(benchlake, "total_time_s")) == 3


def test_a_name_that_is_a_label_makes_no_second_measurement(benchlake):
    ingest_folder(benchlake, dict.fromkeys(("before.json", "backup.json"), hyperfine_json(TIMES)))
    assert len(stored(benchlake, "total_time_s")) == 3


def test_a_fuller_file_that_comes_later_counts_once_and_can_take_the_logs_place(benchlake):
    ingest_folder(benchlake, {"run.log": HYPERFINE_LOG})
    assert "--replace" in ingest_folder(benchlake, {"run.json": hyperfine_json(TIMES)})
    assert benchlake.sql("SELECT format FROM sources") == [("hyperfine_console",)]
    ingest_folder(benchlake, {}, "--replace")
    assert benchlake.sql("SELECT format FROM sources") == [("hyperfine",)]


def test_sweep_cells_count_once_and_those_of_another_model_stay(benchlake):
    cells = {"10 5": [10, 0, 1.5], "20 5": [20, 0, 1.4]}
    ingest_folder(benchlake, {"sweep.log": "g_2 cpu\n10 5 15.0\n"})
    files = {"perf_cache.dat": json.dumps({"g_2 cpu": cells}), "other.log": "other_2 gpu\n10 5 15.0\n"}
    ingest_folder(benchlake, files | {"old.dat": json.dumps({"g_2 cpu": {"20 5": cells["20 5"]}})})
    query = "SELECT model, value FROM samples WHERE metric = 'total_time_s' ORDER BY ALL"
    assert benchlake.sql(query) == [("g_2", 15), ("g_2", 28), ("other_2", 15)]


def test_a_number_that_was_cut_is_stored_only_when_it_is_whole(benchlake):
    text = table(125.845, 122.943, 126.393)
    assert "line 5" in benchlake.ingest({"t.csv": text + "m,1"}).said
    assert stored(benchlake) == [122.943, 125.845, 126.393]
    benchlake.ingest({"t.csv": text + "m,124.507\n"})
    assert stored(benchlake) == [122.943, 124.507, 125.845, 126.393]


@pytest.mark.parametrize(
    ("text", "is_cut"),
    [
        ("a;125,8\na;122,9\na;126,3\na;12", True),
        ("0.00123\n0.00125\n0.00131\n0.00", True),
        ("a,1.5\nb,2.5\nc,3.5\nd,3", False),
        ("a,125\na,122\na,126\na,98", False),
        ("min: 1.234\nmax: 2.345\navg: 1.555\ncount: 5", False),
    ],
)
def test_what_shows_a_cut(text, is_cut):
    *above, last = text.split("\n")
    assert is_cut_short(last, above) == is_cut


def test_ingest_needs_no_utf8_locale(benchlake):
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    words = ["-m", "benchlake", "ingest", benchlake.write("t.csv", table(*A)), "--lake", benchlake.lake]
    subprocess.run([sys.executable, *words], env=os.environ | plain, check=True, capture_output=True)
    assert stored(benchlake) == sorted(A)
