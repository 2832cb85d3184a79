"""Where the time goes, and what changed: through the library, on layers that are put straight into a lake."""

from dataclasses import replace
from pathlib import Path

import pytest

import benchlake as library
from benchlake.analysis.layers.breakdown import layers
from benchlake.analysis.layers.operators import kind_of, shared_names
from benchlake.analysis.scope import Scope
from benchlake.charts.catalogue import figures
from benchlake.charts.figure import Choices, Style
from benchlake.lake.profiles import ProfileFacts
from benchlake.lake.records import Layer, Run, Summary

FIXTURES = Path(__file__).parents[1] / "ingest" / "fixtures"
SIDES = {"base": "model = 'fp32'", "new": "model = 'int8'"}
FP32 = [("stem", "Conv", 4), ("fc", "Gemm", 10), ("act", "Relu", 2), ("input", "Parameter", None)]
INT8 = [("stem", "Conv", 5), ("fc_quant", "MatMulInteger", 3), ("scale", "QuantizeLinear", 1.5)]


def profile(model, rows, facts=None, **labels):
    layers = [Layer(name, operator, place, time_s, 1, "host") for place, (name, operator, time_s) in enumerate(rows)]
    return Run(model=model, layers=layers, env=facts.env if facts else {}, **labels)


@pytest.fixture
def lake(benchlake):
    return library.Lake(benchlake.lake)


@pytest.fixture
def both(benchlake, lake):
    latency = [Summary("latency_s", "mean", 10)]
    benchlake.store(profile("fp32", FP32, ProfileFacts({"host": 20})), profile("int8", INT8, summaries=latency))
    return lake


def codes(result):
    return {notice.code for notice in result.notices}


def test_each_profile_has_its_own_shares_and_the_time_outside_them(both):
    result = both.layers()
    rows = result.table.filter(profile="fp32").select("layer", "time_s", "share_pct").rows()
    assert rows == [("fc", 10, 62.5), ("stem", 4, 25), ("act", 2, 12.5)]
    assert result.totals.select("layers_s", "unaccounted_s", "total_s").rows() == [(16, 4, 20), (9.5, 0.5, 10)]


def test_a_condition_on_layers_leaves_their_shares_as_they_are(both):
    result = both.layers(where="model = 'fp32' AND operator = 'Conv'")
    assert (result.table["share_pct"].to_list(), result.totals["unaccounted_s"].item()) == ([25], 4)


def test_layers_pair_by_name_and_the_differences_add_up(both):
    table = both.layers(**SIDES).table
    assert table.select("layer", "delta_s", "change").rows() == [
        ("fc", -10, "gone"),
        ("fc_quant", 3, "added"),
        ("act", -2, "gone"),
        ("scale", 1.5, "added"),
        ("stem", 1, None),
    ]
    assert table["delta_s"].sum() == 9.5 - 16


def test_by_operator_a_quantised_layer_meets_its_original(both, benchlake):
    rows = benchlake.rows("layers", "--by", "operator", "--base", SIDES["base"], "--new", SIDES["new"])
    assert rows == both.layers(by="operator", **SIDES).table.to_dicts()
    assert [rows[0][name] for name in ("operator", "base_s", "new_s", "delta_s")] == ["MatMul", 10, 3, -7]
    assert sum(row["delta_s"] for row in rows) == 9.5 - 16


@pytest.mark.parametrize(
    ("ours", "theirs", "meet"),
    [
        ("Convolution", "aten::mkldnn_convolution", True),
        ("CONV_2D", "fused_nn_conv2d_add_nn_relu", True),
        ("FullyConnected", "aten::addmm", True),
        ("MVN", "aten::native_layer_norm", True),
        ("Erf", "aten::erf", True),
        ("Convert", "Conv", False),
        ("QLinearAdd", "aten::linear", False),
        ("DequantizeLinear", "aten::linear", False),
        ("aten::upsample_bilinear2d", "Gemm", False),
        ("ConvTranspose", "Conv", False),
    ],
)
def test_two_runtimes_name_the_same_work(ours, theirs, meet):
    names = shared_names([ours], [theirs])
    assert (names[ours] == names[theirs]) == meet


def test_operators_that_both_sides_name_alike_stay_apart():
    assert len(set(shared_names(["Gemm", "MatMul"], ["Gemm", "MatMul"]).values())) == 2


