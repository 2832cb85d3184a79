"""Columns that say more, or less, than they seem to."""

import pytest

from benchlake.ingest import formats
from benchlake.ingest.log import Log


def metrics(found):
    return {metric for _, metric, _ in found.values}


@pytest.mark.parametrize(
    ("table", "metric"),
    [
        ("batch_size,run,num_batches,elapsed_s\n8,0,30,0.8038\n8,1,30,0.8044\n", "elapsed_s"),
        ("batch_size,n_images,time_ms\n8,800,803.8\n", "time_s"),
        ("batch_size,iters,latency_ms\n8,30,26.8\n", "latency_s"),
        ("batch_size,iters,mean_time_ms\n8,30,26.8\n", "mean latency_s"),
        ("batch_size,num_batches,elapsed_ms\n8,1,26.8\n", "latency_s"),
        ("batch_size,num_batches,step,elapsed_ms\n8,2,0,26.8\n8,2,1,26.9\n", "latency_s"),
        ('batch_size,iters,times_ms\n8,2,"[26.8, 26.9]"\n', "latency_s"),
    ],
)
def test_a_time_that_may_cover_many_calls_is_no_latency(read, table, metric):
    assert metrics(read(table)) == {metric}


@pytest.mark.parametrize(
    ("header", "metric"),
    [("FP32 top-1 (%),INT8 top-1 (%)", "top1_pct"), ("FP32 MMLU (%),INT8 MMLU (%)", "mmlu_pct")],
)
def test_what_the_headers_of_precisions_share_is_the_metric(read, header, metric):
    found = [(run.lower(), *rest) for run, *rest in read(f"Model,{header}\nnet,80.35,79.61\n").values]
    assert found == [("model=net precision=fp32", metric, 80.35), ("model=net precision=int8", metric, 79.61)]


def test_a_file_in_a_folder_may_name_its_accuracy(tmp_path):
    (tmp_path / "accuracy.json").write_text(
        '{"resnet50": {"fp32": 0.8035, "int8": 0.7961}, "vgg": {"fp32": 0.71, "int8": 0.7}}'
    )
    log = Log(str(tmp_path / "accuracy.json"))
    runs = formats.read(formats.recognise(log), log)
    found = {(run.model, run.params["precision"], s.metric, *s.values) for run in runs for s in run.samples}
    assert len(found) == 4
    assert ("resnet50", "int8", "accuracy", 0.7961) in found


def test_the_n_of_a_summary_is_its_count(read):
    runs = read("model,mean_ms,std_ms,n\na,6.03,0.08,10\nb,2.99,0.04,9\n").runs
    assert [(run.params, run.summaries[0].count) for run in runs] == [({}, 10), ({}, 9)]


@pytest.mark.parametrize(
    "table", ["model,n,mean_ms\na,64,6.03\nb,128,9.1\n", "model,mean_ms,n\na,6.03,64\na,9.1,128\n"]
)
def test_an_n_that_may_be_a_size_is_a_parameter(read, table):
    assert [run.params for run in read(table).runs] == [{"n": 64}, {"n": 128}]


@pytest.mark.parametrize("repeats", [(1, 1, 1), (2, 2, 2), (3, 2, 2)])
@pytest.mark.parametrize("zetas", [(0.00316, 0.01778, 0.0316), (0.0031623, 0.017783, 0.031623)])
def test_a_swept_setting_with_many_digits_parts_the_runs(read, zetas, repeats):
    rows = [
        f"m,{zeta},{4.13 + n + zeta:.2f}\n" for zeta, count in zip(zetas, repeats, strict=True) for n in range(count)
    ]
    assert [run.params["zeta"] for run in read("model,zeta,latency_ms\n" + "".join(rows)).runs] == list(zetas)


def test_a_row_of_units_may_repeat_the_header(read):
    assert read("model,trial,latency_ms\n,-,ms\na,0,6.5\n").values == [("model=a", "latency_s", 0.0065)]


@pytest.mark.parametrize(
    ("table", "failures"),
    [
        ("model,round,loss\na,0,nan\na,1,0.21\na,2,nan\nb,0,0.31\n", 2),
        ("model,step,loss\na,0,2.31\na,1,NaN\na,2,NaN\n", 1),
        ("model,step,val_loss\na,0,nan\na,1,2.31\na,2,nan\n", 0),
        ("model,latency_ms,loss\na,4.1,nan\nb,4.2,0.31\n", 0),
        ("model,round,latency_ms\na,0,4.1\na,1,nan\n", 0),
    ],
)
def test_a_loss_that_turns_nan_for_good_is_a_failure(read, table, failures):
    assert len(read(table).errors) == failures


@pytest.mark.parametrize(
    "log",
    [
        "timestamp, index, power.draw [W]\n2026/10/25 02:59:59.000, 0, 50 W\n2026/10/25 02:00:00.000, 0, 51 W\n",
        "#Time gpu pwr\n#HH:MM:SS Idx W\n02:59:59 0 50\n02:00:00 0 51\n",
    ],
)
def test_a_monitor_goes_on_when_summer_time_ends(read, log):
    assert [list(readings.t_s) for run in read(log).runs for readings in run.readings] == [[0, 1]]


def layers(run):
    return [(layer.name, round(layer.time_s * 1e3, 9)) for layer in run.layers]


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("iter,layer,time_ms\n0,conv,1.5\n0,fc,0.5\n1,conv,2.5\n1,fc,0.7\n", [("conv", 2), ("fc", 0.6)]),
        ("iter,layer,time_ms\n0,conv,1.5\n0,fc,0.5\n1,conv,2.5\n", [("conv", 1.5), ("fc", 0.5)]),
        ("layer,time_ms\nrelu,0.2\nconv,2.1\nrelu,0.3\n", [("relu", 0.2), ("conv", 2.1), ("relu", 0.3)]),
        ("module,type,fwd_ms\nconv1,Conv2d,1.5\nfc,Linear,0.7\n", [("conv1", 1.5), ("fc", 0.7)]),
        ("layer,time_ms\nb.relu,0.2\nb.relu,0.3\nb,2.1\n", [("b.relu", 0.2), ("b.relu", 0.3), ("b", 1.6)]),
    ],
)
def test_a_table_of_layers_may_repeat_them(read, table, expected):
    assert list(map(layers, read(table).runs)) == [expected]


def test_layers_under_two_settings_are_two_profiles(read):
    runs = read("batch,layer,time_ms\n1,conv,1.5\n1,fc,0.5\n8,conv,9.5\n8,fc,0.7\n").runs
    assert [(run.params, layers(run)[0]) for run in runs] == [
        ({"batch_size": 1}, ("conv", 1.5)),
        ({"batch_size": 8}, ("conv", 9.5)),
    ]


def test_the_next_command_is_about_a_speed(benchlake):
    files = {f"eval/{n}.json": f'{{"model": "m{n}", "top1": 7{n}.67}}' for n in range(3)}
    done = benchlake.ingest({**files, "t.csv": "model,total_time_s,ttft_ms\nm,61.5,40.2\n"})
    assert "stats --metric ttft_s" in done.err
