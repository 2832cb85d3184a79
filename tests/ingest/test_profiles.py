"""Each profiler's layers, with the traps of its format. Times are compared in µs."""

import json
from pathlib import Path

import pytest

import benchlake as library

FIXTURES = Path(__file__).parent / "fixtures"
LAYERS = "SELECT layer, operator, round(time_s * 1e6, 3), clock FROM layers ORDER BY run_id, clock DESC, position"
EXPECTED = {
    "openvino_counters": [
        ("image", "Parameter", None, None),
        ("stem", "Convolution", 400, None),
        ("stem_relu", "Relu", None, None),
        ("Total", "FullyConnected", 150, None),
    ],
    "openvino_counters_console": [
        ("a_very_long_name_that_is_c...", "Convolution", 400, None),
        ("stem_relu", "ReLU", None, None),
        ("head", "FullyConnected", 150, None),
    ],
    "trtexec_profile": [("stem + relu", None, 400, "device"), ("head", None, 150, "device")],
    "trtexec_dump": [("stem + relu 2", None, 400, "device"), ("head", None, 150, "device")],
    "tensorrt_profiler": [
        ("stem + relu", None, 400, "device"),
        ("pool", None, 50, "device"),
        ("head", None, 150, "device"),
    ],
    "tflite_profile": [
        ("[stem/Relu, stem/bias]:0", "CONV_2D", 400, None),
        ("Delegate/Copy (NC, X32):1", "Copy (NC, X32)", 150, None),
    ],
    "tvm_profile": [
        ("tvmgen_default_fused_nn_conv2d_add_1", "fused_nn_conv2d_add", 1400, "device"),
        ("tvmgen_default_fused_nn_dense", "fused_nn_dense", 150.5, "device"),
    ],
    "torch_profile": [
        ("aten::addmm", "aten::addmm", 5000, "launched"),
        ("triton_poi_fused_0", "triton_poi_fused_0", 800, "launched"),
        ("aten::linear", "aten::linear", 1000, "host"),
        ("aten::addmm", "aten::addmm", 6000, "host"),
        ("triton_poi_fused_0", "triton_poi_fused_0", 500, "host"),
        ("sgemm_nn", None, 5000, "device"),
        ("triton_poi_fused_0", None, 800, "device"),
    ],
    "inductor_profile": [
        ("triton_poi_fused_gelu_3", "gelu", 400, "device"),
        ("triton_red_fused_1", None, 150, "device"),
    ],
    "ort_profile": [("stem", "Conv", 600, "host"), ("loop", "Loop", 75, "host"), ("inner", "Add", 150, "host")],
    "torch_trace": [
        ("aten::linear", "aten::linear", 20, "host"),
        ("aten::addmm", "aten::addmm", 70, "host"),
        ("cudaLaunchKernel", "cudaLaunchKernel", 10, "host"),
        ("sgemm_nn", "aten::addmm", 400, "device"),
    ],
    "layer_table": [("stem", "Conv2d", 412, None), ("head", "Linear", 153, None)],
    "tf_profile": [("stem", "Conv2D", 30, "host"), ("stem", "Conv2D", 400, "device")],
}


@pytest.fixture
def layers(benchlake):
    def read(files, *words):
        benchlake.ingest(files, *words)
        return benchlake.sql(LAYERS)

    return read


def times(rows):
    return [(layer, time) for layer, _, time, _ in rows]


@pytest.mark.parametrize("format", EXPECTED)
def test_a_profile_gives_each_layer_its_own_time_and_no_latency(benchlake, format):
    result = benchlake("ingest", FIXTURES / format)
    assert (result.status, "benchlake layers" in result.said) == (0, True)
    assert benchlake.sql(LAYERS) == EXPECTED[format]
    assert benchlake.sql("SELECT format, skipped_lines FROM sources") == [(format, 0)]
    assert benchlake.sql("FROM results") == []


