"""Real ONNX Runtime, on networks that are built here. A card is a stand-in that falls back as the real one does."""

import os
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest

from benchlake.bench import cuda
from benchlake.bench.errors import StepFailed
from benchlake.bench.runners.onnxruntime import ONNXRUNTIME, OnnxRuntime

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (find_spec("onnxruntime") and find_spec("onnx")), reason="needs the onnxruntime extra"),
]


@pytest.fixture
def network(tmp_path):
    """Saves an embedding and a dense layer, whose weights are floats or else quantised in one of three ways."""
    import onnx

    def make(name, weights="float", shape="batch, length"):
        dense = {
            "float": "y = MatMul(x, w)",
            "int8": "d = DequantizeLinear(w, scale) y = MatMul(x, d)",
            "dynamic": "q, s, z = DynamicQuantizeLinear(x) i = MatMulInteger(q, w, z) y = Cast<to = 1>(i)",
            "int4": "y = com.microsoft.MatMulNBits<K = 256, N = 256, bits = 4, block_size = 256>(x, w, scales)",
        }[weights]
        model = onnx.parser.parse_model(f"""<ir_version: 10, opset_import: ["" : 17, "com.microsoft" : 1]>
            net (int64[{shape}] ids) => (float[?, ?, 256] y) {{ x = Gather(table, ids) {dense} }}""")
        arrays = {"table": np.ones((4, 256), "f4"), "w": np.ones((256, 256), "f4" if weights == "float" else "i1")}
        arrays |= {"scale": np.array(0.5, "f4")} if weights == "int8" else {}
        arrays |= {"w": np.ones((256, 1, 128), "u1"), "scales": np.ones(256, "f4")} if weights == "int4" else {}
        model.graph.initializer.extend(onnx.numpy_helper.from_array(array, key) for key, array in arrays.items())
        onnx.save(model, tmp_path / name)
        return str(tmp_path / name)

    return make


