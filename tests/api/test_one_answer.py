"""The library, the command, the report and the page give the same numbers, because they ask the same function."""

from pathlib import Path

import polars as pl
import pytest
from streamlit.testing.v1 import AppTest

from benchlake import Lake
from benchlake.lake.records import Run, Summary
from tests.analysis.sampled import sampled, steady, summarised

pytestmark = pytest.mark.usefixtures("no_catalog")

PAGES = Path(__file__).resolve().parents[2] / "pages"
SIDES = {"base": "device = 'CPU'", "new": "device = 'GPU'"}


@pytest.fixture
def lake(benchlake):
    """Its metric is a user's own, and a part of it has only summaries."""
    speeds = {"CPU": 1.0, "GPU": 0.4}
    benchlake.store(
        *(
            sampled("net", steady(speed * (2 + n), seed=n), metric="decode_s", device=device, n=n)
            for device, speed in speeds.items()
            for n in (1, 2, 4, 8)
        ),
        *(summarised("net", {"mean": mean, "median": mean}, metric="decode_s", device="NPU") for mean in (3.0, 5.0)),
    )
    return Lake(benchlake.lake)


def on_page(lake, monkeypatch, page, **choices):
    """The tables of a page."""
    monkeypatch.setenv("BENCHLAKE_LAKE", str(lake.folder))
    app = AppTest.from_string("from app import main; main()", default_timeout=120).run()
    for name, value in choices.items():
        app.query_params[name] = str(value)
    app.switch_page(str(PAGES / f"{page}.py")).run()
    assert not app.exception
    return [table.value for table in app.dataframe]


def in_report(benchlake, *words):
    folder = benchlake.folder / "figures"
    assert benchlake("report", folder, "--dpi", 30, *words).status == 0
    return pl.read_csv(next(folder.glob("*.csv")))


def numbers(column):
    return sorted(value for value in column if value is not None and value == value)


def test_stats(benchlake, lake, monkeypatch):
    table = lake.stats("decode_s").table
    assert table.to_dicts() == benchlake.rows("stats", "--metric", "decode_s")
    assert table.height == 10
    written, shown = in_report(benchlake, "--only", "violin"), on_page(lake, monkeypatch, "variance")[0]
    for name in ("mean", "median", "p99", "ci_low", "ci_high"):
        assert numbers(written[name]) == pytest.approx(numbers(table[name]), rel=1e-12)
        assert numbers(shown[f"{name} (s)"]) == pytest.approx(numbers(table[name]), rel=6e-4)


def test_compare(benchlake, lake, monkeypatch):
    table = lake.compare("decode_s", **SIDES).table
    assert table.to_dicts() == benchlake.rows("compare", "--base", SIDES["base"], "--new", SIDES["new"])
    assert table["ratio"].to_list() == pytest.approx([0.4] * 4)
    written, shown = in_report(benchlake, "--only", "ratios"), on_page(lake, monkeypatch, "compare")[0]
    assert written["ratio"][-1] == pytest.approx(lake.compare("decode_s", **SIDES).geomeans["ratio"].item())
    written = written.filter(pl.col("label") != "Geometric mean")
    for name, in_figure in {"ratio": "ratio", "ci_low": "ratio_low", "ci_high": "ratio_high"}.items():
        assert numbers(written[in_figure]) == pytest.approx(numbers(table[name]), rel=1e-12)
        assert numbers(shown[in_figure]) == pytest.approx(numbers(table[name]), rel=6e-4)
    assert list(written["verdict"]) == list(shown["verdict"]) == list(table["verdict"])
    tails, shown = (
        lake.compare("decode_s", **SIDES, statistic="p99"),
        on_page(lake, monkeypatch, "compare", statistic="p99"),
    )
    assert numbers(shown[0]["base_mean (s)"]) == pytest.approx(numbers(tails.table["base_mean"]), rel=6e-4)


def test_fit(benchlake, lake, monkeypatch):
    table = lake.fit("decode_s", auto=["n"], where="n > 0").table
    assert table.to_dicts() == benchlake.rows("fit", "--auto", "n", "--where", "n > 0")
    assert table["estimate"].to_list() == pytest.approx([1, 2, 0.4, 0.8], rel=0.02)
    shown = on_page(lake, monkeypatch, "scaling")[-1]
    for name in ("estimate", "ci_low", "r2"):
        assert list(shown[name]) == pytest.approx(list(table[name]), rel=6e-4)
    written = in_report(benchlake, "--only", "curves", "--set", "metric=decode_s", "--set", "series=CPU")
    assert list(written["fitted"]) == pytest.approx(list(table["estimate"][1] + table["estimate"][0] * written["n"]))


def test_a_run_that_printed_two_medians_has_one_value_everywhere(benchlake):
    medians = [Summary("step_time_s", "median", value) for value in (10.0, 30.0)]
    benchlake.store(Run(model="net", params={"batch_size": 8}, summaries=medians))
    lake = Lake(benchlake.lake)
    assert lake.sql("SELECT median FROM results").item() == lake.stats().table["median"].item() == 20
    assert in_report(benchlake, "--only", "sweep")["value"].item() == 20