@pytest.mark.parametrize(
    ("log", "profile", "before"),
    [
        ("trtexec", "trtexec_dump", "&&&& PASSED"),
        ("tflite_benchmark_model", "tflite_profile", None),
        ("benchmark_app", "openvino_counters_console", "[ INFO ] Count:"),
    ],
)
def test_a_tools_log_keeps_its_figures_and_gains_layers(benchlake, sample, layers, log, profile, before):
    text = sample(log)
    profiled = text.replace(before, sample(profile) + before, 1) if before else f"\n{text}{sample(profile)}"
    assert layers({"plain.log": text, "profiled.log": profiled}) == EXPECTED[profile]
    figures = "SELECT metric, mean, median FROM results WHERE path LIKE '%{}.log' ORDER BY run_id, metric"
    assert benchlake.sql(figures.format("profiled")) == benchlake.sql(figures.format("plain")) != []


def test_requests_are_averaged_into_the_run_of_the_report_beside_them(benchlake, sample):
    one = sample("openvino_counters")
    report = "Command line parameters\n-m;net.xml\n-report_type;detailed_counters\nlatency (ms);0.7\nthroughput;1400\n"
    files = {"benchmark_detailed_counters_report.csv": one + "\n" + one.replace("0.400", "0.600")}
    benchlake.ingest(files | {"benchmark_sorted_report.csv": one.replace(";", ","), "benchmark_report.csv": report})
    found = benchlake.sql("SELECT model, time_s, calls FROM layers WHERE layer = 'stem'")
    assert (found, len(benchlake.sql("FROM runs"))) == ([("net", pytest.approx(0.0005), 2)], 1)


def test_a_log_takes_the_uncut_names_of_the_report_beside_it(benchlake, layers, sample):
    log = sample("benchmark_app") + sample("openvino_counters_console")
    found = layers({"stdout.log": log, "benchmark_average_counters_report.csv": sample("openvino_counters")})
    assert (found, benchlake.sql("SELECT format FROM sources")) == (EXPECTED["openvino_counters"], [("benchmark_app",)])


@pytest.mark.parametrize(("duration_ms", "count"), [(500.25, 4), (812.5, 0)])
def test_counters_belong_to_the_log_whose_duration_their_report_has(benchlake, layers, sample, duration_ms, count):
    log = "[Step 11/11] Dumping statistics report\n[ INFO ] Performance counters report is stored to a.csv\n"
    log += "[ INFO ] Duration: 500.25 ms\n[ INFO ] Throughput: 1400 FPS\n"
    report = f"Command line parameters\n-m;net.xml\ntotal execution time (ms);{duration_ms}\nthroughput;1400\n"
    files = {"a.log": log, "benchmark_report.csv": report}
    assert len(layers(files | {"benchmark_average_counters_report.csv": sample("openvino_counters")})) == 4
    assert benchlake.sql("SELECT count(*) FROM layers WHERE path LIKE '%a.log'") == [(count,)]


@pytest.mark.parametrize(
    "line",
    [
        "stem  Status.EXECUTED  layerType: Convolution  execType: jit  realTime (ms): 0.400   cpuTime (ms): 0.400",
        "stem  Status.EXECUTED  layerType: Convolution  realTime: 0:00:00.000400  cpu: 0:00:00.000400  execType: jit",
        "[ INFO ] stem  EXECUTED  layerType: Convolution  realTime: 400  cpu: 400  execType: jit",
    ],
)
def test_each_release_of_openvino_prints_its_own_unit(layers, line):
    assert layers({"pc.txt": line + "\n"}) == [("stem", "Convolution", 400, None)]


def test_counters_that_pandas_saved_again(layers):
    assert times(layers({"c.csv": ",layerName,realTime (ms),execStatus\n0,stem,0.4,EXECUTED\n"})) == [("stem", 400)]


def test_counters_as_json(layers):
    node = {"name": "stem", "node_type": "Convolution", "status": "EXECUTED", "exec_type": "jit", "cpu_time": 0}
    requests = [{"nodes": [node | {"real_time": ms}]} for ms in ("0.300", 0.5)]
    assert times(layers({"c.json": json.dumps({"detailed_performance": requests})})) == [("stem", 400)]


