import re

import pytest
from pytest import approx

SAVED = {
    "as written": lambda text: text.replace("\n", "\r\n"),
    "with commas": lambda text: text.replace(" ", ","),
    "with decimal commas": lambda text: re.sub(r"(?m)\.(\d+)$", r",\1", text.replace(" ", ";")),
    "as one quoted column": lambda text: re.sub(".+", r'"\g<0>"', text),
    "aligned, below a title": lambda text: "Second try\n\n" + text.replace(" ", "   ") + "\n \n",
    "with a header in lower case": lambda text: text.lower(),
}


@pytest.mark.parametrize("saved", SAVED)
def test_a_row_is_a_run(runs, sample, saved):
    found = runs({"sorting_reference_rp3b+.csv": SAVED[saved](sample("coral_csv"))}, "--strict")
    assert [(run["model"], run["device"], run["params"]["image"], run["figures"]) for run in found] == [
        ("sorter_0.5_edgetpu", "TPU", "bolt.bmp", approx({"mean": 0.00325})),
        ("sorter_0.5_edgetpu", "TPU", "nut.jpg", approx({"mean": 0.0045})),
        ("sorter_0.5", "CPU", "bolt.bmp", approx({"mean": 0.0625})),
    ]
    assert {(run["tool"], run["host"], run["count"]) for run in found} == {("coral", "rp3b+", None)}


@pytest.mark.parametrize(("name", "host"), [("a_benchmarks_x86_64_20250131-140509.csv", "x86_64"), ("mine.csv", None)])
def test_the_host_is_in_the_name(runs, name, host):
    assert runs({name: "MODEL INFERENCE_TIME\na.tflite 2.\n"})[0]["host"] == host


def test_bad_rows_are_reported(benchlake):
    said = benchlake.ingest({"a.csv": "MODEL INFERENCE_TIME\na.tflite fast\nb.tflite 2\nc.tfl\n"}).said
    assert "line 2" in said and "line 4" in said
    assert benchlake.sql("SELECT model FROM runs") == [("b",)]


def test_training_tables_are_declined(benchlake):
    said = benchlake.ingest({"a.csv": "MODEL DATA_SET INFERENCE_TIME\na.tflite birds 0.9\n"}, status=1).said
    assert "times training" in said


def test_someone_elses_table_is_not_taken_for_milliseconds(benchlake):
    assert "--value" in benchlake.ingest({"a.csv": "model,inference_time\na.tflite,0.004\n"}).said
    assert benchlake.sql("SELECT metric, value FROM samples") == [("inference_time", 0.004)]
