"""The benchmarks of language models, under one set of metric and parameter names."""