def test_counters_that_benchmark_app_spoilt_are_refused(benchlake, sample):
    spoilt = sample("openvino_counters").replace("0.000", "0:00:00").replace("0.400", "0:00:00")
    assert "2022.1" in benchlake.ingest({"c.csv": spoilt}, status=1).said


def test_an_older_trtexec_prints_the_name_first(layers):
    lines = ["=== Profile (200 iterations ) ===", "  Layer   Time (ms)   Avg. Time (ms)   Time %"]
    lines += [
        "Conv 1 + Relu 2   80.00   0.4000   99.9",
        "  tiny   0.01   0.0000   0.1",
        "  Total   80.01   0.4000   100.0",
    ]
    found = layers({"p.log": "".join(f"[I] {line}\n" for line in lines)})
    assert times(found) == [("Conv 1 + Relu 2", 400), ("tiny", 0.05)]


@pytest.mark.parametrize(
    ("calls", "total", "mean", "expected"),
    [(4000, "24.00", "0.01", 6), (4000, "1604.00", "0.40", 400), (2, "0.01", "0.0062", 6.2)],
)
def test_an_average_that_lost_its_digits_gives_way_to_a_finer_total(layers, calls, total, mean, expected):
    lines = [f"=== Profile ({calls} iterations ) ===", "Layer   Time (ms)   Avg. Time (ms)   Time %"]
    lines += [f"{name}   {total}   {mean}   100.0" for name in ("stem", "Total")]
    assert times(layers({"p.log": "".join(f"[I] {line}\n" for line in lines)})) == [("stem", expected)]


def torch_table(*rows):
    """Each call takes 10 µs of its own."""
    lines = ["Name  Self CPU %  Self CPU  CPU total %  CPU total  CPU time avg  # of Calls"]
    lines += [f"{name}  1.00%  {10 * n}.000us  1.00%  {10 * n}.000us  10.000us  {n}" for name, n in rows]
    return "\n".join([*lines, f"Self CPU time total: {10 * sum(n for _, n in rows)}.000us\n"])


@pytest.mark.parametrize(
    ("steps", "calls", "passes"),
    [(4, [3, 6, 12], 3), (4, [4, 12, 3], 4), (3, [6, 12], 3), (2, [1, 2, 3], 1), (2, [2, 4, 2, 6, 1], 2)],
)
def test_a_tables_empty_last_step_is_no_pass(benchlake, steps, calls, passes):
    benchlake.ingest(
        {"t.txt": torch_table(("ProfilerStep*", steps), *((f"aten::f{i}", n) for i, n in enumerate(calls)))}
    )
    assert library.Lake(benchlake.lake).layers().totals["layers_s"].item() == pytest.approx(sum(calls) * 1e-5 / passes)


def test_labels_and_pythons_functions_are_no_layers_of_a_table(layers):
    work = ["aten::mm", "MmBackward0", "cudaLaunchKernel", "Swish", "SwishBackward"]
    spans = ["my_forward", "Backward", "Optimizer.step#Adam.step", "net.py(7): f", "<built-in function len>"]
    assert [row[0] for row in layers({"t.txt": torch_table(*((name, 1) for name in spans + work))})] == work


def test_an_old_tables_operators_have_no_namespace(layers):
    assert times(layers({"t.txt": torch_table(("addmm", 2))})) == [("addmm", 20)]


