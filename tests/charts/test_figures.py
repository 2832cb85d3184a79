"""What each figure shows, by its numbers."""

import numpy as np
import pytest

from benchlake.analysis.scope import Scope
from benchlake.charts.catalogue import KINDS, figures
from benchlake.charts.draw.axes import axis_for
from benchlake.charts.draw.surface import patches
from benchlake.charts.figure import MAX_SERIES, Choices, Style, figure_name
from benchlake.charts.spec import vega_lite
from benchlake.errors import NothingToDraw
from benchlake.lake.records import Readings, Run, Samples, Summary
from benchlake.lake.snapshot import open_lake


def draw(benchlake, kind, **choices):
    return list(KINDS[kind].figures(Scope(benchlake.open(), "runs"), Choices(choices)))


def measured(metric, values, model="net", device="CPU", **params):
    samples = [Samples(metric, values, iteration=list(range(len(values))))]
    return Run(model=model, device=device, params=params, samples=samples)


def datasets(figure):
    """The rows that go to the browser."""
    return [row for rows in vega_lite(figure.draw(Style()), Style())["datasets"].values() for row in rows.to_dicts()]


@pytest.fixture(scope="module")
def examples(examples_lake):
    return Scope(open_lake(examples_lake), "runs")


@pytest.mark.parametrize("kind", sorted(KINDS))
def test_each_kind_is_valid_and_has_sql_that_runs(examples, kind):
    figure = next(figures(examples, Choices(), [kind]))
    if kind != "surface":
        figure.draw(Style()).to_dict(validate=True)
    assert examples.lake.ask(figure.sql).frame.height > 0
    assert figure.table["run_ids"].list.len().min() > 0
    assert any(note.startswith("Synthetic data") for note in figure.notes)


def test_a_model_is_matched_whole_and_experiments_stay_apart(benchlake):
    benchlake.store(
        measured("latency_s", [1, 3], "dense"), measured("latency_s", [90], "dense_stacked3"), experiment="new"
    )
    benchlake.store(measured("latency_s", [10, 30], "dense"), experiment="old")
    [figure] = draw(benchlake, "violin", metric="latency_s", model="dense")
    assert figure.table.select("label", "mean").rows() == [("new", 2), ("old", 20)]
    assert "Split by experiment." in figure.subtitle


def test_summaries_are_a_point_with_a_range_and_never_a_distribution(benchlake):
    printed = [Summary("latency_s", name, value) for name, value in {"mean": 2.0, "min": 1.0, "max": 4.0}.items()]
    benchlake.store(Run(model="net", device="GPU", summaries=printed))
    [figure] = draw(benchlake, "violin", metric="latency_s", model="net")
    assert sorted(benchlake.open().ask(figure.sql).frame["value"]) == [1, 2, 4]
    rows = datasets(figure)
    assert [(row["shape"], row["value"]) for row in rows if "shape" in row] == [("square", 2)]
    assert [(row["low"], row["high"]) for row in rows if "weight" in row] == [(1, 4)]
    with pytest.raises(NothingToDraw, match="only summaries"):
        draw(benchlake, "histogram", metric="latency_s", model="net")


@pytest.mark.parametrize("kind", ["violin", "histogram", "ecdf", "order"])
def test_many_samples_become_few_rows_and_a_spike_survives(benchlake, kind):
    values = np.random.default_rng(0).lognormal(0, 0.05, 200_000)
    values[123_456] = 500
    benchlake.store(measured("latency_s", values.tolist()))
    [figure] = draw(benchlake, kind, metric="latency_s", model="net")
    rows = datasets(figure)
    assert len(rows) <= 5000
    assert max(row.get("value") or row.get("high") or 0 for row in rows) == pytest.approx(500)


def test_past_the_limit_of_series_a_chart_says_what_it_leaves_out(benchlake):
    benchlake.store(*(measured("latency_s", [1.0, 2.0], threads=n) for n in range(MAX_SERIES + 3)))
    [figure] = draw(benchlake, "violin", metric="latency_s", model="net")
    assert (figure.table.height, figure.pages) == (MAX_SERIES, 2)
    assert "32 of the 35 series" in figure.notes[-1]


def test_a_family_holds_all_its_models_and_a_gap_moves_no_device(benchlake):
    benchlake.store(
        *(
            measured("latency_s", [1, 3], "few_conv2d_stacked8", "TPU"),
            measured("latency_s", [5], "simple_conv2d", "TPU"),
        ),
        *(measured("latency_s", [7], "simple_conv2d", "CPU"), measured("latency_s", [9], "relu_act")),
    )
    [figure] = draw(benchlake, "across", metric="latency_s", family="conv")
    rows = figure.table.select("panel", "model", "mean").rows()
    assert rows == [("CPU", "simple_conv2d", 7), ("TPU", "few_conv2d_stacked8", 2), ("TPU", "simple_conv2d", 5)]


