"""The bars of speed-up and the table for a paper say what `compare` says, and the sides are picked by age."""

import io
import json
import shutil
import subprocess
from datetime import datetime

import numpy as np
import pytest
from PIL import Image

from benchlake import Lake
from benchlake.analysis.scope import Scope
from benchlake.charts.catalogue import KINDS
from benchlake.charts.draw.speedups import FILLS, GEOMEAN
from benchlake.charts.export.render import Sheet, points, render
from benchlake.charts.figure import Choices
from benchlake.charts.paper_table import rounded
from benchlake.charts.readable import drawn_rows
from benchlake.lake.records import Run
from tests.analysis.sampled import sampled, steady


def figure(benchlake, kind, **choices):
    """Of the lake as it was at the first call, so that its answers are worked out once."""
    benchlake.scope = getattr(benchlake, "scope", None) or Scope(benchlake.open(), "runs")
    [found] = KINDS[kind].figures(benchlake.scope, Choices(choices))
    return found


def suite(levels, metric="latency_s", devices=("CPU", "GPU", "TPU")):
    """`levels` has a model's level on each device, or None."""
    return [
        sampled(model, steady(level, seed=10 * row + column, calls=1), metric, device=device)
        for row, (model, own) in enumerate(levels.items())
        for column, (device, level) in enumerate(zip(devices, own, strict=False))
        if level is not None
    ]


def cells(table):
    return {
        name: [cell.text for cell in row] for name, row in zip(table.printed.names, table.printed.rows, strict=True)
    }


def bold(table):
    return table.table.filter("best").select("benchmark", "variant").rows()


@pytest.mark.parametrize(
    ("metric", "column", "power"),
    [("latency_s", "speedup", -1), ("requests_per_s", "speedup", 1), ("accuracy", "improvement", 1)],
)
def test_the_bars_are_compares_ratios_turned_so_that_above_one_is_better(benchlake, metric, column, power):
    benchlake.store(*suite({"a": (0.4, 0.2, 0.1), "b": (0.2, 0.4, 0.1), "c": (0.3, 0.1, None)}, metric))
    bars = figure(benchlake, "speedup")
    said = Lake(benchlake.lake).compare(metric, base="device = 'CPU'", new="device != 'CPU'")
    rows = [*said.table.drop_nulls("ratio").to_dicts(), *said.geomeans.to_dicts()]
    drawn = (
        drawn_rows(bars).drop_nulls(column).select("benchmark", "variant", column, f"{column}_low", f"{column}_high")
    )
    assert {row[:2]: row[2:] for row in drawn.rows()} == {
        (row.get("model", GEOMEAN), row["device"]): pytest.approx(
            (row["ratio"] ** power, *sorted([row["ci_low"] ** power, row["ci_high"] ** power]))
        )
        for row in rows
    }
    assert bars.table.filter(benchmark="c", variant="TPU")["missing"].item() == "not measured"
    assert any("2 for TPU" in note for note in bars.notes)
    assert ("speed" in bars.title) == (metric != "accuracy")


def test_bold_is_only_for_a_value_that_beats_every_other(benchlake):
    levels = {"clear": (4, 2, 1), "close": (4, 1, 1.01), "base": (1, 2, 3), "alone": (1,), "no_base": (None, 1, 2)}
    noisy = sampled("noisy", [0.2, 1.9, 0.3], device="TPU")
    benchlake.store(*suite(levels | {"noisy": (4, 1)}), noisy)
    table = figure(benchlake, "table")
    assert bold(table) == [("base", "CPU"), ("clear", "TPU"), ("no_base", "GPU")]
    assert table.documents["md"].count("**") == 6
    assert table.documents["tex"].count(r"\textbf") == 3
    stats = Lake(benchlake.lake).stats("latency_s", by=["model", "device"]).table
    mine = table.table.drop_nulls("value").select("value", "ci_low", "ci_high")
    assert mine.to_numpy() == pytest.approx(stats.select("unit_mean", "ci_low", "ci_high").to_numpy())


