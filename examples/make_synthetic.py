"""Write the synthetic-* folders: made-up figures in the formats of real tools. Nothing in them was measured.

python examples/make_synthetic.py [FOLDER]
"""

import json
import math
import sys
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import product
from pathlib import Path
from random import Random
from statistics import fmean, median

Files = Iterator[tuple[str, list[str]]]

START = datetime(2025, 3, 4, 10, 30)

TOOLKITS = {"CPU": "openvino", "GPU": "openvino", "MYRIAD": "openvino", "TPU": "coral"}
# Steady latency in ms on each of those devices. An accelerator pays for its bus, and wins only on heavy models.
STEADY_MS = {
    "relu_act": (0.012, 0.19, 1.25, 0.21),
    "tanh_act": (0.016, 0.2, 1.31, 0.22),
    "small_dense": (0.021, 0.24, 1.42, 0.23),
    "big_dense": (0.058, 0.31, 1.66, 0.26),
    "big_dense_stacked8": (0.94, 0.72, 4.9, 0.38),
    "simple_conv2d": (0.33, 0.51, 3.8, 2.1),
    "big_conv2d_stacked3": (9.6, 2.9, 17.0, 4.4),
    "many_conv2d_stacked3": (140.0, 47.0, 310.0, 33.0),
}
FIRST_EXTRA_MS = {"CPU": 0.09, "GPU": 1.4, "MYRIAD": 0.8, "TPU": 0.0}
NOISY, WARMING = ("simple_conv2d", "CPU"), ("simple_conv2d", "GPU")

# Channels in, channels out, the image's side and the kernel's.
CONVOLUTIONS = [(32, 64, 56, 3), (64, 128, 28, 3), (128, 256, 14, 1), (256, 256, 14, 3)]


def jitter(random: Random, spread: float) -> float:
    return random.lognormvariate(0, spread)


def latency(random: Random) -> Files:
    for model, times in STEADY_MS.items():
        for (device, toolkit), steady_ms in zip(TOOLKITS.items(), times, strict=True):
            steady, spread = steady_ms / 1e3, 0.3 if (model, device) == NOISY else 0.025
            name = f"{device}_{toolkit}_sync_{START:%Y-%m-%d_%H-%M}.csv"
            rounds = ["first,avgTail"]
            for _ in range(32):
                tail = steady * jitter(random, spread)
                first = tail * jitter(random, 0.05) + FIRST_EXTRA_MS[device] / 1e3 * jitter(random, 0.2)
                rounds.append(f"{first:.4g},{tail:.4g}")
            yield f"{model}/avg_{name}", rounds
            if model in ("big_dense", "simple_conv2d"):
                warm_up = 1.5 if (model, device) == WARMING else 0
                calls = ["time"]
                for _ in range(6):
                    level = steady * jitter(random, spread / 2)
                    slowdowns = (1 + warm_up * math.exp(-call / 4) for call in range(64))
                    calls += [f"{level * slowdown * jitter(random, spread):.4g}" for slowdown in slowdowns]
                yield f"{model}/single_{name}", calls


