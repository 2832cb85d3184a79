"""Missing and damaged files: every command says so, and `lake check` saves the rest without touching the lake."""

import shutil

import pytest

from benchlake.errors import DamagedFile
from benchlake.lake.stored import sweeping
from benchlake.lake.upkeep import edit, merge, queries, undo


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 20] ^= 1
    path.write_bytes(content)


def replace_text(old, new):
    return lambda path: path.write_text(path.read_text().replace(old, new, 1))


HARM = {
    "missing": lambda path: path.unlink(),
    "empty": lambda path: path.write_bytes(b""),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:-9]),
    "flipped": flip_a_bit,
}
MANIFEST_HARM = {
    **{name: HARM[name] for name in ("missing", "empty", "cut")},
    "binary": lambda path: path.write_bytes(b"\xff\0" * 99),
    "renamed file": replace_text("data/samples-", "data/samples-0"),
    "outside file": lambda path: path.write_text(path.read_text().replace("data/samples", "../samples")),
    "reused ids": replace_text('"next_id": ', '"next_id": -'),
}
ALL = [("a", [1.0, 2.0]), ("b", [3.0, 4.0]), ("c", [5.0])]


@pytest.fixture
def filled(lake):
    """Three commits. Run b has a value in the second file of samples and one in the third."""
    lake.put("/logs/a.csv", a=[1.0, 2.0])
    capture = lake.put("bench:b", b=[3.0], c=[5.0])
    lake.put("bench:b", extends=capture, b=[4.0])
    queries.save(lake.folder, "mine", "FROM runs")
    return lake


@pytest.fixture
def save(benchlake, lake, lake_at):
    def check_and_save():
        before, saved = lake.bytes(), lake_at("saved")
        found = benchlake("lake", "check")
        assert found.status == 1 and "--save-to" in found.said
        assert benchlake("lake", "check", "--save-to", saved.folder).status == 0
        assert lake.bytes() == before
        assert benchlake("lake", "check", "--lake", saved.folder).status == 0
        assert queries.saved(saved.folder) == {"mine": "FROM runs"}
        return found.said, saved

    return check_and_save


def test_a_sound_lake(benchlake, filled):
    result = benchlake("lake", "check")
    assert result.status == 0 and "sound" in result.said and "3 runs" in result.said


@pytest.mark.parametrize("harm", HARM)
def test_a_bad_file_of_values(benchlake, filled, save, harm):
    path = filled.file("samples", 1)
    HARM[harm](path)
    refused = benchlake("sql", "SELECT sum(value) FROM samples")
    assert refused.status == 1 and path.name in refused.err and "lake check" in refused.err and not refused.out

    said, saved = save()
    assert path.name in said
    assert "1 run can be saved whole. 1 run can be saved in part, from: bench:b 1 run cannot be saved" in said
    assert saved.values() == [("a", [1.0, 2.0]), ("b", [4.0])]
    assert saved.sql("SELECT model FROM runs WHERE note LIKE '%lost%'") == [("b",)]


def test_a_backup_makes_a_saved_lake_whole(filled, save, tmp_path):
    shutil.copytree(filled.folder, tmp_path / "backup")
    filled.file("samples", 1).unlink()
    _, saved = save()
    merge.merge(saved.folder, tmp_path / "backup")
    assert saved.values() == ALL and saved.sql("SELECT count(note) FROM runs") == [(0,)]


def test_a_log_can_be_read_again_into_a_saved_lake(benchlake, lake, save):
    benchlake.ingest({"a.csv": "model,latency_s\na,0.5\n"})
    queries.save(lake.folder, "mine", "FROM runs")
    flip_a_bit(lake.file("samples"))
    _, saved = save()
    benchlake.ingest({"a.csv": "model,latency_s\na,0.5\n"}, "--lake", saved.folder)
    assert saved.values() == [("a", [0.5])]


def test_values_outlive_their_labels(filled, save):
    flip_a_bit(filled.file("runs"))
    said, saved = save()
    assert "The values of 1 run can be saved without their labels" in said
    assert saved.sql("SELECT experiment, value FROM samples WHERE model IS NULL") == [
        ("recovered", 1),
        ("recovered", 2),
    ]


@pytest.mark.parametrize("table", ["sources", "contents"])
def test_other_tables_can_be_made_again(filled, save, table):
    filled.file(table).unlink()
    _, saved = save()
    assert saved.values() == ALL
    assert saved.sql("SELECT path FROM sources ORDER BY 1") == [("/logs/a.csv",), ("bench:b",)]
    assert saved.sql("SELECT sum(count) FROM stored.contents") == [(5,)]


