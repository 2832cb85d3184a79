"""Pivots, tables side by side, labels that are written once, and columns that take their meaning from others."""

import json

import pytest

SWEEP = [
    ("batch_size=2 model=m", "latency_s", 0.0031),
    ("batch_size=2 model=n", "latency_s", 0.0052),
    ("batch_size=4 model=m", "latency_s", 0.0063),
    ("batch_size=4 model=n", "latency_s", 0.0094),
]
ROWS = "m,3.1,6.3\nn,5.2,9.4\n"


@pytest.mark.parametrize(
    "text",
    [
        ",time_ms,time_ms\nbatch,2,4\nmodel,,\n" + ROWS,
        "Tuesday\n\n,time_ms,\nbatch,2,4\nmodel,,\n" + ROWS,
        "model,Time (ms),\nbatch,2,4\n" + ROWS,
        "model,batch,time_ms\nm,2,3.1\n,4,6.3\nn,2,5.2\n,4,9.4\n",
        "batch,model,time_ms\n2,m,3.1\n,n,5.2\n4,m,6.3\n,n,9.4\n",
        "index,model,batch,time_ms\n0,m,2,3.1\n1,,4,6.3\n2,n,2,5.2\n3,,4,9.4\n",
    ],
)
def test_a_sweep_however_it_is_laid_out(read, text):
    assert read(text).values == SWEEP


def test_a_pivot_of_two_settings_and_two_quantities(read):
    text = ",fps,fps,power_w\ndevice,npu,gpu,npu\nthreads,2,2,2\nmodel,,,\nm,31.5,72.5,4.1\n"
    assert read(text).values == [
        ("device=GPU model=m threads=2", "throughput_per_s", 72.5),
        ("device=npu model=m threads=2", "power_w", 4.1),
        ("device=npu model=m threads=2", "throughput_per_s", 31.5),
    ]


def test_a_frame_s_description_under_two_header_rows(read):
    text = ",time_ms,time_ms,time_ms,time_ms\n,count,min,25%,max\nmodel,,,,\nm,9.0,3.1,3.4,5.2\n"
    assert [metric for _, metric, _ in read(text).values] == ["max latency_s", "min latency_s", "p25 latency_s"]


def test_a_row_of_sizes_in_markdown(read):
    text = "| model | FPS | |\n|--|--|--|\n| | 320 | 640 |\n| m | 81.5 | 30.5 |\n"
    assert [labels for labels, _, _ in read(text, "t.md").values] == ["model=m size=320", "model=m size=640"]


def test_what_only_looks_laid_out(read):
    grouped = read("Model,T4,,L4,\n,FPS,Power (W),FPS,Power (W)\nSmall ones,,,,\nm,31.5,7.5,62.5,8.5\n")
    assert {run.model for run in grouped.runs} == {"m"}
    assert len(read(",time_ms,power_w\nm,3,7\nn,,\no,4,8\n").values) == 4
    assert read("gpu,model,time_s\nT4,m,1\n,m,9\n").values[1] == ("model=m", "latency_s", 9)
    assert read("quant,model,time_s\nq4,m,1\n,m,2\nq4,n,3\n,n,4\n").values[0] == ("model=m", "latency_s", 2)
    assert {labels for labels, _, _ in read("model,time_s,,power_w,fps\nm,1,,7.5,3\n").values} == {"model=m"}


@pytest.mark.parametrize(
    ("text", "left", "right"),
    [
        ("Old,,,New,\nmodel,time_s,,model,time_s\nm,1,,n,3\nn,2,,,\n", "Old", "New"),
        ("model,time_s,model,time_s\nm,1,n,3\nn,2,,\n", "table 1", "table 2"),
    ],
)
def test_tables_side_by_side_are_not_joined(read, text, left, right):
    found = {labels: value for labels, _, value in read(text).values}
    assert found == {f"model=m section={left}": 1, f"model=n section={left}": 2, f"model=n section={right}": 3}


def test_shares_are_percentiles_only_of_something(read):
    table = read("route,Avg Time (ms),req/s,50%,99.9%\n/a,7.5,20.5,6,31\n")
    assert [table.became[name] for name in ("50%", "99.9%")] == ["median of latency_s", "p99.9 of latency_s"]
    assert read("Accuracy\nmodel,50%,95%\nm,0.713,0.422\n").values == [
        ("model=m size=50%", "accuracy", 0.713),
        ("model=m size=95%", "accuracy", 0.422),
    ]


def test_rounds_have_the_quantity_of_their_mean(read):
    header = "model,run 1,run 2,run 3,mean (ms)\n"
    samples = [("model=m", "latency_s", value) for value in (0.0029, 0.003, 0.0031)]
    assert read(header + "m,2.9,3.1,3,3\n").values == [*samples, ("model=m", "mean latency_s", 0.003)]
    assert read(header + "m,2.9,3.1,3,3000\n").became["run 3"] == "value for round 3"


def test_searched_settings_are_parameters_however_many_their_digits(read):
    became = read("name,learning_rate,params_c,loss\nx,0.00072913,3.18274,0.51\ny,0.00001877,0.41923,0.62\n").became
    assert (became["learning_rate"], became["params_c"]) == ("parameter learning_rate", "parameter params_c")


def test_a_quality_s_cutoff_is_part_of_its_name(read):
    table = read("model,mAP@0.5,mAP@0.5:0.95,recall@1,recall@10\nm,51.1,33.7,0.31,0.72\n")
    assert [metric for _, metric, _ in table.values] == ["map_0_5", "map_0_5_0_95", "recall_1", "recall_10"]


def test_a_printed_frame_that_ends_in_a_gap(read):
    text = "  model  time_s  power_w\n0     m     1.5      7.5\n1     n     2.5      NaN\n\n[2 rows x 3 columns]\n"
    assert len(read(text, "t.txt").values) == 3
    text = " model device  time_s\nlonger    npu     1.5\n     n    npu     2.5\n"
    assert len(read(text, "t.txt").values) == 2


def test_a_card_s_number_is_a_device_and_a_backend_no_model(read):
    assert read("gpu,time_s\n3060,1\n").values == [("device=3060", "latency_s", 1)]
    assert read("model,model_name,time_s\nvllm,llama-hf,1\n").values == [("model=llama-hf tool=vllm", "latency_s", 1)]


def test_doubtful_results_in_a_folder_are_read_or_told(benchlake):
    files = {
        "add.csv": "M,cuBLAS,Triton\n128,3.412,3.127\n256,9.871,9.433\n",
        "study.csv": "number,value,duration,params_lr,a,b,c,d,e\n0,0.713,0 days 00:02:03,0.01,x,x,x,x,x\n",
        "sizes.json": json.dumps({"threads": [1, 2], "tvm": [7.31, 4.17], "onnx": [8.13, 4.71], "unit": "us"}),
    }
    for name, text in files.items():
        benchlake.write(name, text)
    said = benchlake("ingest", benchlake.folder / "input").said
    assert [name for name in files if name not in said] == []
