"""Scaling laws: how a metric grows with its parameters, by least squares on typed or discovered terms."""
