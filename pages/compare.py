"""Which is faster, by how much, and how sure that is."""

import streamlit as st

from benchlake.analysis import contests, inventory
from benchlake.analysis.statistics.comparing.variants import MOST_VARIANTS
from benchlake.charts.figures.comparisons import ALL_OTHERS
from benchlake.pages.parts import figures, layer_links, session, widgets

_HELP = "By default the mean, and for a time its p99 too."

st.title("Compare")
scope = session.scope()
metrics = inventory.metrics(scope)
if not metrics:
    widgets.nothing("measurements", "bench openvino big_dense --threads 1,2", "ingest before/ after/")

with st.container(horizontal=True, vertical_alignment="bottom"):
    metric = widgets.choose("Metric", metrics, "metric", 190)
    values = scope.of("samples", metric)
    dimensions = contests.dimensions(values)
    dimension = widgets.choose("Sides differ in", list(dimensions), "dimension", 160)
    statistic = widgets.choose("Statistic", ("default", "mean", "median", "p90", "p95", "p99"), "statistic", 130, _HELP)
    threshold = widgets.threshold()
sides = [str(value) for value in dimensions.get(dimension, [])]
for key in ("base", "new"):  # a link may give a commit by another of its hashes, which the widget would drop
    typed = st.session_state.get(key, st.query_params.get(key)) or ""
    if typed not in sides and (meant := contests.side_named(values, dimension, typed)) in sides:
        st.session_state[key] = meant
left, right = st.columns(2) if max(map(len, sides), default=0) < 50 else (st.container(), st.container())
base = left.selectbox("Base", sides, key="base", bind="query-params")
others = [name for name in sides if name != base]
new = right.selectbox("New", others + [ALL_OTHERS] * (1 < len(others) <= MOST_VARIANTS), key="new", bind="query-params")

choices = {"metric": metric, "threshold": threshold}
asked = None if statistic == "default" else statistic
for figure, picked in figures.draw("ratios", dimension=dimension, base=base, new=new, statistic=asked, **choices):
    on_base = contests.side(dimension, dimensions[dimension][sides.index(base or sides[0])])
    layer_links.of_comparison(figure.table, picked, values.narrowed(on_base))
figures.draw("grid", **choices)
figures.draw("tradeoff", **choices)
