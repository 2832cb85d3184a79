import pytest

from benchlake.errors import BenchlakeError, LakeError, UsageError
from benchlake.lake.upkeep import queries


def test_save_replace_and_delete(lake):
    lake.put(a=[1.0])
    assert queries.saved(lake.folder) == {}
    for name, sql in [("p99.9 by größe", "SELECT 'µ'"), ("best", "FROM runs"), ("best", "FROM trials")]:
        queries.save(lake.folder, name, sql)
    assert queries.saved(lake.folder) == {"best": "FROM trials", "p99.9 by größe": "SELECT 'µ'"}
    assert (lake.folder / "queries/best.sql").read_text() == "FROM trials"
    queries.delete(lake.folder, "best")
    assert list(queries.saved(lake.folder)) == ["p99.9 by größe"]
    with pytest.raises(BenchlakeError, match="no saved query 'best'"):
        queries.delete(lake.folder, "best")


def test_hostile_names_are_refused(lake):
    lake.put(a=[1.0])
    before = lake.bytes()
    for name in ["", "..", "../x", "/tmp/x", "a\\b", ".hidden", "a\n", "a\0", "<script>", "NUL", "a" * 61, "a ", "c:x"]:
        with pytest.raises(UsageError, match="cannot name a query"):
            queries.save(lake.folder, name, "FROM runs")
        with pytest.raises(UsageError):
            queries.delete(lake.folder, name)
    assert lake.bytes() == before


def test_a_link_in_a_lake_leads_to_no_outside_file(lake, tmp_path):
    lake.put(a=[1.0])
    (tmp_path / "secret").write_text("swordfish")
    (lake.folder / "queries").mkdir()
    (lake.folder / "queries/x.sql").symlink_to(tmp_path / "secret")
    assert queries.saved(lake.folder) == {}
    queries.save(lake.folder, "x", "FROM runs")
    assert (tmp_path / "secret").read_text() == "swordfish"


def test_a_query_needs_a_lake(tmp_path):
    with pytest.raises(LakeError, match="no lake"):
        queries.save(tmp_path, "x", "FROM runs")