def test_an_unknown_direction_has_no_bold_until_it_is_chosen(benchlake):
    benchlake.store(*suite({"a": (1, 2)}, "wobble"))
    assert bold(figure(benchlake, "table")) == []
    assert figure(benchlake, "speedup").table["ratio"].to_list() == [pytest.approx(2, 0.03)]
    assert bold(figure(benchlake, "table", better="higher")) == [("a", "GPU")]
    assert bold(figure(benchlake, "table", better="lower")) == [("a", "CPU")]


def test_failed_missing_and_lone_cells_are_told_apart_and_the_unit_is_in_the_header(benchlake):
    benchlake.store(
        *(sampled("a", [0.0119, 0.0121, 0.0123], device="CPU"), sampled("a", [0.0112345], device="GPU")),
        *(sampled(model, [0.02, 0.02], device="CPU") for model in "bc"),
        Run(model="b", device="GPU", error="out of memory"),
    )
    table = figure(benchlake, "table")
    assert table.printed.heads == ["CPU (ms)", "GPU (ms)"]
    assert cells(table) == {"a": ["12.1 ± 0.5", "11.2†"], "b": ["20", "failed"], "c": ["20", "–"]}
    assert bold(table) == []
    bars = figure(benchlake, "speedup").table
    assert bars.select("benchmark", "assumed_noise", "missing").rows() == [("a", True, None), ("b", None, "failed")]


def test_experiments_that_disagree_are_never_pooled_in_a_cell(benchlake):
    benchlake.store(*suite({"a": (10, 20), "lone": (10,)}), experiment="march")
    benchlake.store(*suite({"a": (2, 1), "lone": (1,)}), experiment="april")
    table = figure(benchlake, "table", dimension="device")
    assert bold(table) == [("a, april", "GPU"), ("a, march", "CPU")]
    assert cells(table)["lone"] == ["?", "–"]


def test_a_variant_with_a_setting_of_its_own_shares_its_rows_with_the_others(benchlake):
    runs = [sampled(model, steady(3), device="GPU", precision=kind) for model in "ab" for kind in ("FP32", "FP16")]
    runs += [
        sampled(model, steady(level), device=device, precision="FP32")
        for model in "ab"
        for device, level in (("CPU", 9), ("TPU", 1))
    ]
    benchlake.store(*runs)
    table = figure(benchlake, "table", dimension="device", base="CPU")
    assert bold(table) == [("a", "TPU"), ("b", "TPU")]


def test_the_best_variants_are_on_the_first_page_each_in_a_grey_of_its_own(benchlake):
    benchlake.store(*suite(dict.fromkeys("ab", (9, 8, 7, 6, 5, 4, 1)), devices="ABCDEFG"))
    first, second = (figure(benchlake, "speedup", page=page) for page in "12")
    assert (first.pages, set(first.table["variant"]), set(second.table["variant"])) == (2, set("CDEFG"), {"B"})
    chosen = figure(benchlake, "speedup", new=json.dumps(["G", "B"]))
    assert chosen.table["variant"].unique(maintain_order=True).to_list() == ["G", "B"]
    png = render(first, ("png",), Sheet(points("85mm"), 150))["png"]
    counts = np.bincount(np.asarray(Image.open(io.BytesIO(png)).convert("L")).ravel(), minlength=256)
    greys = [Image.new("RGB", (1, 1), fill).convert("L").getpixel((0, 0)) for fill in FILLS]
    assert min(np.diff(greys)) >= 30
    assert min(counts[greys]) > 300


