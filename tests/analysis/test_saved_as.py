"""Files that hold one configuration are repeats only if their names differ in no word."""

import json

import pytest

from benchlake import BenchlakeError, Lake
from benchlake.file_words import words_of
from benchlake.lake.change import change
from benchlake.lake.records import Source
from benchlake.lake.rows import Rows
from benchlake.lake.store import Entry, store
from tests.analysis.sampled import sampled


def lake_of(tmp_path, files):
    """`files` has each `experiment/path` with its level, or with that and its parameters."""
    entries = []
    for place, (path, held) in enumerate(files.items()):
        level, params = held if isinstance(held, tuple) else (held, {})
        run = sampled("net", [[level * (1 + place % 3 / 1000)]], **params)
        entries.append(Entry(Source(f"/logs/{path}", "test", path.partition("/")[0]), Rows([run])))
    with change(tmp_path / "lake") as lake:
        store(lake, entries)
    return Lake(tmp_path / "lake")


def thrice(layout, **levels):
    return {layout.format(name=name, n=n): level for name, level in levels.items() for n in (1, 2, 3)}


@pytest.mark.parametrize(
    "names",
    [
        "a_run0 a_run7 a",
        "a_1 a_2 a_4 a_3",
        "1_a 2_a",
        "a a_2",
        "1/a 2/a",
        "a_seed42 a_seed1337",
        "a-2026-01-05_18-9 a-20260107-103011 a_monday a_Dec20",
        "a-48211 a-48377",
        "a_5c1d9e2 a_0b7f331d",
        "results1 results2 results(3)",
    ],
)
def test_counts_seeds_dates_ids_and_hashes_are_no_words(names):
    assert len({tuple(words) for words in words_of(f"{name}.csv" for name in names.split()).values()}) == 1


@pytest.mark.parametrize(
    "names",
    [
        "fp32 int8",
        "O1 O2 O3",
        "v0.1 v0.2",
        "a_1 a_2 a_4",
        "threads_1 threads_2",
        "a_65536 a_131072",
        "a a_fused",
        "build1 build2",
    ],
)
def test_sizes_and_versions_are_words(names):
    found = words_of(f"{name}.csv" for name in names.split()).values()
    assert len(set(map(tuple, found))) == len(found)


def test_every_question_parts_files_by_their_word(tmp_path):
    lake = lake_of(tmp_path, thrice("logs/{name}_bs8_run{n}.json", eager=20, compiled=18))
    means = dict(lake.stats("latency_s").table["saved_as", "mean"].rows())
    assert means == pytest.approx({"eager": 20, "compiled": 18}, 0.01)
    assert lake.choose("latency_s").table["saved_as"].to_list() == ["compiled", "eager"]
    assert lake.findings().table["finding"][0].startswith("compiled has the lowest")
    found = lake.compare("latency_s", base="saved_as = 'eager'", new="saved_as = 'compiled'").table
    assert found["ratio"].to_list() == pytest.approx([0.9])
    assert lake.sql("SELECT DISTINCT params::VARCHAR FROM runs").item() == "{}"


def test_a_word_also_names_the_setting_that_only_one_variant_ran(tmp_path):
    sizes = {"b1": 1, "b1_fused": 1, "b2_fused": 2, "b4": 4}
    lake = lake_of(tmp_path, {f"logs/{name}.csv": (5, {"batch_size": size}) for name, size in sizes.items()})
    rows = lake.stats("latency_s").table["batch_size", "saved_as"].rows()
    assert rows == [(1, "fused"), (1, "plain"), (2, "fused"), (4, "plain")]


def test_variants_meet_their_namesakes_and_a_blend_gets_no_pass(tmp_path):
    files = thrice("main/{name}_{n}.csv", eager=20, compiled=10) | thrice("pr/{name}_{n}.csv", eager=10, compiled=20)
    lake = lake_of(tmp_path, files | thrice("other/{name}_{n}.csv", out=15))
    found = lake.compare("latency_s", base="experiment = 'main'", new="experiment = 'pr'").table
    assert found["path", "verdict"].rows() == [("compiled", "slower"), ("eager", "faster")]
    assert not lake.compare("latency_s", base="experiment = 'main'", new="experiment = 'other'").gate.passed


