import gzip
import io
from datetime import timedelta

import polars as pl
import pytest

from benchlake.errors import UsageError
from benchlake.ingest import spelling

SAMPLES = "SELECT metric, value FROM samples ORDER BY metric, iteration"
PLACED = "SELECT model, round, iteration, value FROM samples ORDER BY ALL"


def parquet(**columns):
    buffer = io.BytesIO()
    pl.DataFrame(columns).write_parquet(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("header", "metric", "value"),
    [
        ("Latency (ms)", "latency_s", 0.008),
        ("time [µs]", "latency_s", 8e-6),
        ("Elapsed / μs", "latency_s", 8e-6),
        ("RUNTIME_NS", "latency_s", 8e-9),
        ("inference time, seconds", "latency_s", 8),
        ("duration_sec", "latency_s", 8),
        ("step_time_ms", "step_time_s", 0.008),
        ("first_latency_ms", "first_latency_s", 0.008),
        ("Total time (s)", "total_time_s", 8),
        ("energy_uj", "energy_j", 8e-6),
        ("peak_memory_kb", "peak_memory_bytes", 8000),
        ("Peak memory (GiB)", "peak_memory_bytes", 8 * 2**30),
        ("GPU util %", "gpu_util_pct", 8),
        ("FPS", "throughput_per_s", 8),
        ("throughput", "throughput_per_s", 8),
        ("Throughput (tokens/sec)", "throughput_per_s", 8),
    ],
)
def test_a_header_gives_the_metric_and_its_unit(benchlake, header, metric, value):
    benchlake.ingest({"t.tsv": f"model\t{header}\nm\t8\n"})
    assert benchlake.sql(SAMPLES) == [(metric, value)]


def test_other_time_columns_are_metrics_of_their_own_and_rates_are_not_divided(benchlake):
    benchlake.ingest({"t.csv": "latency_s,decode_ms,tokens_per_ms\n1,2,3\n"})
    assert benchlake.sql(SAMPLES) == [("decode_s", 0.002), ("latency_s", 1), ("tokens_per_s", 3000)]


def test_statistics_go_to_summaries(benchlake):
    benchlake.ingest({"t.csv": "max_len,avg_ms,P50 (ms),time_p99.9_ms,min_fps,decode_std_ms\n7,1,2,3,4,5\n"})
    assert benchlake.sql("SELECT metric, statistic, value, count, params FROM summaries ORDER BY 1, 2") == [
        (*row, None, {"max_len": 7})
        for row in [
            ("decode_s", "std", 0.005),
            ("latency_s", "mean", 0.001),
            ("latency_s", "median", 0.002),
            ("latency_s", "p99.9", 0.003),
            ("throughput_per_s", "min", 4),
        ]
    ]
    assert benchlake.sql(SAMPLES) == []


def test_each_row_of_statistics_is_a_round(benchlake):
    benchlake.ingest({"a.csv": "model,mean_ms\na,1\na,3\n", "b.csv": "model,seed,mean_ms\nb,7,5\nb,3,6\n"})
    rounds = [("a", 0, 0.001), ("a", 1, 0.003), ("b", 0, 0.005), ("b", 1, 0.006)]
    assert benchlake.sql("SELECT model, round, value FROM summaries ORDER BY ALL") == rounds


def test_columns_take_their_roles(benchlake):
    text = ",Network,Framework,Host,Device,Batch,Tag,Fused,Date,time_s\n0,007,tvm,pi,tpu,8.0,007,true,today,1\n"
    benchlake.ingest({"t.csv": text})
    assert benchlake.sql("SELECT model, tool, host, device, params FROM runs") == [
        ("007", "tvm", "pi", "TPU", {"batch_size": 8, "tag": "007", "fused": True})
    ]


def test_rounds_are_renumbered_in_each_run_and_a_gap_keeps_its_place(benchlake):
    benchlake.ingest({"t.csv": "model,trial,time_s\na,7,1\nb,3,2\na,3,3\na,7.0,NA\na,7,5\na,7\na,7,6\n"})
    assert benchlake.sql(PLACED) == [("a", 0, 0, 1), ("a", 0, 2, 5), ("a", 0, 3, 6), ("a", 1, 0, 3), ("b", 0, 0, 2)]