def test_repeats_are_averaged_without_a_warm_up(benchlake, lake):
    runs = [profile("net", [("fc", "Gemm", time_s)], ProfileFacts(cold=time_s > 9)) for time_s in (90, 2, 4)]
    benchlake.store(*runs)
    assert lake.layers().table["time_s"].to_list() == [3]


def test_each_model_meets_itself_on_the_other_side(benchlake, lake):
    for experiment, factor in (("old", 1), ("new", 2)):
        runs = [profile(model, [("fc", "Gemm", factor * time_s)]) for model, time_s in (("a", 1), ("b", 10))]
        benchlake.store(*runs, *[profile("c", FP32)] * (factor - 1), experiment=experiment)
    result = lake.layers(base="experiment = 'old'", new="experiment = 'new'")
    assert result.table.select("profile", "delta_s").rows() == [("a: new against old", 1), ("b: new against old", 10)]
    assert "unpaired" in codes(result)


def test_a_side_of_unlike_profiles_is_not_pooled(benchlake, both):
    benchlake.store(profile("fp16", FP32), experiment="other")
    with pytest.raises(library.Unanswered, match="fp16, fp32"):
        both.layers(base="model LIKE 'fp%'", new=SIDES["new"])


@pytest.mark.parametrize("asked", [{"base": "true"}, {"base": "true", "new": "true"}, {"by": "model"}, {"top": 0}])
def test_a_question_that_makes_no_sense_is_refused(both, asked):
    with pytest.raises(library.UsageError):
        both.layers(**asked)


def test_a_side_without_layers_is_an_error(both, benchlake):
    assert benchlake("layers", "--base", "model = 'none'", "--new", SIDES["new"]).status == 1


def test_host_and_device_are_never_added_and_a_table_is_divided_by_its_steps(lake):
    lake.ingest(FIXTURES / "torch_profile")

    def sums(**asked):
        return lake.layers(**asked).totals.select("clock", "layers_s").row(0)

    assert sums() == ("device", pytest.approx(0.0029))
    assert sums(by="operator") == ("launched", pytest.approx(0.0029))
    assert sums(clock="host") == ("host", pytest.approx(0.00375))


def test_a_sum_of_unknown_passes_meets_a_sum_and_not_a_mean(benchlake, lake):
    benchlake.store(profile("fp32", FP32, ProfileFacts(passes=10)), profile("int8", FP32, ProfileFacts(passes=None)))
    result = lake.layers(**SIDES)
    assert (result.table["delta_s"].abs().max(), "no_steps" in codes(result)) == (pytest.approx(0), True)


def test_sums_over_other_numbers_of_passes_are_not_compared(benchlake, lake):
    before, after = (profile(model, FP32, ProfileFacts(passes=None)) for model in ("fp32", "int8"))
    benchlake.store(before, replace(after, layers=[replace(layer, calls=3) for layer in after.layers]))
    with pytest.raises(library.Unanswered, match="times as often"):
        lake.layers(**SIDES)


def test_sides_are_compared_on_a_clock_that_both_have(benchlake, lake):
    kernels, on_host = [Layer("sgemm", "Gemm", 9, 1, 1, "device")], profile("int8", FP32)
    benchlake.store(profile("fp32", FP32), replace(on_host, layers=[*on_host.layers, *kernels]))
    assert lake.layers(**SIDES).totals.select("clock", "layers_s").rows() == [("host", 16)] * 2
    benchlake.store(Run(model="gpu", layers=kernels), experiment="gpu")
    with pytest.raises(library.Unanswered, match="device"):
        lake.layers(base=SIDES["base"], new="model = 'gpu'")


def test_a_row_for_the_other_layers_has_no_times_that_do_not_subtract(benchlake, lake):
    benchlake.store(profile("fp32", FP32), profile("int8", FP32[:1], ProfileFacts({"host": 16}, partial=True)))
    [part] = layers(Scope(benchlake.open(), "layers"), **SIDES).parts
    assert part.summed(part.table).row(0) == (None, None, 0)


def test_a_layer_that_a_cut_table_lacks_is_not_gone(benchlake, lake):
    benchlake.store(profile("fp32", FP32), profile("int8", FP32[:1], ProfileFacts({"host": 16}, partial=True)))
    assert lake.layers(where=SIDES["new"]).table["share_pct"].to_list() == [25]
    assert lake.layers(**SIDES).table.select("delta_s", "change").rows() == [*[(None, "unlisted")] * 2, (0, None)]


