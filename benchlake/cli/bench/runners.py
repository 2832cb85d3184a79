"""A command for each runner: its own options in, the runner out."""

from typing import TYPE_CHECKING, Annotated

import typer

from benchlake.cli.bench.shared import choices, counts, option, runner_command, within, words
from benchlake.errors import UsageError

if TYPE_CHECKING:
    from benchlake.bench.programs.site import Site
    from benchlake.bench.runner import Runner

_CALLS = 64
BatchSizes = Annotated[str | None, option("Replaces each input's first dimension.", "N,..")]
Threads = Annotated[str | None, option("CPU threads.", "N,..")]
Shapes = Annotated[list[str] | None, option("An input's shape, or every input's. May be repeated.", "[NAME=]1x128")]
Calls = Annotated[int, option("Calls in a round.", "N", callback=within(1))]
IncludeCopy = Annotated[bool, option("Time the copy of the input too.", None, "--include-copy")]
Ssh = Annotated[str | None, option("Run on this board, which must need no password.", "HOST")]
Adb = Annotated[bool, option("Run on adb's device; ANDROID_SERIAL picks one of several.", None, "--adb")]


@runner_command("relu_act dense model.onnx --batch-size 1,4,16 --mode sync,async")
def openvino(
    models: Annotated[
        list[str], typer.Argument(help="IR, ONNX or TFLite files; micro-models; or single-op, dense, conv or all.")
    ],
    device: Annotated[str, option("Such as CPU, GPU, GPU.1, NPU or AUTO.", "NAME,..")] = "CPU",
    mode: Annotated[str, option("sync: one call at a time. async: overlapping requests.", "MODE,..")] = "sync",
    batch_size: BatchSizes = None,
    threads: Threads = None,
    precision: Annotated[str | None, option("f32, f16 or bf16. By default, the device's choice.", "TYPE,..")] = None,
    shape: Shapes = None,
    calls: Calls = _CALLS,
    include_copy: IncludeCopy = False,
) -> "Runner":
    """Time inference with OpenVINO: every call, and each round's compile time."""
    from benchlake.bench.runners.openvino import OpenVino

    return OpenVino(
        [name for model in models for name in ([model] if "." in model else words("MODELS", model))],
        words("--device", device.upper()),
        counts("--batch-size", batch_size),
        counts("--threads", threads),
        shape or [],
        calls,
        include_copy,
        choices("--mode", mode, "sync", "async"),
        choices("--precision", precision, "f32", "f16", "bf16", fp32="f32", fp16="f16"),
    )


@runner_command("net.tflite net_edgetpu.tflite --device CPU,TPU")
def litert(
    models: Annotated[list[str], typer.Argument(help=".tflite files.")],
    device: Annotated[str, option("CPU or TPU. With both, each file goes to the one it is for.", "NAME,..")] = "CPU",
    batch_size: BatchSizes = None,
    threads: Threads = "1",
    shape: Shapes = None,
    calls: Calls = _CALLS,
    include_copy: IncludeCopy = False,
) -> "Runner":
    """Time inference with LiteRT, on the CPU or a Coral Edge TPU."""
    from benchlake.bench.runners.litert import LiteRt

    devices = choices("--device", device, "CPU", "TPU")
    sizes = counts("--batch-size", batch_size)
    return LiteRt(models, devices, sizes, counts("--threads", threads), shape or [], calls, include_copy)


@runner_command("matmul:128x128x128 --trials 32 --search guided", rounds=1)
def tvm(
    workloads: Annotated[
        list[str], typer.Argument(help="matmul:MxNxK, dense:MxNxK or conv2d:NxCxHxWxFILTERSxKERNELxSTRIDE.")
    ],
    trials: Annotated[int, option("Schedules to try, after the untuned baseline.", "N", callback=within(1))] = 64,
    search: Annotated[str, option("random, or guided by a cost model.", "KIND,..")] = "random",
    objective: Annotated[str, option("time or energy: what a guided search lowers.", "COST,..")] = "time",
    threads: Threads = "1",
    seed: Annotated[int, option("The first search's. Each round takes the next.", "N", callback=within(0))] = 1,
    database: Annotated[str | None, option("Also save the records here, for TVM to load.", "DIR")] = None,
) -> "Runner":
    """Tune a kernel for this CPU with TVM's MetaSchedule. Each trial is checked against NumPy, and metered."""
    from benchlake.bench.runners.tvm import Tvm

    return Tvm(
        [name for workload in workloads for name in words("WORKLOADS", workload)],
        trials,
        choices("--search", search, "random", "guided"),
        choices("--objective", objective, "time", "energy"),
        counts("--threads", threads),
        seed,
        database,
    )