def test_a_row_of_totals_is_no_sample(benchlake):
    assert "line 4" in benchlake.ingest({"t.csv": "run,time_s\n1,2\n2,4\nAverage,3\n"}).said
    assert benchlake.sql(PLACED) == [(None, 0, 0, 2), (None, 1, 0, 4)]


def test_labels_fill_only_what_a_row_leaves_unsaid(benchlake):
    benchlake.ingest({"t.csv": "model,threads,time_s\na,2,1\n,,2\n"}, "--model", "given", "--param", "threads=9")
    assert benchlake.sql("SELECT model, params FROM runs ORDER BY 1") == [
        ("a", {"threads": 2}),
        ("given", {"threads": 9}),
    ]


def test_bad_lines_are_counted_once_and_named_in_order(benchlake):
    text = "time_s,energy_j\n1,null\nOOM,oops\n1,2,3\n1_0,-\n1e999,4\n"
    result = benchlake.ingest({"t.csv": text})
    assert benchlake.sql(SAMPLES) == [("energy_j", 4), ("latency_s", 1)]
    assert benchlake.sql("SELECT skipped_lines FROM sources") == [(4,)]
    assert result.said.index("line 3: 'OOM'") < result.said.index("line 4: the header has 2 cells, and this row 3")


def test_a_short_row_and_a_long_one_do_not_cancel_out(benchlake):
    benchlake.ingest({"t.csv": "n,time_s\n1\n2,3,4\n5,6\n"})
    assert benchlake.sql(SAMPLES) == [("latency_s", 6)]


@pytest.mark.parametrize("chunk", [7, 2**20])
def test_a_quoted_cell_may_span_lines_but_an_open_quote_costs_only_its_own(benchlake, monkeypatch, chunk):
    monkeypatch.setattr("benchlake.ingest.text.CHUNK_BYTES", chunk)
    text = 'model,time_s\n"two\nlines, ""so""",1\n"open,2\nb,3\n' + "\n" * 9000
    assert "line 4" in benchlake.ingest({"t.csv": text}).said
    assert benchlake.sql("SELECT model, value FROM samples ORDER BY 2") == [('two\nlines, "so"', 1), ("b", 3)]


