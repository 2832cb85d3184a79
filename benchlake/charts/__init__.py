"""Frames in, Altair or Matplotlib figures out."""