@pytest.mark.parametrize("by", ["layer", "operator"])
def test_a_profile_and_its_own_cut_table_do_not_differ(benchlake, lake, by):
    cut = ProfileFacts({"host": 20}, partial=True)
    benchlake.store(profile("fp32", FP32, ProfileFacts({"host": 20})), profile("int8", FP32[:1], cut))
    [part] = layers(Scope(benchlake.open(), "layers"), by, **SIDES).parts
    assert (part.sums, part.table["delta_s"].abs().max()) == ((20, 20), 0)


@pytest.mark.parametrize(("by", "first"), [("layer", "wide"), ("operator", "Conv")])
def test_two_cut_tables_add_up_to_their_wholes_and_a_lost_row_is_not_zero(benchlake, lake, by, first):
    before = [("wide", "Conv", 30), ("stem", "Conv", 4), ("act", "Relu", 2)]
    benchlake.store(
        profile("fp32", before, ProfileFacts({"host": 40}, partial=True)),
        profile("int8", [("stem", "Conv", 5), ("act", "Relu", 3)], ProfileFacts({"host": 21}, partial=True)),
    )
    result = lake.layers(by=by, **SIDES)
    assert result.table.select(by, "delta_s", "ratio", "change").row(0) == (first, None, None, "unlisted")
    [drawn] = result.chart().to_dict()["datasets"].values()
    assert result.table["delta_s"].sum() == sum(row["time_s"] for row in drawn) == 21 - 40


def test_an_operator_still_compares_where_little_was_cut_off(benchlake, lake):
    cut = ProfileFacts({"host": 10}, partial=True)
    benchlake.store(profile("fp32", FP32, ProfileFacts({"host": 16})), profile("int8", INT8, cut))
    assert lake.layers(by="operator", **SIDES).table.select("operator", "delta_s").row(0) == ("MatMul", -7)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("volta_scudnn_128x64_relu_interior_nn_v1", "Conv"),
        ("turing_h1688cudnn_256x64_ldg8_relu_exp_small_nhwc_tn_v1", "Conv"),
        ("cudnn::bn_fw_inf_1C11_kernel_NCHW", "BatchNormalization"),
        ("Reformatting CopyNode for Input Tensor 1 to {ForeignNode[a...b]}", "Reorder"),
        ("{ForeignNode[a...b]} output reformatter 0", "Reorder"),
        ("{ForeignNode[conv...b]}", "ForeignNode"),
    ],
)
def test_a_kernels_name_tells_its_work(name, kind):
    assert kind_of(name) == kind


def test_the_devices_time_is_mentioned_once_beside_the_hosts(lake):
    lake.ingest(FIXTURES / "torch_profile")
    assert [notice.code for notice in lake.layers(clock="host").notices].count("other_clock") == 1


def test_thousands_of_layers_give_a_few_bars_that_add_up(benchlake, lake):
    benchlake.store(profile("deep", [(f'block{n}/"conv"', "Conv", 1 + n % 7) for n in range(5000)]))
    result = lake.layers()
    assert (result.table.height, result.readable.height) == (5000, 21)
    [drawn] = result.chart().to_dict()["datasets"].values()
    assert len(drawn) == 21 and sum(row["time_s"] for row in drawn) == result.table["time_s"].sum()
    assert max(row["value"] for row in drawn) == 7


def test_a_report_has_each_profile_and_the_difference_of_two(both, benchlake):
    scope = Scope(benchlake.open(), "runs")
    drawn = list(figures(scope, Choices(), ["layers"]))
    assert len({figure.name for figure in drawn}) == 6
    for figure in drawn[::3]:
        figure.draw(Style()).to_dict(validate=True)
        assert scope.lake.ask(figure.sql).frame.height > 0
        [again] = figures(scope, Choices(figure.choices), [figure.name])
        assert again.table.equals(figure.table)


def test_a_profile_without_a_model_goes_by_its_file(benchlake, both):
    table = (FIXTURES / "tvm_profile/report.txt").read_text()
    benchlake.ingest({"tuned.txt": table + table.replace("150.50", "140.50")})
    both.ingest(FIXTURES / "ort_profile")
    names = {"fp32", "int8", "onnxruntime_profile.json", "tuned.txt, profile 1", "tuned.txt, profile 2"}
    assert {name.removesuffix(", no device") for name in both.layers().totals["profile"]} == names
    [label] = both.layers(base="profile = 1", new="profile = 2").table["profile"].unique()
    assert label == "tuned.txt, profile 2 against tuned.txt, profile 1"
