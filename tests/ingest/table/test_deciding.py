"""What each column becomes, from its name and its cells."""

import json
from datetime import datetime

import pytest


def rows(header, *lines):
    return "\n".join([header, *lines]) + "\n"


@pytest.mark.parametrize(
    ("header", "metric", "value"),
    [
        ("tok_s", "tokens_per_s", 8.21),
        ("tokens_sec", "tokens_per_s", 8.21),
        ("img/s", "images_per_s", 8.21),
        ("throughput_inf_s", "throughput_per_s", 8.21),
        ("QPS", "requests_per_s", 8.21),
        ("Decode TPS", "decode_tokens_per_s", 8.21),
        ("prompt eval tokens/s", "prefill_tokens_per_s", 8.21),
        ("Time to first token (ms)", "ttft_s", 0.00821),
        ("first_token_s", "ttft_s", 8.21),
        ("train_step_time_ms", "train_step_time_s", 0.00821),
        ("inferenceTimeMs", "latency_s", 0.00821),
        ("ms/token", "time_per_token_s", 0.00821),
        ("Train time (min)", "train_time_s", 492.6),
        ("train_time_min", "train_time_min", 8.21),
        ("Energy (MJ)", "energy_j", 8.21e6),
        ("Energy (mJ)", "energy_j", 0.00821),
        ("tokens/J", "tokens_per_j", 8.21),
        ("fps_per_w", "fps_per_watt", 8.21),
        ("max_memory_allocated_mb", "max_memory_allocated_bytes", 8.21e6),
        ("GPU temp (°C)", "gpu_temp_c", 8.21),
        ("Latency", "latency", 8.21),
        ("val/loss", "val_loss", 8.21),
        ("delta_w", "delta_w_value", 8.21),
    ],
)
def test_a_name_gives_the_metric(read, header, metric, value):
    assert read(rows(f"model,{header},mse", "m,8.21,2.375")).values.count(("model=m", metric, value)) == 1


@pytest.mark.parametrize(
    ("header", "first", "second", "result"),
    [
        ("timeout_s", "30", "60", "parameter timeout_s"),
        ("max_memory_gb", "16", "24", "parameter max_memory_gb"),
        ("qps_target", "10", "50", "parameter request_rate"),
        ("payload_kb", "4", "64", "parameter payload_kb"),
        ("temperature", "0.7", "1.0", "parameter temperature"),
        ("precision", "16", "32", "parameter precision"),
        ("power_mode", "15W", "30W", "parameter power_mode"),
        ("nnz", "1009", "2003", "parameter nnz"),
        ("penalty", "1.1", "1.2", "parameter penalty"),
        ("x", "-8.781464", "-8.726767", "parameter x"),
        ("isl", "128", "512", "parameter prompt_tokens"),
        ("step", "load", "infer", "parameter step"),
        ("run", "baseline", "tuned", "parameter run"),
        ("gpu_name", "A100", "T4", "device"),
        ("backend", "ort", "tvm", "tool"),
        ("arch", "small", "large", "model"),
        ("python_version", "3.11.4", "3.11.4", "env python_version"),
        ("python_version", "3.11.4", "3.12.1", "parameter python_version"),
        ("seed", "7", "42", "round"),
        ("request_id", "11", "12", "repeat"),
        ("image", "cat.jpg", "dog.jpg", "repeat"),
        ("output_text", "it is a cat", "it is a dog", "ignored"),
        ("accuracy", "0.7", "0.8", "accuracy"),
        ("zork", "9.027", "5.015", "zork"),
    ],
)
def test_cells_and_names_decide_together(read, header, first, second, result):
    assert read(rows(f"{header},latency_ms", f"{first},3.1", f"{second},4.2")).became[header] == result


def test_what_differs_among_repeats_is_measured_and_a_grid_is_not(read):
    table = read(rows("depth_k,run,latency_ms,stalls", "2,0,3.1,0", "2,1,3.2,3", "4,0,6.1,1", "4,1,6.3,1"))
    assert (table.became["depth_k"], table.became["stalls"]) == ("parameter depth_k", "stalls")


