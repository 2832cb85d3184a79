from benchlake.ingest import markdown
from benchlake.ingest.log import Log


def tables_of(tmp_path, text):
    (tmp_path / "notes.md").write_text(text)
    assert markdown.has_table(text)
    return list(markdown.tables(Log(str(tmp_path / "notes.md"))))


def test_cells_read_as_they_show(tmp_path):
    text = "## Board\n\n| Engine | Time<br>(ms) |\n|:--|--:|\n| **[fast](a.md)** | `4.2` |\n| a\\|b | |\n\nThe end.\n"
    [table] = tables_of(tmp_path, text)
    assert (table.line, table.header, table.above) == (3, ["Engine", "Time (ms)"], [(1, "## Board")])
    assert table.rows == [(5, ["fast", "4.2"]), (6, ["a|b", ""])]


def test_boxed_and_bare_tables(tmp_path):
    boxed = "+---+---+\n| a | b |\n+---+---+\n| x | 1 |\n+---+---+\n| y | 2 |\n+---+---+\n"
    drawn = "┏━━━┳━━━┓\n┃ a ┃ b ┃\n┡━━━╇━━━┩\n│ x │ 1 │\n│ y │ 2 │\n└───┴───┘\n"
    bare = "a | b\n--|--\nx | 1\ny | 2\n"
    found = tables_of(tmp_path, "\n".join([boxed, drawn, bare]))
    assert [[t.header, *(row for _, row in t.rows)] for t in found] == [[["a", "b"], ["x", "1"], ["y", "2"]]] * 3


def test_appended_tables_part(tmp_path):
    found = tables_of(tmp_path, "| a | b |\n|---|---|\n| x | 1 |\n| a | c |\n|---|---|\n| y | 2 |\n")
    assert [(t.header, t.rows) for t in found] == [(["a", "b"], [(3, ["x", "1"])]), (["a", "c"], [(6, ["y", "2"])])]