def test_without_contents_a_bad_files_runs_are_still_marked(filled, save):
    filled.file("samples", 1).unlink()
    filled.file("contents", 1).unlink()
    assert "1 run can be saved in part" in save()[0]


@pytest.mark.parametrize("harm", MANIFEST_HARM)
def test_a_bad_manifest(benchlake, filled, save, harm):
    """Retired files lie beside the live ones, and must not be counted too."""
    filled.put("/logs/a.csv", replaces=1, a=[1.0, 2.0, 2.5])
    edit.compact(filled.folder)
    edit.remove(filled.folder, filled.ids("c"))
    edit.relabel_runs(filled.folder, filled.ids("b"), {"model": "bee"})
    MANIFEST_HARM[harm](filled.folder / "manifest.json")
    before = filled.bytes()
    for result in (benchlake("sql", "FROM runs"), benchlake.ingest({"a.csv": "model,latency_s\na,1\n"}, status=1)):
        assert result.status == 1 and "manifest.json is" in result.said and "lake check" in result.said
    assert filled.bytes() == before

    said, saved = save()
    assert "2 runs can be saved whole" in said
    assert saved.values() == [("a", [1.0, 2.0, 2.5]), ("bee", [3.0, 4.0])]


def test_an_old_manifest_never_has_newer_files_swept_away(filled, save, monkeypatch):
    monkeypatch.setattr(sweeping, "RETIRED_FOR_S", 0)
    old = (filled.folder / "manifest.json").read_bytes()
    filled.put("/logs/a.csv", replaces=1, a=[9.0])
    (filled.folder / "manifest.json").write_bytes(old)
    with pytest.raises(DamagedFile):
        filled.put("/logs/d.csv", d=[1.0])
    said, saved = save()
    assert "older than the files" in said and saved.values() == [("a", [9.0]), *ALL[1:]]


@pytest.mark.parametrize("then_write", [False, True])
def test_files_that_a_restored_manifest_does_not_know_are_offered_back(benchlake, filled, then_write):
    backup = (filled.folder / "manifest.json").read_bytes()
    filled.put("/logs/d.csv", d=[6.0])
    filled.put("bench:b", extends=3, b=[7.0])
    (filled.folder / "manifest.json").write_bytes(backup)
    later = [("e", [8.0])] * then_write
    if then_write:
        filled.put("/logs/e.csv", e=[8.0])  # it takes the ids that d had
        edit.compact(filled.folder, purge=True)
    found = benchlake("lake", "check")
    assert found.status == 1 and "2 runs that the lake lacks" in found.said and "--restore" in found.said
    assert filled.values() == ALL + later
    for _ in range(2):
        assert benchlake("lake", "check", "--restore").status == 0
        assert filled.values() == sorted([*ALL, ("b", [7.0]), ("d", [6.0]), *later])
    assert benchlake("lake", "undo", "--yes").status == 0 and filled.values() == ALL + later


def test_a_newer_manifest_that_is_put_back_gets_its_files_back(benchlake, filled):
    manifest = filled.folder / "manifest.json"
    older = manifest.read_bytes()
    filled.put("/logs/d.csv", d=[6.0])
    newer = manifest.read_bytes()
    manifest.write_bytes(older)
    filled.put("/logs/e.csv", e=[8.0])
    manifest.write_bytes(newer)
    assert "--restore" in benchlake("lake", "check").said
    assert benchlake("lake", "check", "--restore").status == 0
    assert filled.values() == [*ALL, ("d", [6.0]), ("e", [8.0])]


def test_an_undone_removal_is_saved_once_without_a_manifest(filled, save):
    edit.remove(filled.folder, filled.ids("a"))
    undo.undo(filled.folder)
    (filled.folder / "manifest.json").unlink()
    assert save()[1].values() == ALL


def test_a_wrong_range_in_the_manifest_is_found(filled, save):
    replace_text('"min_id": 2', '"min_id": 1')(filled.folder / "manifest.json")
    said, saved = save()
    assert "manifest.json is wrong about" in said and saved.values() == ALL


def test_damage_is_not_copied_into_a_new_file(benchlake, filled):
    path = filled.file("samples", 1)
    path.write_bytes(bytes(path.stat().st_size))
    before = filled.manifest
    for words in (["lake", "compact"], ["sql", "SELECT sum(value) FROM samples"]):
        result = benchlake(*words)
        assert result.status == 1 and f"{path.name} is damaged" in result.err
    assert filled.manifest == before


def test_saving_never_writes_over_a_lake(benchlake, filled, lake_at):
    other = lake_at("other")
    other.put(x=[1.0])
    for destination in (other.folder, filled.folder, filled.folder / "inside"):
        assert benchlake("lake", "check", "--save-to", destination).status == 1
    assert other.values() == [("x", [1.0])] and filled.values() == ALL
