"""A table that names no model takes the labels that its path spells out."""

import json
import shutil

import pytest

from benchlake import Lake


def timings(level, count=6, header="latency_ms", row="{}"):
    return "\n".join([header, *(row.format(round(level * (1 + n / 997), 4)) for n in range(count)), ""])


def read(benchlake, files, *words):
    for place, name in enumerate(files):
        benchlake.write(name, files[name] if isinstance(files, dict) else timings(place + 1))
    assert benchlake("ingest", benchlake.folder / "input", *words).status == 0
    return labels(benchlake)


def labels(benchlake):
    runs = Lake(benchlake.lake).sql("SELECT path, model, device, params::VARCHAR FROM runs").rows()
    return {
        path.partition("input/")[2]: {
            k: v for k, v in {"model": model, "device": device, **json.loads(params)}.items() if v
        }
        for path, model, device, params in runs
    }


def test_names_and_folders_give_what_they_spell_out(benchlake):
    expected = {
        "a/resnet50_bs8_fp16_run1.csv": {"model": "resnet50", "batch_size": 8, "precision": "fp16"},
        "a/latency_vit_b16_batch-4_gpu (1).csv": {"model": "vit_b16", "device": "GPU", "batch_size": 4},
        "a/Llama-3-8B_conc64_2026-01-05.csv": {"model": "Llama-3-8B", "concurrency": 64},
        "b/bert-base/seq128/4threads.csv": {"model": "bert-base", "seq_len": 128, "threads": 4},
        "c/lr=0.01,bs=32,seed=1/times.csv": {"model": "c", "lr": 0.01, "batch_size": 32},
        "d/mynet_bs8.csv": {"model": "mynet", "batch_size": 8},
        "d/accuracy_my-net_onnx_jetson_orin_int8_48211.csv": {
            "model": "my-net",
            "device": "jetson_orin",
            "precision": "int8",
            "saved_as": "onnx_48211",
        },
        "k/lanes/tensorrt/bs4/seed0/results.csv": {"model": "lanes", "batch_size": 4, "saved_as": "tensorrt"},
        "e/batch_3.csv": {},
        "e/bs1-64.csv": {},
        "e/fp16_vs_fp32.csv": {},
        "e/gpu_times.csv": {},
        "f/int8_study/baseline.csv": {},
        "g/robert/times.csv": {},
        "h/GPTQ/times.csv": {},
        "h/llama.cpp/times.csv": {},
        "l/resnet50_pruned.csv": {},
        "l/bert_1.csv": {},
        "i/vit_b_16_bs2_3.csv": {"model": "vit_b_16", "batch_size": 2, "saved_as": "3"},
        "i/Phi-3.5-mini-Q4_K_M.csv": {"model": "Phi-3.5-mini", "quantization": "Q4_K_M"},
        "j/own/batch_1/times.csv": {"model": "own", "batch_size": 1},
        "j/own/batch_8/times.csv": {"model": "own", "batch_size": 8},
        "e/batch_4.csv": {},
        "q/vit_rpi5_onnx_int8.csv": {"model": "vit", "device": "rpi5", "precision": "int8", "saved_as": "onnx"},
        "q/vit_rk3588_onnx_int8.csv": {"model": "vit", "device": "rk3588", "precision": "int8", "saved_as": "onnx"},
        "q/vit_rpi5_fusex_int8.csv": {"model": "vit", "device": "rpi5", "precision": "int8", "saved_as": "fusex"},
        "q/vit_h100_int8.csv": {"model": "vit", "device": "h100", "precision": "int8"},
        "r/shelf/tensorrt_tp2.csv": {"model": "shelf", "tp": 2, "saved_as": "tensorrt"},
        "r/shelf/fusex_tp2.csv": {"model": "shelf", "tp": 2, "saved_as": "fusex"},
        "m/tagger_int8_t4.csv": {"model": "tagger", "precision": "int8", "saved_as": "t4"},
        "m/main_g447c999_ranker_bs8_build101.csv": {"model": "ranker", "batch_size": 8, "saved_as": "main"},
        "m/resnet50_torch2.5_fp16.csv": {"model": "resnet50", "precision": "fp16", "saved_as": "torch2.5"},
        "n/tower_ours_bs8.csv": {"model": "tower", "batch_size": 8, "saved_as": "ours"},
        "n/tower_flashattn_bs8.csv": {"model": "tower", "batch_size": 8, "saved_as": "flashattn"},
        "o/ranker/pruned_bs8.csv": {"model": "ranker", "batch_size": 8, "saved_as": "pruned"},
        "p/unet3d/winograd_fp16.csv": {"model": "unet3d", "precision": "fp16", "saved_as": "winograd"},
        "b/mynet/times.csv": {"model": "mynet"},
        "b/old/times.csv": {},
    }
    assert read(benchlake, list(expected)) == expected


def test_a_models_variants_and_versions_stay_apart_and_find_their_own_accuracy(benchlake):
    scores = {"resnet50": 76.1, "resnet50_pruned": 73.2, "llama-2": 60.5, "llama-3": 70.5, "kws": 95.5, "own": 80.5}
    paths = [f"{name}_fp32_bs1.csv" for name in list(scores)[:4]] + ["Kws.csv", "own/fp32/latency.csv"]
    files = {path: timings(place + 1) for place, path in enumerate(paths)}
    read(benchlake, files | {"accuracy.csv": "model,top1\n" + "".join(f"{k},{v}\n" for k, v in scores.items())})
    table = Lake(benchlake.lake).choose("latency_s", require=["top1 >= 50%"]).table
    assert table.sort("value")["top1"].to_list() == list(scores.values())


