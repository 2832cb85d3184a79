"""OpenVINO's states, input types and devices. A GPU and an NPU are stand-ins that compute on the CPU.

They follow OpenVINO's pages on automatic batching, on AUTO and on the NPU plugin.
"""

from types import SimpleNamespace

import numpy as np
import pytest

from benchlake.bench.meters.window import MeterInfo, MeterLink
from benchlake.bench.runner import Step
from benchlake.bench.runners import openvino as module
from benchlake.bench.runners.openvino import OPENVINO, OpenVino

pytestmark = pytest.mark.slow

KINDS = {"CPU": "Type.INTEGRATED", "GPU.0": "Type.INTEGRATED", "GPU.1": "Type.DISCRETE", "NPU": "Type.INTEGRATED"}
NO_CACHE = "NPU_BYPASS_UMD_CACHING"


@pytest.fixture
def openvino(monkeypatch):
    monkeypatch.setenv("OPENVINO_TELEMETRY_OPTOUT", "1")
    monkeypatch.setenv("NEO_CACHE_PERSISTENT", "1")
    module._core.cache_clear()
    yield OPENVINO.load()
    module._core.cache_clear()


@pytest.fixture
def machine(openvino, monkeypatch):
    """It notes what its devices did of their own accord."""
    real, seen = (
        openvino.Core(),
        SimpleNamespace(batched=False, began_on_cpu=False, cache_hits=0, npu={NO_CACHE: False}),
    )

    class Core:
        available_devices = tuple(KINDS)

        def set_property(self, device, settings):
            assert device == "NPU" and settings.keys() <= seen.npu.keys()
            seen.npu |= settings

        def get_property(self, device, name):
            own = {"FULL_DEVICE_NAME": device, "DEVICE_TYPE": KINDS.get(device)} | (seen.npu if device == "NPU" else {})
            if name not in (*own, "SUPPORTED_PROPERTIES"):
                raise RuntimeError("Unsupported property")
            return own.get(name, own)

        def compile_model(self, model, device, config):
            throughput = config["PERFORMANCE_HINT"] == "THROUGHPUT"
            seen.batched |= "GPU" in device and throughput and config.get("ALLOW_AUTO_BATCHING", True)
            seen.began_on_cpu |= device == "AUTO" and config.get("ENABLE_STARTUP_FALLBACK", True)
            seen.cache_hits += device == "NPU" and not seen.npu.get(NO_CACHE)
            return real.compile_model(model, "AUTO:CPU" if device.startswith("AUTO") else "CPU")

    monkeypatch.setattr(openvino, "Core", Core)
    return seen


def measured(model="relu_act", **options):
    """A round of each cell, in this process."""
    runner = OpenVino(models=[str(model)], calls=6, **options)
    runner.start()
    return [runner.measure(Step(cell, 0, None, ""), MeterLink(None, MeterInfo())).run for cell in runner.cells()]


def test_each_call_of_a_stateful_model_starts_from_nothing(openvino, tmp_path, monkeypatch):
    import openvino.opset13 as ops
    from openvino.op.util import Variable, VariableInfo

    info = VariableInfo()
    info.data_shape, info.data_type, info.variable_id = openvino.PartialShape([1, -1]), openvino.Type.f32, "past"
    past, x = Variable(info), ops.parameter([1, 4], np.float32)
    longer = ops.concat([ops.read_value(ops.constant(np.zeros((1, 1), "f4")), past), x], 1)
    openvino.save_model(openvino.Model([ops.result(longer)], [ops.assign(longer, past)], [x]), tmp_path / "net.xml")
    lengths, infer, wait_all = [], openvino.InferRequest.infer, openvino.AsyncInferQueue.wait_all

    def note(request):
        lengths.extend(state.state.shape[1] for state in request.query_state())

    monkeypatch.setattr(openvino.InferRequest, "infer", lambda own, *a, **k: (infer(own, *a, **k), note(own)))
    monkeypatch.setattr(openvino.AsyncInferQueue, "wait_all", lambda own: (wait_all(own), note(own[0])))
    measured(tmp_path / "net.xml", modes=["sync", "async"])
    assert lengths == [5] * 7


@pytest.mark.parametrize("kind", ["u4", "i4", "bf16", "f8e4m3"])
def test_an_input_of_a_type_that_numpy_lacks_gets_ordinary_numbers(openvino, tmp_path, monkeypatch, kind):
    import openvino.opset13 as ops

    x = ops.parameter([3, 333], getattr(openvino.Type, kind))
    openvino.save_model(openvino.Model([ops.convert(x, "f32")], [x]), tmp_path / "net.xml")
    outputs, infer = [], openvino.InferRequest.infer
    monkeypatch.setattr(openvino.InferRequest, "infer", lambda *a, **k: outputs.append(infer(*a, **k)[0].copy()))
    for include_copy in (False, True):
        runs = measured(tmp_path / "net.xml", modes=["sync", "async"], include_copy=include_copy)
        assert [run.params["batch_size"] for run in runs] == [3, 3]
        assert outputs[-1].shape == (3, 333) and 0.1 < np.abs(outputs[-1]).mean() < 16


def test_auto_stores_the_settings_that_ran(openvino):
    [plain], automatic = measured(precisions=["f16"]), measured(devices=["AUTO:CPU", "AUTO:-GPU"], precisions=["f16"])
    assert automatic[0].params == plain.params | {"execution_devices": "CPU"}
    assert automatic[1].params["precision"] and automatic[0].env["device_name"] == plain.env["device_name"]
    assert measured(devices=["AUTO:CPU"], threads=[1])[0].params["threads"] == 1


def test_the_priorities_of_auto_are_one_device(benchlake):
    rows = benchlake.rows("bench", "openvino", "relu_act", "--device=npu,auto:gpu,cpu,auto:cpu,cpu", "--dry-run")
    assert [row["device"] for row in rows] == ["NPU", "AUTO:GPU,CPU", "AUTO:CPU", "CPU"]


def test_no_device_batches_requests_or_starts_on_the_cpu(machine):
    runs = measured(devices=["GPU", "AUTO"], modes=["async"])
    assert [run.params["batch_size"] for run in runs] == [1, 1] and not (machine.batched or machine.began_on_cpu)


def test_an_npus_compile_time_is_never_a_cache_hit(machine):
    assert "compile_time_s" in {samples.metric for samples in measured(devices=["NPU"])[0].samples}
    assert machine.cache_hits == 0
    machine.npu = {}  # a driver that is too old for the setting
    assert {samples.metric for samples in measured(devices=["NPU"])[0].samples} & {"compile_time_s", "latency_s"} == (
        {"latency_s"}
    )


def test_the_processors_meter_is_not_taken_for_a_plug_in_card(machine):
    devices = ["CPU", "GPU", "NPU", "AUTO:-GPU.1", "GPU.1", "AUTO"]
    meters = OpenVino(models=["relu_act"], devices=devices).start().meters
    assert ["rapl" in meters[device] for device in devices] == [True] * 4 + [False] * 2
