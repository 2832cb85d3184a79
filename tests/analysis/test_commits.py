"""`commit` is a name in conditions and a dimension of /compare, wherever a run has it and however long its hash."""

from dataclasses import replace
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from tests.analysis.sampled import sampled, scope_of, steady

OLD, NEW, TWIN = "1234567" + "a" * 33, "beef123" + "0" * 33, "beef123" + "1" * 33


def at(commit, level=1, model="net"):
    return replace(sampled(model, steady(level)), env={"git_commit": commit})


@pytest.mark.parametrize(
    ("condition", "models"),
    [
        (f"commit = '{OLD}'", ["env", "short"]),
        ("commit = '1234567A'", ["env", "short"]),
        ("commit = 1234567", ["env", "short"]),
        ("commit IN ('beef1230', 'v2')", ["new", "tag"]),
        ("commit != '1234'", ["new", "twin", "tag"]),
        ("commit = 'abcdef0'", []),
    ],
)
def test_any_hash_of_a_commit_finds_all_its_runs(benchlake, condition, models):
    runs = [at(OLD, model="env"), sampled("short", [1], commit=1234567), at(NEW, model="new"), at(TWIN, model="twin")]
    scope = scope_of(benchlake, *runs, sampled("tag", [1], commit="v2"), where=condition)
    assert scope.runs["model"].to_list() == models
    assert sorted(set(scope.lake.ask(scope.sql(["model"])).frame["model"])) == sorted(models)


def test_a_hash_that_starts_two_commits_is_refused(benchlake):
    benchlake.store(at(NEW), at(TWIN))
    result = benchlake("stats", "--where", "commit = 'beef123'")
    assert (result.status, NEW in result.said, TWIN in result.said) == (1, True, True)


def test_numbered_commits_stay_numbers(benchlake):
    scope = scope_of(benchlake, *(sampled("net", [1], commit=n) for n in (9, 10, 11)), where="commit > 9")
    assert scope.runs["commit"].to_list() == [10, 11]


def test_the_commit_of_the_working_folder_parts_no_series(benchlake):
    benchlake.store(at(OLD), at(NEW))
    assert [row["runs"] for row in benchlake.rows("stats")] == [2]
    assert [row["commit"] for row in benchlake.rows("stats", "--by", "commit")] == [OLD, NEW]


def test_a_link_to_the_page_may_give_short_hashes(benchlake, monkeypatch):
    for name, commit, level in (("a", OLD, 1), ("b", NEW, 2), ("c", "c" * 40, 7)):
        benchlake.store(at(commit, level), experiment=name)
    monkeypatch.setenv("BENCHLAKE_LAKE", str(benchlake.lake))
    app = AppTest.from_string("from app import main; main()", default_timeout=120).run()
    for name, value in {"dimension": "commit", "base": OLD[:8], "new": NEW[:8]}.items():
        app.query_params[name] = value
    app.switch_page(str(Path(__file__).resolve().parents[2] / "pages/compare.py")).run()
    assert list(app.dataframe[0].value["ratio"]) == [2]
