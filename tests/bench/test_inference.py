"""Real OpenVINO and LiteRT."""

import os
import statistics

import numpy as np
import pytest

from benchlake.bench.runners.openvino import OPENVINO
from benchlake.bench.workloads import micro_models

pytestmark = pytest.mark.slow

# In every Python that starts: note any attempt to reach the network or to load the telemetry, and stop it.
WATCH = """
import os, sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo") or event == "exec" and "openvino_telemetry" in str(arguments):
        open(os.environ["SEEN"], "a").write(f"{event} {arguments}\\n")
        raise RuntimeError("no network")
sys.addaudithook(watch)
open(os.environ["SEEN"], "a").write("watching\\n")
"""


@pytest.fixture
def openvino(monkeypatch):
    monkeypatch.setenv("OPENVINO_TELEMETRY_OPTOUT", "1")
    return OPENVINO.load()


@pytest.fixture
def tflite(tmp_path):
    schema = pytest.importorskip("ai_edge_litert.schema_py_generated")
    import flatbuffers

    def make(name, custom=None, int8=False):
        scales = schema.QuantizationParametersT(scale=[1 / 128], zeroPoint=[0])
        typed = {"type": schema.TensorType.INT8, "quantization": scales} if int8 else {}
        tensors = [schema.TensorT(shape=[1, 8], name=tensor, **typed) for tensor in ("in", "out")]
        operators = [schema.OperatorT(inputs=[0], outputs=[1])]
        graph = schema.SubGraphT(tensors=tensors, inputs=[0], outputs=[1], operators=operators)
        kind = schema.BuiltinOperator.CUSTOM if custom else schema.BuiltinOperator.TANH
        code = schema.OperatorCodeT(builtinCode=kind, deprecatedBuiltinCode=kind, customCode=custom)
        model = schema.ModelT(version=3, subgraphs=[graph], buffers=[schema.BufferT()], operatorCodes=[code])
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        (tmp_path / name).write_bytes(builder.Output())
        return tmp_path / name

    return make


def by_round(benchlake, metric, where="true"):
    query = f"SELECT list(value ORDER BY iteration) FROM samples WHERE metric = '{metric}' AND {where}"
    return [values for (values,) in benchlake.sql(f"{query} GROUP BY run_id, round ORDER BY run_id, round")]


def test_the_micro_models_have_the_published_sizes(openvino):
    def sizes(name):
        model = micro_models.build(name)
        constants = [node for node in model.get_ops() if node.get_type_name() == "Constant"]
        return model.output().shape[-1], sum(node.data.size for node in constants)

    assert {family: len(names) for family, names in micro_models.FAMILIES.items()} == (
        {"single-op": 15, "dense": 6, "conv": 20, "all": 41}
    )
    found = {name: sizes(name) for name in micro_models.MODELS}
    assert found["relu_act_stacked8"] == (128, 0)
    assert found["small_dense_stacked8"] == (8, 1536)
    assert found["big_dense_stacked3"] == (512, 591_360)
    assert found["simple_conv2d"] == (126, 336)
    assert found["dilated_conv2d_stacked8"] == (96, 9492)
    assert found["strided_conv2d_stacked3"] == (1, 2952)
    assert found["big_conv2d_stacked8"] == (80, 29_178)
    assert found["small_conv2d_stacked3"] == (122, 1728)
    assert found["many_conv2d_stacked8"] == (112, 4_137_728)
    assert found["few_conv2d_stacked8"] == (112, 672)


def test_openvino_stores_every_call_and_the_settings_as_applied(benchlake):
    words = ("bench", "openvino", "simple_conv2d", "--batch-size=1,16", "--mode=sync,async", "--experiment=e")
    words += ("--threads=4096", "--precision=FP32", "--rounds=2")
    result = benchlake(*words, "--calls=9")
    assert result.status == 0 and "in place of 4096" in result.said
    calls = by_round(benchlake, "latency_s")
    assert [len(values) for values in calls] == [9] * 4
    assert 1e-6 < min(calls[0]) < min(calls[2]) / 3  # in seconds, and 16 inputs are more work
    for metric, expected in {
        "first_latency_s": [values[0] for values in calls],
        "steady_latency_s": [statistics.fmean(values[1:]) for values in calls],
        "first_penalty_s": [values[0] - statistics.fmean(values[1:]) for values in calls],
    }.items():
        assert [value for (value,) in by_round(benchlake, metric)] == expected
    assert len(by_round(benchlake, "compile_time_s")) == 8
    assert len(by_round(benchlake, "async_interval_s", "params->>'mode' = 'async'")) == 4
    params, env = benchlake.sql("SELECT params, env FROM runs ORDER BY run_id")[1]
    assert params.pop("threads") <= os.cpu_count()
    assert params == {"batch_size": 16, "mode": "sync", "precision": "f32", "timed": "call"}
    assert env["openvino"] and env["loaded_from_cache"] is False
    assert "--calls (it was 9) changed" in benchlake(*words, "--calls=8", "--rounds=1").said


