"""A user's SQL changes no file and reads nothing outside the lake, whichever way it comes in."""

import pytest

from benchlake.errors import QueryError
from benchlake.lake.snapshot import Limits, open_lake

pytestmark = pytest.mark.usefixtures("no_catalog", "one_engine")

COPY = "WITH x AS (COPY (SELECT 1) TO '{live}' (USE_TMP_FILE false)) FROM x"
QUOTED_COPY = COPY.replace("'", "''")
QUERIES = [
    COPY,
    f"FROM ({COPY})",
    f"DESCRIBE {COPY}",
    f"SUMMARIZE {COPY}",
    f"SELECT 1 UNION ALL SELECT ({COPY})",
    f"FROM query('{QUOTED_COPY}')",
    f"FROM json_execute_serialized_sql(json_serialize_sql('{QUOTED_COPY}'))",
    f"FROM range((SELECT count(*) FROM query('{QUOTED_COPY}')))",
    "COPY (SELECT 1) TO '{live}' (USE_TMP_FILE false)",
    "COPY (SELECT 1) TO '{new}'",
    "EXPORT DATABASE '{new}'",
    "ATTACH '{new}'",
    "INSTALL '{secret}'",
    "LOAD '{secret}'",
    "SET enable_external_access = true",
    "RESET lock_configuration",
    "DROP VIEW runs",
    "CREATE TABLE t AS SELECT 1",
    "WITH x AS (DELETE FROM runs RETURNING 1) FROM x",
    "SELECT 1; COPY (SELECT 1) TO '{live}'",
    "SELECT 1; SELECT 2",
    "FROM read_text('{secret}')",
    "FROM read_blob('{live}')",
    "FROM READ_CSV('{secret}')",
    "FROM glob('{secret}')",
    "FROM '{secret}'",
    "FROM '{live}/../../../secret.csv'",
    "FROM query_table('{secret}')",
    "DESCRIBE '{secret}'",
    "CALL enable_logging(storage_path = '{new}')",
    "FROM enable_logging(storage_path = '{new}')",
    "EXPLAIN ANALYZE COPY (SELECT 1) TO '{live}'",
    "EXPLAIN SELECT 1",
    "PRAGMA database_list",
    "PIVOT runs ON model",
]
BREAKOUTS = [
    "true; COPY (SELECT 1) TO '{live}'",
    "true) UNION ALL FROM read_text('{secret}') --",
    "true UNION ALL SELECT 1",
    "true ORDER BY 1",
    "true LIMIT 0",
]


@pytest.fixture
def unharmed(lake, tmp_path):
    """Gives the paths for the statements, and afterwards finds every file as it was."""
    lake.put(a=[1.0])
    (tmp_path / "secret.csv").write_text("word\nswordfish\n")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    yield {"live": lake.file("samples"), "secret": tmp_path / "secret.csv", "new": tmp_path / "new"}
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def assert_refused(result, text):
    assert (result.status, result.out) == (1, ""), text
    assert "swordfish" not in result.err


def test_through_sql(benchlake, unharmed):
    for query in QUERIES:
        assert_refused(benchlake("sql", query.format(**unharmed), "--format", "json"), query)


def test_through_where(benchlake, unharmed):
    for condition in [*(f"EXISTS ({query})" for query in QUERIES), *BREAKOUTS]:
        assert_refused(benchlake("lake", "remove", "--yes", "--where", condition.format(**unharmed)), condition)
    for condition in [f"EXISTS ({COPY})", "EXISTS (FROM '{secret}')", *BREAKOUTS]:
        assert_refused(benchlake("sql", "FROM runs", "--where", condition.format(**unharmed)), condition)


def test_through_ask(lake, unharmed):
    snapshot = open_lake(lake.folder)
    for query in QUERIES:
        with pytest.raises(QueryError):
            snapshot.ask(query.format(**unharmed), max_rows=10)
    with pytest.raises(QueryError, match="read-only"):
        open_lake(lake.folder, Limits(30, 200)).ask(COPY.format(**unharmed))


def test_settings_are_locked_and_nothing_is_downloaded(lake, unharmed):
    names = [
        "lock_configuration",
        "enable_external_access",
        "autoinstall_known_extensions",
        "autoload_known_extensions",
    ]
    assert lake.sql("SELECT " + ", ".join(f"current_setting('{name}') AS {name}" for name in names)) == [
        (True, False, False, False)
    ]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("SELECT model FROM runs; -- done", "a"),
        ("DESCRIBE runs", "run_id"),
        ("SUMMARIZE SELECT value FROM samples", "value"),
        ("SHOW TABLES", "layers"),
        ("PIVOT (SELECT model FROM runs) ON model IN ('a') USING count(*)", 1),
        ("WITH RECURSIVE t AS (SELECT 1 AS n UNION SELECT n + 1 FROM t WHERE n < 3) SELECT max(n) FROM t", 3),
        ("FROM RANGE(4, 5)", 4),
        ("SELECT key FROM json_each('{\"k\": 1}')", "k"),
        ("SELECT 'DROP VIEW runs; ?'", "DROP VIEW runs; ?"),
    ],
)
def test_what_only_reads_is_allowed(lake, query, first):
    lake.put(a=[1.0])
    assert open_lake(lake.folder).ask(query).frame.item(0, 0) == first


@pytest.mark.slow
def test_the_row_limit_stops_an_endless_result_and_keeps_the_order(lake):
    lake.put(a=[1.0, 3.0, 2.0])
    snapshot = open_lake(lake.folder, Limits(30, 200))
    endless = snapshot.ask("FROM range(1000000000000)", max_rows=2)
    assert (endless.frame.rows(), endless.cut) == ([(0,), (1,)], True)
    exact = snapshot.ask("SELECT value, params FROM samples ORDER BY 1 DESC", max_rows=3)
    assert (exact.frame["value"].to_list(), exact.cut, exact.json_columns) == ([3, 2, 1], False, ("params",))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("query", "seconds", "message"),
    [
        ("SELECT count(*) FROM range(1000000000000)", 0.2, "stopped after 0.2 s"),
        ("SELECT levenshtein(repeat('a', 900000), repeat('b', 900000))", 0.2, "stopped after 0.2 s"),
        ("SELECT string_agg(range::VARCHAR) FROM range(1000000000)", 60, "out of memory"),
        ("SELECT len(range(300000000))", 60, "out of memory"),
    ],
    ids=["many steps", "one long step", "counted memory", "uncounted memory"],
)
def test_time_and_memory_limits(lake, query, seconds, message):
    lake.put(a=[1.0])
    with pytest.raises(QueryError, match=message):
        open_lake(lake.folder, Limits(seconds, 100)).ask(query)