def test_a_long_file_gives_the_same_runs_in_pieces(benchlake, monkeypatch):
    monkeypatch.setattr("benchlake.ingest.text.CHUNK_BYTES", 999)
    monkeypatch.setattr("benchlake.lake.rows.SPILL_WEIGHT", 500)
    rows = "".join(f"{'ab'[n % 2]},{('cpu', 'CPU')[n % 3 > 0]},{n // 1000},{n}\n" for n in range(3000))
    benchlake.ingest({"t.csv.gz": gzip.compress(f"model,device,run,time_s\n{rows}".encode())})
    assert benchlake.sql("SELECT count(*) FROM runs") == [(2,)]
    assert benchlake.sql(PLACED) == sorted(("ab"[n % 2], n // 1000, n % 1000 // 2, n) for n in range(3000))


def test_a_header_wider_than_the_head_is_found(benchlake):
    names = [f"setting_number_{n}" for n in range(800)]
    benchlake.ingest({"t.csv": f"{','.join(names)},time_s\n{'1,' * 800}2\n"})
    assert benchlake.sql(SAMPLES) == [("latency_s", 2)]


def test_files_joined_end_to_end(benchlake):
    benchlake.ingest({"t.csv": "\ufeffmodel,time_s\na,1\n\ufeffmodel,time_s\na,2\n"}, "--strict")
    assert benchlake.sql(PLACED) == [("a", 0, 0, 1), ("a", 0, 1, 2)]


def test_a_long_table_counts_each_metric_apart(benchlake):
    text = "metric,value,unit\nlatency,1,ms\nenergy,5,J\nlatency,2,s\nlatency_ms,3,ms\ntop1,0.5,\n"
    benchlake.ingest({"t.csv": text}, "--value", "top1=accuracy")
    assert benchlake.sql("SELECT metric, iteration, value FROM samples ORDER BY ALL") == [
        ("accuracy", 0, 0.5),
        ("energy_j", 0, 5),
        ("latency_s", 0, 0.001),
        ("latency_s", 1, 2),
        ("latency_s", 2, 0.003),
    ]


def test_wide_headers_become_devices_even_when_they_look_like_statistics(benchlake):
    options = ("--wide", "device", "--value", "*=latency_s:ms", "--column", "Unnamed: 0=model")
    benchlake.ingest({"t.csv": "Speeds,,,\n,cpu,P100,M1 Max\nm,1,2,\n"}, *options)
    assert benchlake.sql("SELECT model, device, value FROM samples ORDER BY 3") == [
        ("m", "CPU", 0.001),
        ("m", "P100", 0.002),
    ]
    assert benchlake.sql("SELECT count(*) FROM runs") == [(2,)]


def test_wide_headers_may_be_a_parameter(benchlake):
    benchlake.ingest({"t.csv": "model,1,16\nm,3,4\n"}, "--wide", "batch", "--value", "*=latency_s")
    assert benchlake.sql("SELECT params, value FROM samples ORDER BY 2") == [
        ({"batch_size": 1}, 3),
        ({"batch_size": 16}, 4),
    ]


def test_value_keeps_the_statistic_in_a_name(benchlake):
    options = ("--value", "latency_p90=latency_s:us", "--value", "Max Tokens=tokens", "--value", "absent=energy_j")
    benchlake.ingest({"t.csv": "latency_p90,max_tokens\n5,64\n"}, *options)
    assert benchlake.sql("SELECT metric, statistic, value FROM summaries") == [("latency_s", "p90", 5e-6)]
    assert benchlake.sql(SAMPLES) == [("tokens", 64)]


def test_text_under_a_quantity_is_a_parameter(benchlake):
    benchlake.ingest({"t.csv": "runtime,latency_s\nonnx,1\n"})
    assert benchlake.sql("SELECT params FROM runs") == [({"runtime": "onnx"},)]


@pytest.mark.parametrize(
    ("text", "options", "values"),
    [
        ("a;time_s\nx;1,5\nx;2\n", [], [1.5, 2]),
        ("a;time_s\nx;1.250,5\nx;1.250\n", ["--decimal", ","], [1250.5, 1250]),
        ('a,time_s\nx,"1,5"\n', [], [1.5]),
        ('a,time_s\nx,"1,412.5"\nx,"1,250"\n', [], [1412.5, 1250]),
        ("a;time_s\nx;1.412,5\nx;1.250\n", [], [1412.5, 1250]),
        ("a;time_s\nx;1.250\nx;1.300\n", [], [1.25, 1.3]),
        ("a;time_s\nx;1,250\nx;1,5\n", ["--decimal", "."], [1250]),
        ('a,time_s\nx,1.5\nx,"OOM, killed"\n', [], [1.5]),
    ],
)
def test_decimal_marks(benchlake, text, options, values):
    benchlake.ingest({"t.csv": text}, *options)
    assert benchlake.sql(SAMPLES) == [("latency_s", value) for value in values]


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("model,k\nlatency (ms),3.5\n2,4\n", [], ["Not recognised", "'model, k'", "--value"]),
        ("a,b\n1,2\n", ["--value", "*=latency_s"], ["'a' and 'b'", "--wide"]),
        ("a;time_us\nx;1.250\nx;980\n", [], ["line 2", "'1.250'", "--decimal"]),
        ("device,a,b\ncpu,1,2\n", ["--wide", "device", "--value", "*=latency_s"], ["--wide", "--column"]),
        ('a,time_s\nx,"1,250"\n', [], ["line 2", "'1,250' under time_s", "--decimal"]),
        ("time_s\n1,250\n", [], ["line 2", "--decimal"]),
        ("time_s;energy_j\n1,5;2\n3;4.5\n", [], ["line 2", "--decimal"]),
        ("model,time_s\n", [], ["Failed", "no measurement"]),
    ],
)
def test_what_would_take_a_guess_adds_no_rows(benchlake, text, options, words):
    said = benchlake.ingest({"results.csv": text}, *options, status=1).said
    assert [word for word in words if word not in said] == []
    assert not benchlake.lake.exists()


