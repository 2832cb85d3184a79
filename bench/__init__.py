"""Measuring: a runner a runtime, the sweep loop, meters and workloads."""
