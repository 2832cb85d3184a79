"""What a paper's figures show unasked: the customary base, the winner and the worst fall, under names of their own."""

import math
import shutil
import subprocess

import pytest

from benchlake.analysis.scope import Scope
from benchlake.analysis.sides import dimensions
from benchlake.charts import catalogue
from benchlake.charts.figure import Choices
from benchlake.charts.paper_table import PaperCell, PaperTable, TableFigure
from benchlake.charts.readable import drawn_rows
from tests.analysis.sampled import sampled, scope_of
from tests.charts.test_paper import cells, figure, suite


@pytest.mark.parametrize("names", [["fp32", "fp16", "int8"], ["F16", "Q8_0", "Q4_K_M"], ["bfloat16", "8bit", "int4"]])
def test_the_widest_precision_is_the_base_and_a_batch_size_is_no_side(benchlake, names):
    runs = [sampled("net", [[1.0]], batch_size=size, precision=name) for size in (1, 8) for name in names[::-1]]
    usual, *_ = dimensions(scope_of(benchlake, *runs)).values()
    assert list(usual.values) == names


def test_of_many_variants_each_benchmarks_winner_stays(benchlake):
    levels = (
        {("a", n): 50 - n for n in range(16)} | {("b", n): 50 - n for n in range(16)} | {("a", 1): 90, ("b", 1): 34}
    )
    benchlake.store(*(sampled(model, [[level]], config=f"c{n}") for (model, n), level in levels.items()))
    [entry] = catalogue.KINDS["speedup"].entries(Scope(benchlake.open(), "runs"), Choices())
    sides = entry.build.args[0]
    assert (sides.base, sides.news) == ("c0", ["c1", *(f"c{n}" for n in range(5, 16))])


def test_a_fall_to_zero_is_the_worst_bar_and_noise_can_be_chosen(benchlake):
    benchlake.ingest({"a.csv": "model,precision,accuracy\nnet,fp32,76\nnet,int8,61\nvit,fp32,81\nvit,int8,0\n"})
    bars = drawn_rows(figure(benchlake, "speedup", noise="0.01")).select("benchmark", "improvement", "verdict")
    assert bars.rows() == [("net", pytest.approx(61 / 76), "worse"), ("vit", 0, "worse")]
    assert drawn_rows(figure(benchlake, "ratios", base="int8"))["ratio"].max() == math.inf


def test_other_sides_statistics_and_pages_have_other_names(benchlake):
    devices = ["CPU", *"bcdefg"]
    benchlake.store(*suite({"a": range(7, 0, -1)}, devices=devices))
    scope, usual = Scope(benchlake.open(), "runs"), "speedup-latency_s-device"

    def entry(**choices):
        return next(catalogue.entries(scope, Choices(choices), [usual]))

    assert (
        entry().name == entry(base="CPU", statistic="mean", threshold="0.03", noise="0.1", scale="auto").name == usual
    )
    others = [{"base": "b"}, {"base": "c"}, {"new": "b"}, {"new": '["b", "c"]'}, {"statistic": "p90"}, {"warmup": "1"}]
    names = {usual, entry(page="2").figure().name, *(entry(**choices).name for choices in others)}
    assert len(names) == 8


def test_a_table_names_its_rate_and_blames_only_the_cell_that_failed(benchlake):
    rows = "model,quant,tokens/s,accuracy\n" + "qwen,F16,OOM,66.2\nqwen,Q8_0,52,66.2\nphi,F16,20,70\n"
    benchlake.ingest({"q.csv": rows + "phi,Q8_0,30,70\n"})
    accuracy, rate = (figure(benchlake, "table", metric=name, base="Q8_0") for name in ("accuracy", "tokens_per_s"))
    assert cells(accuracy)["qwen"] == ["66.2†", "66.2†"] and not any("fail" in note for note in accuracy.notes)
    assert cells(rate)["qwen"][1] == "failed" and rate.printed.heads == ["Q8_0 (tokens/s)", "F16 (tokens/s)"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")
def test_wide_tables_fit_an_article(tmp_path):
    tools = ["pytorch", "onnxruntime", "tensorrt", "tvm", "openvino", "jax"]
    body = ""
    for names in (tools, tools[:4], ["Q4_K_M", "GPTQ_W4A16", "AWQ_GEMM", "BF16", "MXFP4", "W8A8"], list("abcdefg")):
        printed = PaperTable(
            "Model", [f"{n} (ms)" for n in names], ["vit"], [[PaperCell("19.97", " ± 0.27")] * len(names)]
        )
        table = TableFigure(subtitle="", draw=None, table=None, sql="", choices={}, printed=printed)
        body += table.documents["tex"]
    source = r"\documentclass{article}\usepackage{booktabs}\begin{document}" + f"\n{body}" + r"\end{document}"
    (tmp_path / "t.tex").write_text(source)
    done = subprocess.run(["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "Overfull" not in done.stdout, done.stdout


def test_a_fits_choices_give_the_same_series_after_the_lake_has_grown(benchlake):
    def fit(model, slope, choices):
        benchlake.store(*(sampled(model, [[slope * n]], n=n) for n in (1, 2, 4, 8)), experiment=f"of {slope}")
        return next(catalogue.KINDS["curves"].figures(Scope(benchlake.open(), "runs"), Choices(choices)))

    first = fit(None, 1.0, {"terms": "n"})
    assert fit("later", 3.0, first.choices).table["value"].to_list() == first.table["value"].to_list() == [1, 2, 4, 8]
