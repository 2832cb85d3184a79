"""What a metric's name says, in Python and in SQL alike."""

import pytest

from benchlake.analysis.inventory import main_metrics
from benchlake.analysis.scope import Scope
from benchlake.lake.change import change
from benchlake.lake.records import Run, Samples
from benchlake.metrics import metric

NAMES = {
    "latency_s": ("s", "lower"),
    "my_decode_s": ("s", "lower"),
    "frames_per_s": ("1/s", "higher"),
    "tokens_per_j": ("1/J", "higher"),
    "arena_bytes": ("bytes", "lower"),
    "power_w": ("W", None),
    "gpu_util_pct": ("%", None),
    "errors_per_s": ("1/s", "lower"),
    "failed_requests_per_s": ("1/s", "lower"),
    "frames_dropped_per_s": ("1/s", "lower"),
    "cache_evictions_per_s": ("1/s", "lower"),
    "retries_per_s": ("1/s", "lower"),
    "retrievals_per_s": ("1/s", "higher"),
    "non_failed_requests_per_s": ("1/s", None),
    "error_correction_ops_per_s": ("1/s", None),
    "free_memory_bytes": ("bytes", None),
    "latency": (None, "lower"),
    "latency_ms": (None, "lower"),
    **dict.fromkeys(("step_ms", "fwd_us", "load_sec", "map_ms", "size_mb", "kv_GiB", "call_mj"), (None, "lower")),
    **dict.fromkeys(("tokens_per_ms", "images_sec", "bandwidth_gb", "free_gb", "reward_min"), (None, None)),
    "within_100ms": (None, None),
    "tokens_per_sec": (None, "higher"),
    "accuracy": (None, "higher"),
    "top1_accuracy_pct": ("%", "higher"),
    "acc@5": (None, "higher"),
    "mAP50": (None, "higher"),
    "f1": (None, "higher"),
    "train/loss": (None, "lower"),
    "loss_val": (None, "lower"),
    "top5_error": (None, "lower"),
    "loss_scale": (None, None),
    "accuracy_drop": (None, None),
    "gloss": (None, None),
    "score": (None, None),
    "cycles": (None, "lower"),
    "instructions_u": (None, "lower"),
    "instructions_per_cycle": (None, None),
}


@pytest.mark.parametrize("name", NAMES)
def test_a_name_gives_the_unit_and_the_direction(name):
    known = metric(name)
    assert (known.unit and known.unit.symbol, known.better) == NAMES[name]


def test_the_view_agrees_and_a_stored_direction_wins(benchlake):
    benchlake.store(Run(samples=[Samples(name, [1.0]) for name in NAMES]))
    with change(benchlake.lake) as lake:
        lake.set_directions({"score": "higher", "my_decode_s": "higher"})
    expected = NAMES | {"score": (None, "higher"), "my_decode_s": ("s", "higher")}
    listed = {name: (unit, better) for name, unit, better in benchlake.sql("SELECT metric, unit, better FROM metrics")}
    assert {name: listed[name] for name in NAMES} == expected
    assert [benchlake.open().metric(name).better for name in NAMES] == [better for _, better in expected.values()]

    benchlake("lake", "export", benchlake.folder / "sent")
    benchlake("lake", "merge", benchlake.folder / "sent", "--lake", benchlake.folder / "theirs")
    query = "SELECT better FROM metrics WHERE metric = 'score'"
    assert benchlake.rows("sql", query, "--lake", benchlake.folder / "theirs") == [{"better": "higher"}]


def test_the_parts_of_a_time_get_no_finding_beside_it(benchlake):
    parts = ["user_time_s", "system_time_s", "task_clock_u_s", "server_queue_s", "client_send_s"]
    benchlake.store(Run(samples=[Samples(name, [1.0]) for name in parts]))
    assert sorted(main_metrics(Scope(benchlake.open()))) == sorted(parts)
    benchlake.store(Run(samples=[Samples("total_time_s", [1.0])]))
    assert main_metrics(Scope(benchlake.open())) == ["total_time_s"]
