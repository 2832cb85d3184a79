"""What `choose` takes from other runs, and what it will not guess."""

import pytest

from benchlake import Lake, UsageError
from tests.analysis.sampled import sampled

RATE, ACCURATE = "throughput_per_s", "accuracy >= 75%"


def lake_of(benchlake, **files):
    lake = Lake(benchlake.lake)
    for name, text in files.items():
        lake.ingest(benchlake.write(f"{name}.csv", text.replace(" / ", "\n") + "\n"))
    return lake


def meets(result, key="model"):
    return dict(result.table.select(key, "meets").rows())


@pytest.mark.parametrize(("label", "value"), [("quantization", "int4"), ("pruning", "half")])
def test_an_empty_accuracy_is_not_filled_from_a_different_rival(benchlake, label, value):
    rows = f"a,,1,10.1,0.78 / a,,8,20.1, / a,{value},1,2.1,"
    lake = lake_of(benchlake, perf=f"model,{label},batch_size,latency_ms,accuracy / {rows}")
    result = lake.choose(RATE, require=ACCURATE)
    assert result.table.select(label, "batch_size", "meets").rows() == [
        *[(None, 8, "yes"), (None, 1, "yes"), (value, 1, "unsure")]
    ]


def test_precision_and_quantization_are_read_together(benchlake):
    kinds = {
        "f32": {"precision": "f32"},
        "bf16": {"precision": "bf16"},
        "unset": {},
        "dtype": {"dtype": "float32"},
        "quantised": {"precision": "f32", "quantization": "int8"},
        "int8": {"precision": "INT8"},
        "int4": {"precision": "int4"},
    }
    benchlake.store(*(sampled("a", [0.01], batch_size=1, kind=name, **own) for name, own in kinds.items()))
    lake = lake_of(benchlake, acc="model,quantization,batch_size,accuracy / a,fp32,256,0.761 / a,int8,256,0.742")
    assert dict(lake.choose(RATE, require=ACCURATE).table.select("kind", "accuracy").rows()) == {
        **dict.fromkeys(("f32", "unset", "dtype"), 0.761),
        **dict.fromkeys(("quantised", "int8"), 0.742),
        **dict.fromkeys(("bf16", "int4")),
    }


def test_a_file_of_models_alone_joins_by_model_and_rows_are_named_in_full(benchlake):
    perf = "model,quantization,batch_size,latency_ms / a,,1,4.1 / a,int8,1,10.1"
    result = lake_of(benchlake, perf=perf, acc="model,accuracy / a,0.78").choose(RATE, require=ACCURATE)
    assert meets(result, "quantization") == {None: "yes", "int8": "unsure"}
    assert result.headline.startswith("a without quantization")


def test_a_tie_is_named_with_its_batch_size(benchlake):
    benchlake.store(*(sampled(m, [0.0051, 0.0052, 0.005], batch_size=size) for m in "ab" for size in (1, 4)))
    assert "b, batch_size=4" in Lake(benchlake.lake).choose(RATE).headline


def test_the_batch_size_of_training_changes_accuracy(benchlake):
    benchlake.store(*(sampled("a", [0.1], "step_time_s", batch_size=size) for size in (32, 512)))
    result = lake_of(benchlake, acc="model,batch_size,accuracy / a,32,0.78").choose(RATE, require=ACCURATE)
    assert meets(result, "batch_size") == {32: "yes", 512: "unsure"}


def test_the_most_accurate_wins_at_a_size_that_meets_the_limit(benchlake):
    perf = "model,batch_size,latency_ms / a,1,2.1 / a,8,4.1 / b,1,3.1 / c,1,9.1 / c,8,40.1 / d,1,30.1 / d,8,50.1"
    lake = lake_of(benchlake, perf=perf, acc="model,accuracy / a,0.9 / b,0.6 / c,0.95 / d,0.99")
    result = lake.choose("accuracy", require="latency < 20ms")
    ranked = result.table.drop_nulls("rank").select("model", "batch_size").rows()
    assert ranked == [("c", 1), ("a", 1), ("a", 8), ("b", 1)] and result.table.height == 7
    assert result.table["latency_s"][0] == pytest.approx(0.0091)
    assert result.chart().to_dict()
    narrowed = lake.choose("accuracy", require="latency < 20ms", where="coalesce(batch_size, 1) = 1")
    assert narrowed.table["model"][0] == "c"


def test_a_time_is_not_lent_across_settings_but_a_size_is(benchlake):
    perf = "model,device,batch_size,fps / a,CPU,64,900.5 / b,CPU,1,90.5 / b,GPU,1,200.5 / c,CPU,1,50.5"
    lake = lake_of(benchlake, perf=perf, more="model,latency_ms,size_mb / a,9.9,5.5 / b,9.8,6.5 / c,9.7,7.5")
    assert meets(lake.choose(RATE, require="latency < 20ms")) == {"a": "unsure", "b": "unsure", "c": "yes"}
    assert meets(lake.choose(RATE, require="latency < 20ms", where="device = 'GPU'")) == {"b": "unsure"}
    assert set(lake.choose(RATE, require="size < 20MB").table["meets"]) == {"yes"}


def test_one_latency_serves_each_data_set_of_a_model(benchlake):
    lake = lake_of(benchlake, perf="model,latency_ms / a,2.1", acc="model,dataset,accuracy / a,dev,0.9 / a,test,0.8")
    assert meets(lake.choose("accuracy", require="latency < 20ms"), "dataset") == {"dev": "yes", "test": "yes"}


def test_accuracies_on_two_scales_are_refused(benchlake):
    files = {"one": "model,accuracy / a,0.78", "two": "model,accuracy / b,70.2"}
    lake = lake_of(benchlake, perf="model,latency_ms / a,10.1 / b,4.1", **files)
    for best, limit in (("latency_s", ["accuracy >= 0.75"]), ("latency_s", ["accuracy >= 75"]), ("accuracy", [])):
        with pytest.raises(UsageError):
            lake.choose(best, require=limit)


def test_the_remedy_for_a_fraction_gives_its_percentage(benchlake):
    lake = lake_of(benchlake, perf="model,latency_ms,Accuracy (%) / a,10.1,78.2 / b,4.1,60.3")
    with pytest.raises(UsageError) as refusal:
        lake.choose("latency_s", require="accuracy >= 0.75")
    assert " 75%" in str(refusal.value.remedy)


def test_a_configuration_without_a_derived_rate_is_named(benchlake):
    benchlake.store(*(sampled("a", [0.01], batch_size=1, concurrency=count) for count in (1, 8)))
    notices = Lake(benchlake.lake).choose(RATE).notices
    assert [notice.subjects for notice in notices if notice.code == "not_derived"] == [("concurrency=8",)]