def tuning(random: Random) -> Files:
    space = list(product((1, 4, 16, 32), (2, 4, 8, 16, 32), (1, 2, 7, 14), (False, True)))
    lines: list[str] = []
    for inputs, outputs, side, kernel in CONVOLUTIONS:
        shapes = [1, inputs, side, side], [outputs, inputs, kernel, kernel]
        tensors = [["TENSOR", shape, "float32"] for shape in shapes]
        arguments = [*tensors, [1, 1], [kernel // 2] * 4, [1, 1], "NCHW", "NCHW", "float32"]
        flop = 2 * side**2 * math.prod(shapes[1])
        # A tuner learns, so the better configs tend to come later.
        tried = random.sample(range(len(space)), 60)
        for index in sorted(tried, key=lambda index: kernel_model(*space[index])[0] * jitter(random, 0.7)):
            tile_ic, tile_oc, tile_ow, unroll = space[index]
            gflops, watts = kernel_model(*space[index])
            cost = flop / (gflops * (0.7 + side / 140) * 1e9) * jitter(random, 0.04)
            costs = sorted(float(f"{cost * jitter(random, 0.01):.5g}") for _ in range(3))
            result = [costs, 0, round(random.uniform(1, 3), 2), 1741084200 + 3 * len(lines)]
            result.append(float(f"{watts * jitter(random, 0.02) * sum(costs):.5g}"))
            if random.random() < 0.1:
                result = [[1e9], random.choice([1, 2, 4, 6, 7]), 10, result[3], "energy"]
            tiles = {"tile_ic": tile_ic, "tile_oc": tile_oc, "tile_ow": tile_ow}
            knobs = [*([name, "sp", [-1, size]] for name, size in tiles.items()), ["unroll_kw", "ot", unroll]]
            record = {
                "input": ["llvm -keys=cpu -mcpu=core-avx2", "conv2d_NCHWc.x86", arguments, {}, flop],
                "config": {"index": index, "code_hash": None, "entity": knobs},
                "result": result,
            }
            lines.append(json.dumps({**record, "version": 0.2, "tvm_version": "0.12.dev0"}))
    yield "convnet_energy.json", lines


def kernel_model(tile_ic: int, tile_oc: int, tile_ow: int, unroll: bool) -> tuple[float, float]:
    """GFLOPS and watts. Wide vectors and unrolling gain a little speed for much power, so the two bests differ."""
    vectors = {2: 0.25, 4: 0.5, 8: 0.85, 16: 1.0, 32: 0.92}[tile_oc]
    reuse = {1: 0.4, 2: 0.65, 7: 1.0, 14: 0.85}[tile_ow] * {1: 0.55, 4: 0.8, 16: 1.0, 32: 0.93}[tile_ic]
    return 210 * vectors * reuse * (1.1 if unroll else 1), 30 + 1.6 * min(tile_oc, 20) + 9 * unroll + 5 * reuse


def acl(random: Random) -> Files:
    # Seconds a build and seconds an inference, on the CPU and on the GPU.
    models = {"graph_alexnet_2": ((1.1, 0.09), (1.7, 0.05)), "graph_mobilenet_2": ((0.3, 0.06), (0.8, 0.03))}
    cache: dict[str, dict[str, list[float]]] = {}
    for (model, costs), targets in product(models.items(), ("cpu", "gpu", "cpu gpu")):
        cells = cache[f"{model} {targets}"] = {}
        for n, i in product(range(10, 60, 10), repeat=2):
            cpu, gpu = (
                (target in targets) / (build + i * run) / jitter(random, spread)
                for target, (build, run), spread in zip(("cpu", "gpu"), costs, (0.015, 0.04), strict=True)
            )
            on_gpu = round(n * gpu / (cpu + gpu))
            cells[f"{n} {i}"] = [n - on_gpu, on_gpu, float(f"{1 / (cpu + gpu) + 1.5 / n:.6g}")]
    yield "perf_cache.dat", [json.dumps(cache)]


def training(random: Random) -> Files:
    # Milliseconds a step, and what each image of the batch adds.
    lines = {("dml", "NCHW"): (9, 0.36), ("dml", "NHWC"): (11, 0.47)}
    lines |= {("cpu", "NCHW"): (6, 1.5), ("cpu", "NHWC"): (5, 1.1)}
    for ((environment, layout), (base, each)), batch in product(lines.items(), (16, 32, 64, 128)):
        steps = [(base + each * batch) * jitter(random, 0.03) for _ in range(30)]
        steps = sorted(round(ms, 3) for ms in [steps[0] + 520, steps[1] + 70, *steps[2:]])
        summary = {"min": steps[0], "max": steps[-1], "median": steps[len(steps) // 2], "measurements": steps}
        yield f"traces/cifar_{environment}_{batch}_{layout}_{START:%y%m%d-%H%M%S}/summary.json", [json.dumps(summary)]
    rows = ["model,device,input_px,batch_size,accumulation,optimizer,epoch,epoch_time_s,peak_memory_mib,gpu_util_pct"]
    for px, batch, accumulation, optimizer in product((56, 112, 224), (8, 16, 32, 64), (1, 2, 4), ("SGD", "ADAM")):
        work = batch * (px / 56) ** 2
        busy_ms, update_ms = 0.11 * work + 1, (4.0 if optimizer == "ADAM" else 1.8) / accumulation
        step_ms = busy_ms + update_ms + 3
        memory = round(820 + 5.5 * work + 90 * (optimizer == "ADAM"))
        for epoch in (1, 2):
            seconds, busy = 20 / batch * step_ms * jitter(random, 0.015), 97 * busy_ms / step_ms * jitter(random, 0.01)
            rows.append(
                f"convnet,GPU,{px},{batch},{accumulation},{optimizer},{epoch},{seconds:.2f},{memory},{busy:.1f}"
            )
    yield "epochs.csv", rows


def tools(random: Random) -> Files:
    def statistics(ms: list[float]) -> str:
        figures = {"min": ms[0], "max": ms[-1], "mean": fmean(ms), "median": median(ms), "percentile(99%)": ms[-8]}
        return ", ".join(f"{name} = {value:.6g} ms" for name, value in figures.items())

    for precision, flag, typical_ms in (("FP32", "", 7.4), ("FP32+FP16", " --fp16", 3.9)):
        compute = sorted(typical_ms * jitter(random, 0.03) for _ in range(800))
        command = f"TensorRT.trtexec [TensorRT v8601] # trtexec --onnx=models/detector.onnx{flag}"
        lines = [
            "=== Model Options ===",
            "Format: ONNX",
            "Model: models/detector.onnx",
            "=== Build Options ===",
            f"Precision: {precision}",
            "=== Device Information ===",
            "Selected Device: Orin",
            f"Engine built in {300 / typical_ms:.4f} sec.",
            f"Timing trace has {len(compute)} queries over {sum(compute) / 1e3:.5f} s",
            "=== Performance summary ===",
            f"Throughput: {1e3 / fmean(compute):.6g} qps",
            f"Latency: {statistics([ms + 0.21 for ms in compute])}",
            f"GPU Compute Time: {statistics(compute)}",
        ]
        stamped = [f"[{START:%m/%d/%Y-%H:%M:%S}] [I] {line}" for line in lines]
        name = f"trtexec_{precision[-4:].lower()}.log"
        yield name, [f"&&&& RUNNING {command}", *stamped, f"&&&& PASSED {command}"]
    times = {"classifier": 58, "classifier_edgetpu": 2.7, "detector": 240, "detector_edgetpu": 11}
    rows = [f"{model}.tflite {ms * jitter(random, 0.02):.2f}" for model, ms in times.items()]
    yield "inference_reference_aarch64.csv", ["MODEL INFERENCE_TIME", *rows]


def monitor(random: Random) -> Files:
    def load(second: int, start: int, end: int) -> float:
        return min(1, 0.9 * jitter(random, 0.05)) if start <= second < end else 0

    board, heat = [], 38.0
    cards = ["timestamp, index, utilization.gpu [%], memory.used [MiB], power.draw [W], temperature.gpu"]
    card_heat = [34.0, 32.0]
    for second in range(90):
        now, busy = START + timedelta(seconds=second), load(second, 12, 75)
        gpu, cpu = round(300 + 5200 * busy + 4800 * (second == 47)), round((700 + 900 * busy) * jitter(random, 0.05))
        rails = {"VDD_IN": 2400 + gpu + cpu, "VDD_GPU": gpu, "VDD_CPU": cpu}
        heat += (38 + 24 * busy - heat) / 15
        board.append((now, busy, heat, rails))
        for card, share in enumerate((load(second, 8, 80), 0.55 * load(second, 35, 65))):
            card_heat[card] += (33 + 42 * share - card_heat[card]) / 12
            figures = f"{100 * share:.0f} %, {(9400, 3100)[card] if share else 4} MiB"
            power = (22 + 230 * share) * jitter(random, 0.02)
            cards.append(
                f"{now:%Y/%m/%d %H:%M:%S}.{120 + card}, {card}, {figures}, {power:.2f} W, {card_heat[card]:.0f}"
            )
    yield "server/nvidia-smi.csv", cards
    lines = []
    for count, (now, busy, heat, rails) in enumerate(board, 1):
        cores = ",".join(f"{(4 + 30 * busy) * jitter(random, 0.3):.0f}%@1510" for _ in range(4))
        means = {name: fmean(earlier[name] for *_, earlier in board[:count]) for name in rails}
        lines.append(
            f"{now:%m-%d-%Y %H:%M:%S} RAM {3350 if busy else 1420}/7620MB (lfb 12x4MB) CPU [{cores},off,off] "
            f"GR3D_FREQ {100 * busy:.0f}%@[{624 if busy else 305}] cpu@{heat - 2:.1f}C gpu@{heat:.1f}C "
            + " ".join(f"{name} {mw}mW/{means[name]:.0f}mW" for name, mw in rails.items())
        )
    yield "jetson/tegrastats.log", lines


def nightly(random: Random) -> Files:
    """Sixty nights on a shared runner. One commit slows a model, one speeds another, and a new runner slows all."""
    rates = {"chat_1b": 96.0, "chat_3b": 41.0, "code_1b": 88.0, "draft_160m": 410.0}
    rows = ["date,commit,model,decode_tokens_per_s"]
    for night in range(60):
        commit, runner = f"{random.getrandbits(40):010x}", jitter(random, 0.04) * (0.85 if night >= 18 else 1)
        steps = {"chat_3b": 0.78 if night >= 44 else 1, "draft_160m": 1.08 if night >= 31 else 1}
        for model, rate in rates.items():
            value = rate * runner * steps.get(model, 1) * jitter(random, 0.012)
            rows.append(f"{START + timedelta(night):%Y-%m-%d},{commit},{model},{value:.2f}")
    yield "nightly.csv", rows


def profiles(random: Random) -> Files:
    """trtexec's --exportProfile of two engines. int8 is quicker in each convolution, and pays for converting."""
    times_ms = {"stem/Conv + stem/Relu": 0.21, "stem/MaxPool": 0.06}
    times_ms |= {f"block{n}/Conv + block{n}/Relu": 0.16 * jitter(random, 0.4) for n in range(1, 9)}
    times_ms |= {"head/AveragePool": 0.02, "head/Gemm": 0.05}
    quantised = {name: ms * (0.55 if "Conv" in name else 1) * jitter(random, 0.06) for name, ms in times_ms.items()}
    quantised = {"Reformatting CopyNode for Input Tensor 0 to stem/Conv + stem/Relu": 0.14, **quantised}
    for engine, layers in (("fp16", times_ms), ("int8", quantised)):
        rows = [{"name": name, "timeMs": round(500 * ms, 2), "averageMs": round(ms, 5)} for name, ms in layers.items()]
        yield f"{engine}.json", ['[ {"count": 500}', *(f", {json.dumps(row)}" for row in rows), "]"]


def write(folder: Path) -> None:
    for make in (latency, tuning, acl, training, tools, monitor, nightly, profiles):
        # A seed for each folder, so that a change to one leaves the others as they are.
        for name, lines in make(Random(make.__name__)):
            path = folder / f"synthetic-{make.__name__}" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")


if __name__ == "__main__":
    write(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