@runner_command("./graph_alexnet_2 --library-path build/release --ssh hikey", rounds=1, pause=5.0, timeout=3600.0)
def acl(
    programs: Annotated[list[str], typer.Argument(help="graph_*_2 or stock benchmark_graph_* programs.")],
    device: Annotated[str | None, option("CPU, GPU or CPU+GPU. By default, all that apply.", "NAME,..")] = None,
    n: Annotated[
        str | None, option("graph_*_2: builds of the graph. By default, 10,20,30,40,50.", "N,..", "--n")
    ] = None,
    i: Annotated[str | None, option("graph_*_2: runs of each build. By default, the same.", "N,..", "--i")] = None,
    threads: Annotated[str | None, option("Stock programs: CPU threads.", "N,..")] = None,
    calls: Annotated[int, option("Stock programs: timed calls in a round.", "N", callback=within(1))] = _CALLS,
    library_path: Annotated[str | None, option("The folder of libarm_compute.so.", "DIR")] = None,
    ssh: Ssh = None,
    adb: Adb = False,
) -> "Runner":
    """Sweep Arm Compute Library programs, here or on a board."""
    from benchlake.bench.runners.acl import Acl

    devices = choices("--device", device, "CPU", "GPU", "CPU+GPU")
    grid = counts("--n", n), counts("--i", i), counts("--threads", threads)
    return Acl(_site(ssh, adb), programs, devices, *grid, calls, library_path)


@runner_command("--batch-size 8,32 --input-px 28,56 --accumulation 1,4", rounds=1, timeout=3600.0)
def train(
    device: Annotated[str, option("CPU, or CUDA's GPU, GPU.1 and so on.", "NAME,..")] = "CPU",
    batch_size: Annotated[str, option("Inputs in one forward pass.", "N,..")] = "32",
    input_px: Annotated[str, option("The side of an input image.", "N,..")] = "28",
    accumulation: Annotated[str, option("Batches in one optimizer step.", "N,..")] = "1",
    optimizer: Annotated[str, option("SGD, ADAM or ADAMW.", "NAME,..")] = "SGD",
    layout: Annotated[str, option("NCHW or NHWC.", "NAME,..")] = "NCHW",
    threads: Threads = None,
    epochs: Annotated[int, option("Epochs in a round.", "N", callback=within(1))] = 3,
    epoch_size: Annotated[int, option("Inputs in an epoch.", "N", callback=within(1))] = 1024,
    module: Annotated[str | None, option("Builds your net, in place of a small one.", "FILE:FUNCTION")] = None,
) -> "Runner":
    """Train with torch on made-up inputs: step time, epoch time, peak memory and GPU utilisation."""
    from benchlake.bench.runners.train import Train

    devices = [name.replace("CUDA", "GPU").replace(":", ".") for name in words("--device", device.upper())]
    return Train(
        [name.removesuffix(".0") for name in devices],
        counts("--batch-size", batch_size),
        counts("--input-px", input_px),
        counts("--accumulation", accumulation),
        choices("--optimizer", optimizer, "SGD", "ADAM", "ADAMW"),
        choices("--layout", layout, "NCHW", "NHWC"),
        counts("--threads", threads),
        epochs,
        epoch_size,
        module,
    )


@runner_command("--param level=1,6,9 -- gzip -{level} --stdout --keep weights.bin")
def cmd(
    command: Annotated[list[str], typer.Argument(help="After --: a program and its arguments. No shell reads them.")],
    param: Annotated[list[str] | None, option("Values for {K} in the command. May be repeated.", "K=V1,V2")] = None,
    extract: Annotated[
        list[str] | None, option("A value for each match in the output. May be repeated.", "METRIC:UNIT=REGEX")
    ] = None,
    model: Annotated[str | None, option("A label. By default, the program's or script's name.", "NAME")] = None,
    device: Annotated[str | None, option("A label. GPU also chooses the GPU's meter.", "NAME")] = None,
    as_: Annotated[
        str | None, option("The output's format, or none. By default, it is found.", "FORMAT", "--as")
    ] = None,
    ssh: Ssh = None,
    adb: Adb = False,
) -> "Runner":
    """Measure any program: wall time, peak memory, energy, and the values that it prints."""
    from benchlake.bench.runners.cmd import Command, Extraction
    from benchlake.lake.labels import device_name, pairs

    params = {name: words(f"--param {name}", text) for name, text in pairs("--param", param or []).items()}
    if len(params) < len(param or []):
        raise UsageError("A --param is given twice. List all its values at once, as in --param n=1,2,4.")
    extractions = [Extraction.parse(text) for text in extract or []]
    return Command(_site(ssh, adb), command, params, extractions, model, device and device_name(device), as_)


def _site(ssh: str | None, adb: bool) -> "Site":
    from benchlake.bench.programs.board import Board
    from benchlake.bench.programs.site import Here

    if ssh is not None and adb:
        raise UsageError("--ssh and --adb each name the board. Choose one.")
    return Board(ssh) if adb or ssh is not None else Here()