@pytest.mark.parametrize("banner", ["=== {} ===\n", ""], ids=["whole", "without banners"])
def test_a_tflite_node_that_missed_some_runs_has_its_time(benchlake, layers, banner):
    header = "[node type]\t[first]\t[avg ms]\t[%]\t[cdf%]\t[mem KB]\t[times called]\t[Name]\n"
    nodes = [("a", 0.6, 60, 1), ("most", 0.3, 30, 0), ("once", 5.0, 10, 0)]
    rows = [f"ADD\t1.0\t{ms}\t{pct}%\t1%\t0.0\t{calls}\t{name}\n" for name, ms, pct, calls in nodes]
    text = "".join([banner.format("Run Order"), header, *rows, banner.format("Top by Time"), header, rows[0]])
    text += "Timings (microseconds): count=50 first=5900 curr=900 min=880 max=5900 avg=1000 std=9\n"
    assert times(layers({"p.log": text * 2})) == [("a", 600), ("most", 300), ("once", 100)] * 2
    assert library.Lake(benchlake.lake).layers().totals["total_s"].to_list() == [0.001] * 2


def test_an_older_tvm_gives_its_latency_in_seconds(benchlake, sample):
    timed = "Execution time summary:\n mean (s)   max (s)    min (s)    std (s)\n"
    timed += " 0.00175    0.00250    0.00160    0.00020\n"
    benchlake.ingest({"a.log": sample("tvm_profile") + timed})
    assert benchlake.sql("SELECT metric, mean FROM results") == [("latency_s", 0.00175)]


def test_tensorrts_first_pass_is_a_warm_up(layers, sample):
    text = sample("tensorrt_profiler")
    assert times(layers({"p.log": text.replace("0.4ms", "700ms") + text}))[0] == ("stem + relu", 400)


def test_a_programs_own_times_are_no_layers(benchlake):
    benchlake.ingest({"p.log": "[TRT] [I] Loaded\nread: 1.0ms\ninfer: 2.0ms\ndraw: 3.0ms\n"}, status=1)


def tflite_table(*rows, title=""):
    lines = [title, "=== Run Order ===", "node type, start, first, avg_ms, %, cdf%, mem KB, times called, name"]
    return "\n".join(lines + [f"{kind}, 7, 9, {ms}, 1%, 1%, 0, {n}, {name}" for kind, ms, n, name in rows]) + "\n\n"


def test_a_tflite_parent_keeps_only_its_own_time(layers):
    text = tflite_table(("WHILE", 1, 1, "[w]:0"), ("TfLiteGpuDelegateV2", 2, 1, "[g]:1"))
    text += tflite_table(("ADD", 0.2, 4, "[a]:0"), title="Subgraph (index: 1) profile:")
    text += tflite_table(("DelegateOpInvoke", 1.5, 1, "Delegate/conv:0"), title="Delegate internal: ")
    assert times(layers({"p.csv": text})) == [("[w]:0", 200), ("[a]:0", 800), ("[g]:1", 500), ("Delegate/conv:0", 1500)]


def test_children_of_an_unknown_parent_are_not_counted_twice(layers):
    text = tflite_table(("WHILE", 1, 1, "[w]:0"), ("WHILE", 2, 1, "[v]:1"))
    text += tflite_table(("ADD", 0.2, 4, "[a]:0"), title="Subgraph (index: 1) profile:")
    assert times(layers({"p.csv": text})) == [("[w]:0", 1000), ("[v]:1", 2000)]


def test_tvm_prints_in_its_locale(layers, sample):
    german = sample("tvm_profile").replace("1,400.00", "1.400,00").replace("150.50", "150,50")
    assert layers({"p.txt": german}) == EXPECTED["tvm_profile"]


def test_a_tvm_node_with_two_outputs_counts_once(layers):
    rows = ["Node Name  Ops  Time(us)  Time(%)  Shape  Inputs  Outputs", "---------  ---  --------  -------  -----"]
    rows += ["split  fused_split  400.0  72.7  (1, 2)  1  2"] * 2 + ["add  fused_add_1  150.0  27.3  (1,)  2  1"]
    found = layers({"p.txt": "\n".join([*rows, "Total_time  -  550.0  -  -  -  -\n"])})
    assert found == [("split", "fused_split", 400, None), ("add", "fused_add", 150, None)]


