"""Arm Compute Library: the `graph_*_2` programs with their sweep script, and the stock `benchmark_graph_*` ones."""
