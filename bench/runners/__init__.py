"""A runner a runtime. Each module stays light: its runtime is imported only in the worker."""