def test_choose_parts_folders_by_their_word(tmp_path):
    lake = lake_of(tmp_path, thrice("{name}/{n}.json", vllm=10.5, sglang=10))
    assert lake.choose("latency_s").table["experiment"].to_list() == ["sglang", "vllm"]


@pytest.mark.parametrize("layout", ["pb-{name}-{n}.json", "{name}/{n}.json"])
def test_numbered_files_of_a_harness_are_rounds(benchlake, layout):
    for name, level in (("main", 1), ("branch", 3)):
        files = {}
        for path in thrice(layout, **{name: level}):
            stats = {"mean": (mean := level * (1 + len(files) / 100)), "iqr": 0, "rounds": 1, "data": [mean]}
            files[path] = json.dumps({"benchmarks": [{"fullname": "test_a.py::test_sum", "stats": stats}]})
        benchlake.ingest(files, "--param", f"build={name}")
    sides = "--base", "build = 'main'", "--new", "build = 'branch'"
    assert benchlake("compare", "--metric", "latency_s", *sides, "--gate").status == 3
    rows = benchlake.rows("stats", "--metric", "latency_s", "--by", "build")
    assert [(row["runs"], row["flags"]) for row in rows] == [(3, "few_rounds")] * 2


def test_files_that_are_experiments_of_their_own_meet_their_namesakes(tmp_path):
    levels = {"O2_fft": 10, "O2_gemm": 10.6, "O3_fft": 10.6, "O3_gemm": 10}
    lake = lake_of(tmp_path, {f"{name}.csv": level for name, level in levels.items()})
    found = lake.compare("latency_s", base="contains(path, 'O2')", new="contains(path, 'O3')").table
    assert found["path"].to_list() == ["fft", "gemm"]


def test_numbered_repeats_with_no_label_are_one_series(benchlake):
    for name, ms in (("small", 2), ("large", 8)):
        for n in (1, 2, 3):
            benchlake.write(f"{name}_run{n}.csv", f"latency_ms\n{ms + n / 10}\n")
    benchlake("ingest", benchlake.folder / "input")
    lake = Lake(benchlake.lake)
    assert lake.stats("latency_s").table.select("units", "mean").rows() == [
        (3, pytest.approx(0.0082)),
        (3, pytest.approx(0.0022)),
    ]
    assert lake.choose("latency_s").table["value"].to_list() == pytest.approx([0.0022, 0.0082])
    assert lake.stats("latency_s", by="path").table.height == 6


def test_a_summary_is_no_rival_of_its_raw_values_and_tries_are_rounds(benchlake):
    benchlake.write("raw.csv", "model,Try 1 [ms],Try 2 [ms]\na,4.1,4.3\nb,8.1,8.3\n")
    benchlake.write("summary.csv", "model,mean_ms\na,4.2\nb,8.2\n")
    benchlake("ingest", benchlake.folder / "input")
    lake = Lake(benchlake.lake)
    assert lake.choose("latency_s").table["value"].to_list() == pytest.approx([0.0042, 0.0082])
    with pytest.raises(BenchlakeError, match="'a', 'b'"):
        lake.compare("latency_s", base="model = 'A'", new="model = 'b'")


def test_a_setting_in_a_name_parts_files_unless_it_is_their_own_parameter(tmp_path):
    params = {"gpus": 1, "warmup": 2, "threads": 4}
    lake = lake_of(
        tmp_path, {"e/a_bs1.csv": (1, params), "e/a_bs2.csv": (2, params), "e/a_bs2_threads4.csv": (2, params)}
    )
    assert lake.stats("latency_s").table["saved_as", "runs"].rows() == [("bs1", 1), ("bs2", 2)]
