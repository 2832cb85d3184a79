"""Readers of the logs of monitors. A file is one run, of sensor readings against time."""