@pytest.fixture
def runtime(monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    return ONNXRUNTIME.load()


def test_two_runtimes_pair_unaided_and_a_swept_length_can_be_fitted(benchlake, network):
    models = [network(f"{name}.onnx", name) for name in ("float", "int8", "dynamic", "int4")]
    plan = f"""models = {models}\nshape = ["1x8", "1x64", "1x512"]\nbatch_size = 2\nthreads = 1\nprecision = "f32"
        rounds = 2\ncalls = 5\n[[openvino]]\n[[onnxruntime]]"""
    result = benchlake("bench", "sweep", benchlake.write("plan.toml", plan))
    assert result.status == 0, result.said
    query = "SELECT DISTINCT model, params->>'quantization' FROM runs ORDER BY model"
    assert benchlake.sql(query) == [("dynamic", "int8"), ("float", None), ("int4", "int4"), ("int8", "int8")]
    query = "SELECT tool, device, params FROM runs WHERE model = 'int8' AND (params->'dim1')::INT = 64 ORDER BY tool"
    shared = {"batch_size": 2, "dim1": 64, "shape": "NxD1", "mode": "sync", "timed": "call", "threads": 1}
    shared |= {"precision": "f32", "quantization": "int8"}
    assert benchlake.sql(query) == [("onnxruntime", "CPU", shared | {"provider": "CPU"}), ("openvino", "CPU", shared)]
    rows = benchlake.rows("compare", "--metric=latency_s", "--base=tool = 'openvino'", "--new=tool = 'onnxruntime'")
    assert len(rows) == 12 and all(row["ratio"] for row in rows)
    where = "tool = 'onnxruntime' AND model = 'float'"
    query = f"SELECT min(value) FROM samples WHERE metric = 'latency_s' AND {where} GROUP BY run_id ORDER BY run_id"
    (short,), _, (long,) = benchlake.sql(query)
    assert 1e-6 < short < long / 4
    fitted = benchlake("fit", "--metric=latency_s", "--terms=dim1, 1", "--where", where, "--predict=dim1=1024")
    assert fitted.status == 0 and "mixed" not in fitted.said


def test_onnxruntime_writes_nothing_at_home_and_stores_what_it_applied(benchlake, network, tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    for name in ("CI", "GITHUB_ACTIONS", "ORT_DISABLE_TELEMETRY", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(home))
    models = network("open.onnx"), network("fixed.onnx", shape="1, 8")
    options = ("--shape=4x8", "--precision=bf16", "--mode=sync,async", "--include-copy", "--rounds=1", "--calls=7")
    result = benchlake("bench", "onnxruntime", *models, *options)
    assert not list(home.iterdir())  # where its telemetry keeps an id and a queue
    assert "is fixed at 1x8, and cannot be 4x8" in result.said and "in place of bf16" in result.said
    in_turn, overlapping = (params for (params,) in benchlake.sql("FROM runs SELECT params WHERE status = 'ok'"))
    assert in_turn["precision"] == "f32" and 1 <= in_turn["threads"] <= os.cpu_count()
    assert overlapping == in_turn | {"mode": "async", "requests": 2}
    figures = dict(benchlake.sql("SELECT metric, value FROM samples WHERE params->>'mode' = 'async'"))
    assert figures["throughput_per_s"] == pytest.approx(4 / figures["async_interval_s"])


def test_a_build_for_the_cpu_has_no_gpu(benchlake, network, runtime):
    if "CUDAExecutionProvider" in runtime.get_available_providers():
        pytest.skip("this build drives cards")
    result = benchlake("bench", "onnxruntime", network("net.onnx"), "--device=cuda:0")
    assert result.status == 1 and "onnxruntime-gpu" in result.said and not benchlake.lake.exists()
    assert benchlake("bench", "onnxruntime", network("net.onnx"), "--provider=tensorrt").status == 2


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_provider_that_does_not_start_fails_the_cell(network, runtime):
    """The real session warns, and goes on with the CPU."""
    if "CUDAExecutionProvider" in runtime.get_available_providers():
        pytest.skip("this build drives cards")
    runner = OnnxRuntime(models=[network("net.onnx")], devices=["GPU"], shapes=["1x8"])
    with pytest.raises(StepFailed, match="CUDA provider did not start"):
        runner.load(runner.cells()[0])


@pytest.mark.parametrize(
    ("on_card", "device", "provider"),
    [({"Gather", "MatMul"}, None, "CUDA"), ({"MatMul"}, None, "CUDA"), ({"Gather"}, "CPU+GPU", "CUDA+CPU"), ((), 0, 0)],
)
def test_work_that_stays_on_the_cpu_is_never_labelled_gpu(network, runtime, monkeypatch, on_card, device, provider):
    class Session(runtime.InferenceSession):
        def __init__(self, model, config, providers, **options):
            super().__init__(model, config, ["CPUExecutionProvider"], **options)

        def get_providers(self):
            return ["CUDAExecutionProvider", "CPUExecutionProvider"]

        def get_provider_graph_assignment_info(self):
            for part in super().get_provider_graph_assignment_info():
                taken = all(node.op_type in on_card for node in part.get_nodes())
                yield SimpleNamespace(
                    ep_name="CUDAExecutionProvider" if taken else part.ep_name, get_nodes=part.get_nodes
                )

    monkeypatch.setattr(runtime, "InferenceSession", Session)
    monkeypatch.setattr(cuda, "cards", lambda: {"GPU": cuda.Card("a card", "1")})
    runner = OnnxRuntime(models=[network("net.onnx")], devices=["GPU"], shapes=["1x8"])
    if on_card:
        loaded = runner.load(runner.cells()[0])
        assert (loaded.device, loaded.applied["provider"]) == (device, provider)
    else:
        with pytest.raises(StepFailed, match="would run on the CPU"):
            runner.load(runner.cells()[0])
