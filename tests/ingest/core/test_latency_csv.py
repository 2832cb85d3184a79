import pytest

PAIR = "first,avgTail\r\n0.5,0.125\r\n0.25,0.5\r\n"
PLACED = "SELECT round, iteration, value FROM samples ORDER BY ALL"


def times(count):
    return "time\n" + "".join(f"{n}\n" for n in range(count))


def test_a_sync_round_gives_first_steady_and_their_difference(benchlake):
    benchlake.ingest({"net/avg_GPU_openvino_sync_2031-04-06_19-1.csv": PAIR})
    assert benchlake.sql("SELECT model, device, tool, params, started_at, note FROM runs") == [
        ("net", "GPU", "openvino", {"mode": "sync", "timed": "copy+call"}, "2031-04-06T19:01:00", None)
    ]
    assert benchlake.sql(
        "SELECT metric, list(value ORDER BY round), max(iteration) FROM samples GROUP BY 1 ORDER BY 1"
    ) == [
        ("first_latency_s", [0.5, 0.25], None),
        ("first_penalty_s", [0.375, -0.25], None),
        ("steady_latency_s", [0.125, 0.5], None),
    ]


@pytest.mark.parametrize(
    ("name", "metric", "value"),
    [
        ("avg_CPU_openvino_async.csv", "async_interval_s", 2),
        ("single_CPU_openvino_sync.csv", "latency_s", 2),
        ("wh_MYRIAD_openvino_sync.csv", "round_energy_j", 7.2),
    ],
)
def test_the_name_says_what_time_means(benchlake, name, metric, value):
    benchlake.ingest({f"net/{name}": "time\n2\n0\n"})
    assert benchlake.sql("SELECT metric, value FROM samples ORDER BY 2") == [(metric, 0), (metric, value)]


def test_coral_is_the_tpu_whose_first_call_was_warm(benchlake):
    benchlake.ingest({"net/avg_coral_coral_sync.csv": PAIR})
    assert benchlake.sql("SELECT device, note LIKE '%warm%' FROM runs") == [("TPU", True)]


def test_the_header_is_enough_under_any_name(benchlake):
    benchlake.ingest({"net/mine.csv": PAIR})
    assert benchlake.sql("SELECT device, tool, params->>'mode' FROM runs") == [(None, None, "sync")]


@pytest.mark.parametrize(
    ("rows", "options", "last"),
    [(128, [], (1, 63)), (100, [], (0, 99)), (128, ["--param", "calls_per_round=32"], (3, 31))],
)
def test_single_calls_fall_into_rounds(benchlake, rows, options, last):
    benchlake.ingest({"net/single_CPU_openvino_sync.csv": times(rows)}, *options)
    assert benchlake.sql(PLACED)[-1] == (*last, rows - 1)


def test_a_bad_row_keeps_its_number_and_an_empty_line_has_none(benchlake):
    benchlake.ingest({"net/mine.csv": "first,avgTail\r\r\n1,1\r\r\n\r\r\n2\r\r\n3,nan\r\r\n4,\r\r\n5,5\r\r\n"})
    assert benchlake.sql("SELECT round, value FROM samples WHERE metric = 'first_latency_s'") == [(0, 1), (4, 5)]
    assert benchlake.sql("SELECT skipped_lines FROM sources") == [(3,)]


def test_wide_files_name_their_models(benchlake):
    benchlake.write("old/avg_CPU_openvino_sync.csv", "first(a),avgTail(a),first(b),avgTail(b)\n4,1,8,2\n")
    benchlake.write("old/avg_CPU_openvino_async.csv", "a,b\n5,7\n")
    assert benchlake("ingest", benchlake.folder / "input/old").status == 0
    query = "SELECT experiment, model, value FROM samples WHERE metric SIMILAR TO '(steady|async).*' ORDER BY 3"
    assert benchlake.sql(query) == [("old", "a", 1), ("old", "b", 2), ("old", "a", 5), ("old", "b", 7)]


@pytest.mark.parametrize("kind", ["init", "statistic", "energy-times", "setData"])
def test_files_that_hold_no_latencies_are_not_recognised(benchlake, kind):
    assert "hold no latencies" in benchlake.ingest({f"net/{kind}_CPU_openvino_sync.csv": times(2)}, status=1).said


def test_equal_bytes_under_other_names_are_no_duplicates(benchlake):
    names = ["a/wh_CPU_x_sync.csv", "b/wh_CPU_x_sync.csv", "a/wh_GPU_x_sync.csv", "a/single_CPU_x_sync.csv"]
    benchlake.ingest(dict.fromkeys(names, "time\n0\n"))
    assert benchlake.sql("SELECT count(*) FROM runs") == [(4,)]


def test_a_model_without_its_second_column_fails(benchlake):
    assert "b lacks" in benchlake.ingest({"w.csv": "first(a),avgTail(a),first(b)\n1,2,3\n"}, status=1).said


def test_a_tpu_run_too_quick_for_a_tpu_keeps_its_label_and_gains_a_note(benchlake):
    name = "single_TPU_coral_sync.csv"
    benchlake.ingest({f"rejected/{name}": "time\n3e-4\n5e-6\n6e-6\n", f"mapped/{name}": "time\n2e-4\n"})
    rows = benchlake.sql("SELECT model, device, contains(note, 'ran on the host') FROM runs ORDER BY 1")
    assert rows == [("mapped", "TPU", None), ("rejected", "TPU", True)]


@pytest.mark.parametrize(("first", "stray", "last"), [(9, 1, (3, 31)), (9, 6, (1, 63)), (1.5, 1, (1, 63))])
def test_slow_first_calls_show_the_rounds_if_they_stand_out(benchlake, first, stray, last):
    calls = [first if n % 32 == 0 else stray if n == 40 else 1 + n % 3 / 10 for n in range(128)]
    benchlake.ingest({"net/single_CPU_openvino_sync.csv": "time\n" + "".join(f"{call}\n" for call in calls)})
    assert benchlake.sql(PLACED)[-1][:2] == last
