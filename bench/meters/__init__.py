"""Sensors of this machine, read by the sweep while it waits for its worker."""
