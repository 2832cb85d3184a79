"""Measure ML workloads, keep the results in a DuckDB lake, and get answers that are right."""
