"""Tables in the shapes and the files that people keep them in."""

import io
import json
import zipfile
from xml.sax.saxutils import quoteattr

import pytest

SCHEMAS = "http://schemas.openxmlformats.org"
TWO = [("model=a", "latency_s", 0.00421), ("model=b", "latency_s", 0.00933)]
RECORDS = [{"model": "a", "latency_ms": 4.21}, {"model": "b", "latency_ms": 9.33}]


def workbook(formats=(), **sheets):
    """The least that is an XLSX file. A sheet maps cells, such as A1, to their contents, or to (a number, a format)."""
    main, office = (
        f"{SCHEMAS}/spreadsheetml/2006/main",
        f"{SCHEMAS}/officeDocument/2006/relationships",
    )

    def links(*targets):
        items = (
            f'<Relationship Id="r{n}" Type="{office}/{kind}" Target="{to}"/>' for n, (kind, to) in enumerate(targets)
        )
        return f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{"".join(items)}</Relationships>'

    def row(place, item):
        content = f't="inlineStr"><is><t>{item}</t></is>' if isinstance(item, str) else f"><v>{item}</v>"
        if isinstance(item, tuple):
            content = f's="{formats.index(item[1]) + 1}"><f>1*1</f><v>{item[0]}</v>'
        return f'<row><c r="{place}" {content}</c></row>'

    listed = "".join(f'<sheet name="{name}" sheetId="{n + 1}" r:id="r{n}"/>' for n, name in enumerate(sheets))
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as parts:
        parts.writestr("_rels/.rels", links(("officeDocument", "xl/workbook.xml")))
        parts.writestr(
            "xl/workbook.xml", f'<workbook xmlns="{main}" xmlns:r="{office}"><sheets>{listed}</sheets></workbook>'
        )
        parts.writestr(
            "xl/_rels/workbook.xml.rels", links(*(("worksheet", f"worksheets/{name}.xml") for name in sheets))
        )
        codes = "".join(f'<numFmt numFmtId="{n}" formatCode={quoteattr(f)}/>' for n, f in enumerate(formats, 164))
        styles = "".join(f'<xf numFmtId="{n}"/>' for n in (0, *range(164, 164 + len(formats))))
        parts.writestr(
            "xl/styles.xml",
            f'<styleSheet xmlns="{main}"><numFmts>{codes}</numFmts><cellXfs>{styles}</cellXfs></styleSheet>',
        )
        for name, cells in sheets.items():
            rows = "".join(row(place, item) for place, item in cells.items())
            parts.writestr(
                f"xl/worksheets/{name}.xml", f'<worksheet xmlns="{main}"><sheetData>{rows}</sheetData></worksheet>'
            )
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", "model,latency\n,ms\na,4.21\nb,9.33\n"),
        ("t.csv", "# made on Monday, by hand\n# model,latency_ms\na,4.21\n# warm now\nb,9.33\n"),
        ("t.csv", "model,latency_ms\na,4.21\nmodel,latency_us\nb,9330\n"),
        ("t.csv", "model|latency_ms\na|4.21\nb|9.33\n"),
        ("t.csv", "model;Time (µs)\r\na;4210\r\nb;9330\r\n".encode("cp1252")),
        ("t.csv", "model;Time (µs)\r\na;4210\r\nb;9330\r\n".encode("utf-16")),
        ("t.csv", 'model,output_text,latency_ms\na,"' + "a line, of text\n" * 500 + '",4.21\nb,short,9.33\n'),
        ("t.txt", "  model  latency_ms\n0     a        4.21\n1     b        9.33\n"),
        ("t.log", "starting\n+--+--+\n| model | ms |\n+--+--+\n| a | 4.21 |\n| b | 9.33 |\n+--+--+\n"),
        (
            "t.md",
            "Times are in milliseconds.\n\n| Model | Latency |\n|--|--|\n| [a](a.md) | **4.21** |\n| b | 9.33 |\n",
        ),
        ("t.json", json.dumps(RECORDS)),
        ("t.json", json.dumps({"results": RECORDS})),
        ("t.json", "".join(json.dumps(record) + "\n" for record in RECORDS)),
        ("t.json", json.dumps({"model": ["a", "b"], "latency_ms": [4.21, 9.33]})),
        ("t.json", json.dumps({"model": {"0": "a", "1": "b"}, "latency_ms": {"0": 4.21, "1": 9.33}})),
        ("t.json", json.dumps({"columns": ["model", "latency_ms"], "data": [["a", 4.21], ["b", 9.33]]})),
        ("t.json", json.dumps({"models": {"a": {"latency_ms": 4.21}, "b": {"latency_ms": 9.33}}})),
        (
            "t.json",
            json.dumps([{"model": r["model"], "latency": {"value": r["latency_ms"], "unit": "ms"}} for r in RECORDS]),
        ),
        ("t.xlsx", workbook(Sheet1={"B2": "model", "C2": "latency_ms", "B3": "a", "C3": 4.21, "B4": "b", "C4": 9.33})),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_every_shape_gives_the_same_values(read, name, content):
    assert read(content, name).values == TWO


