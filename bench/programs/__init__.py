"""Running other programs, on this machine or on a board."""
