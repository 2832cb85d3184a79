"""A figure made in another way has files of its own, a chart has all its series, and defaults show something."""

from benchlake import Lake
from benchlake.analysis.scope import Scope
from benchlake.charts import catalogue
from benchlake.charts.export.folder import ReportFolder
from benchlake.charts.figure import Choices, Style
from tests.analysis.sampled import sampled


def test_a_figure_keeps_its_name_and_replaces_none_of_another_condition_or_choice(benchlake):
    benchlake.store(*(sampled(model, [[1.0, 2.0, 3.0]], device=device) for model in "ab" for device in ("x", "y")))
    lake, usual = benchlake.open(), "histogram-latency_s-a"

    def name(only="histogram-*-a", where=None, out="out", **choices):
        folder = ReportFolder(benchlake.folder / out)
        [entry] = catalogue.entries(
            Scope(lake, "runs", conditions=(where,)), Choices(choices), [only], rename=folder.name_for
        )
        return entry.name

    assert name() == name(where=" ", model="a", scale="auto", bins="16", warmup="0") == usual
    assert name("grid") == name("grid", metric="latency_s", threshold="0.03") == "grid-latency_s"
    names = [name(where=where) for where in (None, "device = 'x'", "device > 'x'")]
    names += [name(**choice) for choice in ({"scale": "log"}, {"bins": "8"}, {"warmup": "1"})]
    names += [name("table-*-device", where) for where in (None, "model = 'a'", "model = 'b'")]
    assert len(set(names)) == len(names) and name(names[1], "device = 'x'") == name(where="device = 'x'") == names[1]
    assert name(out="fresh", where="device = 'x'", scale="log") == usual != name(out="fresh")
    assert name(usual, "device = 'x'") == usual != name()  # named outright, it is replaced


def test_a_results_chart_has_every_series_or_says_that_it_has_not(benchlake):
    benchlake.store(*(sampled(f"m{n}", [[n + 1.0]]) for n in range(70)))
    result = Lake(benchlake.lake).stats()
    drawn = {row.get("label") for rows in result.chart().to_dict(False)["datasets"].values() for row in rows}
    assert drawn >= {f"m{n}" for n in range(70)}
    assert not result.chart().title and result.chart(most=2).title


def test_a_lone_series_of_a_fit_is_named_after_its_model_and_keeps_its_file(benchlake):
    benchlake.store(*(sampled("net", [[3.0 * size]], device="CPU", batch_size=size) for size in (1, 2, 4, 8, 16)))
    [entry] = catalogue.entries(Scope(benchlake.open(), "runs"), Choices({"series": "all runs"}), ["curves"])
    assert (entry.name, entry.title) == ("curves-latency_s-all_runs.b0e8ff", "Latency by batch_size: net on CPU")


def test_models_with_settings_of_their_own_are_one_list(benchlake):
    benchlake.store(*(sampled(f"m{n}", [[n + 1.0]], device=f"d{n}") for n in range(6)))
    [figure] = catalogue.figures(Scope(benchlake.open(), "runs"), Choices(), ["across"])
    marks = figure.draw(Style()).data
    assert marks["panel"].n_unique() == 1 and set(marks["model"]) == {f"m{n}, d{n}" for n in range(6)}


def test_the_usual_sides_share_a_benchmark(benchlake):
    runs = [("x", 1, "fp32"), ("x", 1, "int8"), ("x", 2, "fp32"), ("y", 3, "fp32"), ("y", 4, "fp32")]
    benchlake.store(*(sampled("net", [[1.0]], device=d, threads=n, precision=p) for d, n, p in runs))
    [entry] = catalogue.entries(Scope(benchlake.open(), "runs"), Choices({"metric": "latency_s"}), ["speedup"])
    assert entry.name == "speedup-latency_s-precision"
