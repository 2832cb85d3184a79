"""Readers of general benchmark harnesses, which time a function, a command or a server.

A round is a fresh process. What a harness repeats inside one process is an iteration, whatever it calls it.
"""
