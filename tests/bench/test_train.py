"""Real torch, on the CPU."""

import importlib.util

import pytest

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs the train extra"),
]

NET = """
import torch
from widths import WIDTH

class Net(torch.nn.Conv2d):
    def forward(self, x):
        if len(x) == 3:
            torch.empty(2**60, dtype=torch.uint8)
        with open("passes", "a") as file:
            print(list(x.shape), x.is_contiguous(memory_format=torch.channels_last), file=file)
        return super().forward(x)

def build(input_px):
    return Net(2, WIDTH, input_px)
"""


def test_each_cell_has_its_own_peak_and_a_value_a_step_or_epoch(benchlake):
    words = ("--batch-size=256,8", "--input-px=48", "--epoch-size=256", "--epochs=2", "--threads=1", "--optimizer=adam")
    assert benchlake("bench", "train", *words).status == 0
    query = "SELECT params->'batch_size', metric, count(*), max(iteration) FROM samples GROUP BY run_id, 1, 2"
    assert benchlake.sql(f"{query} ORDER BY run_id, 2") == [
        (size, metric, count, count - 1)
        for size, steps in ((256, 2), (8, 64))
        for metric, count in (("epoch_time_s", 2), ("peak_memory_bytes", 2), ("step_time_s", steps))
    ]
    large, small = benchlake.sql("SELECT mean FROM results WHERE metric = 'peak_memory_bytes' ORDER BY run_id")
    assert large[0] - small[0] > 256 * 16 * 48 * 48 * 4  # the first layer's output alone
    assert benchlake.sql("SELECT params FROM runs ORDER BY run_id")[1][0] == {
        "batch_size": 8,
        "input_px": 48,
        "accumulation": 1,
        "optimizer": "ADAM",
        "layout": "NCHW",
        "threads": 1,
        "epoch_size": 256,
        "memory_domain": "process",
    }


def test_a_users_net_accumulates_and_running_out_of_memory_fails_one_cell(benchlake, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    benchlake.write("nets.py", NET)
    benchlake.write("widths.py", "WIDTH = 4")
    words = ("--batch-size=3,2", "--accumulation=4", "--epoch-size=20", "--epochs=1", "--input-px=5", "--layout=nhwc")
    result = benchlake("bench", "train", "--module=input/nets.py:build", *words)
    assert result.status == 1 and "ran out of memory" in result.said
    assert (tmp_path / "passes").read_text().splitlines() == ["[2, 2, 5, 5] True"] * 10
    assert benchlake.sql("SELECT model, count FROM results WHERE metric = 'step_time_s'") == [("nets:build", 2)]
