"""Profiles: the time of each layer or kernel. Readers of a tool's log take its layers from here too."""
