"""`bench --profile` with the real runtimes."""

import importlib.util

import numpy as np
import pytest

pytestmark = pytest.mark.slow
WIDTHS = {"narrow": 64, "wide": 8192}
SIDES = ("--base", "model LIKE '%narrow'", "--new", "model LIKE '%wide'")
LATENCIES = "SELECT run_id, metric, round, iteration, value FROM samples ORDER BY ALL"
NETS = """
import torch
from torch import nn

class Net(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.stem, self.middle, self.head = nn.Linear(256, 512), nn.Linear(512, width), nn.Linear(512, 10)

    def forward(self, x):
        x = self.stem(x).relu()
        return self.middle(x), self.head(x)

def narrow():
    return Net(64), torch.ones(128, 256)

def wide():
    return Net(8192), torch.ones(128, 256)
"""


def onnx_net(path, width):
    """The widened layer feeds no other, so that it alone grows."""
    from onnx import TensorProto, helper, numpy_helper, save

    sizes = {"stem": (256, 512), "middle": (512, width), "head": (512, 10)}
    random = np.random.default_rng(0)
    weights = [numpy_helper.from_array(random.random(size, np.float32), f"w_{name}") for name, size in sizes.items()]
    nodes = [helper.make_node("MatMul", ["x" if n == "stem" else "stem", f"w_{n}"], [n], name=n) for n in sizes]
    ports = {"x": 256, "middle": width, "head": 10}
    first, *outputs = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [128, n]) for name, n in ports.items())
    graph = helper.make_graph(nodes, "net", [first], outputs, weights)
    save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)]), path)
    return path


@pytest.mark.parametrize("runtime", ["openvino", "onnxruntime", "torch"])
def test_the_widened_layer_comes_first_and_no_latency_changes(benchlake, runtime, tmp_path, monkeypatch):
    if not all(map(importlib.util.find_spec, [runtime, "onnx"])):
        pytest.skip(f"{runtime} or onnx is not installed")
    monkeypatch.chdir(tmp_path)
    if runtime == "torch":
        (tmp_path / "nets.py").write_text(NETS)
        models = [f"nets.py:{name}" for name in WIDTHS]
    else:
        models = [onnx_net(f"{name}.onnx", width) for name, width in WIDTHS.items()]
    words = ["bench", runtime, *models, "--threads", 1, "--calls", 12, "--rounds", 1, "--experiment", "e"]
    before = None
    if runtime == "onnxruntime":  # which starts quickest: profiling a finished sweep adds only the profiles
        assert benchlake(*words).status == 0
        before = benchlake.sql(LATENCIES)
        assert benchlake(*words, "--profile").status == 0
    done = benchlake(*words, "--profile")
    assert done.status == 0, done.said
    first = benchlake.rows("layers", *SIDES)[0]
    assert "middle" in first["layer"] and first["new_s"] > first["base_s"]
    assert benchlake.sql("SELECT count(*) FROM samples WHERE metric = 'latency_s'") == [(24,)]
    assert benchlake.sql("SELECT count(*), count(DISTINCT (model, device, params)) FROM runs") == [(4, 2)]
    assert before in (None, benchlake.sql(LATENCIES))
