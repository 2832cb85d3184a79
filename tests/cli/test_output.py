"""In every format, a user's text stays text."""

import csv
import io
import json
import sys

import polars as pl
import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len

from benchlake.cli.options import Format
from benchlake.cli.output import print_rows

HOSTILE = [
    *("<script>", "a*b*c", "![](x)", "=1+1", "50%_x", "o'brien", "a|b", "`x`", "_a_", "__init__", "~~a~~"),
    *("[red]x[/red]", "&amp;", "a\\", 'say "x", y', "$x$", "https://example.org", ":smile:"),
]


@pytest.fixture
def printed(capsys, monkeypatch):
    def run(columns, format, width=None):
        if width:
            monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
            monkeypatch.setattr(
                "typer.secho", lambda text, err=False, **_: print(text, file=sys.stderr if err else None)
            )
            monkeypatch.setenv("COLUMNS", str(width))
        print_rows(pl.DataFrame(columns), Format(format))
        return capsys.readouterr()

    return run


def test_json_and_the_table_keep_text_as_it_is(printed):
    assert [row["name"] for row in json.loads(printed({"name": HOSTILE}, "json").out)] == HOSTILE
    assert printed({"name": HOSTILE}, "table").out.splitlines()[2:] == HOSTILE


def test_csv_holds_no_formula_and_spoils_no_number(printed):
    texts = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t1", "-3.5", "+1e3", "a=b", 'say "x",\ny', None]
    frame = {"=h": texts, "'=h": pl.Series(texts, dtype=pl.Categorical), "x": -(0.1 + 0.2)}
    header, *rows = csv.reader(io.StringIO(printed(frame, "csv").out))
    expected = ["'=1+1", "'+A1", "'-A1", "'@SUM(A1)", "' =1", "'\t1", "-3.5", "+1e3", "a=b", 'say "x",\ny', ""]
    assert header == ["'=h", "'=h", "x"]
    assert rows == [[text, text, "-0.30000000000000004"] for text in expected]


def test_csv_of_lists_and_of_no_rows(printed):
    assert printed({"costs_s": [[0.5, 1.0]]}, "csv").out == 'costs_s\n"[0.5, 1.0]"\n'
    assert printed({"a": [], "b": []}, "csv").out == "a,b\n"


def test_markdown_renders_as_the_text_itself(printed):
    text = printed({"name": [*HOSTILE, "two\r\nlines"], "n": 1}, "markdown").out
    cells = [token for token in MarkdownIt("js-default", {"html": True}).parse(text) if token.type == "inline"]
    assert {child.type for cell in cells for child in cell.children} == {"text"}
    assert [cell.children[0].content for cell in cells[2::2]] == [*HOSTILE, "two  lines"]
    assert text.splitlines()[1] == "| --- | ---: |"


def test_latex(printed):
    frame = {"a_b": ["50%_x", "[1] \\input{x}", "<a&b> --x"], "t": ["274 µs", "1.5 ms", None]}
    assert printed(frame, "latex").out.splitlines() == [
        r"\begin{tabular}{lr}",
        r"a\_b & t \\",
        r"\hline",
        r"50\%\_x & 274 \textmu{}s \\",
        r"{[}1{]} \textbackslash{}input\{x\} & 1.5 ms \\",
        r"\textless{}a\&b\textgreater{} -{}-x &  \\",
        r"\end{tabular}",
    ]


@pytest.mark.parametrize("format", list(Format))
def test_nothing_steers_a_terminal(printed, format):
    out = printed({"\x1b[2J": ["\x1b]0;title\x07\x9b\r"]}, format, width=80).out
    assert "title" in out and not set(out) & set("\x1b\x07\x9b\r")


@pytest.mark.parametrize("width", [24, 40, 60, 80])
def test_a_table_fits_the_terminal_and_cuts_no_number(printed, width):
    frame = {"path": "/a/long/folder" * 6, "median": 123456789.0, "model": "模型" * 20, "whisker_lo_of_latency": 1.25}
    out, err = printed(frame | {"note": ["some words " * 9]}, "table", width)
    assert max(map(cell_len, out.splitlines())) <= width
    assert ("123456789" in out) != ("median" in err) and ("1.25" in out) != ("whisker_lo" in err)
    assert ("No room for" in err) == (width < 80)
    first_column = [line.split()[0] for line in out.partition("─\n")[2].splitlines() if not line.startswith(" ")]
    assert "".join(first_column) == frame["path"]


def test_a_long_table_says_that_it_was_cut(printed):
    out, err = printed({"n": range(2500)}, "table")
    assert len(out.splitlines()) == 2002 and "first 2,000 of 2,500 rows" in err