def test_columns_and_options_come_before_the_path(benchlake):
    files = {
        "resnet50_bs8_int8.csv": timings(1, header="batch,dtype,latency_ms", row="2,half,{}"),
        "vit_bs8.csv": timings(2, header="model,latency_ms", row="own,{}"),
        "bert_bs8.csv": timings(3),
    }
    assert read(benchlake, files, "--param", "batch_size=1") == {
        "resnet50_bs8_int8.csv": {"model": "resnet50", "batch_size": 2, "dtype": "half"},
        "vit_bs8.csv": {"model": "own", "batch_size": 1},
        "bert_bs8.csv": {"model": "bert", "batch_size": 1},
    }
    benchlake.ingest({"gpt2_bs4.csv": timings(4)}, "--param", "batch=4")
    assert labels(benchlake)["gpt2_bs4.csv"] == {"batch": 4}


def test_labels_stay_as_a_file_is_renamed_and_grows_until_it_is_replaced(benchlake):
    before = read(benchlake, {"resnet50_bs8.csv": timings(1)})
    folder = benchlake.folder / "input"
    (folder / "resnet50_bs8.csv").rename(folder / "resnet50_bs16.csv")
    assert read(benchlake, {}) == before
    assert read(benchlake, {"resnet50_bs16.csv": timings(1, 9)}) == before
    assert benchlake.sql("SELECT count(*) FROM samples") == [(9,)]
    assert list(read(benchlake, {}, "--replace").values()) == [{"model": "resnet50", "batch_size": 16}]


def test_equal_files_are_two_results_only_if_their_paths_say_so(benchlake):
    read(benchlake, {"resnet50_bs1.csv": "latency_ms\n5\n"})
    for name in ("vit_bs1.csv", "resnet50_bs1_backup.csv", "latest.csv"):
        shutil.copy(benchlake.folder / "input/resnet50_bs1.csv", benchlake.folder / "input" / name)
    assert sorted(read(benchlake, {})) == ["resnet50_bs1.csv", "vit_bs1.csv"]


def test_files_named_by_their_settings_join_an_accuracy_and_give_a_throughput(benchlake):
    levels = {"resnet50_bs1": 8, "resnet50_bs8": 32, "vit_bs1": 4, "vit_bs8": 16}
    files = {f"{name}_run{n}.csv": timings(level + n / 100) for name, level in levels.items() for n in range(3)}
    read(benchlake, files | {"accuracy.csv": "model,accuracy\nresnet50,0.761\nvit,0.712\n"})
    best = Lake(benchlake.lake).choose("throughput_per_s", require=["accuracy >= 75%"]).table.row(0, named=True)
    assert (best["rank"], best["model"], best["batch_size"]) == (1, "resnet50", 8)
    assert best["value"] == pytest.approx(250, rel=0.01)


@pytest.mark.parametrize("sides", ["before after", "O2 O3"])
def test_a_word_in_the_names_gives_the_sides_of_known_and_unknown_models(benchlake, sides):
    base, new = sides.split()
    levels = {("resnet50", base): 2, ("resnet50", new): 2.001, ("ranker", base): 4, ("ranker", new): 6}
    files = {f"{m}_{side}_bs8_run{n}.csv": timings(ms + n / 101) for (m, side), ms in levels.items() for n in range(3)}
    read(benchlake, files)
    found = Lake(benchlake.lake).compare("latency_s", base=f"path LIKE '%_{base}_bs%'", new=f"path LIKE '%_{new}_bs%'")
    assert sorted(found.table["ratio"]) == pytest.approx([1, 1.5], rel=0.01)
    assert "ranker" in found.gate.regressions[0].message


@pytest.mark.parametrize("layout", ["2026-11-{:02}/kws_int8.csv", "kws_int8_202611{:02}-0230.csv"])
def test_dates_in_paths_order_a_history(benchlake, layout):
    read(
        benchlake,
        {layout.format(day): timings((5 if day < 9 else 6) + day % 3 / 99 + day / 9999) for day in range(1, 15)},
    )
    [(day, ratio)] = Lake(benchlake.lake).history("latency_s").table.select("date", "ratio").rows()
    assert (day.day, ratio) == (9, pytest.approx(1.2, rel=0.01))


def test_a_round_score_is_a_result_in_a_file_named_by_its_setting(benchlake):
    files = {"net_int8.json": '{"accuracy": 0.7}', "config_int8.json": '{"accuracy": 0.9}'}
    assert read(benchlake, files) == {"net_int8.json": {"model": "net", "precision": "int8"}}


def test_a_gate_does_not_pass_nights_that_each_have_a_model_of_their_own(benchlake):
    read(benchlake, {f"2026-11-0{n}/ranker-{n}x_bs8.csv": timings(5 + n) for n in range(1, 6)})
    assert benchlake("history", "--gate").status == 1


def test_a_variant_in_a_name_competes_and_never_takes_the_originals_accuracy(benchlake):
    levels = {"baseline": 8, "pruned": 4, "distilled": 2}
    files = {f"net_{name}_bs1_run{n}.csv": timings(ms + n / 101) for name, ms in levels.items() for n in range(3)}
    read(benchlake, files | {"accuracy.csv": "model,top1\nnet,76.1\nnet_distilled,71.2\n"})
    lake = Lake(benchlake.lake)
    table = lake.choose("latency_s", require=["top1 >= 75%"]).table
    assert dict(table["saved_as", "meets"].rows()) == {"baseline": "yes", "pruned": "unsure", "distilled": "no"}
    assert lake.findings().table.filter(topic="Which is fastest")["finding"][0].startswith("distilled")