def test_a_windows_character_far_below_the_head_is_decoded(read, monkeypatch):
    monkeypatch.setattr("benchlake.ingest.text.CHUNK_BYTES", 999)
    assert read(("model,time_s\n" + "a,1\n" * 3000 + "café,2\n").encode("cp1252")).values[-1][0] == "model=café"


def test_utf_8_is_not_taken_for_the_windows_encoding(read):
    assert read("device,time_s\nCard® X™,1\n").values == [("device=Card® X™", "latency_s", 1)]


def test_a_header_of_two_rows(read):
    text = ",latency_ms,latency_ms\n,mean,std\nmodel,,\na,4.2,0.1\n"
    assert read(text).values == [("model=a", "mean latency_s", 0.0042), ("model=a", "std latency_s", 0.0001)]


def test_a_table_on_its_side(read):
    assert read("Metric,FP32,INT8,Speedup\nLatency (ms),4.2,1.9,2.2x\nAccuracy,0.76,0.75,\n").values == [
        ("precision=FP32", "accuracy", 0.76),
        ("precision=FP32", "latency_s", 0.0042),
        ("precision=INT8", "accuracy", 0.75),
        ("precision=INT8", "latency_s", 0.0019),
    ]
    assert read("metric,value\nbatch,8\nlatency_ms,4\n").values == [("batch_size=8", "latency_s", 0.004)]


def test_titles_label_the_tables_of_one_file(read):
    text = "# Board A\nmodel,fps\nm,30\n\n# Board B\nmodel,fps\nm,45\n"
    assert read(text).values == [
        ("model=m section=Board A", "throughput_per_s", 30),
        ("model=m section=Board B", "throughput_per_s", 45),
    ]


def test_headings_label_a_page_s_tables_and_give_their_unit(read):
    table = "| Model | fp16 | int8 |\n|--|--|--|\n| m | {} ± 2 | - |\n\n"
    text = (
        f"# Speed\n\n## Board A\n\n(unit: tokens / second)\n\n{table.format(36)}## Board B\n\n```\n# no heading\n```\n"
    )
    assert read(text + f"Throughput (tok/s):\n\n{table.format(80)}", "t.md").values[::2] == [
        ("model=m precision=fp16 section=Board A", "mean tokens_per_s", 36),
        ("model=m precision=fp16 section=Board B", "mean throughput_per_s", 80),
    ]


def test_a_label_written_once_holds_for_the_rows_below(read):
    text = "| Model | Batch | FPS |\n|--|--|--|\n| a | 1 | 20 |\n| | 8 | 90 |\n"
    assert [labels for labels, _, _ in read(text, "t.md").values] == ["batch_size=1 model=a", "batch_size=8 model=a"]


def test_nested_objects_hand_their_labels_down_and_keep_their_samples(read):
    document = {
        "device": "npu",
        "config": {"threads": 2},
        "latency_ms": {"onnx": {"mean": 3.45, "raw_times": [3.4, 3.5]}, "tvm": {"mean": 2.95}, "speedup": 1.17},
    }
    assert read(json.dumps(document), "t.json").values == [
        ("device=npu threads=2 tool=onnx", "latency_s", 0.0034),
        ("device=npu threads=2 tool=onnx", "latency_s", 0.0035),
        ("device=npu threads=2 tool=onnx", "mean latency_s", 0.00345),
        ("device=npu threads=2 tool=tvm", "mean latency_s", 0.00295),
    ]


def test_each_sheet_is_a_label_and_small_numbers_keep_their_digits(read):
    sheets = {name: {"A1": "time_s", "A2": value} for name, value in (("Board A", 1.234567e-7), ("Board B", 2))}
    table = read(workbook(**sheets), "t.xlsx")
    assert [(run.params, *run.samples[0].values) for run in table.runs] == [
        ({"section": "Board A"}, 1.234567e-7),
        ({"section": "Board B"}, 2),
    ]


@pytest.mark.parametrize(
    ("header", "number", "code", "stored"),
    [
        ("Recall (%)", 0.583, "0.0%", ("recall_pct", 58.3)),
        ("Recall", 58.3, '0.0"%"', ("recall_pct", 58.3)),
        ("Build time", 1.5, "[h]:mm:ss;@", ("build_time_s", 129_600)),
        ("Build time", 62.5 / 86_400, "mm:ss.0", ("build_time_s", 62.5)),
        ("Latency", 8.25, '0.0" ms"', ("latency_s", 0.00825)),
        ("Latency", 8250, '0.0," ms"', ("latency", 8250)),
    ],
)
def test_a_cell_s_format_gives_its_unit(read, header, number, code, stored):
    content = workbook([code], Sheet1={"B1": "model", "C1": header, "B2": "m", "C2": (number, code)})
    assert read(content, "t.xlsx").values == [("model=m", *stored)]


def test_a_stray_cell_in_a_far_corner_is_refused(benchlake):
    content = workbook(Sheet1={"A1": "time_s", "A2": 1, "XFD1048576": 1})
    assert "a sheet spans over" in benchlake("ingest", benchlake.write("results.xlsx", content)).said


def test_a_file_of_bare_numbers_takes_its_quantity_from_its_name(read):
    assert read("4.21\n4.33\n4.5\n4.7\n", "latency_ms.txt").values[0] == ("", "latency_s", 0.00421)
