import io
import json
import os
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest

FIXTURES = Path(__file__).parent / "fixtures"
SUMMARY = next(FIXTURES.glob("step_summary/*/summary.json")).read_text()
CONSOLE = (FIXTURES / "step_console/trace.txt").read_text()
TIMELINE = (FIXTURES / "tf_timeline/cifar_trace_3.json").read_text()
CHECKPOINT = next(FIXTURES.glob("grad_acc_checkpoint/*/*/*/checkpoint.pth"))

STEPS = "SELECT iteration, value FROM samples WHERE metric = 'step_time_s' ORDER BY run_id, iteration, value"


@pytest.mark.parametrize("text", [SUMMARY, json.dumps(json.loads(SUMMARY), indent=2, sort_keys=True)])
def test_a_summary_gives_its_measurements_without_an_order(benchlake, text):
    benchlake.ingest({"summary.json": text})
    assert benchlake.sql(STEPS) == [(None, 0.008), (None, 0.009), (None, 0.01), (None, 0.25)]
    assert benchlake.sql("SELECT tool, median, basis FROM results") == [("tensorflow", 0.0095, "samples")]


def test_a_summary_is_known_by_keys_beyond_the_head(benchlake):
    benchlake.ingest({"s": json.dumps({"measurements": [12.5] * 5000, "min": 12.5, "max": 12.5, "median": 12.5})})
    assert benchlake.sql("SELECT count, median FROM results") == [(5000, 0.0125)]


@pytest.mark.parametrize("text", [SUMMARY[:-5], SUMMARY.replace("9.0", "NaN"), SUMMARY.replace("9.0", "-9")])
def test_a_damaged_summary_fails(benchlake, text):
    assert "Failed" in benchlake.ingest({"summary.json": text}, status=1).said


def test_folders_label_equal_bytes_apart(benchlake):
    for folder in ["cifar_tf-2.1_cuda_11_64_nhwc_250301-080000", "cifar_None8_NCHW", "scratch"]:
        benchlake.write(f"{folder}/summary.json", SUMMARY)
    assert benchlake("ingest", benchlake.folder / "input").status == 0
    assert benchlake.sql("SELECT experiment, params FROM runs ORDER BY path") == [
        ("input", {"environment": "cifar", "batch_size": 8, "layout": "NCHW"}),
        ("input", {"environment": "cifar_tf-2.1_cuda_11", "batch_size": 64, "layout": "NHWC"}),
        ("input/scratch", {}),
    ]


@pytest.mark.parametrize(
    "text", [CONSOLE, "Train Step 7    :  0.5\n" * 1000 + CONSOLE, CONSOLE.replace("8 ms", "8e0 ms")]
)
def test_console_steps_take_their_number_from_the_name(benchlake, text):
    benchlake.ingest({"out": text})
    assert benchlake.sql(STEPS) == [(0, 0.2505), (1, 0.00925), (2, 0.008)]


def test_a_repeated_step_starts_a_run_and_a_cut_one_is_skipped(benchlake):
    benchlake.ingest({"out": CONSOLE + CONSOLE[: CONSOLE.index("9.25") + 3]})
    assert benchlake.sql("SELECT count FROM results ORDER BY run_id") == [(3,), (2,)]
    assert benchlake.sql("SELECT skipped_lines FROM sources") == [(1,)]


def test_a_timeline_is_the_span_of_its_ops(benchlake):
    late = json.dumps({"notes": "x" * 9000, **json.loads(TIMELINE)})
    benchlake.ingest({"cifar_trace_3.json": TIMELINE, "A_STEP_12.JSON": TIMELINE, "trace_20.json": late})
    assert sorted(benchlake.sql(STEPS)) == [(3, 0.0015), (12, 0.0015), (20, 0.0015)]


def test_a_timeline_that_names_no_step_is_passed_over(benchlake):
    assert "Not recognised" in benchlake.ingest({"timeline_01.json": TIMELINE}, status=1).said


def test_timelines_give_way_to_the_summary(benchlake):
    summary = {"min": 1.5, "max": 9.0, "median": 2.0, "measurements": [1.5, 2.0, 9.0]}
    benchlake.ingest({"cifar_trace_3.json": TIMELINE, "summary.json": json.dumps(summary)})
    assert benchlake.sql("SELECT format FROM sources") == [("step_summary",)]


def test_a_checkpoint_row_is_a_run_and_a_column_an_epoch(benchlake):
    assert benchlake("ingest", FIXTURES / "grad_acc_checkpoint").status == 0
    common = {"checkpointing": True, "norm": "group", "memory_domain": "device"}
    assert benchlake.sql("SELECT params, note IS NOT NULL FROM runs ORDER BY run_id") == [
        (common | {"input_px": px, "batch_size": batch, "accumulation": k, "optimizer": name}, name == "ADAM")
        for px, batch, k in [(28, 16, 1), (56, 8, 4)]
        for name in ["SGD", "ADAM"]
    ]
    assert benchlake.sql("SELECT iteration, value / 2**20 FROM samples ORDER BY run_id, iteration") == [
        (0, 1000),
        (1, 1010),
        (0, 1100),
        (1, 1110),
        (1, 1210),
    ]
    assert benchlake.sql("SELECT DISTINCT experiment, tool, device, metric FROM samples") == [
        ("grad_acc_checkpoint", "grad_acc", "Test Card", "peak_memory_bytes")
    ]


def test_equal_checkpoints_of_other_cards_or_norms_are_no_duplicates(benchlake):
    folders = ["batch_norm/A", "group_norm/A", "group_norm/B", "copy/group_norm/B"]
    benchlake.ingest({f"{folder}/checkpoint.pth": CHECKPOINT.read_bytes() for folder in folders})
    assert benchlake.sql("SELECT params->>'norm', device, count(*) FROM runs GROUP BY ALL ORDER BY ALL") == [
        ("batch", "A", 4),
        ("group", "A", 4),
        ("group", "B", 4),
    ]


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("archive/data.pkl", pickle.dumps(content, protocol=2))
    return buffer.getvalue()


def checkpoint(**changes):
    whole = {"training_params": [[1, 2, 3]], "optimizer_types": ["SGD"], "train_gpu_mem_usage": np.ones((1, 2))}
    return zipped(whole | changes)


def test_nothing_in_a_checkpoint_is_called(benchlake, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    result = benchlake.ingest({"checkpoint.pth": checkpoint(extra=MakesAFolder())}, status=1)
    assert ".mkdir" in result.said
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (checkpoint(train_gpu_mem_usage=np.ones((1, 2), ">f8")), "float64"),
        (checkpoint(train_gpu_mem_usage=np.ones((1, 2), "i8")), "float64"),
        (checkpoint(train_gpu_mem_usage=np.ones((2, 2), order="F"), optimizer_types=["a", "b"]), "float64"),
        (checkpoint(train_gpu_mem_usage=np.ones((3, 2))), "3 rows of memory"),
        (checkpoint(training_params=[[1, 2]]), "three numbers"),
        (checkpoint(extra={1: 2}), "not text"),
        (checkpoint(extra=2**70), "LONG1"),
        (checkpoint(extra="x" * 2**20), "over 1 MiB"),
        (CHECKPOINT.read_bytes()[:-30], "cut off"),
        (zipped({"state_dict": {}, "epoch": 3, "optimizer": {}, "training_params": []}), "Not recognised"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_checkpoint_of_another_shape_is_refused(benchlake, content, cause):
    assert cause in benchlake.ingest({"checkpoint.pth": content}, status=1).said
