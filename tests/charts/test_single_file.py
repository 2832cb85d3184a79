"""`report results.html`: one file to send."""

import json
import os
import re
import shutil
from pathlib import Path

import polars as pl
import pytest

from benchlake import BenchlakeError, Lake
from benchlake.charts.export import selection, single
from benchlake.lake.change import change
from benchlake.lake.records import Run, Samples
from tests.browsing import CHROMIUM, chromium

HOSTILE = '</script><!--<img src=x onerror="window.hacked=1">'
NOTE = "The fan was broken on that day, so all ran hot."


def timed(model, device="CPU", seconds=1.0, metric="decode_s", **labels):
    values = [seconds * (1 + step / 500) for step in range(6)]
    return Run(model=model, device=device, samples=[Samples(metric, values, list(range(6)))], **labels)


def rivals(model, **labels):
    return timed(model, **labels), timed(model, "GPU", 3.0, **labels)


def written(benchlake, *words, name="results.html"):
    result = benchlake("report", benchlake.folder / name, *words)
    assert result.status == 0, result.said
    return (benchlake.folder / name).read_text()


def charts(page):
    return re.findall(r'<figure id="([^"]+)"', page)


def embedded(page):
    return [json.loads(text) for text in re.findall(r'<script type="application/json">(.*?)</script>', page)]


@pytest.mark.slow
@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
def test_it_opens_offline_with_its_charts_and_tooltips_and_asks_for_nothing(benchlake):
    benchlake.store(*rivals("net", note=NOTE), timed("net", HOSTILE, 2.0), timed("lone"), experiment="synthetic")
    source = written(benchlake)
    shown = re.sub("<script.*?</script>", "", source, flags=re.DOTALL)
    assert (shown.count(NOTE), shown.count("made up by a seeded script")) == (1, 1)
    url, requests, errors = (benchlake.folder / "results.html").as_uri(), [], []
    with chromium() as browser:
        page = browser.new_context(offline=True, viewport={"width": 1024, "height": 500}).new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.goto(url)
        page.wait_for_selector(".headline .role-mark path")
        assert page.locator("section").first.get_attribute("id") == "findings"
        assert page.locator("figure").last.locator("svg").count() == 0  # it is still far off

        page.locator(".headline").get_by_text("See the chart").first.click()
        page.wait_for_selector("figure:target .role-mark path")
        assert page.locator("figure:target").get_attribute("id") == "grid-decode_s"
        page.locator("figure:target .role-mark [aria-label*=onerror]").last.hover(force=True)
        assert HOSTILE in page.wait_for_selector("#vg-tooltip-element.visible").inner_text()
        with page.expect_download() as download:
            page.locator("figure:target").get_by_text("CSV").click()
        assert set(pl.read_csv(download.value.path())["rival"]) == {"CPU", "GPU", HOSTILE}

        page.pdf()  # printing draws the rest
        assert page.locator("figure:has(.role-mark path, .paper b):has(.made-up)").count() == len(charts(source)) > 4
        assert page.locator(".paper b").count() == 1 and any("\\toprule" in str(file) for file in embedded(source))
        assert page.locator("img").count() == 0 and page.evaluate("window.hacked") is None
        assert (requests, errors) == ([url], [])
        # The policy refuses even what a script asks for.
        assert page.evaluate("fetch('data:,x').then(() => 'fetched', () => 'refused')") == "refused"
    assert set(re.findall(r'href="#([^"]+)"', source)) <= set(re.findall(r' id="([^"]+)"', source))


def test_it_has_no_home_folder_or_secret_and_two_peoples_models_stay_two(benchlake):
    env = {"cpu": "Cortex-A76", "torch": "2.4.1", "lib_version": "/Users/carol/lib"}
    runs = [
        timed("net", seconds=seconds, params={"model_path": f"/home/{name}/net.onnx"}, env=env)
        for name, seconds in (("amelia", 1.0), ("robert", 5.0))
    ]
    failed = Run(model="/home/amelia/big.onnx", error=r"cannot open C:\Users\daniel\big.onnx")
    benchlake.store(*runs, failed, timed("other"), path="/home/amelia/logs/night.csv")
    with change(benchlake.lake) as lake:  # as an older lake holds it, unmasked
        old = lake.read("runs").filter(model="net").head(1).with_columns(host=pl.lit("--token=s3cr3tvalue"))
        lake.append("runs", old.with_columns(run_id=pl.lit(lake.allot(1)[0], pl.Int64)))
    page = written(benchlake, "--where", "model <> 'other' AND path LIKE '/home/amelia/%'")
    assert re.findall("amelia|robert|carol|daniel|s3cr3tvalue", page + json.dumps(embedded(page))) == []
    assert all(fact in page for fact in ("~/logs/night.csv", "Cortex-A76", "2.4.1", "cannot open ~", "REDACTED"))
    assert [name for name in charts(page) if name.startswith("violin")] == ["violin-decode_s-net"]
    [violins] = [text for text in embedded(page) if isinstance(text, str) and "whisker_lo" in text]
    assert sorted(pl.read_csv(violins.encode())["min"]) == [1.0, 5.0]


