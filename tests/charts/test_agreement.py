"""A chart, its CSV file and its choices agree, in every kind of figure."""

import json

import numpy as np
import polars as pl
import pytest
from altair.utils.schemapi import debug_mode
from polars.testing import assert_frame_equal

from benchlake.analysis.scope import Scope
from benchlake.charts.catalogue import KINDS, entries
from benchlake.charts.figure import Choices, Style
from benchlake.charts.readable import figure_csv
from benchlake.charts.spec import vega_lite
from benchlake.lake.snapshot import open_lake

UNITS = [*(10.0**power for power in range(-12, 13)), *(1024.0**power for power in range(1, 5)), 60, 3600]
# Fields that only lay marks out, draw a setting such as a threshold's band, or put a column of the file into words.
LAYOUT = {
    "violin": {"row", "a", "b", "at"},
    "rounds": {"row", "a", "b", "at"},
    "histogram": {"middle"},
    "trials": {"label"},
    "pareto": {"label"},
    "layers": {"label", "place", "end"},
    "change": {"at"},
    "history": {"at"},
    "ratios": {"low", "high", "one"},
    "speedup": {"one", "start"},
}


def encodings(spec, rows=None, datasets=None):
    """Each channel of each mark, with the rows that it draws."""
    datasets = datasets or spec["datasets"]
    rows = datasets.get(spec.get("data", {}).get("name"), rows)
    mark = spec.get("mark", {}).get("type")
    for name, channel in {**spec.get("encoding", {}), "facet": spec.get("facet")}.items():
        if isinstance(channel, dict) and rows is not None and channel.get("field") in rows.columns:
            yield mark, name, rows[channel["field"]].drop_nulls()
    for part in [*spec.get("layer", ()), *spec.get("hconcat", ()), *spec.get("vconcat", ()), spec.get("spec")]:
        yield from encodings(part, rows, datasets) if part else ()


def numbers(table):
    lists = [json.loads(cell) for cell in table["points"].drop_nulls()] if "points" in table.columns else []
    columns = [column.drop_nulls().cast(float).to_numpy() for column in table if column.dtype.is_numeric()]
    return np.unique(np.concatenate([[0.0], *columns, *lists]))


def holds(known, values):
    after = known.searchsorted(values).clip(0, len(known) - 1)
    return np.isclose(values, [known[after], known[after - 1]], rtol=1e-6, atol=0).any(axis=0).all()


def not_in_the_file(figure):
    """The fields of the marks whose positions or series are missing from the figure's CSV file."""
    table = pl.read_csv(figure_csv(figure), infer_schema_length=None)
    known, missing = numbers(table), set()
    words = "\n".join([*table.columns, figure.title, *map(str, {cell for row in table.rows() for cell in row})])
    with debug_mode(False):
        spec = vega_lite(figure.draw(Style()), Style())
    for mark, channel, values in encodings(spec):
        if values.name in LAYOUT.get(figure.kind, ()) or mark == "area":  # a violin's outline is an estimate
            continue
        if channel in ("x", "y", "x2", "y2") and values.dtype.is_numeric():
            if not any(holds(known, values.cast(float).to_numpy() * unit) for unit in UNITS):
                missing.add(values.name)
        elif channel in ("x", "y", "color", "facet") and not all(str(name) in words for name in values.unique()):
            missing.add(values.name)
    return missing


@pytest.mark.parametrize("kind", sorted(KINDS))
def test_the_file_holds_what_is_drawn_and_the_choices_give_the_same_figure(examples_lake, kind):
    figure = next(entries(Scope(open_lake(examples_lake), "runs"), Choices(), [kind])).figure()
    if kind not in ("surface", "table"):  # the one is a picture, and the other has no scales
        assert not_in_the_file(figure) == set()
    [entry] = entries(Scope(open_lake(examples_lake), "runs"), Choices(figure.choices), [figure.name])
    again = entry.figure()
    assert (again.title, again.subtitle, again.choices) == (figure.title, figure.subtitle, figure.choices)
    assert_frame_equal(*(pl.read_csv(figure_csv(each), infer_schema_length=None) for each in (again, figure)))