def test_the_lengths_of_single_requests_part_no_runs(read):
    table = read(rows("request_id,prompt_tokens,completion_tokens,ttft_ms", "r1,37,113,31", "r2,112,97,41"))
    assert {(labels, metric) for labels, metric, _ in table.values} == {
        ("", "prompt_tokens"),
        ("", "output_tokens"),
        ("", "ttft_s"),
    }


def test_names_and_paths_made_for_each_run_part_nothing_that_the_labels_do_not(read):
    lines = [f"{way}_17803188{seed},{way},{seed},out/{way}_{seed},3.1" for way in ("lora", "full") for seed in (42, 43)]
    table = read(rows("run_name,method,seed,output_dir,latency_ms", *lines))
    assert {labels for labels, _, _ in table.values} == {"method=full", "method=lora"}
    alone = read(rows("output_dir,latency_ms", "out/a,3.1", "out/b,4.2"))
    assert len(alone.runs) == 2


@pytest.mark.parametrize(
    ("header", "cells", "values"),
    [
        ("torch", ["2.1", "2.10"], ["2.1", "2.10"]),
        ("lib", ["3.9", "3.10"], ["3.9", "3.10"]),
        ("dropout", ["0.25", "0.50"], [0.25, 0.5]),
        ("git_sha", ["1234567", "0012345", "12e4"], ["1234567", "0012345", "12e4"]),
    ],
)
def test_a_label_is_a_number_only_where_that_loses_nothing(read, header, cells, values):
    table = read(rows(f"{header},latency_ms", *(f"{cell},1" for cell in cells)))
    assert [run.params for run in table.runs] == [{"commit" if "sha" in header else header: value} for value in values]


def test_units_spreads_durations_and_arrays_in_cells(read):
    table = read(
        rows("model,latency,tokens/s,wall_time,step_times_ms", 'a,4.2 ms,36.5 ± 2.1,1:02.5,"[1, 2]"', "b,950 us,,,")
    )
    assert table.values == [
        ("model=a", "latency_s", 0.0042),
        ("model=a", "mean tokens_per_s", 36.5),
        ("model=a", "std tokens_per_s", 2.1),
        ("model=a", "step_time_s", 0.001),
        ("model=a", "step_time_s", 0.002),
        ("model=a", "wall_time_s", 62.5),
        ("model=b", "latency_s", 0.00095),
    ]


def test_a_bare_statistic_belongs_to_the_measurement_before_it(read):
    assert [metric for _, metric, _ in read(rows("Mean FPS,StdDev,Max", "30.42,0.96,32.2")).values] == [
        "max throughput_per_s",
        "mean throughput_per_s",
        "std throughput_per_s",
    ]


def test_two_columns_of_one_quantity_keep_their_names_unless_they_are_one(read):
    assert read(rows("latency_s,latency_ms", "0.004,4", "0.0125,12.5")).values == [
        ("", "latency_s", 0.004),
        ("", "latency_s", 0.0125),
    ]
    assert read(rows("time_ms,elapsed_s", "4,9")).values == [("", "elapsed_s", 9), ("", "time_s", 0.004)]


@pytest.mark.parametrize(
    ("header", "good", "bad"),
    [
        ("status,latency_ms", "ok,100", "failed,0"),
        ("success,latency_ms", "True,100", "False,0"),
        ("error,latency_ms", ",100", "connection reset,0"),
        ("exit_code,latency_ms", "0,100", "137,3"),
        ("status_code,latency_ms", "200,100", "503,3"),
        ("latency_ms", "100", "OOM"),
        ("latency_ms", "100", "-1"),
    ],
)
def test_a_failed_row_is_a_failed_run_and_no_value(read, header, good, bad):
    table = read(rows(header, good, bad))
    assert (table.values, ["line 3" in error for error in table.errors]) == ([("", "latency_s", 0.1)], [True])


def test_a_status_that_is_no_verdict_and_a_negative_difference_are_no_failures(read):
    table = read(rows("state,latency_ms,overhead_ms", "cold,9,-1", "warm,4,2"))
    assert (table.errors, table.values[:2]) == (
        [],
        [("state=cold", "latency_s", 0.009), ("state=cold", "overhead_s", -0.001)],
    )


