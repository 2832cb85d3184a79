"""`benchlake sql`. The guard has its own tests, in tests/lake."""

import json
import subprocess
import sys
from datetime import datetime

import pytest

from benchlake.charts import tables
from benchlake.lake.records import Run, Samples


@pytest.fixture(autouse=True)
def filled(benchlake):
    benchlake.store(
        *(
            Run(
                model=model, params={"n": n}, started_at=datetime(2024, 5, 1, 8), samples=[Samples("latency_s", values)]
            )
            for model, n, values in [("a", 16, [0.1 + 0.2, 2.0]), ("b", 128, [5e-324])]
        )
    )


def test_json_has_full_precision_and_real_types(benchlake):
    query = "SELECT params, started_at, device, list(value ORDER BY value) AS v FROM samples GROUP BY ALL ORDER BY 4"
    common = {"started_at": "2024-05-01T08:00:00", "device": None}
    assert benchlake.rows("sql", query) == [
        {"params": {"n": 128}, **common, "v": [5e-324]},
        {"params": {"n": 16}, **common, "v": [0.30000000000000004, 2.0]},
    ]
    assert benchlake.rows("sql", "FROM trials") == []


ODD = {
    "INTERVAL 3 DAY": "3 days",
    "'ab'::BLOB": "ab",
    "'101'::BIT": "101",
    "1.50": 1.5,
    "sum(9007199254740993)": 9007199254740993,
    "'nan'::DOUBLE": None,
    "NULL": None,
    "true": True,
    "DATE '2024-05-01'": "2024-05-01",
    "TIME '01:02:03'": "01:02:03",
    "'=a'::ENUM('=a')": "=a",
    "MAP {1: 'a'}": {"1": "a"},
    "{'a': [1.5, NULL]}": {"a": [1.5, None]},
    "[1, 2]::INT[2]": [1, 2],
    "[INTERVAL 1 DAY]": ["1 day"],
    "['{\"a\": 1}'::JSON]": [{"a": 1}],
    "union_value(a := 1)": "1",
    "[]": [],
}


def test_odd_types_in_every_format(benchlake):
    query = "SELECT " + ", ".join(ODD)
    assert benchlake.sql(query) == [tuple(ODD.values())]
    answer = benchlake.open().ask(query)
    assert list(json.loads(tables.as_json(answer.frame, answer.json_columns))[0].values()) == list(ODD.values())
    for format in ("table", "csv", "markdown", "latex"):
        result = benchlake("sql", query, "--format", format)
        assert result.status == 0 and "3 days" in result.out and "9007199254740993" in result.out


def test_columns_with_one_name_are_all_kept(benchlake):
    assert benchlake.rows("sql", "SELECT 1 AS a, 2 AS a") == [{"a": 1, "a_1": 2}]
    assert benchlake("sql", "SELECT 1 AS a, 2 AS a", "--format", "csv").out == "a,a_1\n1,2\n"


@pytest.mark.parametrize(
    ("query", "where", "expected"),
    [
        ("SELECT model, count(*) AS n FROM samples GROUP BY 1", "n = 2 -- the result's n", [("a", 2)]),
        ("SELECT count(*) FROM samples", "n > 20", [(1,)]),
        ("SELECT count(*) FROM results", "model = 'nothing'", [(0,)]),
        ("SELECT model, value FROM samples", "params.n = 16 AND value > 1", [("a", 2.0)]),
        ("SELECT model FROM runs", "model = 'b' OR n = 1", [("b",)]),
    ],
)
def test_where_is_about_the_result_or_else_about_the_runs(benchlake, query, where, expected):
    assert [tuple(row.values()) for row in benchlake.rows("sql", query, "--where", where)] == expected


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT 'é',\n  modle FROM runs", "LINE 2:   modle FROM runs\n          ^"),
        ("SELECT 'é' a b", "LINE 1: SELECT 'é' a b\n                     ^"),
        ("FROM sampels", 'Did you mean "samples"'),
        ("SELECT model::INT FROM runs", "Could not convert string 'a' to INT32"),
        ("SELECT ?", "parameter"),
        ("SELECT 'infinity'::TIMESTAMP", "Cast it to VARCHAR"),
        ("SELECT '\udc80'", "UTF-8"),
        (" ", "The query is empty"),
        ("SELECT 1" + "+1" * 900, "nested too deeply"),
    ],
    ids=range(9),
)
def test_a_wrong_query_gets_duckdbs_message_and_position(benchlake, query, message):
    result = benchlake("sql", query, "--format", "json")
    assert (result.status, result.out) == (1, "")
    assert message in result.err and "query(" not in result.err


def test_a_query_or_a_saved_name_is_needed(benchlake):
    assert benchlake("sql").status == benchlake("sql", "SELECT 1", "--saved", "x").status == 2
    assert "no saved query 'x'" in benchlake("sql", "--saved", "x").said


def test_json_is_printed_without_the_heavy_libraries(benchlake):
    command = [sys.executable, "-X", "importtime", "-m", "benchlake", "sql", "FROM runs", "--format", "json"]
    done = subprocess.run([*command, "--lake", benchlake.lake], capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "duckdb" in loaded and not loaded & {"polars", "pyarrow", "numpy", "pandas", "filelock"}