def test_a_table_at_the_end_of_a_long_log_is_found_in_a_folder(benchlake, sample):
    path = benchlake.write("logs/job.out", "a line of no interest\n" * 20_000 + sample("torch_profile"))
    benchlake.write("logs/README.md", sample("tvm_profile"))
    assert benchlake("ingest", path.parent).status == 0
    assert benchlake.sql(LAYERS) == EXPECTED["torch_profile"]


def test_the_tables_of_two_ranks_stay_apart(benchlake, layers, sample):
    lines = sample("torch_profile").splitlines(keepends=True)
    assert (
        layers({"job.out": "".join(f"[rank{n}]: {line}" for line in lines for n in (0, 1))})
        == 2 * EXPECTED["torch_profile"]
    )
    assert benchlake.sql("SELECT params->>'profile' FROM runs ORDER BY 1") == [("1",), ("2",)]


def test_a_trace_with_modules_has_a_layer_for_each(layers, sample):
    trace = json.loads(sample("torch_trace").replace('"forward"', '"nn.Module: Linear_0"'))
    assert ("Linear_0/sgemm_nn", "aten::addmm", 400, "device") in layers({"t.json": json.dumps(trace)})


def test_onnx_runtimes_kernels_belong_to_their_node_and_an_unfinished_run_is_left_out(layers, sample):
    events = json.loads(sample("ort_profile"))[:-1]
    kernel = {"ph": "X", "cat": "Kernel", "name": "k", "ts": 20050, "dur": 90}
    events += [kernel | {"args": {"parent_name": "stem_kernel_time", "op_name": "Conv"}}] * 2
    stem = [row for row in layers({"p.json": json.dumps(events)}) if row[0] == "stem"]
    assert stem == [("stem", "Conv", 400, "host"), ("stem", "Conv", 180, "device")]


def test_a_steps_timeline_has_its_time_and_its_layers(benchlake, layers, sample):
    events = json.loads(sample("tf_profile"))["traceEvents"]
    assert layers({"step_4.json": json.dumps({"traceEvents": events[:4] + events[8:]})}) == EXPECTED["tf_profile"]
    assert benchlake.sql("SELECT iteration, value FROM samples") == [(4, 0.00042)]


def test_a_logger_may_stamp_each_line_of_a_table(layers, sample):
    lines = enumerate(sample("torch_profile").splitlines(keepends=True))
    assert layers({"a.log": "".join(f"12:00:{n:02} INFO {line}" for n, line in lines)}) == EXPECTED["torch_profile"]


def test_a_tvm_script_that_also_timed_its_model_keeps_that_latency(benchlake, sample):
    timed = " mean (ms)   median (ms)    max (ms)     min (ms)     std (ms)\n"
    timed += "   1.7500       1.7000       2.5000       1.6000       0.2000\n"
    benchlake.ingest({"a.log": f"Execution time summary:\n{timed}{sample('tvm_profile')}"})
    assert benchlake.sql("SELECT metric, mean FROM results") == [("latency_s", 0.00175)]


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("layer,time_ms\nblock,0.625\nblock.0.conv,0.5\n", [("block", 125), ("block.0.conv", 500)]),
        ("layer,total_ms,avg_ms,max_ms\nstem,40,0.4,9\nhead,15,0.15,7\n", [("stem", 400), ("head", 150)]),
        (
            "Time (%),Total Time (ns),Instances,Avg (ns),Name\n80,8000,4,2000,a\n20,2000,2,1000,b\n",
            [("a", 8), ("b", 2)],
        ),
    ],
    ids=["a module with its children", "a mean beside a total", "nsys"],
)
def test_a_table_of_ones_own(layers, table, expected):
    assert times(layers({"t.csv": table})) == expected


@pytest.mark.parametrize(
    "table",
    ["layer,fp32_ms,int8_ms\nstem,0.4,0.2\nhead,0.1,0.3\n", "name,calls,time_ms\naten::linear,1,4.5\naten::mm,1,4.1\n"],
    ids=["two times", "times that include each other"],
)
def test_a_table_of_layers_that_would_take_a_guess_is_not_read(benchlake, table):
    benchlake.ingest({"t.csv": table}, status=1)
