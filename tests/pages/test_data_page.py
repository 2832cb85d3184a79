"""The Data page, without a browser."""

from tests.pages.test_pages import click, show  # noqa: F401 - a fixture


def test_a_direction_is_stored_from_the_page(show, benchlake):  # noqa: F811
    benchlake.ingest({"t.csv": "model,latency_ms,power_w\na,1,2\n"})
    click(show("data", metric="power_w"), "Better is lower")
    assert benchlake.sql("SELECT better FROM metrics WHERE metric = 'power_w'") == [("lower",)]