def test_a_point_far_below_a_comma_is_still_ambiguous(benchlake, monkeypatch):
    monkeypatch.setattr("benchlake.ingest.text.CHUNK_BYTES", 999)
    assert "--decimal" in benchlake.ingest({"t.csv": "a;time_s\n" + "x;1,5\n" * 3000 + "x;1.5\n"}, status=1).err


@pytest.mark.parametrize(
    "options",
    [
        ["--value", "t"],
        ["--value", "t="],
        ["--value", "t=latency_s:mj"],
        ["--value", "t=latency:ms"],
        ["--column", "t="],
        ["--column", "T=model", "--value", "t=latency_s"],
        ["--wide", "ignore"],
        ["--wide", ""],
        ["--decimal", ";"],
    ],
)
def test_a_bad_option_is_wrong_usage_before_any_file_is_read(benchlake, options):
    result = benchlake("ingest", benchlake.folder / "absent.csv", *options)
    assert (result.status, "not there" in result.err) == (2, False)


def test_json_lines_with_late_keys_bad_lines_and_nested_values(benchlake):
    lines = ['{"time_s": 1, "shape": [1, 3]}', "[1]", '{"time_s": NaN}', '{"time_s": true}', '{"fps": "2", "n": 1.0}']
    benchlake.ingest({"t.jsonl": "\n".join([*lines, '{"time_s": 3'])}, "--decimal", ",")
    assert benchlake.sql("SELECT params, value FROM samples ORDER BY 2") == [({"shape": "[1, 3]"}, 1), ({"n": 1}, 2)]
    assert benchlake.sql("SELECT skipped_lines FROM sources") == [(3,)]


@pytest.mark.parametrize(("name", "pack"), [("t.parquet", bytes), ("T.PARQUET.gz", gzip.compress)])
def test_parquet(benchlake, name, pack):
    content = parquet(
        model=pl.Series(["a", "a", None, "a"], dtype=pl.Categorical),
        __index_level_0__=[5, 6, 7, 8],
        latency_ms=[0.1 + 0.2, None, 2.0, float("inf")],
        compile_time=[timedelta(seconds=3), None, None, None],
        shape=[[1, 3]] * 4,
    )
    assert "line 4" in benchlake.ingest({name: pack(content)}, "--decimal", ",").said
    assert benchlake.sql("SELECT model, metric, value FROM samples ORDER BY 3") == [
        ("a", "latency_s", (0.1 + 0.2) / 1000),
        (None, "latency_s", 0.002),
        ("a", "compile_time_s", 3),
    ]


def test_parquet_that_is_cut_or_holds_something_else(benchlake):
    assert "not a whole Parquet" in benchlake.ingest({"a.parquet": parquet(time_s=[1.0])[:-9]}, status=1).said
    assert "Not recognised" in benchlake.ingest({"b.parquet": parquet(word=["x"])}, status=1).said


def test_as_table_reads_any_name(benchlake):
    benchlake.ingest({"a.txt": "time_s\n1\n", "b": '{"time_s": 2}\n', "c.pq": parquet(time_s=[3])}, "--as", "table")
    assert benchlake.sql("SELECT value FROM samples ORDER BY 1") == [(1,), (2,), (3,)]


def test_metric_and_unit_as_a_plain_function():
    assert spelling.measure("latency_s:µs").stored(250) == 0.00025
    assert spelling.measure("peak_memory_bytes: MiB").stored(2) == 2**21
    assert spelling.measure("top1") == spelling.Measure("top1")
    with pytest.raises(UsageError, match="Choose from: j, mj, uj"):
        spelling.measure("energy_j:ms")