def test_step_times_are_pooled_medians_in_order_of_batch_size(benchlake):
    runs = [([9.0, 1.0], 128), ([400.0, 4.0], 16), ([5.0], 16)]
    benchlake.store(*(measured("step_time_s", values, batch_size=size, layout="NCHW") for values, size in runs))
    [figure] = draw(benchlake, "sweep", sweep="step_time")
    assert figure.table.select("batch_size", "value").rows() == [(16, 5), (128, 5)]


def test_utilisation_is_the_highest_mean_over_accumulation_with_a_figure_an_optimizer(benchlake):
    cells = [([10.0, 90.0], 1, "SGD"), ([60.0, 62.0], 4, "SGD"), ([30.0], 1, "ADAM")]
    benchlake.store(
        *(measured("gpu_util_pct", v, batch_size=8, input_px=28, accumulation=k, optimizer=o) for v, k, o in cells)
    )
    found = {figure.title.split(": ")[1]: figure.table["value"].to_list() for figure in draw(benchlake, "sweep")}
    assert found == {"SGD": [61], "ADAM": [30]}


def test_a_power_trace_adds_up_to_energy_but_not_across_a_pause_and_keeps_its_peak(benchlake):
    times, watts = [*range(20_001), *range(90_000, 90_011)], [2.0] * 20_012
    watts[7777] = 12.0
    benchlake.store(Run(readings=[Readings("board", "power_w", [float(t) for t in times], watts)]))
    [figure] = draw(benchlake, "trace")
    assert figure.table.select("energy_j", "covered_s").row(0) == (2 * 20_010 + 10, 20_010)
    assert figure.data.height <= 1000
    assert figure.data.filter(value=12.0)["t_s"].to_list() == [7777]


def test_a_prediction_outside_the_measured_range_says_so(benchlake):
    benchlake.store(*(measured("total_time_s", [1 + 2 * n + 0.01 * (-1) ** n], n=n) for n in range(1, 7)))
    [figure] = draw(benchlake, "curves", predict="n=20")
    assert figure.remarks[0].startswith("At n = 20 the fit predicts 41.0 s, from")
    assert "outside the measured range" in figure.remarks[1]


def test_time_is_set_against_the_energy_of_the_same_configuration(benchlake):
    benchlake.store(
        *(measured("latency_s", [2.0], threads=1), measured("energy_j", [5.0], threads=1, energy_domain="package")),
        measured("latency_s", [1.0], threads=2),
    )
    [figure] = draw(benchlake, "tradeoff")
    assert figure.table.select("latency_s", "energy_j").rows() == [(2, 5)]


def test_runs_without_commits_are_drawn_by_date(benchlake):
    for day in (3, 1, 2):
        name = f"net/avg_CPU_openvino_sync_2031-01-0{day}_9-5.csv"
        benchlake.ingest({name: f"first,avgTail\n9,{day - 0.5}\n9,{day + 0.5}\n"})
    [figure] = draw(benchlake, "history", model="net")
    figure.draw(Style()).to_dict(validate=True)
    assert [(at.day, mean) for at, mean in figure.table.select("date", "value").rows()] == [(1, 1), (2, 2), (3, 3)]


def test_the_surface_is_blank_around_a_cell_that_was_not_measured():
    grid = {(x, y): 1.0 for x in range(4) for y in range(4)}
    assert len(patches(grid)) == 9
    del grid[1, 1]
    assert [cell[0][:2] for cell in patches(grid)] == [(0, 2), (1, 2), (2, 0), (2, 1), (2, 2)]
    assert len(patches({(x, y): 1.0 for x in (0, 2, 3) for y in range(3)})) == 4


@pytest.mark.parametrize(
    ("values", "scale", "kind", "unit"),
    [
        ([2e-6, 0.3], "auto", "log", "µs"),
        ([0.010, 0.012], "auto", "linear", "ms"),
        ([-1e-3, 9e-3], "log", "symlog", "ms"),
    ],
)
def test_an_axis_chooses_its_scale_and_unit(values, scale, kind, unit):
    axis = axis_for("latency_s", values, scale)
    assert (axis.kind, axis.title) == (kind, f"Latency ({unit})")


def test_hostile_and_colliding_names_give_safe_distinct_file_names():
    models = ["net", "Net", "NET", "a/b", "a_b", "a*b", "../../x", "<script>", "é", "ü", "x" * 300, "x" * 301, "con"]
    names = [figure_name("violin", model) for model in models]
    assert len({name.lower() for name in names}) == len(models)
    assert all(name.isascii() and len(name) < 80 and not set(name) & set("/\\*<> ") for name in names)
    assert names[0] == "violin-net"
