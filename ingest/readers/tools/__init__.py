"""Readers of what the standard benchmark tools print. Most of it is statistics, not samples."""
