"""Inference with real torch, on the CPU. It takes seconds to start, so one sweep serves for much."""

from importlib.util import find_spec

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not find_spec("torch"), reason="needs the torch extra")]

NETS = """
import torch
from version import NAME

class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.table, self.dense = torch.nn.Embedding(4, 8), torch.nn.Linear(8, 8)

    def forward(self, ids, mask=None):
        if not torch.compiler.is_compiling():
            with open("calls", "a") as file:
                print(NAME, *ids.shape, ids.dtype, self.training, torch.is_grad_enabled(), file=file)
        return self.dense(self.table(ids))

def build():
    return Net()

def with_inputs(batch_size):
    net = Net()
    net.register_buffer("packed", torch.ones(8, 8, dtype=torch.int8))
    return net, {"ids": torch.zeros(batch_size, 9, dtype=torch.int32), "mask": None}
"""


def test_programs_and_functions_eager_and_compiled(benchlake, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    import torch

    net, free = torch.nn.Sequential(torch.nn.Embedding(4, 8), torch.nn.Linear(8, 8)), torch.export.Dim.AUTO
    program = torch.export.export(net.eval(), (torch.ones(2, 3, dtype=torch.int32),), dynamic_shapes=[(free, free)])
    torch.export.save(program, "net.pt2")
    for version in ("old", "new"):
        benchlake.write(f"{version}/nets.py", NETS)
        benchlake.write(f"{version}/version.py", f"NAME = '{version}'")
    (tmp_path / "version.py").write_text("NAME = 'dotted'")
    models = ("net.pt2", "input/old/nets.py:build", "input/new/nets.py:build", "input.new.nets:with_inputs")
    options = ("--shape=1x5", "--batch-size=4", "--execution=eager,compiled", "--backend=eager", "--precision=bf16")
    result = benchlake("bench", "torch", *models, *options, "--threads=1", "--calls=3", "--rounds=1")
    assert result.status == 0, result.said
    assert (tmp_path / "calls").read_text().splitlines() == [
        f"{version} 4 5 torch.{kind} False False"
        for version, kind in (("old", "int64"), ("new", "int64"), ("dotted", "int32"))
        for _ in range(3)
    ]
    shared = {"batch_size": 4, "shape": "Nx5", "mode": "sync", "timed": "call", "threads": 1, "precision": "bf16"}
    assert benchlake.sql("SELECT tool, model, device, params FROM runs ORDER BY run_id") == [
        ("torch", model, "CPU", shared | execution | ({"quantization": "int8"} if "inputs" in model else {}))
        for model in ("net", *models[1:])
        for execution in ({"execution": "eager"}, {"execution": "compiled", "backend": "eager"})
    ]
    query = "SELECT max(value) FROM samples WHERE (params->>'execution') = 'compiled' AND model LIKE '%build'"
    [(compiling,)], [(first,)] = (benchlake.sql(f"{query} AND metric = '{m}_s'") for m in ("compile_time", "latency"))
    assert 0 < first < compiling


def test_what_is_no_model_is_refused_before_torch_starts(benchlake):
    for model, remedy in {
        benchlake.write("weights.pt", "x"): "torch.export.save",
        "absent.pt2": "no model file",
        "absent.nets:build": "no file or module absent.nets",
    }.items():
        result = benchlake("bench", "torch", model)
        assert result.status == 1 and remedy in result.said