def test_a_caveat_about_different_models_is_said_once(benchlake):
    benchlake.store(*rivals("net", note=NOTE), *rivals("other"))
    page = written(benchlake, "--only", "grid", "--only", "violin")
    assert (page.count(NOTE), page.count('href="#caveat-1"')) == (1, 2)


def test_a_released_lake_gives_one(benchlake):
    shutil.copytree(Path(__file__).parents[1] / "lake/format1/lake", benchlake.lake)
    assert charts(written(benchlake, "--only", "violin"))


def test_only_gives_those_figures_and_tells_of_no_other_runs(benchlake):
    benchlake.store(*rivals("net"), experiment="public")
    benchlake.store(*rivals("unreleased"), experiment="private")
    path = benchlake.folder / "new" / "ONE.HTM"
    result = Lake(benchlake.lake).report(path, only="violin-*-net", set={"scale": "log"}, where="device = 'GPU'")
    page = path.read_text()
    assert result.table["name"].to_list() == charts(page) == ["violin-decode_s-net"]
    assert '"type": "log"' in json.dumps(embedded(page)[0])
    assert ("/logs/public" in page, "/logs/private" in page, "unreleased" in page) == (True, False, False)
    assert os.listdir(path.parent) == [path.name]
    benchlake("ingest", path.parent)
    assert benchlake.sql("SELECT count(*) FROM runs") == [(4,)]  # its numbers do not come back as measurements


def test_it_replaces_only_what_it_wrote_and_a_failure_loses_nothing(benchlake, monkeypatch):
    benchlake.store(timed("net"))
    lake, path = Lake(benchlake.lake), benchlake.folder / "out" / "results.html"
    for kind in ("violin", "ecdf"):
        lake.report(path, only=kind)
    ours = path.read_text()
    assert charts(ours) == ["ecdf-decode_s-net"]
    with monkeypatch.context() as full_disk, pytest.raises(BenchlakeError, match="No space"):
        full_disk.setattr(type(path), "replace", lambda *paths: (_ for _ in ()).throw(OSError(28, "No space left")))
        lake.report(path, only="violin")
    assert (path.read_text(), os.listdir(path.parent)) == (ours, [path.name])
    for theirs in ("", "<p>mine</p>", ours.replace("Benchmark results", "Edited")):
        path.write_text(theirs)
        with pytest.raises(BenchlakeError, match="left as it is"):
            lake.report(path, only="violin")
        assert path.read_text() == theirs


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["--width", "85mm"], 2, "--width does not apply"),
        (["--dpi", 300], 2, "--dpi does not apply"),
        (["--set", "bin=4"], 2, "nearest: bins"),
        (["--only", "violin-nothing"], 1, "--list"),
        (["--where", "model = 'none'"], 1, "No run"),
    ],
)
def test_a_wrong_request_writes_nothing(benchlake, words, status, said):
    benchlake.store(timed("net"))
    result = benchlake("report", benchlake.folder / "results.html", *words)
    assert (result.status, said in result.said, (benchlake.folder / "results.html").exists()) == (status, True, False)


def test_past_its_limits_it_keeps_the_most_telling_and_says_what_is_missing(benchlake, monkeypatch):
    rare = [timed("a_lone", metric=f"rare{number}_s") for number in range(30)]
    benchlake.store(*rare, *(timed(f"a_lone{number}") for number in range(3)), *rivals("net"))
    monkeypatch.setattr(selection, "MOST_METRICS", 1)
    monkeypatch.setattr(single, "MOST_CHARTS", 5)
    page = written(benchlake)
    assert len(charts(page)) == 5 and {"grid-decode_s", "violin-decode_s-net"} <= set(charts(page))
    assert "1 of 31 metrics" in page and "histogram (4)" in page

    monkeypatch.setattr(single, "MOST_BYTES", len(page.encode()) - 10_000)
    monkeypatch.setattr(single, "_SPARE_BYTES", 3000)
    smaller = written(benchlake)
    assert len(smaller.encode()) <= single.MOST_BYTES
    assert "grid-decode_s" in charts(smaller) and len(charts(smaller)) < 5