@pytest.mark.parametrize(
    ("column", "last", "kept"),
    [
        ("model", "Total,30", 2),
        ("op", "Mean,15", 2),
        ("op", "Mean,12", 3),
        ("stage", "total,34", 3),
        ("op", "Max,20", 3),
    ],
)
def test_a_row_that_sums_up_the_others_is_no_run(read, column, last, kept):
    assert len(read(rows(f"{column},latency_ms", "a,10", "b,20", last)).runs) == kept


@pytest.mark.parametrize(
    "days",
    [
        ("2031-01-20 08:00", "2031-06-21"),
        ("20/01/2031 08:00", "21/06/2031"),
        ("20310120_080000", "20310621_000000"),
        ("Jan 20, 2031 8:00 AM", "Jun 21, 2031"),
        ("1926662400", "1939766400"),
    ],
)
def test_days_part_runs_unless_steps_join_them(read, days):
    lines = [f'"{days[0]}",1,101', f'"{days[0]}",2,102', f'"{days[1]}",3,11']
    starts = [datetime(2031, 1, 20, 8), datetime(2031, 6, 21)]
    assert [run.started_at for run in read(rows("date,run,latency_ms", *lines)).runs] == starts
    assert [run.started_at for run in read(rows("date,epoch,latency_ms", *lines)).runs] == starts[:1]


def test_dates_with_two_readings_part_runs_but_are_not_guessed(read):
    assert [run.started_at for run in read(rows("date,fps", "01/02/2031,3", "01/03/2031,4")).runs] == [None, None]


def test_a_time_that_only_rises_is_a_clock(read):
    [run] = read(rows("time_ms,power_w", *(f"{n * 500},5.{n}" for n in range(8)))).runs
    assert [(series.metric, series.t_s[-1]) for series in run.samples] == [("power_w", 3.5)]


@pytest.mark.parametrize(
    ("header", "labels"),
    [
        ("cpu_ms,gpu_ms", ["device=CPU", "device=GPU"]),
        ("ONNX latency (ms),TensorRT latency (ms)", ["tool=ONNX", "tool=TensorRT"]),
        ("fp32,int8", ["precision=fp32", "precision=int8"]),
        ("bs=1,bs=8", ["batch_size=1", "batch_size=8"]),
        ("mine_ms,yours_ms,speedup", ["variant=mine", "variant=yours"]),
        ("run1,run2", ["", ""]),
        ("prefill_ms,decode_ms", ["", ""]),
        ("cpu_power_w,gpu_power_w", ["", ""]),
    ],
)
def test_rivals_in_the_header_become_labels_and_parts_of_one_run_do_not(read, header, labels):
    table = read(rows(f"model,{header}", "m," + ",".join(["4.21", "2.13", "1.98"][: header.count(",") + 1])))
    assert sorted(name.replace("model=m", "").strip() for name, _, _ in table.values) == labels


def test_a_long_table_takes_metric_and_unit_from_each_row(read):
    table = read(rows("model,metric_name,metric_unit,value", "e,speed,ms,4", "e,memory,MB,2", "e,top1,,0.71"))
    assert table.values == [
        ("model=e", "latency_s", 0.004),
        ("model=e", "memory_bytes", 2e6),
        ("model=e", "top1", 0.71),
    ]


def test_appended_rows_leave_the_keys_of_earlier_runs_alone(read):
    first = rows("date,cuda_version,dropout,model,latency_ms", "2031-01-20,12.1,0.50,a,3.1")
    later = "2031-01-20,12.4,0.25,a,3.2\n2031-02-03,12.1,0.50,a,3.3\n"
    before, after = ([run.key for run in read(text).runs] for text in (first, first + later))
    assert (after[:1], len(set(after))) == (before, 3)


def test_the_terms_of_a_speedup_were_measured_however_round(read):
    found = read(rows("case,soft,hard,speedup", "a,40,4,10x", "b,64,8,8x", "c,120,10,12x"))
    assert found.values[:3] == [("case=a", "hard", 4), ("case=a", "soft", 40), ("case=a", "speedup", 10)]


def test_the_machine_s_gpu_is_not_the_device_of_a_row_on_the_cpu(read):
    found = read(rows("gpu_name,case,latency_ms", "Card 9,cpu_fp32,40.5", "Card 9,gpu_fp32,4.5"))
    assert {(run.device, run.params["gpu_name"]) for run in found.runs} == {(None, "Card 9")}


