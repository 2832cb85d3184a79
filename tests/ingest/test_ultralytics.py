from pathlib import Path

RESULTS = (Path(__file__).parent / "fixtures/ultralytics/results.csv").read_text()
VALUES = "SELECT metric, list(value ORDER BY iteration) FROM samples GROUP BY 1 ORDER BY 1"


def test_the_clock_becomes_each_epoch_s_time_even_after_a_resume(benchlake):
    benchlake.ingest({"results.csv": RESULTS})
    assert benchlake.sql(VALUES) == [
        ("epoch_time_s", [12.5, 8.75, 9.5]),
        ("map50", [0.134, 0.262, 0.375]),
        ("mask_map50", [0.1, 0.2, 0.3]),
        ("train_box_loss", [1.92, 1.71, 1.5]),
        ("val_box_loss", [2.05, 1.88, 1.75]),
    ]


def test_an_old_padded_file_is_labelled_by_its_arguments(benchlake):
    benchlake.write("args.yaml", "task: detect\nmodel: weights/small.pt\nbatch: 16\nimgsz: 640\ndevice: '0'\nseed: 0\n")
    benchlake.ingest({"results.csv": "    epoch,   train/box_loss,   lr/pg0\n        1,      1.5,    0.01\n"})
    assert benchlake.sql("SELECT model, device, params, metric FROM samples") == [
        ("small", "GPU", {"task": "detect", "batch_size": 16, "imgsz": 640}, "train_box_loss")
    ]
