import io
import re
import threading

import polars as pl
import pytest
from PIL import Image

from benchlake.analysis.scope import Scope
from benchlake.api.reporting import report
from benchlake.charts.catalogue import KINDS, figures
from benchlake.charts.export.render import Sheet, points, render
from benchlake.charts.figure import Choices
from benchlake.lake.records import Run, Samples
from benchlake.lake.snapshot import open_lake

HOSTILE = ["<script>alert(1)</script>", "=1+1", "a/b", "a_b", 'o\'brien "x" $y$']


def timed(model, device="CPU"):
    return Run(model=model, device=device, samples=[Samples("compile_time_s", [1.0, 2.0, 4.0], [0, 1, 2])])


@pytest.mark.slow
@pytest.mark.parametrize("kind", sorted(KINDS))
def test_each_kind_fits_a_papers_column_with_legible_text(examples_lake, kind):
    figure = next(figures(Scope(open_lake(examples_lake), "runs"), Choices(), [kind]))
    files = render(figure, ("svg", "pdf", "png"), Sheet(points("85mm"), dpi=300))
    assert float(re.search(rb"MediaBox \[ ?0 0 ([\d.]+)", files["pdf"])[1]) == pytest.approx(85 / 25.4 * 72, abs=0.1)
    assert Image.open(io.BytesIO(files["png"])).width == pytest.approx(85 / 25.4 * 300, abs=2)
    if kind != "surface":
        assert min(map(float, re.findall(rb'font-size="([\d.]+)px"', files["svg"]))) >= 7


@pytest.mark.slow
def test_a_whole_report_works_offline_and_keeps_names_as_text(benchlake):
    lone = Run(model="net", samples=[Samples("latency_s", [1.0], [0])])  # beside it, a compile time gets few figures
    benchlake.store(*map(timed, HOSTILE), lone)
    folder = benchlake.folder / "report"
    assert benchlake("report", folder, "--dpi", 40).status == 0
    names = [row["name"] for row in benchlake.rows("report", "--list")]
    assert len({name for name in names if name.startswith("violin")}) == len(HOSTILE)
    assert all((folder / f"{name}.{format}").stat().st_size for name in names for format in ("pdf", "png", "csv"))
    page = (folder / "index.html").read_text()
    assert ("<script" in page, "&lt;script&gt;" in page, "://" in page) == (False, True, False)
    assert all((folder / link).is_file() for link in re.findall(r'(?:src|href)="([^#"]+)"', page))
    assert "'=1+1" in (folder / "stats-compile_time_s.csv").read_text()


def test_only_and_where_give_a_single_figure(benchlake):
    benchlake.store(timed("net"), timed("net", "GPU"), timed("other"))
    folder = benchlake.folder / "one"
    words = ["--only", "violin-compile_time_s-net", "--where", "device = 'GPU'", "--set", "scale=log", "--dpi", 40]
    assert benchlake("report", folder, *words).status == 0
    assert sorted(path.suffix for path in folder.glob("[!.]*")) == [".csv", ".pdf", ".png"]
    assert [line.split(",")[0] for line in next(folder.glob("*.csv")).read_text().splitlines()] == ["label", "GPU"]


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["--only", "violn"], 2, "nearest: violin"),
        (["--only", "violin-nothing"], 1, "--list"),
        (["--set", "bin=4"], 2, "nearest: bins"),
        (["--only", "violin", "--set", "metric=compile"], 1, "nearest: compile_time_s"),
        (["--width", "85"], 2, "85"),
    ],
)
def test_a_wrong_request_says_what_would_do_and_writes_nothing(benchlake, words, status, said):
    benchlake.store(timed("net"))
    result = benchlake("report", benchlake.folder / "out", *words)
    assert (result.status, said in result.err, (benchlake.folder / "out").exists()) == (status, True, False)


@pytest.mark.slow
def test_workers_get_their_figures_from_the_asking_thread(benchlake, monkeypatch):
    """Another thread that pickles a frame can deadlock with this one's queries."""
    threads, state = set(), pl.DataFrame.__getstate__
    monkeypatch.setattr(pl.DataFrame, "__getstate__", lambda own: threads.add(threading.get_ident()) or state(own))
    benchlake.store(*map(timed, "abcd"))
    written = report(benchlake.open(), benchlake.folder / "out", ["violin"], {}, None, 30, None, workers=2)
    assert written.table.height == 4 and threads == {threading.get_ident()}