def test_openvino_reads_files_and_never_runs_an_unset_input(benchlake, openvino, tflite, tmp_path):
    import openvino.opset13 as ops

    ids, mask = (ops.parameter([-1, -1], kind, name=name) for name, kind in (("ids", np.int64), ("mask", np.float32)))
    model = openvino.Model([ops.multiply(ops.convert(ids, "f32"), mask)], [ids, mask])
    openvino.save_model(model, tmp_path / "net.xml")
    files = (tmp_path / "net.xml", benchlake.write("broken.onnx", "no model"), tflite("tanh.tflite"))
    result = benchlake("bench", "openvino", *files, "--rounds=1", "--include-copy")
    assert result.status == 1 and "input ids has the dynamic shape ?x?" in result.said
    assert benchlake.sql("SELECT model, status, params->>'timed' FROM runs ORDER BY run_id") == [
        (model, status, "copy+call") for model, status in (("net", "failed"), ("broken", "failed"), ("tanh", "ok"))
    ]
    shaped = ("bench", "openvino", files[0], "--shape=ids=1x12", "--shape=1x1", "--batch-size=3", "--experiment=e")
    assert benchlake(*shaped, "--rounds=1").status == 0
    query = "SELECT params->>'shape', params->'batch_size' FROM runs WHERE experiment = 'e'"
    assert benchlake.sql(query) == [("Nx1,ids=Nx12", 3)]
    (tmp_path / "net.bin").write_bytes(b"other weights")
    assert "net.bin changed" in benchlake(*shaped, "--rounds=1").said


def test_an_absent_device_is_named_before_any_measuring(benchlake):
    result = benchlake("bench", "openvino", "relu_act", "--device=cpu,myriad")
    assert result.status == 1 and "no device MYRIAD" in result.said and "choose from: CPU" in result.said
    assert not benchlake.lake.exists()


def test_energy_is_for_one_call(benchlake, forty_watts):
    assert benchlake("bench", "openvino", "simple_conv2d", "--rounds=3", "--threads=1", "--mode=sync,async").status == 0
    for mode, metric in (("sync", "steady_latency_s"), ("async", "async_interval_s")):
        joules, seconds = (min(by_round(benchlake, m, f"params->>'mode' = '{mode}'"))[0] for m in ("energy_j", metric))
        assert 40 / 8 < joules / seconds < 40 * 8  # the metered calls are other calls, on a machine that may be busy


def test_openvino_sends_nothing_and_writes_nothing_at_home(start, tmp_path):
    (home := tmp_path / "home").mkdir()
    (tmp_path / "sitecustomize.py").write_text(WATCH)
    env = {"HOME": str(home), "PYTHONPATH": str(tmp_path), "SEEN": str(tmp_path / "seen"), "PATH": os.environ["PATH"]}
    assert start("bench", "openvino", "relu_act", env=env).wait() == 0
    seen = (tmp_path / "seen").read_text().splitlines()
    assert set(seen) == {"watching"} and len(seen) >= 2
    assert not list(home.iterdir())


def test_litert_measures_on_the_cpu(benchlake, tflite):
    models = tflite("tanh.tflite"), tflite("small.tflite", int8=True)
    assert benchlake("bench", "litert", *models, "--batch-size=1,50000", "--rounds=2", "--calls=5").status == 0
    assert benchlake.sql("SELECT DISTINCT model FROM runs WHERE (params->>'quantization') = 'int8'") == [("small",)]
    calls = by_round(benchlake, "latency_s", "model = 'tanh'")
    assert [len(values) for values in calls] == [5] * 4 and 0 < min(calls[0]) < min(calls[2]) / 3
    assert benchlake.sql("SELECT tool, model, device, params FROM runs ORDER BY run_id")[0] == (
        ("litert", "tanh", "CPU", {"batch_size": 1, "mode": "sync", "threads": 1, "timed": "call"})
    )


def test_litert_never_labels_a_cpu_run_tpu(benchlake, tflite):
    plain, compiled = tflite("net.tflite"), tflite("net_edgetpu.tflite", "edgetpu-custom-op")
    for devices in ("TPU", "CPU,TPU"):
        assert "edgetpu_compiler" in benchlake("bench", "litert", plain, "--device", devices).said
    assert "Add TPU to --device" in benchlake("bench", "litert", compiled).said
    both = ("bench", "litert", plain, compiled, "--device=CPU,TPU")
    cells = [(row["model"], row["device"]) for row in benchlake.rows(*both, "--dry-run")]
    assert cells == [("net", "CPU"), ("net_edgetpu", "TPU")]
    assert "built against TensorFlow 2.19 or later" in benchlake(*both).said
    assert not benchlake.lake.exists()


def test_devices_lists_what_is_there_and_the_remedy_for_what_is_not(benchlake, sysfs, tmp_path, monkeypatch):
    for module in ("tvm", "torch"):
        (tmp_path / f"{module}.py").write_text("raise ImportError('not here')")
    monkeypatch.syspath_prepend(tmp_path)
    sysfs.rapl("intel-rapl:0", "package-0", 1)
    rows = {(row["name"], row["runner"]): row for row in benchlake.rows("bench", "devices")}
    assert rows["CPU", "openvino"]["found"] and rows["rapl", None]["detail"] == "energy of rapl:package-0"
    assert not rows["tvm", "tvm"]["found"] and "pip install apache-tvm" in rows["tvm", "tvm"]["detail"]
    result = benchlake("bench", "train")
    assert result.status == 1 and "pip install torch" in result.said
