"""The steps of `compare`: which runs meet, what is measured of them, and what a side has lost."""