@pytest.mark.parametrize(
    ("value", "half_width", "texts"),
    [
        (12.3456, 0.043, ("12.35", "0.04")),
        (12.3456, 0.14, ("12.35", "0.14")),
        (12.3456, 0.97, ("12.3", "1.0")),
        (12345.6, 678, ("12300", "700")),
        (3.2, 41, ("3", "41")),
        (-0.004, 0.5, ("-0.004", "0.500")),
        (0.0, 0.5, ("0.0", "0.5")),
        (0.76130000001, 0.0, ("0.7613", "")),
        (1.23456789, 1e-9, ("1.23457", "0.00001")),
        (0.99961, None, ("1.00", None)),
        (123456.0, None, ("123000", None)),
    ],
)
def test_a_value_has_the_digits_that_its_interval_supports(value, half_width, texts):
    assert rounded(value, half_width) == texts


NAMES = [
    "a_b & 50% #1 $x$ {y} ~^",
    r"\input{/none} \\",
    "[1] *x* <b>|</b>",
    "--fast",
    "Größe µ é ő ç ą þ",
    "模型 α λ 😀\x1b\n`",
]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, with booktabs")
def test_the_report_writes_a_table_that_compiles_whatever_the_names(benchlake):
    names = [*NAMES, "very_long_name/" * 5]
    benchlake.store(*suite(dict.fromkeys(names, (2e-5, 4e-5, 3e-5)), devices=names[4:]))
    folder = benchlake.folder / "out"
    assert benchlake("report", folder, "--only", "table", "--dpi", 30).status == 0
    [source], [markdown] = folder.glob("*.tex"), folder.glob("*.md")
    paper = (
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}\input{{{source.name}}}\end{{document}}"
    )
    (folder / "paper.tex").write_text(paper)
    command = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert "Missing character" not in (folder / "paper.log").read_text(errors="replace")
    rows = [line for line in markdown.read_text().splitlines() if line.startswith("|")]
    assert [line.count("|") - line.count(r"\|") for line in rows] == [5] * (len(names) + 2)


@pytest.mark.parametrize(
    ("stored", "sides"),
    [
        ({"april": datetime(2031, 4, 1), "march": datetime(2031, 3, 1)}, ("march", "april")),
        ({"c": datetime(2031, 1, 1), "b": datetime(2031, 2, 1), "a": datetime(2031, 3, 1)}, ("b", "a")),
        ({"after": None, "before": None}, ("before", "after")),
        ({"runs": None, "runs-old": None}, ("runs-old", "runs")),
        ({"v1.10": None, "v1.9": None}, ("v1.9", "v1.10")),
        ({"zebra": None, "apple": None}, ("zebra", "apple")),
    ],
)
def test_the_older_side_is_the_base(benchlake, stored, sides):
    for place, (name, day) in enumerate(stored.items()):
        benchlake.store(sampled("net", [1 + place, 1.1 + place], started_at=day), experiment=name)
    chosen = figure(benchlake, "ratios").choices
    assert (chosen["base"], chosen["new"]) == sides
    assert figure(benchlake, "ratios", new=sides[0]).choices["base"] == sides[1]


def test_two_models_can_be_the_sides(benchlake):
    benchlake.store(*suite({"small": (1, 2), "large": (3, 10)}))
    ratios = figure(benchlake, "ratios", dimension="model")
    assert (ratios.choices["base"], ratios.choices["new"]) == ("small", "large")
    assert dict(ratios.table.select("label", "ratio").rows()) == pytest.approx({"CPU": 3, "GPU": 5}, 0.03)
    assert drawn_rows(ratios).filter(label=GEOMEAN)["ratio"].item() == pytest.approx(15**0.5, 0.03)


@pytest.mark.parametrize("warmup", ["0", "9"])
def test_sides_without_any_ratio_are_drawn_with_the_reason(benchlake, warmup):
    benchlake.store(sampled("net", [0, 0, 0], device="CPU"), sampled("net", [1, 2, 1], device="GPU"))
    for kind in ("ratios", "speedup", "table"):
        found = figure(benchlake, kind, warmup=warmup)
        assert render(found, ("svg",), Sheet())["svg"]
        assert found.notes
    assert bold(found) == []