def test_a_file_for_each_item_parts_no_runs(read):
    found = read(rows("image_id,latency_ms,output_file", *(f"{n},4.{n}5,out/picture_{n}.ppm" for n in range(4))))
    assert [len(run.samples[0].values) for run in found.runs] == [4]


def test_a_file_s_name_heads_its_only_column_of_numbers(read):
    assert read(rows("resnet,cpu,5.56164", "vit,cpu,62.4067"), "latency.csv").values == [
        ("device=CPU model=resnet", "latency", 5.56164),
        ("device=CPU model=vit", "latency", 62.4067),
    ]


def test_bare_statistics_are_of_the_samples_beside_them(read):
    found = read('{"mean": 4.25, "raw_times": [4.125, 4.375]}', "t.json")
    assert [metric for _, metric, _ in found.values] == ["mean time", "time", "time"]


def test_a_result_s_list_of_layers_gives_no_runs(read):
    layers = [{"layer": f"block.{n}", "original_out": 64, "pruned_out": 8 * n, "kept": n / 7} for n in (1, 2)]
    found = read(json.dumps({"model": "m", "latency_ms": 4.25, "per_layer": layers}), "t.json")
    assert found.values == [("model=m", "latency_s", 0.00425)]


def test_what_follows_per_is_no_unit(read):
    assert read(rows("model,bits_per_byte,loss", "m,0.81234,2.5")).became["bits_per_byte"] == "bits_per_byte"


@pytest.mark.parametrize("cell", ["１４１２．５", "1 412,5", "1\u202f412,5", "1'412.5", "1412.5 ✅"])
def test_a_number_as_it_is_typed_elsewhere(read, cell):
    assert read(rows("model;latency_ms", f"m;{cell}")).values == [("model=m", "latency_s", 1.4125)]


def test_a_spreadsheet_s_day_numbers_part_the_runs(read):
    found = read(rows("date,latency_ms", "47921.25,4.5", "47921.5,4.25", "47922,5.5"))
    assert [run.started_at for run in found.runs] == [datetime(2031, 3, 14, 6), datetime(2031, 3, 15)]


def test_rivals_share_a_subject_that_is_no_known_quantity(read):
    became = read(rows("n,base_ms,base_hit_rate,cache_ms,cache_hit_rate,speedup", "1,4.25,0.125,2.25,0.875,1.9")).became
    assert became["cache_hit_rate"] == "hit_rate for variant cache"
    assert read(rows("n,old_gap,new_gap", "1,0.12345,0.23456")).became["new_gap"] == "gap for variant new"


def test_a_before_and_after_beside_a_latency_part_no_runs(read):
    found = read(rows("model,latency_ms,loadavg_before,loadavg_after", "m,4.25,1.23456,2.34567"))
    assert [(labels, metric) for labels, metric, _ in found.values] == [
        ("model=m", "latency_s"),
        ("model=m", "loadavg_after"),
        ("model=m", "loadavg_before"),
    ]


def test_the_machine_s_facts_and_a_shape_are_no_model_and_no_samples(read):
    machine = {"cpu_model": "Chip 9", "git_commit": "0012345"}
    (run,) = read(json.dumps({"env": machine, "memory_bank_size": [19, 256], "latency_ms": 4.25}), "t.json").runs
    assert (run.model, run.params) == (None, {"commit": "0012345", "memory_bank_size": "[19, 256]"})


@pytest.mark.parametrize(
    ("header", "found"),
    [
        ("tokens_per_joule,tokens_per_j", [("", "tokens_2_per_j"), ("", "tokens_per_j")]),
        ("dropped_frames_per_s,errors_per_s", [("", "dropped_frames_per_s"), ("", "errors_per_s")]),
        ("hits_per_s,lookups_per_s", [("", "hits_per_s"), ("", "lookups_per_s")]),
        ("cpu_errors_per_s,gpu_errors_per_s", [("device=cpu", "errors_per_s"), ("device=gpu", "errors_per_s")]),
    ],
)
def test_a_rate_keeps_what_it_counts(read, header, found):
    values = read(rows(f"round,speedup,{header}", "1,1.51,8.21,2.375", "2,1.52,8.31,2.475")).values
    assert sorted({(run.lower(), metric) for run, metric, _ in values if metric != "speedup"}) == found
